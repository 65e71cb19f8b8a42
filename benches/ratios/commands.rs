//! The commands that agents run most.

use crate::hook::repository;
use crate::measure::{bin_true, compare, time};

/// With two agents, twenty leases and five unread messages.
pub fn frequent() {
    let checkout = repository(1_000);
    let (claude, codex) = (checkout.claude("one").start(), checkout.codex("two").start());
    for n in 0..20 {
        codex.write(&format!("pkg/m0/f{n}.py"), "N = -1\n");
    }
    for n in 0..5 {
        codex
            .pact(&["say", &format!("[codex->claude][topic-{n}][QUESTION] Why?"), "answer_form=a line"])
            .ok();
    }
    for args in [&["status"][..], &["why", "pkg/m0/f1.py"], &["inbox"]] {
        let run = |_| time(claude.command(pact_testkit::program("pact")).args(args), "", 0);
        compare(500, bin_true, run).print(&format!("pact {}", args[0]), "/bin/true", Some(5.0));
    }
}
