//! Codex's trust, sandbox and reviewer profile.

use super::*;

const CONFIG: &str = ".codex/config.toml";
const PROFILE: &str = ".codex/pact-reviewer.config.toml";

#[test]
fn the_home_is_changed_only_with_trust() {
    let checkout = Checkout::small();
    let home = checkout.at(checkout.home());
    let theirs = "# Mine\r\nmodel = 'gpt-5.5'\r\n\r\n[tui] # as I like it\r\ntheme = 'dark'\r\n";
    home.write(CONFIG, theirs);
    init(&checkout, &[]).exits(0, "Not ready yet").exits(0, "pact init --trust");
    init(&checkout, &["--check"]).refused("until they are trusted");
    assert_eq!(home.read(CONFIG), theirs);

    init(&checkout, &["--trust"]).ok();
    assert!(home.read(CONFIG).starts_with(theirs) && home.read(CONFIG).contains("trusted_hash"));
    init(&checkout, &["--check"]).ok();
    init(&checkout, &["--trust"]).exits(0, "Nothing to change");

    home.write(CONFIG, home.read(CONFIG).replacen("trusted_hash", "enabled = false\ntrusted_hash", 1));
    init(&checkout, &["--check"]).refused("until they are trusted");
    init(&checkout, &["--remove"]).ok();
    assert!(!home.read(CONFIG).contains("hooks") && !home.path(PROFILE).exists());
}

#[test]
fn the_users_own_no_is_not_overruled() {
    let checkout = Checkout::small();
    let home = checkout.at(checkout.home());
    let distrust = format!("[projects.{:?}]\ntrust_level = 'untrusted'\n", checkout.root());
    home.write(CONFIG, &distrust);
    init(&checkout, &["--trust"]).exits(0, "marks this project as untrusted");
    assert_eq!(home.read(CONFIG), distrust);

    home.write(CONFIG, "[features]\nhooks = false\n");
    init(&checkout, &["--trust"]).ok();
    init(&checkout, &["--check"]).refused("hooks = false");
}

#[test]
fn the_users_hooks_are_not_trusted_and_keep_their_positions() {
    let checkout = Checkout::small();
    let theirs = json!({"hooks": [{"type": "command", "command": "./mine"}]});
    checkout.write(CODEX, json!({"hooks": {"Stop": [theirs]}}).to_string());
    init(&checkout, &["--trust"]).ok();
    let trusted = checkout.at(checkout.home()).read(CONFIG);
    assert!(trusted.contains(":stop:1:0") && !trusted.contains(":stop:0:0"));

    let mut hooks = settings(&checkout, CODEX);
    hooks["hooks"]["Stop"].as_array_mut().unwrap().push(theirs.clone());
    checkout.write(CODEX, hooks.to_string());
    init(&checkout, &["--remove"]).ok();
    assert_eq!(settings(&checkout, CODEX), json!({"hooks": {"Stop": [theirs, {"hooks": []}, theirs]}}));
}

#[test]
fn the_sandbox_keeps_the_users_writable_folders() {
    let checkout = Checkout::small();
    checkout.at(checkout.home()).write(CONFIG, "sandbox_workspace_write.writable_roots = ['/data']\n");
    for theirs in [
        "# Ours\nmodel = 'x'\n",
        "\u{feff}model = 'x'\r\n",
        "[sandbox_workspace_write]\nwritable_roots = [\"/data\", \"/b\"]\n",
    ] {
        checkout.write(CONFIG, theirs);
        init(&checkout, &[]).ok();
        let config = checkout.read(CONFIG);
        assert!(config.contains("\"/data\"") && config.contains("my repo/.git/pact\"]"), "{config}");
        init(&checkout, &["--remove"]).ok();
        assert_eq!(checkout.read(CONFIG), theirs.trim_start_matches('\u{feff}'));
    }
}

#[test]
fn a_moved_project_is_repaired_and_others_keep_their_reviewer() {
    let checkout = Checkout::small();
    let (other, moved) = (checkout.at(checkout.outside("other")), checkout.at(checkout.outside("moved")));
    checkout.git(&["clone", "-q", ".", "../other"]);
    init(&checkout, &["--trust"]).ok();
    init(&other, &["--trust"]).ok();
    fs::rename(checkout.root(), moved.root()).unwrap();
    init(&moved, &["--check"]).refused(CONFIG);
    init(&moved, &["--trust"]).ok();
    assert!(!moved.read(CONFIG).contains("my repo"));
    init(&moved, &["--remove"]).ok();
    let profile = checkout.at(checkout.home()).read(PROFILE);
    assert!(
        profile.contains("other/.git/pact") && !profile.contains("moved") && !profile.contains("my repo")
    );
}
