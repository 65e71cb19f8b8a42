//! What `pact init` assumes of Claude Code and Codex.

use std::time::Duration;
use std::{fs, thread};

use pact_testkit::{Run, program};

use super::*;

#[test]
fn approved_commands_need_no_permission_and_others_do() {
    let Some(checkout) = both() else { return };
    let mut claude = Session::start_with(
        &checkout,
        Cli::Claude,
        &["--allowedTools", "Read", "--permission-mode", "default"],
    );
    claude.bash("pact lease src/a.py --reason 'my work'");
    claude.bash("pact status").says("my work");
    claude.bash("pact restore src/a.py").says("approval");
}

#[test]
fn codex_reaches_the_store_from_its_sandbox_in_a_subfolder_and_a_worktree() {
    let Some(checkout) = both() else { return };
    let linked = checkout.at(checkout.outside("linked"));
    checkout.git(&["worktree", "add", "-q", linked.root().to_str().unwrap()]);
    linked.pact(&["init"]).ok();
    for place in [checkout.at(checkout.path("src")), linked.at(linked.path("src"))] {
        let mut codex = Session::start(&place, Cli::Codex);
        codex.bash("pact lease a.py").says("exited with code 0");
        codex.bash("touch \"$(git rev-parse --git-common-dir)/x\"").says("Read-only file system");
        place.claude("other").pre_write("a.py").reply.denied("codex");
        codex.write("../.pact/policy.toml", "").says("blocked by PreToolUse hook");
        codex.finish();
    }
}

#[test]
fn claude_keeps_the_hook_when_its_settings_lose_it() {
    let Some(checkout) = both() else { return };
    checkout.codex("holder").write("src/a.py", HELD);
    let settings = checkout.path(".claude/settings.local.json");
    let installed = fs::read(&settings).unwrap();
    for text in [Some("{}"), Some(r#"{"disableAllHooks": true}"#), None] {
        fs::write(&settings, &installed).unwrap();
        let mut claude = Session::start(&checkout, Cli::Claude);
        claude.bash("sleep 1");
        text.map_or_else(|| fs::remove_file(&settings), |text| fs::write(&settings, text)).unwrap();
        // Claude Code reloads a settings file within three seconds, and gives no sign of it.
        thread::sleep(Duration::from_secs(4));
        claude.bash("echo 'A = 3' > src/a.py").says("codex");
        assert_eq!(checkout.read("src/a.py"), HELD);
    }
}

#[test]
fn a_removed_or_crashing_hook_blocks_the_call() {
    let Some(checkout) = both() else { return };
    let (pact, hook) = (checkout.outside("pact"), checkout.outside("pact-hook"));
    Run::of(checkout.command("cp").args([program("pact"), program("pact-hook"), checkout.outside("")])).ok();
    Run::of(checkout.command(pact).args(["init", "--trust"])).ok();
    fs::remove_file(&hook).unwrap();
    let mut sessions = [Cli::Claude, Cli::Codex].map(|cli| Session::start(&checkout, cli));
    for (session, file) in sessions.iter_mut().zip([".claude/settings.local.json", ".codex/hooks.json"]) {
        session.write("new.txt", "x\n").says(&format!("delete the pact-hook entries from {file}"));
    }
    std::os::unix::fs::symlink("/bin/false", &hook).unwrap();
    for mut session in sessions {
        session.write("new.txt", "x\n").says("hook");
        session.finish();
    }
    assert!(!checkout.path("new.txt").exists());
}
