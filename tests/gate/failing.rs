//! What the gate must not let through.

use std::fs;

use pact_store::Sha256;

use super::*;

/// A branch whose `main` has an accepted change of `a`, and that change's record.
fn after_a_merge() -> (Checkout, String) {
    let repo = branch();
    let record = accept(&repo, "old", &[("a", "new\n")]);
    repo.commit_all("Old");
    repo.git(&["branch", "-f", "main"]);
    (repo, record)
}

#[test]
fn an_unreviewed_file() {
    let repo = branch();
    accept(&repo, "work", &[("a", "new\n")]);
    repo.write("extra", "");
    assert_eq!(problems(&repo), ["unreviewed extra"]);
}

#[test]
fn an_edit_after_accept() {
    let repo = branch();
    accept(&repo, "work", &[("a", "new\n")]);
    repo.write("a", "new \n");
    assert_eq!(problems(&repo), ["changed-after-accept a"]);
    repo.pact(&["gate", "--base", "main"])
        .refused("a: changed after the ACCEPT of work")
        .refused("pact propose");
}

#[test]
fn a_change_that_only_an_older_record_covers() {
    let (repo, _) = after_a_merge();
    accept(&repo, "back", &[("a", LINES)]);
    repo.commit_all("Back");
    repo.git(&["branch", "-f", "main"]);
    repo.write("a", "new\n");
    assert_eq!(problems(&repo), ["unreviewed a"]);
}

#[test]
fn a_deleted_test() {
    let repo = branch();
    accept(&repo, "work", &[("a", "new\n")]);
    repo.git(&["rm", "-q", "tests/t"]);
    assert_eq!(problems(&repo), ["unreviewed tests/t"]);
}

#[test]
fn a_fix_without_its_test() {
    let repo = branch();
    accept(&repo, "work", &[("a", "new\n"), ("tests/new", "t\n")]);
    fs::remove_file(repo.path("tests/new")).unwrap();
    assert_eq!(problems(&repo), ["left-out tests/new", "partial a"]);
}

#[test]
#[cfg(unix)]
fn a_changed_mode_link_or_submodule() {
    let repo = branch();
    accept(&repo, "work", &[("a", "new\n")]);
    let script = "chmod +x a b; ln -s a link; git init -q sub; git -C sub commit -q --allow-empty -m x";
    pact_testkit::Run::of(repo.command("sh").args(["-ec", script])).ok();
    assert_eq!(problems(&repo), ["mode-changed a", "unreviewed b", "unreviewed link", "unreviewed sub"]);
}

#[test]
fn an_edited_or_removed_record() {
    let (repo, record) = after_a_merge();
    repo.write(&record, repo.read(&record).replace("codex", "other"));
    assert_eq!(problems(&repo), [format!("record-edited {record}")]);
    repo.git(&["rm", "-q", &record]);
    assert_eq!(problems(&repo), [format!("record-removed {record}")]);
}

#[test]
fn a_record_whose_hash_does_not_match_its_manifest() {
    let repo = branch();
    let record = accept(&repo, "work", &[("a", "new\n")]);
    let [accepted, wanted] = ["new\n", "newer\n"].map(|text| Sha256::of(text).to_string());
    repo.write(&record, repo.read(&record).replace(&accepted, &wanted));
    repo.write("a", "newer\n");
    assert_eq!(problems(&repo), [format!("bad-record {record}"), "unreviewed a".into()]);
}

#[test]
fn a_policy_loosened_in_the_same_change() {
    let repo = branch();
    repo.write(".pact/policy.toml", "gate.exempt = ['*']\n");
    repo.write("a", "new\n");
    assert_eq!(problems(&repo), ["unreviewed .pact/policy.toml", "unreviewed a"]);
}

#[test]
fn an_accept_that_only_the_branchs_policy_allows() {
    let repo = branch();
    repo.write(".pact/policy.toml", format!("{POLICY}review.reviewer = 'other-session'\n"));
    repo.claude("1").write("a", "new\n");
    repo.claude("1").proposes(&["work"], "review-only");
    repo.claude("2").accept("work").ok();
    let record = repo.pact(&["record", "work"]).ok().stdout;
    repo.write(".pact/policy.toml", POLICY);
    assert_eq!(problems(&repo), [format!("not-allowed {}", record.trim()), "unreviewed a".into()]);
}

#[test]
fn a_stack_without_its_lowest_record() {
    let repo = branch();
    let lowest = accept(&repo, "low", &[("a", "one\n")]);
    accept(&repo, "high", &[("a", "two\n")]);
    fs::remove_file(repo.path(&lowest)).unwrap();
    assert_eq!(problems(&repo), ["broken-chain a"]);
}

#[test]
fn a_merge_that_drops_the_teammates_edit_or_slips_in_another() {
    let (ours, theirs) = (LINES.replace('1', "one"), LINES.replace('9', "nine"));
    for merged in [ours.clone(), theirs.replace('1', " one"), theirs.replace('1', "one").replace('5', "five")]
    {
        let repo = branch();
        accept(&repo, "work", &[("a", &ours)]);
        repo.commit_all("Work");
        teammate_commits(&repo, "a", &theirs);
        repo.git(&["merge", "-q", "--no-commit", "main"]);
        repo.write("a", &merged);
        assert_eq!(problems(&repo), ["broken-chain a"], "{merged}");
    }
}

#[test]
fn a_record_that_the_store_never_gave() {
    let repo = branch();
    let record = accept(&repo, "work", &[("a", "new\n")]);
    repo.write(&record, repo.read(&record).replace("codex", "gemini"));
    repo.commit_all("Work");
    repo.pact(&["gate", "--base", "main"]).refused("no-verdict");
    repo.pact(&["gate", "--base", "main", "--no-store"]).ok();
}

#[test]
fn a_shallow_clone_is_an_error() {
    let repo = branch();
    repo.commit_all("Work");
    teammate_commits(&repo, "a", "");
    let clone = repo.at(repo.outside("shallow"));
    repo.git(&[
        "clone",
        "-q",
        "--no-local",
        "--depth=1",
        "--no-single-branch",
        ".",
        clone.root().to_str().unwrap(),
    ]);
    for base in ["origin/main", "origin/missing"] {
        clone.pact(&["gate", "--base", base]).exits(3, "fetch-depth: 0");
    }
}

#[test]
fn many_broken_chains_do_not_each_cost_a_search_of_the_history() {
    const FILES: usize = 40;
    let repo = branch();
    let write_all = |text| (0..FILES).for_each(|file| repo.write(&format!("many/{file}"), text));
    write_all("unreviewed\n");
    repo.commit_all("Early");
    write_all("reviewed\n");
    repo.claude("1").proposes(&["work", "many"], "review-only");
    repo.codex("2").accept("work").ok();
    repo.pact(&["record", "work"]).ok();
    assert_eq!(problems(&repo).iter().filter(|found| found.starts_with("broken-chain")).count(), FILES);

    let trace = repo.outside("trace");
    let mut gate = repo.command("pact");
    pact_testkit::Run::of(gate.args(["gate", "--base", "main"]).env("GIT_TRACE", &trace)).exits(1, "");
    assert!(std::fs::read_to_string(trace).unwrap().lines().count() < FILES);
}
