//! What `pact doctor` says of real sessions.

use pact_testkit::Run;
use serde_json::Value;

use super::*;

/// The report on `cli`: the kinds of tool that were seen, and its faults.
fn report(checkout: &Checkout, cli: Cli) -> (Vec<String>, Vec<Value>) {
    let clis = cli.path().with_file_name("");
    let script = r#"PATH="$0:$PATH" exec pact doctor --json"#;
    let report = Run::of(checkout.command("sh").args(["-c", script]).arg(clis)).json();
    let of_cli =
        |list: &str| report[list].as_array().unwrap().iter().filter(|row| row["harness"] == cli.name());
    let seen = of_cli("harnesses").flat_map(|row| row["seen"].as_object().unwrap().keys().cloned());
    (seen.collect(), of_cli("problems").map(|problem| problem["fault"].clone()).collect())
}

#[test]
fn a_working_harness_is_seen_working() {
    for cli in [Cli::Claude, Cli::Codex, Cli::Gemini, Cli::Copilot, Cli::OpenCode] {
        let Some(checkout) = set_up(Checkout::small(), &[cli]) else { return };
        let mut session = Session::start(&checkout, cli);
        session.write("new.txt", "x\n");
        session.bash("pact status");
        session.finish();
        assert_eq!(
            report(&checkout, cli),
            (["turn", "file", "shell"].map(String::from).into(), vec![]),
            "{cli:?}"
        );
    }
}

#[test]
fn a_session_started_with_hooks_off_is_found() {
    let Some(checkout) = both() else { return };
    let mut codex = Session::start_with(&checkout, Cli::Codex, &["--disable", "hooks"]);
    codex.bash("pact status").says("(you)");
    assert_eq!(report(&checkout, Cli::Codex), (vec![], vec![json!("silent")]));
}

#[test]
fn from_inside_a_sandbox_that_closes_the_store_it_says_so() {
    let Some(checkout) = both() else { return };
    let mut codex = Session::start_with(&checkout, Cli::Codex, &["-s", "read-only"]);
    codex.bash("pact doctor").says("[unusable-store]").says("sandbox");
}
