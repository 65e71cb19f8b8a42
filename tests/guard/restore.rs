use std::fs;
use std::os::unix::fs::PermissionsExt;

use pact_testkit::Checkout;

use crate::opaque;

/// The text of every kept version.
fn kept(repo: &Checkout) -> Vec<String> {
    let files = repo.path(".git/pact/kept").read_dir().into_iter().flatten();
    let mut texts: Vec<_> = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    texts.sort();
    texts
}

#[test]
fn a_restore_keeps_what_it_replaces() {
    let repo = Checkout::small();
    let author = repo.claude("a");
    author.write("src/a.py", "first");
    author.write("src/a.py", "second");
    repo.write("src/a.py", "the human's");
    author.pact(&["restore", "src/a.py"]).exits(0, "kept as version 3");
    assert_eq!(repo.read("src/a.py"), "second");
    author.pact(&["restore", "src/a.py", "--list"]).exits(0, "written by claude");
    author.pact(&["restore", "src/a.py", "--version", "3"]).ok();
    assert_eq!(repo.read("src/a.py"), "the human's");
    author.pact(&["restore", "src/a.py", "--version", "1", "--to", "README.md"]).refused("exists");
    author.pact(&["restore", "src/a.py", "--version", "9"]).refused("--list");
    author.pact(&["restore", "src/b.py"]).refused("git restore");
}

#[test]
fn a_restore_is_no_way_round_a_lease() {
    let repo = Checkout::small();
    let author = repo.claude("a");
    author.write("src/a.py", "first");
    author.write("src/a.py", "second");
    repo.codex("b").pact(&["restore", "src/a.py", "--version", "1"]).refused("held by claude");
    assert_eq!(repo.read("src/a.py"), "second");
}

#[test]
fn bytes_and_mode_come_back_exactly() {
    let repo = Checkout::small();
    let script = opaque(&repo, r"printf '\377\0\r\n' > tool; chmod +x tool");
    repo.claude("a").bash(&script).0.ok();
    fs::remove_file(repo.path("tool")).unwrap();
    repo.pact(&["restore", "tool"]).ok();
    assert_eq!(fs::read(repo.path("tool")).unwrap(), b"\xff\0\r\n");
    assert_ne!(fs::metadata(repo.path("tool")).unwrap().permissions().mode() & 0o100, 0);
}

#[test]
fn a_content_is_kept_once_and_an_ignored_file_never() {
    let repo = Checkout::small();
    let agent = repo.claude("a");
    agent.write("src/a.py", "same");
    agent.write("src/b.py", "same");
    agent.write("build/secret", "token");
    agent.bash(&opaque(&repo, "echo key > build/secret")).0.ok();
    assert_eq!(kept(&repo), ["same"]);
    agent.write(".env", "password");
    agent.write(".gitignore", "build/\n.env\n");
    assert_eq!(kept(&repo), ["build/\n.env\n", "same"]);
}
