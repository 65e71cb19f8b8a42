//! Input of any size gets an answer, and a write in it never passes.

use pact_testkit::Checkout;

use crate::fixture::outsized;

#[test]
fn a_large_command_is_understood() {
    let checkout = Checkout::small();
    let (holder, other) = (checkout.claude("a"), checkout.codex("b"));
    for (_, command) in outsized::large() {
        holder.pre_bash(&command).reply.passed();
        other.pre_bash(&command).reply.denied("src/a.py is held by claude");
    }
}

#[test]
fn an_extreme_command_is_denied_for_its_write_or_for_its_size() {
    let checkout = Checkout::small();
    checkout.claude("a").write("src/a.py", "A = 2\n");
    for (what, command) in outsized::extreme() {
        let reply = checkout.codex("b").pre_bash(&command).reply.0;
        let has_reason =
            ["held by claude", "split it into smaller commands"].iter().any(|it| reply.stderr.contains(it));
        assert!(reply.code == Some(2) && has_reason, "{what}: {reply:?}");
    }
}

#[test]
fn a_glob_too_large_to_list_still_reaches_a_held_file() {
    let checkout = Checkout::small();
    (0..3_000).for_each(|n| checkout.write(&format!("data/{n}.txt"), ""));
    checkout.claude("a").write("data/2999.txt", "work\n");
    let other = checkout.codex("b");
    for command in [
        "rm data/*",
        "sed -i 1d */*.txt",
        "for f in data/*; do : > $f; done",
        "mv data/* src",
        "git add data/*",
    ] {
        other.pre_bash(command).reply.denied("data/2999.txt is held by claude");
    }
    for command in ["cat data/*", "rm data/1*", "cp data/* /var/empty", "git add data/1*"] {
        other.pre_bash(command).reply.passed();
    }
}
