//! Commands that move `HEAD`.

use pact_testkit::Checkout;

use crate::{WORK, branch, run, two_agents};

#[test]
fn the_branch_is_not_switched_under_a_holder() {
    let checkout = Checkout::small();
    branch(&checkout, "docs", "README.md", "# Docs\n");
    let (holder, other) = two_agents(&checkout);
    for command in ["git switch docs", "git checkout docs", "git checkout -", "git checkout -b new docs"] {
        other.pre_bash(command).reply.denied("switch the branch").denied("git worktree add");
    }
    other.pre_bash("gh pr checkout 7").reply.denied("`gh pr checkout` would switch the branch");
    run(&holder, "git commit -am x");
    run(&other, "git switch docs");
}

#[test]
fn a_new_branch_at_the_same_commit_passes_and_the_holder_is_told() {
    let checkout = Checkout::small();
    let (holder, other) = two_agents(&checkout);
    run(&other, "git checkout -b topic");
    holder.pre_bash("ls").reply.tells("codex is moving this checkout to the branch topic");
}

#[test]
fn commits_that_change_a_held_file_do_not_arrive() {
    let checkout = Checkout::small();
    branch(&checkout, "clash", "src/a.py", "A = 3\n");
    let (_, other) = two_agents(&checkout);
    for command in [
        "git merge clash",
        "git cherry-pick clash",
        "git pull . clash",
        "git rebase clash",
        "git reset --keep clash",
    ] {
        other.pre_bash(command).reply.denied("src/a.py is held by claude");
    }
}

#[test]
fn a_pull_that_touches_no_held_file_passes_and_takes_no_lease() {
    let origin = Checkout::small();
    origin.git(&["clone", "-q", ".", "../clone"]);
    let checkout = origin.at(origin.outside("clone"));
    checkout.pact(&["init"]).ok();
    origin.write("README.md", "# News\n");
    origin.commit_all("News");
    let (holder, other) = two_agents(&checkout);
    other.pre_bash("git pull --rebase --autostash").reply.denied("through --autostash");
    let (pull, after) = other.bash("git pull");
    pull.ok();
    assert_eq!(after.context(), "");
    assert_eq!([checkout.read("README.md"), checkout.read("src/a.py")], ["# News\n", WORK]);
    assert_eq!(holder.write("README.md", "# Mine\n").context(), "");
}

#[test]
fn a_switch_to_a_branch_that_has_no_policy_blames_nobody() {
    let checkout = Checkout::small();
    checkout.git(&["branch", "old"]);
    checkout.write(".pact/policy.toml", "# Ours\n");
    checkout.commit_all("Add a policy");
    let (switch, told) = checkout.claude("a").start().bash("git switch old");
    switch.ok();
    assert!(!checkout.path(".pact/policy.toml").exists());
    assert_eq!(told.context(), "");
}
