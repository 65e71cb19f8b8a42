//! A review between the real Claude Code and Codex.

use pact_testkit::projects::{FIXED, REAL_TEST, python};

use super::*;

fn project() -> Option<Checkout> {
    set_up(python(&[])?, &[Cli::Claude, Cli::Codex]).inspect(|checkout| checkout.commit_all("Use Pact"))
}

/// Has `author` mend the fault and propose it, and gives the hash that its model received.
fn propose(author: &mut Session) -> String {
    author.write("calc.py", FIXED);
    author.write("tests/test_calc.py", REAL_TEST);
    let told = author.bash("pact propose fix");
    told.says("tests: pytest red ").0.split("tests: pytest red ").nth(1).unwrap()[..64].into()
}

#[test]
fn claude_proposes_codex_accepts_from_its_reviewer_profile_and_a_clone_passes_the_gate() {
    let Some(checkout) = project() else { return };
    let mut codex = Session::start_with(&checkout, Cli::Codex, &["-p", "pact-reviewer"]);
    codex.bash("pact join codex --role reviewer").says("exited with code 0");
    codex.bash("mkdir .pytest_cache").says("Read-only file system");

    let mut claude = Session::start(&checkout, Cli::Claude);
    claude.bash("pact claim fix");
    claude.write("calc.py", FIXED);
    claude.end_turn().expect("a reminder keeps the turn going").says("pact propose TOPIC");
    let hash = propose(&mut claude);
    claude.bash(&format!("pact accept fix {hash}")).says("nobody accepts their own work");

    codex.bash(&format!("verify-sha fix {hash}")).says(&format!("OK {hash}"));
    codex.bash("pact rerun fix").says(&format!("tests: pytest red {hash}"));
    codex.bash(&format!("pact accept fix {hash}")).says("by codex (other-vendor)");
    claude.bash("pact commit -m 'Fix add'").says(&format!(".pact/accepted/{hash}.json"));
    checkout.fresh_clone().pact(&["gate", "--base", "HEAD~"]).exits(0, "2 changed files covered");
}

#[test]
fn codex_proposes_from_its_sandbox_and_claude_accepts() {
    let Some(checkout) = project() else { return };
    let hash = propose(&mut Session::start(&checkout, Cli::Codex));
    let mut claude = Session::start(&checkout, Cli::Claude);
    claude.bash("pact review fix").says("+    return a + b");
    claude.bash(&format!("pact accept fix {hash}")).says("by claude (other-vendor)");
}
