//! Settings files as people save them.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

const THEIRS: &str = r#"{
	"model": "opus",
	"permissions": {
		"allow": [
			"Bash(npm test)"
		]
	},
	"hooks": {
		"PreToolUse": [
			{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "./check-pact-hook.sh" }] }
		]
	},
	"ratio": 1.50
}
"#;

#[test]
fn the_users_entries_and_layout_survive_init_and_remove() {
    for text in [THEIRS.to_owned(), THEIRS.replace('\n', "\r\n"), format!("\u{feff}{THEIRS}")] {
        let checkout = Checkout::small();
        checkout.write(CLAUDE, &text);
        init(&checkout, &[]).ok();
        let merged = settings(&checkout, CLAUDE);
        assert_eq!(merged["permissions"]["allow"][0], "Bash(npm test)");
        assert_eq!(merged["hooks"]["PreToolUse"][0]["hooks"][0]["command"], "./check-pact-hook.sh");
        assert_eq!(merged["hooks"]["PreToolUse"][1]["hooks"][0]["onFailure"], "block");
        let written = checkout.read(CLAUDE);
        assert!(written.split_terminator('\n').all(|line| line.ends_with('\r') == text.contains('\r')));
        init(&checkout, &["--remove"]).ok();
        assert_eq!(checkout.read(CLAUDE), text);
    }
}

#[test]
fn the_other_harnesses_files_are_read_as_their_harnesses_read_them() {
    let gemini = "{\r\n  // Ours.\r\n  \"ui\": {\"theme\": \"a//b\"} /* end */\r\n}\r\n";
    let cursor = "{\n  \"version\": 1,\n  \"hooks\": {\n    \"stop\": [\n      { \"command\": \"./mine.sh\" }\n    ]\n  }\n}\n";
    for (file, text) in [(".gemini/settings.json", gemini), (".cursor/hooks.json", cursor)] {
        for bom in ["", "\u{feff}"] {
            let checkout = Checkout::small();
            checkout.write(file, format!("{bom}{text}"));
            init(&checkout, &[]).ok();
            assert!(checkout.read(file).contains("pact-hook"));
            init(&checkout, &["--remove"]).ok();
            assert_eq!(checkout.read(file), text);
        }
    }
}

#[test]
fn an_empty_file_has_no_settings() {
    for text in ["", "\r\n", "\u{feff}", "{}"] {
        let checkout = Checkout::small();
        for file in [CLAUDE, CODEX] {
            checkout.write(file, text);
        }
        init(&checkout, &[]).ok();
        for file in [CLAUDE, CODEX] {
            assert!(settings(&checkout, file)["hooks"]["Stop"].is_array(), "{text:?}");
        }
    }
}

#[test]
fn a_byte_order_mark_that_codex_would_trip_on_is_dropped() {
    let checkout = Checkout::small();
    init(&checkout, &[]).ok();
    let clean = checkout.read(CODEX);
    checkout.write(CODEX, format!("\u{feff}{clean}"));
    init(&checkout, &["--check"]).refused(CODEX);
    init(&checkout, &[]).ok();
    assert_eq!(checkout.read(CODEX), clean);
}

#[test]
fn a_file_that_cannot_be_read_stops_the_run_before_any_is_changed() {
    let cases: [(&str, &[u8], &str); 10] = [
        (CLAUDE, b"{\n// mine\n}", "line 2"),
        (CLAUDE, b"{\"a\": 1,}", "comma"),
        (CLAUDE, b"[]", "JSON object"),
        (CLAUDE, b"\xff\xfe{\0}\0", "UTF-8"),
        (CLAUDE, b"{\"hooks\": []}", "\"hooks\" is not an object"),
        (CODEX, b"{\"hooks\": {\"Stop\": {}}}", "\"Stop\" is not a list"),
        (CODEX, b"{\"hooks\": {", "line 1"),
        (CODEX, b"{\"version\": 1}", "skips a hooks file with the key \"version\""),
        (".codex/config.toml", b"a = 1\nb = \n", "line 2"),
        (".codex/config.toml", b"sandbox_workspace_write = 1", "is not a table"),
    ];
    for (file, bytes, cause) in cases {
        let checkout = Checkout::small();
        checkout.write(file, bytes);
        let before = snapshot(&checkout);
        init(&checkout, &["--trust"]).refused(file).refused(cause);
        assert_eq!(snapshot(&checkout), before);
    }
}

