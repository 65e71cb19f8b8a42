//! `pact doctor`, with each fault planted.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::*;

fn doctor(checkout: &Checkout, args: &[&str]) -> Run {
    Run::of(checkout.without_harnesses(program("pact")).arg("doctor").args(args))
}

/// A checkout where Claude Code and Codex are in use and set up.
fn healthy() -> Checkout {
    let checkout = Checkout::small();
    fs::create_dir(checkout.home().join(".claude")).unwrap();
    init(&checkout, &["--trust"]).ok();
    assert_faults(&checkout, 0, &[]);
    checkout
}

#[track_caller]
fn assert_faults(checkout: &Checkout, code: i32, expected: &[&str]) -> String {
    let report = doctor(checkout, &["--json"]).exits(code, "").json();
    let problems = report["problems"].as_array().unwrap();
    let name = |problem: &Value| {
        assert_ne!(problem["next_step"], "");
        format!("{} {}", problem["harness"].as_str().unwrap_or("all"), problem["fault"].as_str().unwrap())
    };
    assert_eq!(Vec::from_iter(problems.iter().map(name)), expected, "{report:#}");
    doctor(checkout, &[]).stdout
}

/// Puts a program that prints `output` at `path`.
fn stand_in(path: PathBuf, output: &str) {
    let _ = fs::remove_file(&path);
    // Written by a child: a file that another thread's fork holds open cannot be run.
    let script = format!("#!/bin/sh\necho '{output}'");
    Run::of(Command::new("sh").args(["-c", r#"printf '%s\n' "$1" > "$0""#]).arg(&path).arg(script)).ok();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

fn replace(path: PathBuf, old: &str, new: &str) {
    let text = fs::read_to_string(&path).unwrap();
    assert!(text.contains(old), "{text}");
    fs::write(path, text.replacen(old, new, 1)).unwrap();
}

fn copy_of_pact(checkout: &Checkout) -> PathBuf {
    Run::of(checkout.command("cp").args([program("pact"), program("pact-hook"), checkout.outside("")])).ok();
    checkout.outside("pact")
}

#[test]
fn configured_is_told_from_seen_working_for_each_kind_of_tool() {
    let checkout = healthy();
    let row = |name| {
        let table = doctor(&checkout, &[]).ok().stdout;
        let row = table.lines().find(|line| line.starts_with(name)).unwrap();
        let cells = row.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).skip(1);
        Vec::from_iter(cells.map(|cell| if cell.ends_with("ago") { "ago" } else { cell })).join(",")
    };
    assert_eq!(row("claude"), "configured,not seen,not seen,not seen,not seen");
    let claude = checkout.claude("one").start();
    assert_eq!(row("claude"), "configured,ago,not seen,not seen,not seen");
    claude.write("src/a.py", "A = 2\n");
    assert_eq!(row("claude"), "seen working,ago,not seen,ago,not seen");
    checkout.codex("two").pre_bash("rm src/a.py").reply.denied("claude");
    assert_eq!(row("codex"), "seen working,not seen,not seen,not seen,ago");
}

#[test]
fn a_project_that_was_never_set_up_fails_and_stays_untouched() {
    let checkout = Checkout::small();
    fs::remove_dir(checkout.path(".git/pact")).unwrap();
    assert_faults(&checkout, 1, &["all not-set-up"]);
    assert!(!checkout.path(".git/pact").exists());
}

#[test]
fn a_harness_installed_since_init_is_unguarded() {
    let checkout = healthy();
    stand_in(checkout.outside("tools/gemini"), "0.72.0");
    assert!(assert_faults(&checkout, 1, &["gemini not-set-up"]).contains("UNGUARDED"));
    doctor(&checkout, &["--fix"]).exits(0, "created .gemini/settings.json");
}

#[test]
fn a_harness_that_is_not_in_use_fails_nothing() {
    let checkout = Checkout::small();
    init(&checkout, &[]).ok();
    checkout.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    assert!(assert_faults(&checkout, 0, &["claude disabled"]).contains("not in use"));
}

#[test]
fn a_moved_hook_is_named_and_fixing_it_grants_no_trust() {
    let checkout = healthy();
    init_with(&copy_of_pact(&checkout), &checkout, &["--trust", "--harness", "opencode"]).ok();
    let faults = ["claude moved-hook", "codex moved-hook", "codex untrusted", "opencode moved-hook"];
    assert!(assert_faults(&checkout, 1, &faults).contains("another copy"));
    fs::remove_file(checkout.outside("pact-hook")).unwrap();
    assert!(assert_faults(&checkout, 1, &faults).contains("pact-hook, which is gone"));
    doctor(&checkout, &["--fix"]).refused("pact init --trust");
    assert_faults(&checkout, 1, &["codex untrusted"]);
}

#[test]
fn a_program_that_settings_name_is_never_run() {
    let checkout = healthy();
    stand_in(checkout.outside("pact-hook"), "' > ran; echo '");
    replace(
        checkout.path(CLAUDE),
        program("pact-hook").to_str().unwrap(),
        checkout.outside("pact-hook").to_str().unwrap(),
    );
    assert_faults(&checkout, 1, &["claude moved-hook"]);
    assert!(!checkout.path("ran").exists());
}

#[test]
fn an_older_hook_that_denies_nothing_is_found() {
    let checkout = healthy();
    let pact = copy_of_pact(&checkout);
    init_with(&pact, &checkout, &["--trust"]).ok();
    stand_in(checkout.outside("pact-hook"), "pact-hook 0.0.9");
    let run = Run::of(checkout.without_harnesses(&pact).arg("doctor")).refused("[other-version]");
    run.refused("is version 0.0.9").refused("[broken-hook] claude").refused("did not deny");
}

#[test]
fn an_older_pact_on_path_is_found_and_so_is_none() {
    let checkout = healthy();
    stand_in(checkout.outside("tools/pact"), "pact 0.0.9");
    assert_faults(&checkout, 1, &["all other-version"]);
    fs::remove_file(checkout.outside("tools/pact")).unwrap();
    assert_faults(&checkout, 0, &["all not-on-path"]);
}

#[test]
fn a_matcher_that_hides_tools_is_found_and_fixed() {
    let checkout = healthy();
    let mut narrowed = settings(&checkout, CLAUDE);
    narrowed["hooks"]["PreToolUse"][0]["matcher"] = json!("shell");
    checkout.write(CLAUDE, narrowed.to_string());
    assert_faults(&checkout, 1, &["claude changed-hooks"]);
    doctor(&checkout, &["--fix"]).exits(0, "updated .claude/settings.local.json");
    assert_eq!(settings(&checkout, CLAUDE)["hooks"]["PreToolUse"][0]["matcher"], Value::Null);
}

#[test]
fn settings_that_switch_hooks_off_or_close_the_store_are_found() {
    for (file, setting, fault) in [
        (".claude/settings.json", r#"{"disableAllHooks": true}"#, "claude disabled"),
        (".codex/config.toml", "features.hooks = false\n", "codex disabled"),
        (".codex/config.toml", "sandbox_mode = 'read-only'\n", "codex sandbox"),
        (".codex/config.toml", "default_permissions = 'mine'\n", "codex sandbox"),
    ] {
        let checkout = healthy();
        let path = checkout.home().join(file);
        fs::write(&path, setting.to_owned() + &fs::read_to_string(&path).unwrap_or_default()).unwrap();
        assert_faults(&checkout, 1, &[fault]);
    }
}

#[test]
fn a_hook_whose_trust_is_void_is_found() {
    let checkout = healthy();
    replace(checkout.home().join(".codex/config.toml"), "sha256:", "sha256:0");
    assert_faults(&checkout, 1, &["codex untrusted"]);
}

#[test]
fn a_folder_that_copilot_or_gemini_does_not_trust_is_found() {
    let checkout = healthy();
    let home = checkout.at(checkout.home());
    home.write(".copilot/config.json", "// Managed automatically.\n{}\n");
    home.write(
        ".gemini/trustedFolders.json",
        json!({checkout.root().to_str().unwrap(): "DO_NOT_TRUST"}).to_string(),
    );
    init(&checkout, &[]).ok();
    assert_faults(&checkout, 1, &["gemini untrusted", "copilot untrusted"]);
    init(&checkout, &["--trust"]).ok();
    assert_faults(&checkout, 1, &["gemini untrusted"]);
    assert!(home.read(".copilot/config.json").starts_with("// Managed"));
}

#[test]
fn a_sandbox_that_lost_the_store_is_found_and_fixed() {
    let checkout = healthy();
    fs::remove_file(checkout.path(".codex/config.toml")).unwrap();
    assert_faults(&checkout, 1, &["codex sandbox"]);
    doctor(&checkout, &["--fix"]).ok();
}

#[test]
fn a_missing_skill_is_only_a_warning() {
    let checkout = healthy();
    fs::remove_file(checkout.path(".claude/skills/pact/SKILL.md")).unwrap();
    assert!(!assert_faults(&checkout, 0, &["claude old-skill"]).contains("UNGUARDED"));
}

#[test]
fn a_harness_too_old_to_block_on_failure_gets_a_warning() {
    let checkout = healthy();
    stand_in(checkout.outside("tools/claude"), "2.1.294 (Claude Code)");
    stand_in(checkout.outside("tools/codex"), "codex-cli 0.99.0");
    assert_faults(&checkout, 0, &["claude old-harness", "codex old-harness"]);
    stand_in(checkout.outside("tools/claude"), "2.1.295 (Claude Code)");
    stand_in(checkout.outside("tools/codex"), "codex-cli 0.177.4");
    assert_faults(&checkout, 0, &[]);
}

#[test]
fn an_agent_whose_events_never_arrive_is_found() {
    let checkout = healthy();
    let codex = checkout.codex("no hooks");
    codex.pact(&["status"]).ok();
    assert_faults(&checkout, 1, &["codex silent"]);
    codex.pre_bash("ls").reply.passed();
    assert_faults(&checkout, 0, &[]);
}

#[test]
fn unknown_tools_are_named_but_not_those_of_mcp_servers() {
    let checkout = healthy();
    for tool in ["Transmute\u{1b}[2J", "mcp__lint__run"] {
        checkout.claude("one").pre(tool, json!({})).reply.passed();
    }
    let report = assert_faults(&checkout, 0, &["claude unknown-tools"]);
    assert!(
        report.contains("Transmute") && !report.contains("lint") && !report.contains('\u{1b}'),
        "{report}"
    );
}

#[test]
fn a_store_on_a_network_file_system_is_found() {
    let checkout = healthy();
    let table = format!("disk on / type ext4 (rw)\nbox:/ on {} type nfs4 (rw)", checkout.root().display());
    stand_in(checkout.outside("tools/mount"), &table);
    assert!(assert_faults(&checkout, 1, &["all network-store"]).contains("nfs4"));
}

#[test]
fn files_that_cannot_be_read_are_named_and_left_alone() {
    let checkout = healthy();
    checkout.write(".pact/policy.toml", "require_claims = true");
    checkout.write(CLAUDE, "{ broken");
    doctor(&checkout, &["--fix"]).refused("line 1");
    assert_faults(&checkout, 1, &["all bad-policy", "claude unreadable-settings"]);
    assert_eq!(checkout.read(CLAUDE), "{ broken");
}

#[test]
fn a_store_from_a_newer_release_is_not_taken_for_damaged() {
    let checkout = healthy();
    let store = rusqlite::Connection::open(checkout.path(".git/pact/local.db")).unwrap();
    store.pragma_update(None, "user_version", 99).unwrap();
    doctor(&checkout, &["--fix"]).refused("newer");
    assert_faults(&checkout, 1, &["all unusable-store"]);
}

#[test]
fn a_damaged_database_is_set_aside_whole_and_the_teams_only_by_the_human() {
    for (name, from, agent_may) in [("local.db", 0, true), ("local.db", 2048, true), ("team.db", 4096, false)]
    {
        let checkout = healthy();
        checkout.pact(&["journal", "add", "lost-write", "it happened"]).ok();
        let path = checkout.path(".git/pact").join(name);
        // Closing this connection moves the log into the file.
        rusqlite::Connection::open(&path).unwrap().execute_batch("PRAGMA wal_checkpoint").unwrap();
        let mut bytes = fs::read(&path).unwrap();
        bytes[from..].fill(0xAB);
        fs::write(&path, &bytes).unwrap();
        assert_faults(&checkout, 1, &["all damaged-store"]);

        let mut by_agent = checkout.without_harnesses(program("pact"));
        by_agent.env("CODEX_THREAD_ID", "one").args(["doctor", "--fix"]);
        Run::of(&mut by_agent).exits(if agent_may { 0 } else { 1 }, name);
        doctor(&checkout, &["--fix"]).ok();
        let mut folders =
            fs::read_dir(checkout.path(".git/pact")).unwrap().map(|entry| entry.unwrap().path());
        let kept = folders.find_map(|folder| fs::read(folder.join(name)).ok());
        assert!(kept == Some(bytes), "{name} was not kept as it was");
        checkout.claude("one").write("src/a.py", "A = 2\n");
    }
}

#[test]
fn one_unreadable_file_does_not_keep_the_others_from_being_fixed() {
    let checkout = healthy();
    checkout.write(CODEX, "{");
    fs::remove_file(checkout.path(CLAUDE)).unwrap();
    doctor(&checkout, &["--fix"]).refused(&format!("fixed: created {CLAUDE}"));
    assert_faults(&checkout, 1, &["codex unreadable-settings"]);
    assert_eq!((checkout.read(CODEX), checkout.git(&["status", "--porcelain"])), ("{".into(), String::new()));
}
