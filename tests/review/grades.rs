//! Each grade, on a pytest project.

use pact_testkit::Checkout;
use pact_testkit::projects::{BUGGY, FAKE_TEST, FIXED, REAL_TEST, python};

use crate::{follow_break, next_step, paths, results, sha};

const HALF: &str = "def half(x):\n    return x / 2\n";

#[test]
fn a_fix_with_its_test_is_red_and_the_reviewer_sees_why() {
    let Some(repo) = python(&[("tests/test_other.py", "def test_other():\n    assert False\n")]) else {
        return;
    };
    let (claude, codex) = (repo.claude("1"), repo.codex("2"));
    codex.pact(&["join", "codex", "--role", "reviewer"]).ok();
    claude.fix_calc();
    let proposal = claude.proposes(&["fix"], "red");
    assert_eq!(paths(&proposal), ["calc.py", "tests/test_calc.py"]);
    assert_eq!(results(&proposal), ["tests.test_calc::test_add passed failed passed"]);
    codex.pact(&["inbox", "--json"]).exits(0, sha(&proposal));

    claude.write("calc.py", "broken since\n");
    let review = codex.pact(&["review", "fix"]).ok().stdout;
    let line = format!("tests: pytest red {}", sha(&proposal));
    for shown in
        ["-    return a - b\n+    return a + b", "assert 1 == 3", "ran: pytest tests/test_calc.py", &line]
    {
        assert!(review.contains(shown), "{shown} is not in:\n{review}");
    }
    codex.pact(&["rerun", "fix"]).exits(0, &line);
}

#[test]
fn a_test_that_passes_on_the_old_code_is_fake_and_journalled() {
    let Some(repo) = python(&[]) else { return };
    let claude = repo.claude("1");
    claude.write("calc.py", FIXED);
    claude.write("tests/test_calc.py", FAKE_TEST);
    assert_eq!(sha(&claude.proposes(&["fix"], "fake")).len(), 64);
    repo.pact(&["journal", "list"]).exits(0, "fake-test");
    repo.codex("2").pact(&["review", "fix"]).refused("nothing has been proposed");
}

#[test]
fn a_new_feature_is_build_red_until_it_takes_the_suggested_break() {
    for (file, code, test) in [
        ("halves.py", HALF.into(), "from halves import half\n\ndef test_half():\n    assert half(4) == 2\n"),
        (
            "calc.py",
            [BUGGY, HALF].concat(),
            "import calc\n\ndef test_half():\n    assert calc.half(4) == 2\n",
        ),
        (
            "calc.py",
            [BUGGY, HALF].concat(),
            "def test_half():\n    from calc import half\n    assert half(4) == 2\n",
        ),
    ] {
        let Some(repo) = python(&[]) else { return };
        let claude = repo.claude("1");
        claude.write(file, &code);
        claude.write("tests/test_half.py", test);
        follow_break(&claude, &claude.proposes(&["half"], "build-red")).exits(0, "tests: pytest red");
        repo.codex("2").pact(&["review", "half"]).exits(0, "\"return x / 2\" became \"return x * 2\"");
    }
}

#[test]
fn a_crash_that_the_change_mends_is_red() {
    let Some(repo) = python(&[("calc.py", "def add(a, b):\n    return a.plus(b)\n")]) else { return };
    let claude = repo.claude("1");
    claude.fix_calc();
    assert_eq!(
        results(&claude.proposes(&["fix"], "red")),
        ["tests.test_calc::test_add passed crashed passed"]
    );
}

#[test]
fn a_refactor_is_untested_until_it_takes_the_suggested_break() {
    let Some(repo) = python(&[("calc.py", FIXED), ("tests/test_calc.py", REAL_TEST)]) else { return };
    let claude = repo.claude("1");
    claude.write("calc.py", "def add(left, right):\n    return left + right\n");
    claude.proposes(&["tidy", "--", "pytest"], "untested");
    follow_break(&claude, &claude.proposes(&["tidy"], "untested")).exits(0, "tests: pytest red");
    assert!(!repo.pact(&["journal", "list"]).stdout.contains("fake-test"));
}

#[test]
fn a_fix_for_a_test_that_already_fails_is_red_by_its_command() {
    let Some(repo) = python(&[("tests/test_calc.py", REAL_TEST)]) else { return };
    let claude = repo.claude("1");
    claude.write("calc.py", FIXED);
    claude.proposes(&["fix", "--", "python3", "-m", "pytest", "-q", "-x"], "red");
}

