//! Gemini CLI, Copilot CLI and OpenCode.

use std::fs;

use pact_testkit::{Run, program};
use serde_json::Value;

use super::*;

/// The live agents' names and vendors.
fn agents(checkout: &Checkout) -> Vec<(Value, Value)> {
    let status = checkout.pact(&["status", "--json"]).ok().json();
    status["agents"]
        .as_array()
        .unwrap()
        .iter()
        .map(|agent| (agent["name"].clone(), agent["vendor"].clone()))
        .collect()
}

/// `edits` are the harness's other ways to change `src/a.py`.
fn is_guarded(cli: Cli, vendor: Value, edits: impl Fn(&Checkout) -> Vec<(&'static str, Value)>) {
    let Some(checkout) = set_up(Checkout::small(), &[cli]) else { return };
    checkout.write("overwrite.sh", "for file in $(ls src/a.*); do echo 'A = 9' > $file; done\n");
    let codex = checkout.codex("holder");
    codex.write("src/a.py", HELD);
    codex.write("new.txt", "");
    fs::remove_file(checkout.path("new.txt")).unwrap();
    let mut session = Session::start(&checkout, cli);

    session.write("new.txt", "x\n").says("new.txt").says("codex");
    session.bash("echo 'A = 3' > src/a.py").says("src/a.py").says("codex");
    for (tool, input) in edits(&checkout) {
        session.call(tool, input).says("src/a.py").says("codex");
    }
    assert!(checkout.read("src/a.py") == HELD && !checkout.path("new.txt").exists());

    session.bash("sh overwrite.sh").says("pact restore");

    session.write("mine.txt", "x\n");
    session.bash("file=README.md; pact lease \"$(echo $file)\"");
    for file in ["mine.txt", "README.md"] {
        codex.pre_edit(file).reply.denied(&cli.name());
    }
    assert_eq!(agents(&checkout), [(json!("codex"), json!("openai")), (json!(cli.name()), vendor)]);
    session.finish();
    assert_eq!(agents(&checkout).len(), 1);
    codex.pre_edit("mine.txt").reply.passed();
}

#[test]
fn gemini_is_guarded() {
    is_guarded(Cli::Gemini, json!("google"), |_| {
        let replace =
            |path| json!({"file_path": path, "old_string": "2", "new_string": "3", "instruction": "Bump."});
        vec![
            ("replace", replace("src/a.py")),
            ("replace", replace("a.py")),
            ("write_file", json!({"file_path": "@src/a%2Epy", "content": "x"})),
            ("run_shell_command", json!({"command": "rm a.py", "dir_path": "src"})),
        ]
    });
}

/// Copilot also runs the hook that is in Claude Code's settings.
#[test]
fn copilot_is_guarded_as_one_agent() {
    is_guarded(Cli::Copilot, Value::Null, |checkout| {
        vec![("edit", json!({"path": checkout.path("src/a.py"), "old_str": "2", "new_str": "3"}))]
    });
}

#[test]
fn opencode_is_guarded() {
    is_guarded(Cli::OpenCode, json!("moonshot"), |_| {
        vec![
            ("edit", json!({"filePath": "src/a.py", "oldString": "2", "newString": "3"})),
            ("bash", json!({"command": "rm a.py", "workdir": "src"})),
        ]
    });
}

#[test]
fn the_patch_tool_that_gpt_models_get_is_guarded() {
    for (cli, model, field) in
        [(Cli::Copilot, "gpt-5.5", "input"), (Cli::OpenCode, "scripted/gpt-5.5", "patchText")]
    {
        let Some(checkout) = set_up(Checkout::small(), &[cli]) else { return };
        checkout.claude("holder").write("src/a.py", HELD);
        let mut session = Session::start_with(&checkout, cli, &["--model", model]);
        let patch = "*** Begin Patch\n*** Delete File: src/a.py\n*** End Patch\n";
        session.call("apply_patch", json!({field: patch})).says("claude");
        assert_eq!(checkout.read("src/a.py"), HELD);
    }
}

#[test]
fn copilot_without_its_own_hooks_is_not_taken_for_claude() {
    let Some(checkout) = set_up(Checkout::small(), &[Cli::Copilot]) else { return };
    fs::remove_file(checkout.path(".github/hooks/pact.json")).unwrap();
    checkout.codex("holder").write("new.txt", "");
    fs::remove_file(checkout.path("new.txt")).unwrap();
    let mut copilot = Session::start(&checkout, Cli::Copilot);
    copilot.write("new.txt", "x\n").says("codex");
    assert!(!checkout.path("new.txt").exists());
    assert_eq!(agents(&checkout)[1..], [(json!("copilot"), Value::Null)]);
}

#[test]
fn a_subagent_may_write_its_parents_file_and_leaves_it_its_leases() {
    let task = json!({
        "agent_type": "general-purpose", "subagent_type": "general", "name": "helper",
        "description": "Help", "prompt": "Help.",
    });
    for cli in [Cli::Copilot, Cli::OpenCode] {
        let Some(checkout) = set_up(Checkout::small(), &[cli]) else { return };
        let mut session = Session::start(&checkout, cli);
        session.bash("echo 'A = 2' > src/a.py");
        session.call("task", task.clone());
        session.bash("echo 'A = 3' > src/a.py; pact lease src/b.py");
        assert_eq!(checkout.read("src/a.py"), "A = 3\n");
        let other = checkout.claude("other");
        other.pre_edit("src/b.py").reply.denied(&format!("{}.sub", cli.name()));
        session.end_turn().unwrap();
        session.bash("echo 'B = 2' > src/b.py");
        assert_eq!(checkout.read("src/b.py"), "B = 2\n");
        other.pre_edit("src/a.py").reply.denied(&cli.name());
    }
}

#[test]
fn a_removed_hook_blocks_calls_and_says_what_to_delete() {
    let files = [".gemini/settings.json", ".github/hooks/pact.json", ".opencode/plugins/pact.ts"];
    for (cli, file) in [Cli::Gemini, Cli::Copilot, Cli::OpenCode].into_iter().zip(files) {
        let Some(checkout) = set_up(Checkout::small(), &[cli]) else { return };
        Run::of(checkout.command("cp").args([program("pact"), program("pact-hook"), checkout.outside("")]))
            .ok();
        Run::of(checkout.command(checkout.outside("pact")).arg("init")).ok();
        fs::remove_file(checkout.outside("pact-hook")).unwrap();
        let mut session = Session::start(&checkout, cli);
        session.write("new.txt", "x\n").says("no longer installed").says(file);
        session.finish();
        assert!(!checkout.path("new.txt").exists());
    }
}
