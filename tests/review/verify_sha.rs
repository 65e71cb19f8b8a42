//! `verify-sha`, against `sha256sum`.

use pact_testkit::{Checkout, Run};

use crate::sha;

fn shell(repo: &Checkout, script: &str) -> Run {
    Run::of(repo.command("sh").args(["-c", script]))
}

#[test]
fn a_file_needs_no_repository_and_each_kind_of_mismatch_is_told_apart() {
    let folder = Checkout::empty_folder();
    folder.write("my plan", "one\ntwo\n");
    let line = shell(&folder, "sha256sum 'my plan'").ok().stdout;
    let hash = &line[..64];
    let verify = |typed: &str| Run::of(folder.command("verify-sha").args(["my plan", typed]));
    for typed in [hash, &hash.to_uppercase(), &line] {
        verify(typed).exits(0, "the 8 bytes of the file my plan");
    }
    verify(&hash[..63]).refused("cut off");
    verify(&format!("{}{}", if hash.starts_with('0') { 1 } else { 0 }, &hash[1..])).refused("mistyped");
    folder.write("my plan", "one\r\ntwo\r\n");
    verify(hash).refused("line endings");
    folder.write("my plan", "one\nthree\n");
    assert!(!verify(hash).refused("changed").stderr.contains("line endings"));
}

#[test]
fn sha256sum_reproduces_an_artifacts_hash_and_later_edits_point_to_the_review() {
    let repo = Checkout::small();
    repo.claude("1").write("README.md", "# New\n");
    let proposal = repo.claude("1").proposes(&["docs"], "review-only");
    shell(&repo, "verify-sha docs --manifest | sha256sum").exits(0, sha(&proposal));
    shell(&repo, "verify-sha docs --manifest").exits(0, &shell(&repo, "sha256sum README.md").stdout[..64]);
    shell(&repo, &format!("verify-sha docs {}", sha(&proposal))).exits(0, "the manifest of docs");
    repo.write("README.md", "# New\r\n");
    shell(&repo, "verify-sha docs").refused("only in line endings");
    repo.write("README.md", "# Newer\n");
    shell(&repo, "verify-sha docs").refused("README.md has changed").refused("pact review docs");
}
