//! Scratch checkouts and scripted agents, for testing Pact through its built programs.
//!
//! Every program runs with an empty environment and a scratch home.

mod agent;
mod checkout;
pub mod live;
mod outcome;
pub mod postgres;
pub mod projects;

use std::path::PathBuf;

pub use agent::{Agent, Call};
pub use checkout::{Checkout, type_at_terminal};
pub use outcome::{Reply, Run};

/// The built program with this name. `PACT_TEST_HOOK` replaces the hook, to show that the tests
/// notice a broken one.
pub fn program(name: &str) -> PathBuf {
    match std::env::var_os("PACT_TEST_HOOK") {
        Some(hook) if name == "pact-hook" => hook.into(),
        _ => assert_cmd::cargo::cargo_bin(name),
    }
}

/// Whether a test that needs `what` has to be skipped because it is not `installed`. The skip is
/// said aloud, and under `PACT_TEST_NO_SKIP` it is a failure.
pub fn skipped(what: &str, installed: bool) -> bool {
    if !installed {
        assert!(std::env::var_os("PACT_TEST_NO_SKIP").is_none(), "{what} is not installed");
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        // Not `eprintln!`, whose output the test runner hides for a test that passes.
        let _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            format!("skipped {test}: {what} is not installed\n").as_bytes(),
        );
    }
    !installed
}

/// Whether a program with this name is on `PATH`.
pub fn on_path(name: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join(name).is_file())
}