#[test]
fn a_linked_file_stays_a_link_and_keeps_its_mode() {
    let checkout = Checkout::small();
    let real = checkout.outside("dotfile.json");
    fs::write(&real, THEIRS).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(checkout.path(".claude")).unwrap();
    symlink(&real, checkout.path(CLAUDE)).unwrap();
    init(&checkout, &[]).ok();
    assert!(checkout.path(CLAUDE).is_symlink() && fs::read_to_string(&real).unwrap().contains("onFailure"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_tracked_file_is_pointed_out_and_never_deleted() {
    let checkout = Checkout::with(&[(CODEX, "{}\n")]);
    init(&checkout, &[]).exits(0, &format!("Git tracks {CODEX}"));
    init(&checkout, &["--remove"]).ok();
    assert_eq!(checkout.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_users_hooks_with_names_like_pacts_are_not_taken_for_it() {
    for command in ["date >> /tmp/pact-hook.log", "./scripts/pact-hook.sh", "./pre-compact-hook.sh"] {
        let checkout = Checkout::small();
        let theirs = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}});
        checkout.write(CLAUDE, format!("{theirs:#}"));
        Run::of(checkout.without_harnesses(program("pact")).arg("doctor"))
            .refused("no harness has Pact's hook");
        init(&checkout, &[]).ok();
        assert_eq!(settings(&checkout, CLAUDE)["hooks"]["Stop"][0], theirs["hooks"]["Stop"][0]);
        init(&checkout, &["--remove"]).ok();
        assert_eq!(settings(&checkout, CLAUDE), theirs);
    }
}

#[test]
fn remove_empties_the_file_behind_a_link() {
    let checkout = Checkout::small();
    let real = checkout.outside("dotfile.json");
    fs::write(&real, "{}\n").unwrap();
    fs::create_dir(checkout.path(".claude")).unwrap();
    symlink(&real, checkout.path(CLAUDE)).unwrap();
    init(&checkout, &[]).ok();
    init(&checkout, &["--remove"]).ok();
    assert_eq!(fs::read_to_string(&real).unwrap(), "{}\n");
    assert!(checkout.path(CLAUDE).is_symlink());
}

#[test]
fn a_skills_folder_that_two_harnesses_share_is_cleared_once() {
    let checkout = Checkout::with(&[(".claude/skills/own/SKILL.md", "mine")]);
    fs::create_dir(checkout.path(".agents")).unwrap();
    symlink("../.claude/skills", checkout.path(".agents/skills")).unwrap();
    let before = snapshot(&checkout);
    init(&checkout, &[]).ok();
    assert!(checkout.path(".agents/skills/pact/SKILL.md").exists());
    init(&checkout, &["--remove"]).ok();
    assert_eq!(snapshot(&checkout), before);
}

#[test]
fn a_codex_home_in_the_project_gets_both_the_sandbox_and_the_trust() {
    let checkout = Checkout::small();
    let mut pact = checkout.without_harnesses(program("pact"));
    Run::of(pact.env("CODEX_HOME", checkout.path(".codex")).args(["init", "--trust"])).ok();
    let config = checkout.read(".codex/config.toml");
    assert!(config.contains("writable_roots") && config.contains("trusted_hash"), "{config}");
}

#[test]
fn a_list_on_one_line_stays_on_one_line() {
    let text = "{\n  \"hooks\": {\n    \"Stop\": [{\"hooks\": [{\"command\": \"./mine\"}]}]\n  }\n}\n";
    let checkout = Checkout::small();
    checkout.write(CLAUDE, text);
    init(&checkout, &[]).ok();
    assert_eq!(settings(&checkout, CLAUDE)["hooks"]["Stop"][1]["hooks"][0]["timeout"], 30);
    init(&checkout, &["--remove"]).ok();
    assert_eq!(checkout.read(CLAUDE), text);
}
