//! Commands that stage and commit.

use pact_testkit::Checkout;

use crate::{committed_files, follow_advice, run, two_agents};

#[test]
fn staging_everything_is_denied_with_the_callers_own_paths() {
    let checkout = Checkout::small();
    let (_, other) = two_agents(&checkout);
    other.write("src/b.py", "B = 2\n");
    for command in ["git add -A", "git add src", "git add .", "git add -u", "git add '*.py'", "git add src/*"]
    {
        other.pre_bash(command).reply.denied("src/a.py is held by claude").denied("`git add -- src/b.py`");
    }
    other.pre_bash("git commit -am x").reply.denied("`git commit -m TEXT -- src/b.py`");
    follow_advice(&other, "git add -A");
    run(&other, "git commit -m x");
    assert_eq!(committed_files(&checkout), "src/b.py\n");
}

#[test]
fn a_plain_commit_may_not_take_what_another_staged() {
    let checkout = Checkout::small();
    let (holder, other) = two_agents(&checkout);
    run(&holder, "git add src/a.py");
    other.write("src/b.py", "B = 2\n");
    for command in [
        "git commit -m x",
        "git add src/b.py && git commit -m x",
        "git commit --amend --no-edit",
        "git commit -im x src/b.py",
    ] {
        other.pre_bash(command).reply.denied("src/a.py is held by claude").denied("pact commit");
    }
    other.pre_bash("git reset").reply.denied("would unstage");
    run(&other, "git commit -m x -- src/b.py");
    assert_eq!(committed_files(&checkout), "src/b.py\n");
}

#[test]
fn the_usual_commit_of_named_files_passes() {
    let checkout = Checkout::small();
    let (_, other) = two_agents(&checkout);
    run(
        &other,
        "echo 'N = 1' > new.py && git add new.py && git commit -m \"$(cat <<'EOF'\nDon't git add -A\nEOF\n)\"",
    );
    assert_eq!(committed_files(&checkout), "new.py\n");
}

#[test]
fn a_file_with_two_authors_is_not_staged_unnoticed() {
    let checkout = Checkout::small();
    let (holder, other) = two_agents(&checkout);
    holder.stop().passed();
    let edit = other.pre_edit("src/a.py");
    edit.reply.passed().tells("holds uncommitted work by claude");
    checkout.write("src/a.py", "A = 2\nMORE = 1\n");
    edit.post();
    other.pre_bash("git add src/a.py").reply.denied("src/a.py holds uncommitted work by claude");
    other.pact(&["lease", "src/a.py"]).ok();
    run(&other, "git add src/a.py");
}

#[test]
fn a_commit_from_a_private_index_is_denied() {
    let checkout = Checkout::small();
    let (holder, other) = two_agents(&checkout);
    run(&holder, "git commit -am x");
    for command in
        ["GIT_INDEX_FILE=/tmp/b.idx git commit -m x", "export GIT_INDEX_FILE=/tmp/b.idx; git commit -m x"]
    {
        other
            .pre_bash(command)
            .reply
            .denied("undoes every commit that this index has missed")
            .denied("pact commit");
    }
}

#[test]
fn a_record_that_matches_no_verdict_is_not_committed() {
    let checkout = Checkout::small();
    let agent = checkout.claude("a").start();
    checkout.write(&format!(".pact/accepted/{}.json", "0".repeat(64)), "{}");
    agent.pre_bash("git add -A && git commit -m x").reply.denied("matches no verdict");
}

#[test]
fn an_agent_alone_is_never_stopped() {
    let checkout = Checkout::small();
    let agent = checkout.claude("a").start();
    for command in [
        "git add -A && git commit -m x",
        "git stash -u && git stash pop",
        "git checkout -b topic",
        "git reset --hard HEAD~1",
        "git switch -f main",
    ] {
        agent.write("src/a.py", &format!("# {command}\n"));
        checkout.write("README.md", command);
        run(&agent, command);
    }
}

#[test]
fn the_harness_variable_for_the_project_folder_hides_nothing() {
    let checkout = Checkout::small();
    let (_, other) = two_agents(&checkout);
    for command in ["cd \"$CLAUDE_PROJECT_DIR\" && git stash", "git -C \"$CLAUDE_PROJECT_DIR\" add -A"] {
        other.pre_bash(command).reply.denied("src/a.py is held by claude");
    }
}

#[test]
fn both_are_told_when_a_script_commits_anothers_work() {
    let checkout = Checkout::small();
    let (holder, other) = two_agents(&checkout);
    std::fs::write(checkout.outside("release.sh"), "git commit -qam Release\n").unwrap();
    other.bash("sh ../release.sh").1.tells("the work of claude in src/a.py was committed");
    holder.pre_bash("ls").reply.tells("your work in src/a.py was committed while a command by codex ran");

    holder.write("src/a.py", "A = 3\n");
    checkout.commit_all("By the human");
    other.write("src/b.py", "B = 2\n");
    assert!(!other.bash("sh ../release.sh").1.context().contains("was committed"));
}

#[test]
fn a_commit_in_a_folder_that_cannot_be_known_is_checked_afterwards() {
    let checkout = Checkout::small();
    let (_, other) = two_agents(&checkout);
    other.bash("git -C \"$UNSET\" commit --no-verify -qam x").1.tells("in src/a.py was committed");
}
