//! Cursor cannot run without an account, so the installed commands get payloads in its documented shape.

use pact_testkit::Reply;

use super::*;

const HOOKS: &str = ".cursor/hooks.json";

fn set_up() -> Checkout {
    let checkout = Checkout::small();
    init(&checkout, &["--harness", "cursor"]).ok();
    checkout
}

/// Runs `command` on a payload that starts with a byte-order mark, as it does on Windows.
fn send(checkout: &Checkout, command: &Value, event: &str, tool: &str, input: Value) -> Reply {
    let payload = json!({
        "hook_event_name": event, "conversation_id": "c1", "generation_id": "g1", "model": "gpt-5.5",
        "cursor_version": "2.4.0", "workspace_roots": [checkout.root()], "cwd": "", "transcript_path": null,
        "tool_name": tool, "tool_input": input, "tool_use_id": "t1", "status": "completed", "loop_count": 1,
    });
    let mut shell = assert_cmd::Command::from_std(checkout.command("sh"));
    shell.args(["-c", command.as_str().unwrap()]).write_stdin(format!("\u{feff}{payload}"));
    Reply(shell.output().unwrap().into())
}

fn own(checkout: &Checkout, event: &str, tool: &str, input: Value) -> Reply {
    send(checkout, &settings(checkout, HOOKS)["hooks"][event][0]["command"], event, tool, input)
}

fn agents(checkout: &Checkout) -> Vec<String> {
    let status = checkout.pact(&["status", "--json"]).json();
    status["agents"]
        .as_array()
        .unwrap()
        .iter()
        .map(|agent| format!("{} {}", agent["name"], agent["vendor"]))
        .collect()
}

#[test]
fn each_way_to_write_a_held_file_is_denied_and_a_read_passes() {
    let checkout = set_up();
    checkout.claude("holder").write("src/a.py", "A = 2\n");
    for (tool, input) in [
        ("Write", json!({"file_path": checkout.path("src/a.py")})),
        ("StrReplace", json!({"path": "src/a.py"})),
        ("Delete", json!({"file_path": "src/a.py"})),
        ("ApplyPatch", json!("*** Begin Patch\n*** Delete File: src/a.py\n*** End Patch\n")),
        ("Shell", json!({"command": "rm a.py", "working_directory": "src"})),
    ] {
        let denial = own(&checkout, "preToolUse", tool, input).denied("claude").0.json();
        assert!(
            denial["permission"] == "deny" && denial["agent_message"].as_str().unwrap().contains("src/a.py")
        );
    }
    let read = own(&checkout, "preToolUse", "Read", json!({"file_path": "src/a.py"}));
    assert_eq!(read.passed().0.stdout, "");
}

#[test]
fn its_lease_binds_others_until_its_turn_ends() {
    let checkout = set_up();
    for event in ["preToolUse", "postToolUse"] {
        own(&checkout, event, "Write", json!({"file_path": "src/a.py"})).passed();
    }
    checkout.codex("other").pre_edit("src/a.py").reply.denied("cursor");
    own(&checkout, "stop", "", Value::Null).passed();
    checkout.codex("other").pre_edit("src/a.py").reply.passed();
}

#[test]
fn through_claudes_settings_it_is_still_one_agent_of_its_models_vendor() {
    let checkout = set_up();
    let claudes = settings(&checkout, CLAUDE)["hooks"]["PreToolUse"][0]["hooks"][0]["command"].clone();
    let write = || send(&checkout, &claudes, "preToolUse", "Write", json!({"file_path": "src/a.py"}));
    write().passed();
    assert_eq!(agents(&checkout), [""; 0], "the copy of an event that its own hook gets was counted");
    fs::remove_file(checkout.path(HOOKS)).unwrap();
    write().passed();
    assert_eq!(agents(&checkout), [r#""cursor" "openai""#]);
    checkout.claude("other").pre_edit("src/a.py").reply.denied("cursor");
}
