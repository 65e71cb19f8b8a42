//! Claude Code and Codex, each denied what the other holds.

use super::*;

const PATCH: &str = "*** Begin Patch\n*** Update File: src/a.py\n@@\n-A = 2\n+A = 3\n*** End Patch\n";

#[test]
fn codex_cannot_write_what_claude_holds_until_its_turn_ends() {
    let Some(checkout) = both() else { return };
    let claude = holder(&checkout, Cli::Claude);
    let mut codex = Session::start(&checkout, Cli::Codex);
    for (tool, input) in [
        ("apply_patch", json!(PATCH)),
        ("exec_command", json!({"cmd": "echo 'A = 3' > src/a.py"})),
        ("exec_command", json!({"cmd": "sed -i s/2/3/ a.py", "workdir": "src"})),
        ("exec_command", json!({"cmd": format!("apply_patch <<'EOF'\n{PATCH}EOF")})),
    ] {
        codex.call(tool, input).says("blocked by PreToolUse hook").says("src/a.py").says("claude");
        assert_eq!(checkout.read("src/a.py"), HELD);
    }
    codex.bash("cat src/a.py && echo 'B = 2' > src/b.py").says(HELD);
    assert_eq!(checkout.read("src/b.py"), "B = 2\n");

    claude.finish();
    codex.call("apply_patch", json!(PATCH));
    assert_eq!(checkout.read("src/a.py"), "A = 3\n");
    codex.finish();
}

#[test]
fn claude_cannot_write_what_codex_holds_until_its_turn_ends() {
    let Some(checkout) = both() else { return };
    let codex = holder(&checkout, Cli::Codex);
    let mut claude = Session::start(&checkout, Cli::Claude);
    let file = checkout.path("src/a.py");
    let edit = json!({"file_path": file, "old_string": "2", "new_string": "3"});
    claude.call("Read", json!({"file_path": file})).says("A = 2");
    for (tool, input) in [
        ("Write", json!({"file_path": file, "content": "A = 3\n"})),
        ("Edit", edit.clone()),
        ("Bash", json!({"command": "echo 'A = 3' > src/a.py"})),
    ] {
        let told = claude.call(tool, input);
        told.says(&format!("PreToolUse:{tool} hook error")).says("src/a.py").says("codex");
        assert!(!told.0.contains("no longer installed"), "the command line leaked into the denial");
        assert_eq!(checkout.read("src/a.py"), HELD);
    }
    claude.bash("echo 'B = 2' > src/b.py");
    assert_eq!(checkout.read("src/b.py"), "B = 2\n");

    codex.finish();
    claude.call("Edit", edit);
    assert_eq!(checkout.read("src/a.py"), "A = 3\n");
    claude.finish();
}

#[test]
fn a_patch_from_codexs_code_mode_is_denied_too() {
    let Some(checkout) = both() else { return };
    let _claude = holder(&checkout, Cli::Claude);
    let mut codex = Session::start_with(&checkout, Cli::Codex, &["--enable", "code_mode"]);
    codex.call("exec", json!(format!("await tools.apply_patch({})", json!(PATCH)))).says("claude");
    assert_eq!(checkout.read("src/a.py"), HELD);
}

#[test]
fn the_leases_of_a_killed_harness_end_at_once() {
    let Some(checkout) = both() else { return };
    for (killed, next) in [(Cli::Claude, Cli::Codex), (Cli::Codex, Cli::Claude)] {
        drop(holder(&checkout, killed));
        let mut session = Session::start(&checkout, next);
        session.bash("echo 'A = 3' > src/a.py");
        assert_eq!(checkout.read("src/a.py"), "A = 3\n", "after {killed:?} was killed");
        session.finish();
    }
}
