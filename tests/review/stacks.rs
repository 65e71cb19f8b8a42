//! Proposals that follow one another before a commit.

use pact_testkit::Checkout;
use pact_testkit::projects::{FIXED, python};
use serde_json::Value;

use crate::{paths, sha};

fn prose() -> Checkout {
    Checkout::with(&[("docs/a", "0\n"), ("docs/b", "0\n")])
}

fn below(proposal: &Value) -> Vec<&str> {
    proposal["manifest"].as_str().unwrap().lines().filter_map(|line| line.strip_prefix("on ")).collect()
}

#[test]
fn a_stacked_proposal_is_tested_against_the_one_below() {
    let Some(repo) = python(&[]) else { return };
    let claude = repo.claude("1");
    claude.fix_calc();
    let first = claude.proposes(&["fix"], "red");
    claude.pact(&["propose", "again"]).refused("nothing has changed since your proposal of fix");

    claude.write("calc.py", &FIXED.replace("a + b", "int(a) + b"));
    claude.write("tests/test_text.py", "import calc\n\ndef test_text():\n    assert calc.add(5, 1) == 6\n");
    claude.proposes(&["text"], "fake");
    claude.write("tests/test_text.py", "import calc\n\ndef test_text():\n    assert calc.add('5', 1) == 6\n");
    let second = claude.proposes(&["text"], "red");
    assert_eq!((paths(&second), below(&second)), (vec!["calc.py", "tests/test_text.py"], vec![sha(&first)]));
    repo.codex("2").pact(&["rerun", "text"]).ok();
}

#[test]
fn proposing_again_replaces_the_open_proposal_and_leaves_higher_ones_their_files() {
    let repo = prose();
    let (claude, codex) = (repo.claude("1"), repo.codex("2"));
    claude.write("docs/a", "1\n");
    let first = claude.proposes(&["a"], "review-only");
    claude.write("docs/b", "1\n");
    claude.proposes(&["b"], "review-only");
    codex.pact(&["block", "a", "--gate", "say 2"]).ok();
    claude.write("docs/a", "2\n");
    let second = claude.proposes(&["a"], "review-only");
    assert_eq!(
        (paths(&second), below(&second), &second["replaces"]),
        (vec!["docs/a"], vec![], &first["sha256"])
    );
    codex.pact(&["review", "a"]).exits(0, "gate: say 2");
    codex.pact(&["accept", "a", sha(&first)]).refused("an earlier proposal");
    codex.accept("a").ok();

    claude.write("docs/a", "3\n");
    let third = claude.proposes(&["a"], "review-only");
    assert!(below(&third).contains(&sha(&second)) && third["replaces"].is_null());
}

#[test]
fn revising_under_a_proposal_in_the_same_file_says_so() {
    let repo = prose();
    let claude = repo.claude("1");
    for (topic, text) in [("low", "1\n"), ("high", "1\n2\n")] {
        claude.write("docs/a", text);
        claude.proposes(&[topic], "review-only");
    }
    claude.write("docs/a", "one\n2\n");
    claude.pact(&["propose", "low"]).exits(0, "propose high again");
}

#[test]
fn committed_dropped_and_withdrawn_proposals_are_not_stacked_on() {
    let repo = prose();
    let claude = repo.claude("1");
    let propose = |topic, path, text| {
        claude.write(path, text);
        assert_eq!(below(&claude.proposes(&[topic], "review-only")), [""; 0], "{topic}");
    };
    propose("committed", "docs/a", "1\n");
    repo.commit_all("a");
    propose("dropped", "docs/a", "2\n");
    repo.git(&["checkout", "docs/a"]);
    propose("withdrawn", "docs/b", "1\n");
    repo.codex("2").pact(&["block", "withdrawn", "--gate", "not needed"]).ok();
    claude.pact(&["say", "[claude->ALL][withdrawn][CLOSE] agreed"]).ok();
    propose("last", "docs/b", "2\n");
}

#[test]
fn base_takes_committed_work_and_not_what_the_branch_gained_since() {
    let Some(repo) = python(&[]) else { return };
    let claude = repo.claude("1");
    repo.git(&["branch", "work"]);
    repo.write("upstream.py", "");
    repo.commit_all("Upstream");
    repo.git(&["switch", "-q", "work"]);
    claude.fix_calc();
    repo.commit_all("Fix");
    claude.pact(&["propose", "fix"]).refused("--base REV");
    assert_eq!(paths(&claude.proposes(&["fix", "--base", "main"], "red")), ["calc.py", "tests/test_calc.py"]);
    claude.pact(&["propose", "other", "--base", "main"]).refused("is proposed, as fix");
}

#[test]
fn old_frozen_files_go_unless_an_undecided_proposal_needs_them() {
    let repo = prose();
    let (claude, codex) = (repo.claude("1"), repo.codex("2"));
    for (topic, path) in [("decided", "docs/a"), ("low", "docs/b"), ("high", "docs/c")] {
        claude.write(path, topic);
        claude.proposes(&[topic], "review-only");
        if topic != "high" {
            codex.accept(topic).ok();
        }
        if topic == "decided" {
            repo.commit_all("a");
        }
    }
    let store = pact_store::Store::open(pact_store::Repo::find(repo.root()).unwrap()).unwrap();
    for (days, topic) in [(89, "sooner"), (2, "later")] {
        codex.pact(&["review", "decided"]).ok();
        let age = "UPDATE frozen SET proposed=proposed-?*86400000";
        store.team().unwrap().write_lazily(|tx| tx.run(age, [days])).unwrap();
        repo.claude("3").write(&format!("docs/{topic}"), topic);
        repo.claude("3").proposes(&[topic], "review-only");
    }
    codex.pact(&["review", "decided"]).refused("keeps a decided proposal's files for 90d");
    codex.pact(&["record", "decided"]).ok();
    codex.pact(&["review", "low"]).ok();
    let age = "UPDATE artifacts SET proposed=proposed-91*86400000 WHERE topic='later'";
    store.team().unwrap().write_lazily(|tx| tx.run(age, [])).unwrap();
    repo.claude("3").write("docs/last", "last");
    assert_eq!(paths(&repo.claude("3").proposes(&["last"], "review-only")), ["docs/last"]);
    codex.accept("high").ok();
}
