use pact_testkit::{Checkout, Run};
use serde_json::json;

use crate::{findings, leases, next_event, next_tick, opaque};

#[test]
fn what_a_script_changes_is_leased_to_its_caller() {
    let repo = Checkout::small();
    repo.write("README.md", "the human's, from before");
    next_tick();
    let script =
        opaque(&repo, "echo 2 > src/a.py; echo 1 > new.py; rm src/b.py; mkdir build; echo 1 > build/out");
    assert_eq!(repo.claude("a").bash(&script).1.context(), "");
    assert_eq!(leases(&repo), ["claude new.py", "claude src/a.py", "claude src/b.py"]);
    assert!(!findings(&repo).contains("changed"));
}

#[test]
fn harm_to_a_held_file_is_told_to_both_and_can_be_undone() {
    for script in [
        "echo lost > src/a.py",
        "rm src/a.py",
        "git checkout -q src/a.py",
        "git stash -q",
        "mv src elsewhere",
        "cp -p src/a.py ../time; echo 'A = 9' > src/a.py; touch -r ../time src/a.py",
    ] {
        let repo = Checkout::small();
        let (holder, other) = (repo.claude("a"), repo.codex("b"));
        holder.write("src/a.py", "A = 2\n");
        next_tick();
        other
            .bash(&opaque(&repo, script))
            .1
            .tells("src/a.py, which belongs to claude")
            .tells("pact restore src/a.py");
        next_event(&holder).tells("your file src/a.py changed while a command by codex ran");
        assert!(findings(&repo).contains("held-file-changed"), "{script}");
        let (run, reply) = other.bash("pact restore src/a.py");
        run.ok();
        assert_eq!((reply.context(), repo.read("src/a.py")), (String::new(), "A = 2\n".into()), "{script}");
        assert!(leases(&repo).contains(&"claude src/a.py".into()), "{script}");
    }
}

#[test]
fn a_failed_command_is_checked_too() {
    let repo = Checkout::small();
    repo.claude("a").write("src/a.py", "A = 2\n");
    let call = repo.claude("b").pre_bash("make");
    repo.write("src/a.py", "lost");
    call.post_with("PostToolUseFailure", json!({"error": "exit 2"})).tells("belongs to claude");
}

#[test]
fn nobody_is_blamed_for_what_the_holder_or_the_human_did() {
    let repo = Checkout::small();
    let (holder, other) = (repo.claude("a"), repo.codex("b"));
    holder.write("src/a.py", "A = 2\n");
    repo.write("src/a.py", "A = 3 # the human's\n");
    next_tick();
    assert_eq!(other.bash(&opaque(&repo, "true")).1.context(), "");

    let long_build = other.pre_bash("make");
    holder.write("src/a.py", "A = 4\n");
    holder.write("src/b.py", "B = 2\n");
    assert_eq!(long_build.post().context(), "");
    assert_eq!(next_event(&holder).context(), "");
    assert_eq!(leases(&repo), ["claude src/a.py", "claude src/b.py"]);
    assert!(!findings(&repo).contains("changed"));
}

#[test]
fn a_change_during_two_commands_is_told_without_blame() {
    let repo = Checkout::small();
    let (holder, other) = (repo.claude("a"), repo.codex("b"));
    holder.write("src/a.py", "A = 2\n");
    let (own, foreign) = (holder.pre_bash("make"), other.pre_bash("make"));
    next_tick();
    repo.write("src/a.py", "whose?");
    repo.write("new.py", "whose?");
    foreign.post().tells("and so did a call by claude").tells("pact lease new.py");
    own.post().tells("your file src/a.py");
    assert!(!findings(&repo).contains("changed"));
    assert_eq!(leases(&repo), ["claude src/a.py"]);
    holder.pact(&["restore", "src/a.py"]).ok();
    assert_eq!(repo.read("src/a.py"), "A = 2\n");
}

