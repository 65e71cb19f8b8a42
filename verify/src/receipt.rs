//! The receipt: which runs Pact made, what each test did in them, and the grade that follows.

use std::fmt;

use pact_store::policy::Runner;
use pact_store::text::one_line;
use pact_store::{RepoPath, Sha256};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

pact_store::stored_as_text!(Grade);

/// What the runs prove.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Grade {
    /// A named test failed on the old code, and passed both times on the new.
    Red,
    /// The runner names no tests; its exit status went 0, non-zero, 0.
    ExitOnly,
    /// The old code failed to build or import, or lacked the symbol.
    BuildRed,
    /// No test changed.
    Untested,
    /// The new or changed tests pass on the old code.
    Fake,
    /// The tests fail on the new code.
    Failing,
    /// No test ran, time ran out, or a result was flaky.
    Inconclusive,
    /// Every file is one that policy sends to review without a test.
    ReviewOnly,
    /// The proposer gave a reason instead of a test, which only the human can accept.
    Waived,
}

/// One replacement of text that stands in for the old code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Break {
    /// The file.
    pub path: RepoPath,
    /// Text that the proposed file holds once.
    pub old: String,
    /// What takes its place.
    pub new: String,
}

/// One command of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// How its results are read.
    pub runner: Runner,
    /// Where it runs.
    pub folder: RepoPath,
    /// The program and its arguments.
    pub command: Vec<String>,
    /// The JUnit XML files that it writes, as patterns from the root.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub junit: Vec<String>,
}

/// What a test did in one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    /// The runner did not mention it.
    Absent,
    /// It was skipped.
    Skipped,
    /// It passed.
    Passed,
    /// It failed because a name that the artifact adds was not there.
    MissingName,
    /// It failed without reaching a failed assertion.
    Crashed,
    /// An assertion failed.
    Failed,
}

impl Outcome {
    /// Whether the test ran and did not pass.
    pub fn is_failure(self) -> bool {
        self > Self::Passed
    }
}

/// One test across the runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestResult {
    /// The runner's name for it.
    pub name: String,
    /// On the new code.
    pub new: Outcome,
    /// On the old or broken code.
    pub old: Outcome,
    /// On the new code again.
    pub again: Outcome,
    /// The end of what it printed when it failed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

/// The record of a proposal's runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    /// The suite's name in policy, or else the runner's, or `none`.
    pub suite: String,
    /// What the runs prove.
    pub grade: Grade,
    /// Why it has that grade. For a waiver, the proposer's reason.
    pub reason: String,
    /// The commands of each run.
    pub steps: Vec<Step>,
    /// The artifact's files that were laid over the old code as tests or fixtures.
    pub test_files: Vec<RepoPath>,
    /// The broken code, where that stood in for the old.
    #[serde(rename = "break", default, skip_serializing_if = "Option::is_none")]
    pub broken: Option<Break>,
    /// The exit status of each run that ended: new, old, new.
    pub exits: Vec<i32>,
    /// The tests, by name.
    pub tests: Vec<TestResult>,
    /// The end of the deciding run's output, where no test's own output explains the grade.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

impl Receipt {
    /// A receipt for which nothing ran.
    pub fn without_runs(grade: Grade, reason: impl Into<String>) -> Self {
        Self {
            suite: "none".into(),
            grade,
            reason: reason.into(),
            steps: Vec::new(),
            test_files: Vec::new(),
            broken: None,
            exits: Vec::new(),
            tests: Vec::new(),
            output: String::new(),
        }
    }

    /// The one line that stands for the receipt of the artifact `sha256`.
    pub fn line(&self, sha256: Sha256) -> String {
        format!("tests: {} {} {sha256}", self.suite, self.grade)
    }

    /// The receipt as it is committed. A test can print anything, so its output stays in the store.
    pub fn for_record(&self) -> Self {
        let silent = |test: &TestResult| TestResult { output: String::new(), ..test.clone() };
        Self { tests: self.tests.iter().map(silent).collect(), output: String::new(), ..self.clone() }
    }
}

/// How many failures are shown with their output.
const FAILURES_SHOWN: usize = 10;

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quote = |f: &mut fmt::Formatter<'_>, output: &str| {
            output.lines().try_for_each(|line| writeln!(f, "    | {line}"))
        };
        writeln!(f, "grade: {} ({})", self.grade, one_line(&self.reason))?;
        for Step { folder, command, .. } in &self.steps {
            let place = if folder.is_root() { String::new() } else { format!(" (in {folder})") };
            writeln!(f, "ran: {}", one_line(&(crate::shell_words(command) + &place)))?;
        }
        if let Some(Break { path, old, new }) = &self.broken {
            writeln!(f, "break: in {}, {old:?} became {new:?}", one_line(path.as_str()))?;
        }
        let failed =
            |test: &&TestResult| [test.new, test.old, test.again].into_iter().any(Outcome::is_failure);
        let (failures, others): (Vec<_>, Vec<_>) = self.tests.iter().partition(failed);
        for TestResult { name, new, old, again, output } in failures.iter().take(FAILURES_SHOWN) {
            let runs = [("new", new), ("old", old), ("new again", again)];
            let made = runs.iter().take(self.exits.len()).map(|(run, outcome)| format!("{run} {outcome}"));
            writeln!(f, "  {}: {}", one_line(name), made.collect::<Vec<_>>().join(", "))?;
            quote(f, output)?;
        }
        if failures.len() > FAILURES_SHOWN {
            writeln!(f, "  and {} more that failed, which --json lists", failures.len() - FAILURES_SHOWN)?;
        }
        if !others.is_empty() {
            writeln!(f, "  tests that never failed: {}", others.len())?;
        }
        quote(f, &self.output)
    }
}
