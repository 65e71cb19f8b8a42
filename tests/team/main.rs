//! One team on several machines, with a real PostgreSQL server.

mod connecting;
mod hosts;
mod outages;
mod sharing;

use std::time::{Duration, Instant};

use pact_testkit::postgres::{Link, Postgres};
use pact_testkit::{Agent, Checkout};
use serde_json::Value;

/// A clone of `origin` that uses Pact, as on another machine.
fn machine(origin: &Checkout) -> Checkout {
    let clone = origin.fresh_clone();
    std::fs::create_dir(clone.path(".git/pact")).unwrap();
    clone
}

/// Such a clone, connected by a link of its own.
fn connected(origin: &Checkout, server: &Postgres) -> (Checkout, Link) {
    let (clone, link) = (machine(origin), server.link());
    clone.pact(&["connect", &link.url()]).ok();
    (clone, link)
}

/// Waits for what the relay does by itself.
#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(90), "it never came to hold");
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn texts(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().into()).collect()
}

fn findings(repo: &Checkout) -> Vec<String> {
    texts(&repo.pact(&["journal", "list", "--json", "--limit", "100000"]).ok().json()["findings"], "text")
}

fn inbox(agent: &Agent) -> Vec<String> {
    texts(&agent.pact(&["inbox", "--json", "--limit", "100000"]).ok().json()["messages"], "text")
}
