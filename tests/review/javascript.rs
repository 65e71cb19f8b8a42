//! `node --test`, jest and vitest.

use std::path::PathBuf;
use std::{env, fs};

use pact_testkit::Checkout;
use pact_testkit::projects::needing;
use serde_json::json;

use crate::{follow_break, results};

const BUGGY: &str = "exports.add = (a, b) => a - b;\n";
const FIXED: &str = "exports.add = (a, b) => a + b;\n";
const HALF: &str = "exports.half = (x) => x / 2;\n";

#[derive(Clone, Copy)]
struct Runner {
    name: &'static str,
    script: &'static str,
    /// What a test file starts with. `SOURCE` stands for the module under test.
    imports: &'static str,
    /// An assertion that `GOT` is `WANT`.
    assertion: &'static str,
    filter: &'static [&'static str],
}

const NODE: Runner = Runner {
    name: "node",
    script: "node --test",
    imports: "const { test } = require('node:test');\nconst assert = require('node:assert');\nconst calc = require('SOURCE');\n",
    assertion: "assert.equal(GOT, WANT)",
    filter: &["node", "--test", "--test-name-pattern=nothing"],
};
const JEST: Runner = Runner {
    name: "jest",
    script: "jest",
    imports: "const calc = require('SOURCE');\n",
    assertion: "expect(GOT).toBe(WANT)",
    filter: &["npm", "test", "--", "-t", "nothing"],
};
const VITEST: Runner = Runner {
    name: "vitest",
    script: "vitest",
    imports: "import { test, expect } from 'vitest';\nimport calc from 'SOURCE';\n",
    assertion: "expect(GOT).toBe(WANT)",
    filter: &["vitest", "-t", "nothing"],
};

impl Runner {
    /// A package with its runner in an ignored `node_modules`.
    fn project(self, more: &[(&str, &str)]) -> Option<Checkout> {
        let package = json!({"name": "app", "scripts": {"test": self.script}}).to_string();
        let files = [("package.json", &*package), ("calc.js", BUGGY), (".gitignore", "node_modules\n")];
        let repo = needing(self.name, &[&files, more].concat())?;
        fs::create_dir_all(repo.path("node_modules/.bin")).unwrap();
        if self.name != "node" {
            let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap()).collect();
            let programs = folders.iter().find(|folder| folder.join(self.name).exists()).unwrap();
            link(programs.with_file_name(self.name), repo.path(&format!("node_modules/{}", self.name)));
        }
        Some(repo)
    }

    fn test(self, source: &str, got: &str, want: &str) -> String {
        let assertion = self.assertion.replace("GOT", got).replace("WANT", want);
        format!("{}test('sums', () => {{ {assertion}; }});\n", self.imports.replace("SOURCE", source))
    }
}

fn link(target: impl Into<PathBuf>, at: PathBuf) {
    std::os::unix::fs::symlink(target.into(), at).unwrap();
}

fn tells_real_tests_from_fake_and_absent_ones(runner: Runner) {
    let Some(repo) = runner.project(&[]) else { return };
    let claude = repo.claude("1");
    claude.write("calc.js", FIXED);
    claude.write("test/calc.test.js", &runner.imports.replace("SOURCE", "../calc.js"));
    claude.proposes(&["fix"], if runner.name == "node" { "inconclusive" } else { "failing" });
    claude.write("test/calc.test.js", &runner.test("../calc.js", "calc.add(2, 0)", "2"));
    claude.proposes(&["fix"], "fake");
    claude.write("test/calc.test.js", &runner.test("../calc.js", "calc.add(2, 1)", "3"));
    claude.proposes(&[&["fix", "--"], runner.filter].concat(), "inconclusive");
    let proposal = claude.proposes(&["fix"], "red");
    assert_eq!(proposal["receipt"]["suite"], runner.name);
    assert!(
        matches!(&results(&proposal)[..], [only] if only.ends_with("sums passed failed passed")),
        "{proposal:#}"
    );
    assert_eq!(
        fs::read_dir(repo.path("node_modules")).unwrap().count(),
        1 + usize::from(runner.name != "node")
    );
}

