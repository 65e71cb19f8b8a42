//! The gate under GitHub Actions and pre-commit.

use std::fs;

use pact_testkit::{Run, on_path, skipped};

use super::*;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn github_gets_annotations_and_a_summary_in_which_names_stay_text() {
    let repo = branch();
    accept(&repo, "work", &[("a", "new\n")]);
    repo.write("x,y|[z]\n::notice::hello", "");
    repo.commit_all("Work");
    let summary = repo.outside("summary");
    let mut gate = repo.command("pact");
    gate.args(["gate", "--base", "main"]).env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", &summary);
    let run = Run::of(&mut gate).refused("::error file=x%2Cy|[z]");
    assert_eq!(run.stdout.lines().chain(run.stderr.lines()).filter(|line| line.starts_with("::")).count(), 1);
    let summary = fs::read_to_string(summary).unwrap();
    assert!(
        summary.contains("| x,y\\|\\[z\\]") && summary.contains("| codex (other-vendor) | yes |"),
        "{summary}"
    );
}

#[test]
fn the_action_is_limited_by_author_or_label() {
    let folder = Checkout::empty_folder();
    for (settings, applies) in [
        (&[][..], true),
        (&[("AUTHORS", "other, Bot[bot]")], true),
        (&[("AUTHORS", "bot, b*")], false),
        (&[("AUTHORS", "other"), ("LABELS", "x\nby agents")], true),
        (&[("LABELS", "agents")], false),
        (&[("SKIP_AUTHORS", "bot[bot]"), ("LABELS", "by agents")], false),
        (&[("AUTHORS", "other"), ("PULL_AUTHOR", "")], false),
    ] {
        let mut script = folder.command("bash");
        script.arg(format!("{PROJECT}/integrations/applies.sh"));
        script
            .envs([("PULL_AUTHOR", "bot[bot]"), ("PULL_LABELS", "bug,by agents")])
            .envs(settings.iter().copied());
        assert_eq!(Run::of(&mut script).ok().stdout, format!("applies={applies}\n"), "{settings:?}");
    }
}

#[test]
fn the_pre_commit_hook_checks_the_commit_that_is_pushed() {
    if skipped("pre-commit", on_path("pre-commit")) {
        return;
    }
    let origin = branch();
    origin.git(&["switch", "-q", "main"]);
    let repo = origin.fresh_clone();
    // The definition as it is shipped, with the built program in place of a fresh build.
    let hooks = fs::read_to_string(format!("{PROJECT}/.pre-commit-hooks.yaml")).unwrap();
    let hooks = hooks.replace("language: rust", "language: system").replace('\n', "\n    ");
    let config = repo.outside("config.yaml");
    fs::write(&config, format!("repos:\n  - repo: local\n    hooks:\n    {hooks}")).unwrap();
    Run::of(repo.command("pre-commit").args(["install", "-t", "pre-push", "-c"]).arg(config)).ok();

    for (name, file, status, said) in [("bad", "a", 1, "unreviewed: a"), ("good", "generated/a", 0, "Passed")]
    {
        repo.git(&["switch", "-qc", name]);
        repo.write(file, "new\n");
        repo.commit_all(name);
        repo.git(&["switch", "-q", "main"]);
        Run::of(repo.command("git").args(["push", "origin", name])).exits(status, said);
    }
}
