//! What each release stored: a repository with an accepted record, and its store. Every later
//! version must open them whole. These files are never made again.

use std::path::Path;

use pact_testkit::{Checkout, Run};

#[test]
fn the_store_and_the_record_of_0_1_0_open_whole() {
    let (repo, saved) =
        (Checkout::empty_folder(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/0.1.0"));
    repo.git(&["clone", "-q", "-b", "main", saved.join("repository.bundle").to_str().unwrap(), "."]);
    repo.pact(&["gate", "--base", "HEAD~"]).exits(0, "red, by claude, accepted by codex");

    Run::of(repo.command("cp").arg("-R").arg(saved.join("store")).arg(".git/pact")).ok();
    repo.pact(&["gate", "--base", "HEAD~"]).ok();
    repo.pact(&["journal", "verify"]).ok();
    repo.pact(&["journal", "list", "--status", "fixed"]).exits(0, "an old file was read");
    repo.pact(&["review", "fix-add"]).exits(0, "+    return a + b").exits(0, "ACCEPT");
    repo.pact(&["topics", "plan"]).exits(0, "what comes next?");
    repo.pact(&["log"]).exits(0, "add subtracts");
    repo.pact(&["restore", "notes.txt"]).ok();
    assert_eq!(repo.read("notes.txt"), "uncommitted work\n");
    repo.claude("author").pact(&["inbox"]).exits(0, "what comes next?");
    repo.codex("reviewer").pre_edit("calc.py").reply.denied("read-only");
}
