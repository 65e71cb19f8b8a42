//! What `pact doctor` says of real sessions.

use std::fs;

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

/// The other two rename their tools for the hook.
#[test]
fn pact_knows_every_tool_that_a_harness_offers_its_model() {
    for (cli, event) in
        [(Cli::Claude, "PreToolUse"), (Cli::Gemini, "BeforeTool"), (Cli::OpenCode, "PreToolUse")]
    {
        let Some(checkout) = set_up(Checkout::small(), &[cli]) else { return };
        let tools = Session::start(&checkout, cli).request["tools"].clone();
        let tools = tools[0]["functionDeclarations"].as_array().or(tools.as_array()).unwrap();
        assert!(tools.len() > 5);
        // Claude Code lists a placeholder for the tools that it loads later.
        for tool in tools.iter().filter(|tool| tool["name"] != "DeferredToolPlaceholder") {
            let name = tool.get("name").unwrap_or(&tool["function"]["name"]);
            let payload =
                json!({"hook_event_name": event, "session_id": "1", "tool_name": name, "tool_input": {}});
            let mut hook = assert_cmd::Command::from_std(checkout.command("pact-hook"));
            hook.arg(cli.name()).write_stdin(payload.to_string()).output().unwrap();
        }
        let report =
            Run::of(checkout.without_harnesses("pact").arg("doctor")).exits(0, "seen working").stdout;
        assert!(!report.contains("unknown-tools"), "{report}");
    }
}

#[test]
fn copilot_is_called_disabled_exactly_when_it_runs_no_hook() {
    let (user, project) = ("~/.copilot/settings.json", ".github/copilot/settings.json");
    let cases: [(&[(&str, bool)], bool); 5] = [
        (&[(user, true)], false),
        (&[(project, true)], true),
        (&[(".github/copilot/settings.local.json", true), (project, false)], true),
        (&[(".claude/settings.json", true)], true),
        (&[(".claude/settings.local.json", true), (project, false)], false),
    ];
    for (switches, expected) in cases {
        let Some(checkout) = set_up(Checkout::small(), &[Cli::Copilot]) else { return };
        for (file, off) in switches {
            let path = file.strip_prefix("~/").map_or(checkout.path(file), |file| checkout.home().join(file));
            let mut settings: Value =
                serde_json::from_slice(&fs::read(&path).unwrap_or("{}".into())).unwrap();
            settings["disableAllHooks"] = (*off).into();
            checkout.write(path.to_str().unwrap(), settings.to_string());
        }
        let disabled = report(&checkout, Cli::Copilot).1.contains(&json!("disabled"));
        Session::start(&checkout, Cli::Copilot).write("new.txt", "x\n");
        let silent = report(&checkout, Cli::Copilot).0.is_empty();
        assert_eq!((disabled, silent), (expected, expected), "{switches:?}");
    }
}