fn takes_a_missing_module_or_function_for_no_proof(runner: Runner) {
    let Some(repo) = runner.project(&[]) else { return };
    let claude = repo.claude("1");
    claude.write("half.js", HALF);
    claude.write("test/half.test.js", &runner.test("../half.js", "calc.half(4)", "2"));
    claude.proposes(&["half"], "build-red");
    fs::remove_file(repo.path("half.js")).unwrap();

    claude.write("calc.js", &[BUGGY, HALF].concat());
    claude.write("test/half.test.js", &runner.test("../calc.js", "calc.half(4)", "2"));
    let refused = claude.proposes(&["half"], "build-red");
    claude.proposes(&["half", "--break", "calc.js", "x / 2", "x.y.z"], "inconclusive");
    follow_break(&claude, &refused).exits(0, &format!("tests: {} red", runner.name));
}

fn tells_a_fault_in_the_code_from_a_lack_in_the_test(runner: Runner) {
    let old = "exports.sep = () => path.sep;\n";
    let Some(repo) = runner.project(&[("calc.js", old)]) else { return };
    let claude = repo.claude("1");
    let units = "exports.units = { half: (x) => { require('node:assert')(x >= 0); return x / 2; } };\n";
    claude.write("calc.js", &["const path = require('node:path');\n", old, units].concat());
    for (got, want, grade) in [("calc.sep()", "'/'", "red"), ("calc.units.half(4)", "2", "build-red")] {
        claude.write("test/calc.test.js", &runner.test("../calc.js", got, want));
        claude.proposes(&["fix"], grade);
    }
    claude.proposes(&["fix", "--break", "calc.js", ">=", "<"], "inconclusive");
}

macro_rules! for_each_runner {
    ($($module:ident: $runner:ident),*) => {$(
        mod $module {
            #[test]
            fn tells_a_fault_in_the_code_from_a_lack_in_the_test() {
                super::tells_a_fault_in_the_code_from_a_lack_in_the_test(super::$runner);
            }
            #[test]
            fn tells_real_tests_from_fake_and_absent_ones() {
                super::tells_real_tests_from_fake_and_absent_ones(super::$runner);
            }

            #[test]
            fn takes_a_missing_module_or_function_for_no_proof() {
                super::takes_a_missing_module_or_function_for_no_proof(super::$runner);
            }
        }
    )*};
}
for_each_runner!(node: NODE, jest: JEST, vitest: VITEST);

#[test]
fn a_workspace_link_leads_to_the_scratch_copy_and_installed_packages_are_there() {
    let Some(repo) = NODE.project(&[("packages/calc/index.js", BUGGY)]) else { return };
    repo.write("node_modules/three/index.js", "module.exports = 3;\n");
    fs::create_dir(repo.path("node_modules/@app")).unwrap();
    link("../../packages/calc", repo.path("node_modules/@app/calc"));
    let claude = repo.claude("1");
    claude.write("packages/calc/index.js", FIXED);
    claude.write("test/calc.test.js", &NODE.test("@app/calc", "calc.add(2, 1)", "require('three')"));
    claude.proposes(&["fix"], "red");
    claude.proposes(&["fix", "--", "npm", "test"], "red");
}

#[test]
fn tests_of_one_name_in_two_files_stay_apart() {
    let Some(repo) = NODE.project(&[]) else { return };
    let claude = repo.claude("1");
    claude.write("calc.js", &[FIXED, HALF].concat());
    claude.write("test/a.test.js", &NODE.test("../calc.js", "calc.half(4)", "2"));
    claude.write("test/b.test.js", &NODE.test("../calc.js", "calc.add(2, 0)", "2"));
    claude.proposes(&["fix"], "build-red");
    claude.write("test/b.test.js", &NODE.test("../calc.js", "calc.add(2, 1)", "3"));
    claude.proposes(&["fix"], "red");
}

#[test]
fn a_hook_suite_or_probe_that_lacks_a_new_function_proves_nothing() {
    let Some(repo) = NODE.project(&[]) else { return };
    let claude = repo.claude("1");
    claude.write("calc.js", &[BUGGY, HALF].concat());
    let imports = NODE.imports.replace("SOURCE", "../calc.js").replace("test }", "test, describe, before }");
    for body in [
        "describe('d', () => { before(() => calc.half(1)); test('a', () => {}); });",
        "describe('d', () => { test('a', () => {}); calc.half(1); });",
        "before(() => calc.half(1)); test('a', () => {});",
        "test('a', () => assert.equal(typeof calc.half, 'function'));",
    ] {
        claude.write("test/half.test.js", &[&imports, body].concat());
        claude.proposes(&["half"], "build-red");
    }
}