#[test]
fn what_the_users_formatter_rewrites_belongs_to_the_call_that_set_it_off() {
    let repo = Checkout::small();
    let (author, other) = (repo.claude("a"), repo.codex("b"));
    author.write("src/a.py", "A=2");
    next_tick();
    repo.write("src/a.py", "A = 2\n");
    let call =
        json!({"tool_name": "Edit", "tool_input": {"file_path": repo.path("src/a.py")}, "tool_use_id": "x"});
    assert_eq!(author.event("PostToolBatch", json!({"tool_calls": [call]})).passed().context(), "");
    repo.write("src/a.py", "lost");
    other.pact(&["restore", "src/a.py", "--to", "../copy"]).ok();
    assert_eq!(repo.read("../copy"), "A = 2\n");
}

#[test]
fn a_reviewers_script_that_writes_is_reported() {
    let repo = Checkout::small();
    let (author, reviewer) = (repo.claude("a").start(), repo.codex("r"));
    reviewer.pact(&["join", "codex", "--role", "reviewer"]).ok();
    next_event(&author);
    assert_eq!(reviewer.bash(&opaque(&repo, "mkdir build; echo 1 > build/out")).1.context(), "");
    reviewer.bash(&opaque(&repo, "echo 2 > src/b.py")).1.tells("which a reviewer may not change");
    next_event(&author).tells("src/b.py changed");
    assert!(findings(&repo).contains("read-only-agent-wrote"));
    reviewer.bash("pact restore src/b.py").0.ok();
    assert_eq!(repo.read("src/b.py"), "B = 1\n");
}

#[test]
fn a_background_command_is_watched_after_its_call_returns() {
    let repo = Checkout::small();
    let (holder, other) = (repo.codex("a"), repo.claude("b"));
    holder.write("src/a.py", "A = 2\n");
    let call = other.pre("Bash", json!({"command": "make watch", "run_in_background": true}));
    call.post_with("PostToolUse", json!({"tool_response": {"backgroundTaskId": "1"}}));
    next_tick();
    repo.write("src/a.py", "lost");
    other.bash("true").1.tells("src/a.py, which belongs to codex");
    next_event(&holder).tells("pact restore src/a.py");
}

#[test]
fn what_is_typed_into_a_running_shell_is_found_at_the_end_of_the_turn() {
    let repo = Checkout::small();
    let (holder, other) = (repo.claude("a"), repo.codex("b"));
    holder.write("src/a.py", "A = 2\n");
    other.pre_bash("bash --norc").reply.passed();
    next_tick();
    repo.write("src/a.py", "lost");
    let stop = other.stop();
    assert!(stop.passed().0.json()["reason"].as_str().unwrap().contains("src/a.py, which belongs to claude"));
    next_event(&holder).tells("pact restore src/a.py");
}

#[test]
fn a_command_that_ran_in_another_folder_than_it_said_is_caught() {
    let repo = Checkout::small();
    let (holder, other) = (repo.claude("a"), repo.codex("b"));
    holder.write("src/a.py", "A = 2\n");
    let call = other.pre_bash("sed -i s/A/Z/ a.py");
    call.reply.passed();
    next_tick();
    Run::of(repo.command("sed").args(["-i", "s/A/Z/", "a.py"]).current_dir(repo.path("src"))).ok();
    call.post().tells("src/a.py, which belongs to claude");
    next_event(&holder).tells("your file src/a.py");
}

#[test]
fn a_worktree_with_anothers_work_in_it_is_not_removed() {
    let repo = Checkout::small();
    repo.git(&["worktree", "add", "-q", "../linked"]);
    let linked = repo.at(repo.outside("linked"));
    linked.codex("a").write("src/a.py", "A = 2\n");
    let leaving = linked.claude("b");
    leaving.pre("ExitWorktree", json!({"action": "remove"})).reply.denied("src/a.py is held by codex");
    leaving.pre("ExitWorktree", json!({"action": "keep"})).reply.passed();
}
