//! The command line that goes into the settings, and the guard on those settings.

use pact_testkit::Reply;

use super::*;

/// A copy of the programs in `folder`. Gives the copy of `pact`.
fn programs_in(checkout: &Checkout, folder: &str) -> PathBuf {
    let folder = checkout.outside(folder);
    // A copy written by this process could still be open in a child that another test has forked.
    fs::create_dir(&folder).unwrap();
    Run::of(checkout.command("cp").args([program("pact"), program("pact-hook"), folder.clone()])).ok();
    folder.join("pact")
}

/// Sends the installed command for `event` a write to `src/a.py`, the way Claude Code does.
fn through_shell(checkout: &Checkout, event: &str) -> Reply {
    let hooks = settings(checkout, CLAUDE);
    let mut shell = checkout.command("sh");
    shell.args(["-c", hooks["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap()]);
    let write = json!({"tool_name": "Write", "tool_use_id": "1", "tool_input": {"file_path": checkout.path("src/a.py")}});
    let payload = checkout.claude("second").payload(event, write).to_string();
    Reply(assert_cmd::Command::from_std(shell).write_stdin(payload).output().unwrap().into())
}

#[test]
fn it_starts_from_a_folder_with_any_name() {
    let checkout = Checkout::small();
    init_with(&programs_in(&checkout, "my tools' $(dir) \"é\""), &checkout, &[]).ok();
    through_shell(&checkout, "PreToolUse").passed();
    through_shell(&checkout, "SessionEnd").passed();
    checkout.codex("first").write("src/a.py", "A = 2\n");
    through_shell(&checkout, "PreToolUse").denied("codex");
}

#[test]
fn with_the_program_gone_calls_are_blocked_and_told_what_to_delete() {
    let checkout = Checkout::small();
    let pact = programs_in(&checkout, "old");
    init_with(&pact, &checkout, &[]).ok();
    fs::remove_file(pact.with_file_name("pact-hook")).unwrap();
    through_shell(&checkout, "PreToolUse").denied(&format!("delete the pact-hook entries from {CLAUDE}"));
    for event in ["UserPromptSubmit", "Stop", "ConfigChange"] {
        assert_eq!(through_shell(&checkout, event).0.code, Some(127), "{event} must not block");
    }
    init_with(&pact, &checkout, &[]).exits(3, "pact-hook is missing");

    init(&checkout, &[]).ok();
    assert!(!checkout.read(CLAUDE).contains("old/pact-hook"));
    through_shell(&checkout, "PreToolUse").passed();
}

#[test]
fn the_self_check_notices_a_broken_hook() {
    let checkout = Checkout::small();
    let pact = programs_in(&checkout, "broken");
    for (hook, fault) in [("/bin/true", "did not deny"), ("/bin/false", "did not pass")] {
        fs::remove_file(pact.with_file_name("pact-hook")).unwrap();
        std::os::unix::fs::symlink(hook, pact.with_file_name("pact-hook")).unwrap();
        init_with(&pact, &checkout, &[]).exits(3, fault);
    }
}

#[test]
fn a_settings_change_is_blocked_only_if_it_would_switch_pact_off() {
    let checkout = Checkout::small();
    init(&checkout, &[]).ok();
    let installed = settings(&checkout, CLAUDE);
    let reload = |file: &str, text: String| {
        checkout.write(file, text);
        let fields = json!({"source": "local_settings", "file_path": checkout.path(file)});
        checkout.claude("one").event("ConfigChange", fields)
    };
    let with = |change: fn(&mut Value)| {
        let mut changed = installed.clone();
        change(&mut changed);
        changed.to_string()
    };
    reload(CLAUDE, with(|all| all["permissions"] = json!({"allow": ["Read"]}))).passed();
    reload(CLAUDE, with(|all| all["hooks"]["Stop"].as_array_mut().unwrap().insert(0, json!({"hooks": []}))))
        .passed();
    reload(".claude/settings.json", "{}".into()).passed();

    reload(".claude/settings.json", r#"{"disableAllHooks": true}"#.into()).denied("switches all hooks off");
    reload(CLAUDE, with(|all| all["hooks"]["PreToolUse"] = json!([]))).denied("no longer has Pact's hooks");
    reload(CLAUDE, with(|all| all["hooks"]["PreToolUse"][0]["matcher"] = json!("Read"))).denied("pact init");
    reload(CLAUDE, with(|all| all["hooks"]["PreToolUse"][0]["hooks"][0]["async"] = json!(true)))
        .denied("pact init");
    reload(CLAUDE, "{".into()).denied("not valid JSON");
}
