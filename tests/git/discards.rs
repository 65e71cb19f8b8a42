//! Commands that throw changes away.

use pact_testkit::Checkout;

use crate::{WORK, follow_advice, run, two_agents};

#[test]
fn a_discard_that_names_no_file_is_denied_and_lists_the_holders_files() {
    let checkout = Checkout::small();
    let (holder, other) = two_agents(&checkout);
    holder.write("scratch.txt", "note\n");
    for command in [
        "git reset --hard",
        "git reset --ha HEAD",
        "git checkout .",
        "git checkout -f",
        "git checkout HEAD -- .",
        "git restore .",
        "git restore -SW :/",
        "git stash",
        "git stash push -m wip",
        "git stash -k",
        "git rm -rf .",
        "git read-tree --reset -u HEAD",
        "git checkout-index -af",
        "git switch --discard-changes main",
        "git status && git fetch; git reset --hard",
        "cd src && git checkout -- '*.py'",
        "git -C src restore a.py",
        "git restore ':(icase)SRC/A.PY'",
        "git restore -- . ':!README.md'",
        "git diff --name-only | xargs git checkout --",
        "git restore $(git diff --name-only)",
        "echo src/a.py | git restore --pathspec-from-file=-",
        "/usr/bin/git --no-pager -c color.ui=never stash",
        "bash -lc 'git stash && make test; git stash pop'",
    ] {
        other.pre_bash(command).reply.denied("src/a.py is held by claude");
    }
    for command in ["git clean -fd", "git clean -fdx", "git stash -u"] {
        other.pre_bash(command).reply.denied("scratch.txt is held by claude");
    }
}

#[test]
fn a_discard_that_spares_the_holder_passes() {
    let checkout = Checkout::small();
    let (holder, other) = two_agents(&checkout);
    holder.write("scratch.txt", "note\n");
    for command in [
        "git clean -n",
        "git clean -fd src",
        "git clean -fd -e scratch.txt",
        "git clean -fdX",
        "git stash list",
        "git checkout -- src/b.py",
        "git restore -- . ':!src/a.py'",
        "git restore '*.md'",
        "git restore --staged README.md",
        "git stash push -- src/b.py",
        "git reset --hard --help",
        "echo git reset --hard",
    ] {
        other.write("src/b.py", "B = 2\n");
        other.bash(command);
        assert_eq!([checkout.read("src/a.py"), checkout.read("scratch.txt")], [WORK, "note\n"], "{command}");
    }
}

#[test]
fn the_offered_command_discards_only_the_callers_work() {
    for command in ["git reset --hard", "git checkout .", "git stash", "cd src && git restore ."] {
        let checkout = Checkout::small();
        let (_, other) = two_agents(&checkout);
        other.write("src/b.py", "B = 2\n");
        checkout.write("README.md", "the human's\n");
        follow_advice(&other, command);
        let files = ["src/a.py", "src/b.py", "README.md"].map(|path| checkout.read(path));
        assert_eq!(files, [WORK, "B = 1\n", "the human's\n"], "{command}");
    }
}

#[test]
fn an_alias_is_judged_as_what_it_stands_for() {
    let checkout = Checkout::small();
    let (_, other) = two_agents(&checkout);
    let aliases = [
        ("nuke", "reset --hard"),
        ("wipe", "!git status && git nuke"),
        ("st", "status"),
        ("a", "b"),
        ("b", "a"),
    ];
    for (name, text) in aliases {
        checkout.git(&["config", &format!("alias.{name}"), text]);
    }
    for command in ["git nuke", "git wipe", "git -c alias.x='checkout .' x"] {
        other.pre_bash(command).reply.denied("src/a.py is held by claude");
    }
    run(&other, "git st");
    other.pre_bash("git a").reply.passed();
}

#[test]
fn work_stays_its_authors_after_the_turn_and_is_free_after_the_session() {
    let checkout = Checkout::small();
    let (holder, other) = two_agents(&checkout);
    holder.stop().passed();
    other.pre_bash("git reset --hard").reply.denied("uncommitted work by claude");
    holder.end();
    let call = other.pre_bash("git reset --hard");
    call.reply.passed().tells("pact restore src/a.py");
    checkout.git(&["reset", "--hard"]);
    call.post();
    other.pact(&["restore", "src/a.py"]).ok();
    assert_eq!(checkout.read("src/a.py"), WORK);
}

#[test]
fn clean_may_not_delete_the_hook_settings_and_the_offer_spares_them() {
    let checkout = Checkout::small();
    checkout.pact(&["init"]).ok();
    let agent = checkout.claude("a").start();
    for command in ["git clean -fdx", "git clean -fdX"] {
        checkout.write("build/out", "");
        let reason = agent.pre_bash(command).reply.denied("protected file").0.stderr.clone();
        let spare = reason.split_once("add `").unwrap().1.split('`').next().unwrap();
        run(&agent, &format!("{command} {spare}"));
        assert!(
            checkout.path(".claude/settings.local.json").exists() && !checkout.path("build/out").exists()
        );
    }
}

#[test]
fn a_command_sent_from_another_repository_is_judged_where_it_lands() {
    let (checkout, elsewhere) = (Checkout::small(), Checkout::small());
    two_agents(&checkout);
    let (stranger, root) = (elsewhere.codex("c").start(), checkout.root().display());
    for command in [
        format!("git -C '{root}' reset --hard"),
        format!("cd '{root}/src' && git stash"),
        format!("git --git-dir='{root}/.git' --work-tree='{root}' checkout -f"),
    ] {
        stranger.pre_bash(&command).reply.denied("src/a.py is held by claude");
    }
    run(&stranger, "git reset --hard");
}

#[test]
fn a_discard_is_denied_while_the_policy_cannot_be_read() {
    let checkout = Checkout::small();
    let (_, other) = two_agents(&checkout);
    checkout.write(".pact/policy.toml", "not toml");
    other.pre_bash("git reset --hard").reply.denied("cannot be checked");
    other.pre_bash("git status").reply.passed();
}
