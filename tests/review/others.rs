//! `go test`, JUnit XML, and runners behind a wrapper.

use pact_testkit::Checkout;
use pact_testkit::projects::{needing, python};

use crate::{follow_break, results};

const GO: &str = "package calc\n\nfunc Add(a, b int) int {\n\treturn a - b\n}\n";

fn go_test(wrong: &str) -> String {
    let body = format!("t.Run(\"small\", func(t *testing.T) {{ if {wrong} {{ t.Fatal(\"wrong sum\") }} }})");
    format!("package calc\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {{ {body} }}\n")
}

#[test]
fn go_tests_are_graded_by_name() {
    let files = [("server/go.mod", "module app\n\ngo 1.19\n"), ("server/calc/calc.go", GO)];
    let Some(repo) = needing("go", &files) else { return };
    let claude = repo.claude("1");
    let fixed = GO.replace("a - b", "a + b");
    claude.write("server/calc/calc.go", &fixed);
    claude.write("server/calc/calc_test.go", &go_test("Add(2, 0) != 2"));
    claude.proposes(&["fix"], "fake");
    claude.write("server/calc/calc_test.go", &go_test("Add(2, 1) != 3"));
    claude.bash("cd server && pact propose fix -- go test -run Nothing ./...").0.refused("no test ran");
    let proposal = claude.proposes(&["fix"], "red");
    assert_eq!(results(&proposal)[1], "server: app/calc::TestSum/small passed failed passed");
    assert!(proposal["receipt"]["tests"][1]["output"].as_str().unwrap().contains("wrong sum"));

    claude.write("server/calc/calc.go", &format!("{fixed}\nfunc Half(x int) int {{\n\treturn x / 2\n}}\n"));
    claude.write("server/calc/half_test.go", &go_test("Half(4) != 2").replace("TestSum", "TestHalf"));
    let refused = claude.proposes(&["half"], "build-red");
    claude.proposes(&["half", "--break", "server/calc/calc.go", "x / 2", "[]int{}[x]"], "inconclusive");
    follow_break(&claude, &refused).exits(0, "tests: go red");
}

#[test]
fn any_runner_that_writes_junit_names_its_tests() {
    let policy = "[tests.suites.own]\ncommand = ['sh', 'tests/run.sh']\njunit = ['out/*.xml']\n";
    let stale = "<testsuite><testcase name='stale'><failure/></testcase></testsuite>";
    let repo =
        Checkout::with(&[("app.conf", "off"), ("out/stale.xml", stale), (".pact/policy.toml", policy)]);
    let claude = repo.claude("1");
    claude.write("app.conf", "on");
    let script = |ending: &str| {
        let report = "<testsuites><testsuite><testcase classname='conf' name='on'>$fault</testcase></testsuite></testsuites>";
        format!(
            "grep -q on app.conf || fault='<failure>it is off</failure>'\necho \"{report}\" > out/new.xml\n{ending}\n"
        )
    };
    claude.write("tests/run.sh", &script("exit 0"));
    claude.pact(&["propose", "on", "--suite", "own"]).refused("reported a failure, yet exited 0");
    claude.write("tests/run.sh", &script("[ -z \"$fault\" ]"));
    assert_eq!(
        results(&claude.proposes(&["on", "--suite", "own"], "red")),
        ["conf::on passed failed passed"]
    );
}

#[test]
fn pytest_behind_a_wrapper_still_names_its_tests() {
    let Some(repo) = python(&[("check.sh", "exec pytest -x\n")]) else { return };
    repo.claude("1").fix_calc();
    let proposal = repo.claude("1").proposes(&["fix", "--", "sh", "check.sh"], "red");
    assert_eq!(results(&proposal), ["tests.test_calc::test_add passed failed passed"]);
}
