//! A small project with a known fault, and the steps of a review.

use serde_json::Value;

use crate::{Agent, Checkout, Run, on_path, skipped};

/// `calc.py` with its fault.
pub const BUGGY: &str = "def add(a, b):\n    return a - b\n";
/// `calc.py` mended. It has the same size, which is what fools a stale cache.
pub const FIXED: &str = "def add(a, b):\n    return a + b\n";
/// A test that tells the two apart.
pub const REAL_TEST: &str = "import calc\n\ndef test_add():\n    assert calc.add(2, 1) == 3\n";
/// A test that does not.
pub const FAKE_TEST: &str = "import calc\n\ndef test_add():\n    assert calc.add(2, 0) == 2\n";

/// A repository with `files`, unless the program `runner` is missing and the test is skipped.
pub fn needing(runner: &str, files: &[(&str, &str)]) -> Option<Checkout> {
    (!skipped(runner, on_path(runner))).then(|| Checkout::with(files))
}

/// A pytest project with the faulty `calc.py`, and `more`.
pub fn python(more: &[(&str, &str)]) -> Option<Checkout> {
    let files =
        [("calc.py", BUGGY), ("pyproject.toml", ""), (".gitignore", "__pycache__/\n.pytest_cache/\n")];
    needing("pytest", &[&files, more].concat())
}

impl Agent<'_> {
    /// Mends the Python project's fault, with a test that shows it.
    pub fn fix_calc(&self) {
        self.write("calc.py", FIXED);
        self.write("tests/test_calc.py", REAL_TEST);
    }

    /// Runs `pact propose` with `args`, which must give `grade`, and returns its JSON.
    #[track_caller]
    pub fn proposes(&self, args: &[&str], grade: &str) -> Value {
        let run = self.pact(&[&["--json", "propose"], args].concat());
        let passes = matches!(grade, "red" | "exit-only" | "review-only" | "waived");
        assert!(run.json()["grade"] == grade, "expected {grade}:\n{}{}", run.stdout, run.stderr);
        run.exits(i32::from(!passes), "").json()
    }

    /// Reviews `topic`, and tries to accept it with the hash that the review gave.
    #[track_caller]
    pub fn accept(&self, topic: &str) -> Run {
        let review = self.pact(&["review", topic, "--json"]).ok().json();
        self.pact(&["accept", topic, review["sha256"].as_str().unwrap()])
    }
}

impl Checkout {
    /// A fresh clone, with no store. Its `origin/main` is this repository's `main`.
    pub fn fresh_clone(&self) -> Self {
        let folder =
            (0..).map(|n| self.outside(&format!("clone {n}"))).find(|folder| !folder.exists()).unwrap();
        self.git(&["clone", "-q", "--no-local", ".", folder.to_str().unwrap()]);
        self.at(folder)
    }

    /// Reviews and accepts `topic` as the human at a terminal.
    #[track_caller]
    pub fn accept_as_human(&self, topic: &str) -> Run {
        let review = self.pact(&["review", topic, "--json"]).ok().json();
        self.pact_at_terminal(&["accept", topic, review["sha256"].as_str().unwrap()], "yes")
    }
}
