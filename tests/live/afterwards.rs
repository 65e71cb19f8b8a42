//! Writes that no hook can foresee are caught afterwards, and can be undone.

use super::*;

fn script_is_caught_and_undone(holding: Cli, running: Cli) {
    let project = Checkout::with(&[
        ("src/a.py", "A = 1\n"),
        ("generate.sh", "for file in $(ls src); do echo 'A = 9' > \"src/$file\"; done\n"),
    ]);
    let Some(checkout) = set_up(project, &[holding, running]) else { return };
    let mut owner = holder(&checkout, holding);
    let mut other = Session::start(&checkout, running);
    other.bash("sh generate.sh").says("src/a.py").says("pact restore");
    assert_eq!(checkout.read("src/a.py"), "A = 9\n");
    owner.bash("true").says("src/a.py").says("pact restore");
    owner.bash("pact restore src/a.py");
    assert_eq!(checkout.read("src/a.py"), HELD);
}

#[test]
fn a_script_that_codex_runs_over_claudes_file() {
    script_is_caught_and_undone(Cli::Claude, Cli::Codex);
}

#[test]
fn a_script_that_claude_runs_over_codexs_file() {
    script_is_caught_and_undone(Cli::Codex, Cli::Claude);
}

/// Codex fires no hook for `write_stdin`, and none at the end of a shell that is left open.
#[test]
fn text_typed_into_a_codex_terminal() {
    for typed in ["echo 'A = 9' > src/a.py; exit\n", "echo 'A = 9' > src/a.py\n"] {
        let Some(checkout) = both() else { return };
        let mut claude = holder(&checkout, Cli::Claude);
        let mut codex = Session::start(&checkout, Cli::Codex);
        let opened = codex.call("exec_command", json!({"cmd": "sh", "tty": true, "yield_time_ms": 250})).0;
        let id = opened.split_once("session ID ").unwrap().1.lines().next().unwrap();
        let input = json!({"session_id": id.parse::<u32>().unwrap(), "chars": typed, "yield_time_ms": 1500});
        let mut told = codex.call("write_stdin", input).0;
        assert_eq!(checkout.read("src/a.py"), "A = 9\n");
        told.extend(codex.end_turn().map(|told| told.0));
        assert!(told.contains("pact restore"), "after {typed:?}, Codex was told only: {told}");
        claude.bash("true").says("src/a.py").says("pact restore");
        claude.bash("pact restore src/a.py");
        assert_eq!(checkout.read("src/a.py"), HELD);
    }
}
