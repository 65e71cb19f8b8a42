//! Events that the real CLIs sent, each with the files that its call writes.

use pact_testkit::Checkout;
use serde::Deserialize;

use crate::leases;

#[derive(Deserialize)]
struct Recorded {
    harness: String,
    name: String,
    writes: Vec<String>,
    payload: serde_json::Value,
}

#[test]
fn each_recorded_event_leases_just_what_it_writes_and_is_denied_if_that_is_held() {
    for line in include_str!("payloads.jsonl").lines() {
        let repo = Checkout::with(&[("a.txt", "old"), ("sub/keep", "")]);
        let line = line.replace("/repo", repo.root().to_str().unwrap());
        let Recorded { harness, name, writes, payload } = serde_json::from_str(&line).unwrap();
        let sender = if harness == "claude" { repo.claude("") } else { repo.codex("") };
        println!("{name}");
        for path in &writes {
            repo.pact(&["--as", "robot", "lease", path]).ok();
            sender.send(payload.to_string()).denied("held by robot");
            repo.pact(&["--as", "robot", "release"]).ok();
        }
        sender.send(payload.to_string()).passed();
        let mut held: Vec<_> =
            leases(&repo).iter().map(|line| line.split_once(' ').unwrap().1.to_owned()).collect();
        held.sort();
        assert_eq!(held, writes);
    }
}
