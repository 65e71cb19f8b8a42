//! `pact gate --rerun`.

use pact_testkit::projects::{FIXED, python};

use super::*;

fn settle(repo: &Checkout, topic: &str, options: &[&str], grade: &str) -> String {
    repo.claude("1").proposes(&[&[topic], options].concat(), grade);
    repo.codex("2").accept(topic).ok();
    repo.pact(&["record", topic]).ok().stdout.trim().into()
}

#[test]
fn stacked_proposals_repeat_whether_or_not_a_commit_holds_each() {
    for (file, commits_between) in [("calc.py", true), ("calc.py", false), ("more.py", false)] {
        let Some(repo) = python(&[]) else { return };
        repo.git(&["switch", "-qc", "work"]);
        let claude = repo.claude("1");
        claude.fix_calc();
        settle(&repo, "fix", &[], "red");
        if commits_between {
            repo.commit_all("Fix");
        }
        claude.write(file, &format!("{FIXED}def half(x):\n    return x / 2\n"));
        let test = format!("from {} import half\n\ndef test_half():\n    assert half(4) == 2\n", &file[..4]);
        claude.write("tests/test_half.py", &test);
        settle(&repo, "half", &["--break", file, "x / 2", "x * 2"], "red");
        repo.commit_all("Half");
        let shown = repo.fresh_clone().pact(&["gate", "--base", "origin/main", "--rerun"]).ok().stdout;
        assert_eq!(shown.matches("repeated: red").count(), 2, "{shown}");
    }
}

#[test]
fn a_receipt_that_no_run_made_is_caught() {
    let Some(repo) = python(&[(".pact/policy.toml", POLICY)]) else { return };
    repo.git(&["switch", "-qc", "work"]);
    repo.claude("1").write("calc.py", FIXED);
    repo.claude("1").write("tests/test_calc.py", pact_testkit::projects::FAKE_TEST);
    let path = settle(&repo, "fix", &[], "review-only");
    let mut record: serde_json::Value = serde_json::from_str(&repo.read(&path)).unwrap();
    let receipt = &mut record["predicate"]["receipt"];
    receipt["grade"] = "red".into();
    receipt["test_files"] = serde_json::json!(["tests/test_calc.py"]);
    repo.write(&path, record.to_string());
    passes(&repo);
    assert_eq!(problems_with(&repo, &["--rerun"]), [format!("rerun {path}")]);
}