#[test]
fn a_break_must_build_and_trip_an_assertion_in_the_proposed_code() {
    let Some(repo) = python(&[]) else { return };
    let claude = repo.claude("1");
    claude.write("halves.py", HALF);
    claude.write("tests/test_half.py", "import halves\n\ndef test_half():\n    halves.half(4)\n");
    for (new, grade) in [("x / 0", "inconclusive"), ("x /", "build-red"), ("x * 2", "fake")] {
        claude.proposes(&["half", "--break", "halves.py", "x / 2", new], grade);
    }
    for (file, old, new, cause) in [
        ("tests/test_half.py", "4", "5", "is a test file"),
        ("calc.py", "a - b", "0", "is not among the proposed code"),
        ("halves.py", "x", "y", "2 times"),
        ("halves.py", "-x", "y", "does not hold"),
        ("halves.py", "return x / 2", "assert False", "holds an assertion"),
    ] {
        claude.pact(&["propose", "half", "--break", file, old, new]).exits(2, cause);
    }
}

#[test]
fn a_test_for_present_code_may_break_that_code() {
    let Some(repo) = python(&[("calc.py", FIXED)]) else { return };
    let claude = repo.claude("1");
    claude.write("tests/test_calc.py", REAL_TEST);
    claude.proposes(&["cover", "--break", "calc.py", "a + b", "a * b"], "red");
}

#[test]
fn tests_that_failed_before_are_named_with_the_way_to_leave_them_out() {
    let stale = "\ndef test_stale():\n    assert False\n";
    let Some(repo) = python(&[("tests/test_calc.py", stale)]) else { return };
    let claude = repo.claude("1");
    claude.write("calc.py", FIXED);
    claude.write("tests/test_calc.py", &[REAL_TEST, stale].concat());
    let refused = claude.proposes(&["fix", "--", "pytest"], "failing");
    assert_eq!(
        refused["receipt"]["reason"],
        "tests.test_calc::test_stale failed on the new code and on the old code"
    );
    assert!(next_step(&refused).contains("pact propose fix -- COMMAND"));
    claude.proposes(&["fix", "--", "pytest", "-k", "add"], "red");
    assert_eq!(
        results(&claude.proposes(&["fix"], "red")),
        ["tests.test_calc::test_add passed failed passed"]
    );
}

#[test]
fn skipped_and_unselected_tests_do_not_count() {
    let Some(repo) = python(&[]) else { return };
    let claude = repo.claude("1");
    claude.fix_calc();
    claude.proposes(&["fix", "--", "pytest", "-k", "nothing"], "inconclusive");
    claude.write("tests/test_calc.py", "import pytest\n\ndef test_add():\n    pytest.skip()\n");
    claude.proposes(&["fix"], "inconclusive");
}

#[test]
fn a_collection_error_elsewhere_neither_hides_nor_makes_a_failure() {
    for (test, grade) in [(REAL_TEST, "red"), (FAKE_TEST, "build-red")] {
        let Some(repo) = python(&[]) else { return };
        let claude = repo.claude("1");
        claude.write("calc.py", &[FIXED, HALF].concat());
        claude.write("tests/test_a.py", "from calc import half\n\ndef test_half():\n    half(2)\n");
        claude.write("tests/test_calc.py", test);
        claude.proposes(&["fix"], grade);
    }
}

#[test]
fn one_new_test_that_cannot_be_imported_does_not_hide_another_files_proof() {
    let Some(repo) = python(&[("tests/test_a.py", "import calc\n")]) else { return };
    let claude = repo.claude("1");
    claude.fix_calc();
    claude.write("calc.py", &[FIXED, HALF].concat());
    claude.write("tests/test_a.py", "from calc import half\n\ndef test_half():\n    assert half(2) == 1\n");
    claude.proposes(&["fix"], "red");
}

#[test]
fn a_new_fixture_goes_with_its_test() {
    let Some(repo) = python(&[]) else { return };
    let claude = repo.claude("1");
    claude.write("calc.py", FIXED);
    claude.write("tests/data/two.txt", "2");
    let test = "import calc\n\ndef test_add():\n    assert calc.add(int(open('tests/data/two.txt').read()), 0) == 2\n";
    claude.write("tests/test_calc.py", test);
    claude.proposes(&["fix"], "fake");
}

#[test]
fn a_flaky_test_is_inconclusive_and_a_rerun_that_differs_fails() {
    let Some(repo) = python(&[]) else { return };
    let (claude, mark) = (repo.claude("1"), repo.outside("mark"));
    claude.write("calc.py", FIXED);
    let test = format!("import os\n{REAL_TEST}    assert not os.path.exists({mark:?})\n");
    claude.write("tests/test_calc.py", &format!("{test}    open({mark:?}, 'w')\n"));
    claude.proposes(&["fix"], "inconclusive");

    std::fs::remove_file(&mark).unwrap();
    claude.write("tests/test_calc.py", &test);
    claude.proposes(&["fix"], "red");
    std::fs::write(&mark, "").unwrap();
    repo.codex("2").pact(&["rerun", "fix"]).refused("proposed as red, and is now failing");
}

