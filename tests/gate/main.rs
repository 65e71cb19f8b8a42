//! `pact gate`, on a fresh clone of a branch.

mod failing;
mod integrations;
mod passing;
mod rerun;

use pact_testkit::Checkout;

/// Every file goes to review without a test, so these tests need no runner.
const POLICY: &str = "review_only = ['*']\ngate.exempt = ['generated/', '*.toml']\n";
const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/// A repository on the branch `work`, just off `main`.
fn branch() -> Checkout {
    let repo =
        Checkout::with(&[(".pact/policy.toml", POLICY), ("a", LINES), ("b", LINES), ("tests/t", "t\n")]);
    repo.git(&["switch", "-qc", "work"]);
    repo
}

/// Has Claude write and propose `files` and Codex accept them. Gives the path of the written record.
fn accept(repo: &Checkout, topic: &str, files: &[(&str, &str)]) -> String {
    let claude = repo.claude("1");
    for (path, text) in files {
        claude.write(path, text);
    }
    let proposal = claude.proposes(&[topic], "review-only");
    repo.codex("2").accept(topic).ok();
    claude.pact(&["record", topic]).ok();
    format!(".pact/accepted/{}.json", proposal["sha256"].as_str().unwrap())
}

/// Has a teammate commit `text` to `path` on `main`.
fn teammate_commits(repo: &Checkout, path: &str, text: &str) {
    repo.git(&["switch", "-q", "main"]);
    repo.write(path, text);
    repo.commit_all("A teammate's edit");
    repo.git(&["switch", "-q", "work"]);
}

/// Commits everything, and gives what the gate finds in a fresh clone, each as `fault path`.
#[track_caller]
fn problems_with(repo: &Checkout, options: &[&str]) -> Vec<String> {
    repo.commit_all("Work");
    let clone = repo.fresh_clone();
    let run = clone.pact(&[&["gate", "--base", "origin/main", "--json"], options].concat());
    assert!(!clone.path(".git/pact").exists());
    let found = run.json()["problems"].as_array().unwrap_or_else(|| panic!("{run:?}")).clone();
    run.exits(i32::from(!found.is_empty()), "");
    assert!(found.iter().all(|problem| problem["next_step"] != ""));
    found
        .iter()
        .map(|problem| ["fault", "path"].map(|field| problem[field].as_str().unwrap()).join(" "))
        .collect()
}

#[track_caller]
fn problems(repo: &Checkout) -> Vec<String> {
    problems_with(repo, &[])
}

#[track_caller]
fn passes(repo: &Checkout) {
    assert_eq!(problems(repo), [""; 0]);
}
