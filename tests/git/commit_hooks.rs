//! The real pre-commit and lint-staged, which put unstaged changes aside while they run.

use pact_testkit::{Checkout, Run, on_path, skipped};

use crate::commit::install_hook;
use crate::{WORK, committed_files, run, two_agents};

/// Tidies the files that it is given, and fails on `BAD`. While it runs, it notes what it sees of
/// the holder's file and then edits that as the holder would.
const LINT: &str = r#"
cp src/a.py ../seen
echo 'MEANWHILE = 1' >> src/a.py
sed -i 's/ *$//' "$@"
! grep BAD "$@"
"#;

const PRE_COMMIT: &str = "
repos:
  - repo: local
    hooks:
      - {id: lint, name: lint, entry: sh lint.sh, language: system}
";

fn with_runner(runner: &str) -> Option<Checkout> {
    let checkout = (!skipped(runner, on_path(runner))).then(Checkout::small)?;
    checkout.write("lint.sh", LINT);
    checkout.write(".pre-commit-config.yaml", PRE_COMMIT);
    checkout.write(
        "package.json",
        r#"{"lint-staged": {"*.py": "sh lint.sh"}, "scripts": {"check": "lint-staged"}}"#,
    );
    checkout.commit_all("Add the linter");
    match runner {
        "pre-commit" => drop(Run::of(checkout.command(runner).arg("install")).ok()),
        _ => install_hook(&checkout, "npm run --silent --no-update-notifier check"),
    }
    Some(checkout)
}

fn commits_without_touching_others(runner: &str) {
    let Some(checkout) = with_runner(runner) else { return };
    let (holder, other) = two_agents(&checkout);
    holder.write("README.md", "# Staged\n");
    run(&holder, "git add README.md");
    other.write("src/b.py", "B = BAD\n");
    other.pre_bash("git commit -m x -- src/b.py").reply.denied(runner).denied("pact commit");
    other.pre_bash(runner).reply.denied("take others' changes out of the work tree");

    other.pact(&["commit", "-m", "x"]).refused("B = BAD");
    assert_eq!(checkout.read("../seen"), WORK);
    assert_eq!(checkout.read("src/b.py"), "B = BAD\n");
    assert_eq!(checkout.read("src/a.py"), format!("{WORK}MEANWHILE = 1\n"));

    other.write("src/b.py", "B = 2  \n");
    // pre-commit fails a run whose hook changed a file, where lint-staged stages the change.
    if runner == "pre-commit" {
        other.pact(&["commit", "-m", "x"]).refused("files were modified");
    }
    other.pact(&["commit", "-m", "x"]).ok();
    assert_eq!(
        [committed_files(&checkout), checkout.git(&["show", "HEAD:src/b.py"])],
        ["src/b.py\n", "B = 2\n"]
    );
    let runs = if runner == "pre-commit" { 3 } else { 2 };
    assert_eq!(checkout.read("src/a.py"), WORK.to_owned() + &"MEANWHILE = 1\n".repeat(runs));
    assert_eq!(checkout.git(&["status", "--short"]), "M  README.md\n M src/a.py\n");
    assert_eq!(checkout.git(&["stash", "list"]), "");
}

#[test]
fn pre_commit_runs_on_the_callers_files_alone() {
    commits_without_touching_others("pre-commit");
}

#[test]
fn lint_staged_runs_on_the_callers_files_alone() {
    commits_without_touching_others("lint-staged");
}

#[test]
fn a_plain_commit_under_pre_commit_does_take_others_changes_away() {
    let Some(checkout) = with_runner("pre-commit") else { return };
    checkout.write("src/a.py", WORK);
    checkout.write("src/b.py", "B = 2\n");
    Run::of(checkout.command("git").args(["commit", "-m", "x", "src/b.py"]));
    assert_eq!([checkout.read("../seen"), checkout.read("src/a.py")], ["A = 1\n", WORK]);
}