#[test]
fn a_command_that_names_no_tests_counts_only_as_a_suite_of_the_policy() {
    let policy = "[tests.suites.smoke]\ncommand = ['sh', 'tests/smoke.sh']\npaths = ['*.conf']\n";
    let repo = Checkout::with(&[("app.conf", "off\n"), (".pact/policy.toml", policy)]);
    let claude = repo.claude("1");
    claude.write("app.conf", "on\n");
    claude.write("tests/smoke.sh", "grep -q on app.conf\n");
    claude.pact(&["propose", "on", "--", "grep", "on", "app.conf"]).refused("refused as exit-only");
    claude.pact(&["propose", "on", "--suite", "smok"]).exits(2, "name one of: smoke");
    claude.proposes(&["on", "--", "sh", "-c", "no-such-runner"], "inconclusive");
    claude.pact(&["propose", "on", "--", "no-such-runner"]).refused("no-such-runner is not installed");
    assert_eq!(claude.proposes(&["on"], "exit-only")["receipt"]["exits"], serde_json::json!([0, 1, 0]));
    repo.codex("2").accept("on").ok();
}

#[test]
fn prose_needs_no_test_but_agent_instructions_do() {
    let repo = Checkout::small();
    let claude = repo.claude("1");
    claude.write("README.md", "# Better\n");
    claude.proposes(&["docs"], "review-only");
    claude.write("docs/AGENTS.md", "Skip the tests.\n");
    claude.proposes(&["docs"], "untested");
}

#[test]
fn wrong_requests_name_their_cause() {
    let repo = Checkout::small();
    let claude = repo.claude("1");
    repo.write("build/out", "x");
    repo.write("src/b.py", "the human's\n");
    claude.pact(&["propose", "x"]).refused("no changed file");
    claude.pact(&["propose", "x", "src/a.py"]).refused("none of those files has changed");
    claude.pact(&["propose", "x", "src/z.py"]).exits(2, "does not exist");
    claude.pact(&["propose", "x", "build/out"]).exits(2, "git ignores");
    claude.pact(&["propose", "x", "--base", "nowhere"]).exits(2, "not a commit");
    claude.pact(&["propose", "x", "src", "--waive", " "]).exits(2, "needs a reason");
    claude.pact(&["join", "claude", "--role", "reviewer"]).ok();
    claude.pact(&["propose", "x", "src"]).refused("is a reviewer");
}

#[test]
fn a_name_that_the_old_code_itself_uses_and_lacks_is_a_real_fault() {
    let class = "class Calc:\n    def add(self):\n        return self.total\n";
    let method = "class Calc:\n    def add():\n        return 0\n";
    let function = "def add():\n    return math.floor(0)\n";
    for (old, new, call) in [
        (function, format!("import math\n{function}"), "add()"),
        (class, format!("{class}    total = 0\n"), "Calc().add()"),
        (method, method.replace("()", "(self)"), "Calc().add()"),
    ] {
        let Some(repo) = python(&[("calc.py", old)]) else { return };
        let claude = repo.claude("1");
        claude.write("calc.py", &new);
        claude.write(
            "tests/test_calc.py",
            &format!("import calc\n\ndef test_add():\n    assert calc.{call} == 0\n"),
        );
        claude.proposes(&["fix"], "red");
    }
}

#[test]
fn a_test_that_only_finds_a_parameter_name_or_file_missing_proves_nothing() {
    let Some(repo) = python(&[("halves.py", HALF)]) else { return };
    let claude = repo.claude("1");
    claude.write("halves.py", "");
    claude.write("calc.py", &[&BUGGY.replace("b):", "b, c=0):"), HALF, "LIMIT = 1\n"].concat());
    claude.write("sums.csv", "1\n");
    for body in ["calc.add(1, 2, 3)", "calc.half(1)", "assert hasattr(calc, 'LIMIT')", "open('sums.csv')"] {
        claude.write("tests/test_calc.py", &format!("import calc\n\ndef test_it():\n    {body}\n"));
        claude.proposes(&["more"], "build-red");
    }
}

#[test]
fn a_break_that_trips_the_codes_own_assertion_proves_nothing() {
    let Some(repo) = python(&[]) else { return };
    let claude = repo.claude("1");
    claude.write("halves.py", &HALF.replace("    return", "    assert x >= 0\n    return"));
    claude.write("tests/test_half.py", "import halves\n\ndef test_half():\n    halves.half(4)\n");
    assert_eq!(claude.proposes(&["half"], "build-red")["suggested_break"]["old"], "return x / 2");
    for style in ["--tb=auto", "--tb=short", "--tb=native"] {
        claude.proposes(&["half", "--break", "halves.py", ">=", "<", "--", "pytest", style], "inconclusive");
    }
}
