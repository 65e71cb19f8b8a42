//! `pact init` and `pact doctor`, through the built programs.

mod codex;
mod cursor;
mod doctor;
mod hook_command;
mod settings_files;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use pact_testkit::{Checkout, Run, program};
use serde_json::{Value, json};

const CLAUDE: &str = ".claude/settings.local.json";
const CODEX: &str = ".codex/hooks.json";

fn init(checkout: &Checkout, args: &[&str]) -> Run {
    init_with(&program("pact"), checkout, args)
}

fn init_with(pact: &Path, checkout: &Checkout, args: &[&str]) -> Run {
    Run::of(checkout.without_harnesses(pact).arg("init").args(args))
}

fn settings(checkout: &Checkout, path: &str) -> Value {
    serde_json::from_str(checkout.read(path).trim_start_matches('\u{feff}')).unwrap()
}

/// Every file and folder in the work tree and the home, but for git's objects and the store.
fn snapshot(checkout: &Checkout) -> BTreeMap<PathBuf, String> {
    let mut found = BTreeMap::new();
    let mut pending =
        vec![checkout.root().to_owned(), checkout.home().to_owned(), checkout.path(".git/info")];
    while let Some(path) = pending.pop() {
        let inside = fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path());
        pending.extend(inside.filter(|path| !path.ends_with(".git")));
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
        found.insert(path, text);
    }
    found
}

#[test]
fn it_lists_what_it_changed_and_git_sees_none_of_it() {
    let checkout = Checkout::small();
    fs::remove_dir(checkout.path(".git/pact")).unwrap();
    let said = init(&checkout, &[]).exits(0, "denied a conflicting write for claude, codex").stdout;
    for line in [format!("created {CLAUDE}"), format!("created {CODEX}"), "created .codex/config.toml".into()]
    {
        assert!(said.contains(&line), "{said}");
    }
    assert_eq!(checkout.git(&["status", "--porcelain"]), "");
    assert!(checkout.path(".git/pact").is_dir() && !checkout.path(".pact").exists());
    assert!(!checkout.pact(&["status"]).ok().stdout.contains("claude"), "the self-check left an agent");
    for file in [CLAUDE, CODEX] {
        let group = &settings(&checkout, file)["hooks"]["PreToolUse"][0];
        assert_eq!((&group["matcher"], &group["hooks"][0]["onFailure"]), (&Value::Null, &json!("block")));
    }
}

#[test]
fn a_second_run_changes_nothing_and_remove_leaves_no_trace() {
    let checkout = Checkout::small();
    let before = snapshot(&checkout);
    init(&checkout, &[]).ok();
    let installed = snapshot(&checkout);
    init(&checkout, &[]).exits(0, "Nothing to change");
    assert_eq!(snapshot(&checkout), installed);
    init(&checkout, &["--remove"]).exits(0, "is still in");
    assert_eq!(snapshot(&checkout), before);
    init(&checkout, &["--remove"]).exits(0, "Nothing to change");
}

#[test]
fn check_writes_nothing_and_fails_on_any_drift() {
    let checkout = Checkout::small();
    let before = snapshot(&checkout);
    init(&checkout, &["--check"]).refused(&format!("would create {CLAUDE}"));
    assert_eq!(snapshot(&checkout), before);
    init(&checkout, &[]).ok();
    init(&checkout, &["--check"]).exits(0, "denied a conflicting write");

    let mut narrowed = settings(&checkout, CLAUDE);
    narrowed["hooks"]["PreToolUse"][0]["matcher"] = json!("Edit");
    checkout.write(CLAUDE, narrowed.to_string());
    let report = init(&checkout, &["--check", "--json"]).refused("").json();
    assert_eq!(report["changes"][0]["path"], json!(checkout.path(CLAUDE)));
    init(&checkout, &[]).ok();
    let groups = &settings(&checkout, CLAUDE)["hooks"]["PreToolUse"];
    assert!(groups.as_array().unwrap().len() == 1 && groups[0]["matcher"].is_null(), "{groups}");

    checkout.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    init(&checkout, &["--check"]).refused("disableAllHooks");
}

#[test]
fn only_commands_that_run_no_code_and_write_no_file_are_approved() {
    let checkout = Checkout::small();
    init(&checkout, &[]).ok();
    let allowed = settings(&checkout, CLAUDE)["permissions"]["allow"].to_string();
    assert!(allowed.contains("Bash(pact status:*)") && allowed.contains("Bash(pact accept:*)"));
    for command in
        ["pact:", "journal:", "propose", "rerun", "gate", "commit", "restore", "record", "init", "import"]
    {
        assert!(!allowed.contains(command), "{command} is approved");
    }
}

#[test]
fn an_agent_cannot_remove_the_hooks() {
    let checkout = Checkout::small();
    init(&checkout, &[]).ok();
    checkout.claude("one").pact(&["init", "--remove"]).refused("ask the human");
    init(&checkout, &["--check"]).ok();
}

#[test]
fn a_folder_without_git_is_guarded_too() {
    let checkout = Checkout::empty_folder();
    init(&checkout, &[]).ok();
    checkout.claude("one").write("a.txt", "mine");
    checkout.codex("two").pre_write("a.txt").reply.denied("claude");
}

#[test]
fn a_linked_worktree_gets_the_config_that_it_does_not_inherit() {
    let checkout = Checkout::small();
    let linked = checkout.at(checkout.outside("linked"));
    checkout.git(&["worktree", "add", "-q", linked.root().to_str().unwrap()]);
    init(&linked, &[]).ok();
    assert!(checkout.path(CLAUDE).exists() && checkout.path(CODEX).exists() && !linked.path(CLAUDE).exists());
    assert!(linked.read(".codex/config.toml").contains(checkout.path(".git/pact").to_str().unwrap()));
    init(&checkout, &["--remove"]).ok();
    assert!(!linked.path(".codex").exists());
}

#[test]
fn the_home_folder_is_no_project() {
    let checkout = Checkout::small();
    let before = snapshot(&checkout);
    let mut pact = checkout.without_harnesses(program("pact"));
    Run::of(pact.current_dir(checkout.home()).arg("init")).exits(2, "your home folder");
    assert_eq!(snapshot(&checkout), before);
}
