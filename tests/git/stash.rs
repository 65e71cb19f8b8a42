//! Stash entries have owners.

use pact_testkit::Checkout;

use crate::{WORK, follow_advice, run, two_agents};

#[test]
fn nobody_takes_a_live_agents_entry_even_from_another_worktree() {
    let checkout = Checkout::small();
    let (holder, other) = two_agents(&checkout);
    run(&holder, "git stash");
    holder.stop().passed();
    checkout.git(&["worktree", "add", "-q", "../linked"]);
    let linked = checkout.at(checkout.outside("linked"));
    for agent in [&other, &linked.codex("c").start()] {
        for command in
            ["git stash pop", "git stash drop", "git stash apply 0", "git stash clear", "git stash branch b"]
        {
            agent.pre_bash(command).reply.denied("stash@{0} holds work that claude put aside");
        }
        run(agent, "git stash show -p");
    }
    run(&holder, "git stash pop");
    assert_eq!(checkout.read("src/a.py"), WORK);
}

#[test]
fn the_denial_names_the_callers_own_entry() {
    let checkout = Checkout::small();
    let (holder, other) = two_agents(&checkout);
    other.write("src/b.py", "B = 2\n");
    run(&other, "git stash push -- src/b.py");
    run(&holder, "git stash");
    assert_eq!(follow_advice(&other, "git stash pop"), "git stash pop 'stash@{1}'");
    assert_eq!(checkout.read("src/b.py"), "B = 2\n");
}

#[test]
fn a_stash_that_takes_nothing_does_not_cover_the_pop_after_it() {
    let checkout = Checkout::small();
    let (holder, other) = two_agents(&checkout);
    run(&holder, "git stash");
    other.pre_bash("git stash; make test; git stash pop").reply.denied("claude put aside");
    other.write("src/b.py", "B = 2\n");
    run(&other, "git stash; true; git stash pop");
}

#[test]
fn entries_of_the_human_and_of_ended_sessions_are_free() {
    let checkout = Checkout::small();
    checkout.write("README.md", "the human's\n");
    checkout.git(&["stash"]);
    let (holder, other) = two_agents(&checkout);
    run(&holder, "git stash");
    holder.end();
    run(&other, "git stash pop && git stash pop");
    assert_eq!([checkout.read("src/a.py"), checkout.read("README.md")], [WORK, "the human's\n"]);
}
