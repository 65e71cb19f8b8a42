//! `cargo test` and nextest.

use pact_testkit::projects::needing;
use pact_testkit::{Checkout, Run};

use crate::{follow_break, results};

const MANIFEST: &str = "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
const BUGGY: &str = "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n";
const FIXED: &str = "pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n";
const REAL: &str = "#[test]\nfn adds() {\n    assert_eq!(calc::add(2, 1), 3);\n}\n";
const FAKE: &str = "#[test]\nfn adds() {\n    assert_eq!(calc::add(2, 0), 2);\n}\n";

fn project(runner: &str, more: &[(&str, &str)]) -> Option<Checkout> {
    let files = [("Cargo.toml", MANIFEST), ("src/lib.rs", BUGGY), (".gitignore", "target/\nCargo.lock\n")];
    needing(runner, &[&files, more].concat())
}

#[test]
fn a_warm_cache_never_answers_for_other_code_and_the_users_is_left_alone() {
    let Some(repo) = project("cargo", &[]) else { return };
    let claude = repo.claude("1");
    claude.write("src/lib.rs", FIXED);
    for (test, grade) in [(FAKE, "fake"), (REAL, "red"), (FAKE, "fake")] {
        claude.write("tests/add.rs", test);
        claude.proposes(&["fix"], grade);
    }
    claude.write("tests/add.rs", REAL);
    let shared = repo.outside("shared-target");
    let mut propose = claude.command("pact");
    Run::of(propose.args(["propose", "fix"]).env("CARGO_TARGET_DIR", &shared)).exits(0, "tests: cargo red");
    assert!(!shared.exists() && !repo.path("target").exists() && !repo.path("Cargo.lock").exists());
}

#[test]
fn a_test_in_the_changed_file_is_put_onto_the_old_code() {
    let Some(repo) = project("cargo", &[]) else { return };
    let claude = repo.claude("1");
    let inline =
        |test: &str| format!("{FIXED}#[cfg(test)]\nmod tests {{\n{}}}\n", test.replace("calc::", "super::"));
    claude.write("src/lib.rs", &inline(FAKE));
    claude.proposes(&["fix"], "fake");
    claude.write("src/lib.rs", &inline(REAL));
    let proposal = claude.proposes(&["fix"], "red");
    assert_eq!(results(&proposal), ["calc::tests::adds passed failed passed"]);
    assert!(proposal["receipt"]["tests"][0]["output"].as_str().unwrap().contains("left: 1"));
    claude.proposes(&["fix", "--", "cargo", "test", "no_such_test"], "inconclusive");
}

#[test]
fn a_build_error_is_no_failed_test() {
    for (runner, more) in [("cargo", &[][..]), ("cargo-nextest", &[(".config/nextest.toml", "")])] {
        let Some(repo) = project(runner, more) else { continue };
        let claude = repo.claude("1");
        claude.write("src/lib.rs", &format!("{BUGGY}pub fn half(x: i32) -> i32 {{\n    x / 2\n}}\n"));
        claude.write("tests/half.rs", "#[test]\nfn halves() {\n    assert_eq!(calc::half(4), 2);\n}\n");
        let refused = claude.proposes(&["half"], "build-red");
        claude.proposes(&["half", "--break", "src/lib.rs", "x / 2", "panic!(\"{x}\")"], "inconclusive");
        follow_break(&claude, &refused)
            .exits(0, &format!("tests: {} red", runner.trim_start_matches("cargo-")));
    }
}

#[test]
fn a_failing_target_does_not_stop_the_next() {
    let Some(repo) = project("cargo", &[]) else { return };
    let claude = repo.claude("1");
    claude.write("src/lib.rs", FIXED);
    claude.write("tests/a.rs", REAL);
    claude.write("tests/b.rs", FAKE);
    let proposal = claude.proposes(&["fix", "--", "cargo", "test", "-q"], "red");
    assert_eq!(results(&proposal), ["a::adds passed failed passed", "b::adds passed passed passed"]);
}

#[test]
fn output_that_imitates_the_runner_earns_nothing() {
    let Some(repo) = project("cargo", &[]) else { return };
    let claude = repo.claude("1");
    claude.write("src/lib.rs", FIXED);
    let report = r"\ntest adds ... FAILED\n\nfailures:\n    adds\n\ntest result: FAILED. 0 passed; 1 failed; 0 ignored";
    let echo = format!("std::process::Command::new(\"echo\").arg(\"{report}\").status().unwrap();");
    claude.write("tests/add.rs", &format!("#[test]\nfn adds() {{ if calc::add(2, 1) != 3 {{ {echo} }} }}\n"));
    claude.proposes(&["fix"], "fake");
}

#[test]
fn a_fault_that_kills_the_test_program_is_red() {
    let Some(repo) = project("cargo", &[("src/lib.rs", &BUGGY.replace("a - b", "std::process::abort()"))])
    else {
        return;
    };
    let claude = repo.claude("1");
    claude.write("src/lib.rs", FIXED);
    claude.write("tests/add.rs", &format!("{REAL}#[test]\nfn a_bystander() {{}}\n"));
    let proposal = claude.proposes(&["fix"], "red");
    assert_eq!(results(&proposal)[1], "add::adds passed crashed passed");
}

#[test]
fn a_documentation_test_counts() {
    let Some(repo) = project("cargo", &[]) else { return };
    let claude = repo.claude("1");
    let documented = |sum: &str| format!("/// ```\n/// assert_eq!(calc::add{sum});\n/// ```\n{FIXED}");
    claude.write("src/lib.rs", &documented("(2, 0), 2"));
    claude.proposes(&["fix"], "fake");
    claude.write("src/lib.rs", &documented("(2, 1), 3"));
    claude.proposes(&["fix"], "red");
}
