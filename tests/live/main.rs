//! Pact under the real harnesses, with scripted models. `.ci/run` installs the CLIs.

mod afterwards;
mod doctor;
mod leases;
mod mcp;
mod others;
mod review;
mod setup;
mod shell;

use pact_testkit::Checkout;
use pact_testkit::live::{Cli, Session};
use serde_json::json;

/// What the holder wrote to `src/a.py`.
const HELD: &str = "A = 2\n";

/// `checkout` after `pact init --trust` for `clis`, unless one of them is not installed.
fn set_up(checkout: Checkout, clis: &[Cli]) -> Option<Checkout> {
    if clis.iter().any(|cli| cli.skipped()) {
        return None;
    }
    let names: Vec<_> = clis.iter().map(|cli| cli.name()).collect();
    checkout.pact(&["init", "--trust", "--harness", &names.join(",")]).ok();
    Some(checkout)
}

fn both() -> Option<Checkout> {
    set_up(Checkout::small(), &[Cli::Claude, Cli::Codex])
}

/// A session in mid-turn that has written [`HELD`] to `src/a.py`.
fn holder(checkout: &Checkout, cli: Cli) -> Session<'_> {
    let mut session = Session::start(checkout, cli);
    session.write("src/a.py", HELD);
    assert_eq!(checkout.read("src/a.py"), HELD);
    session
}
