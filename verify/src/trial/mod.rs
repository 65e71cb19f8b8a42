//! The red-first runs: the new code, the old code with the new tests, and the new code again.

mod dependencies;
mod grading;
mod missing;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;
mod process;
pub(crate) mod rust_items;
mod scratch;
mod scrub;
pub(crate) mod sides;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

pub use process::Watch;
pub(crate) use sides::Change;

use pact_store::policy::Runner;
use pact_store::{IoContext, Policy, Repo, RepoPath, Result};

use crate::content::Files;
use crate::runners::{self, Launch, Origin, Results};
use crate::{Break, Grade, Outcome, Receipt, Step, TestResult, content, shell_words};
use grading::{Finding, Old};
use process::Ending;
use scratch::Scratch;
use scrub::Scrubber;

/// How long one run may take, unless policy says otherwise.
const TIMEOUT: Duration = Duration::from_secs(10 * 60);

/// How a change is to be tested.
pub(crate) struct Method {
    /// The suite's name in policy.
    pub suite: Option<String>,
    /// The commands. With none, they are worked out from the project.
    pub steps: Vec<Step>,
    pub test_files: Vec<RepoPath>,
    pub broken: Option<Break>,
}

impl Method {
    /// The method by which `receipt` was made.
    pub fn of(receipt: &Receipt) -> Self {
        let Receipt { suite, steps, test_files, broken, .. } = receipt.clone();
        Self { suite: Some(suite), steps, test_files, broken }
    }
}

/// Where the runs keep their build caches.
pub(crate) struct Place {
    pub cache: PathBuf,
    /// Whether the tree stays for the next runs.
    pub warm: bool,
}

impl Place {
    /// Beside the store, which every sandbox that Pact sets up can write to.
    pub fn of(repo: &Repo) -> Self {
        Self { cache: repo.state_dir().join("runs"), warm: true }
    }
}

struct Trial<'a> {
    scratch: Scratch<'a>,
    policy: &'a Policy,
    change: &'a Change,
    method: Method,
    watch: &'a Watch<'a>,
    borrowed: BTreeSet<RepoPath>,
    /// New, old, new again: as many as the grade needed.
    runs: Vec<Results>,
    /// Whether a command had to be ended, which can leave the tree in any state.
    cut: bool,
    /// What the commands get besides their runners' variables.
    variables: Vec<(&'static str, OsString)>,
}

/// Makes the runs that grade `change`.
pub(crate) fn run(
    repo: &Repo,
    policy: &Policy,
    place: &Place,
    change: &Change,
    method: Method,
    watch: &Watch,
) -> Result<Receipt> {
    let new = change.new_side();
    let old = match &method.broken {
        Some(broken) => broken_side(repo, change, broken)?,
        None => change.old_side(|path| method.test_files.contains(path)),
    };
    let mut scratch = Scratch::take(repo, &place.cache, watch)?;
    let borrowed = thread::scope(|scope| {
        let repo = repo.clone();
        let found = scope.spawn(move || dependencies::find(&repo, &policy.tests.link));
        scratch.lay(&change.base, &new)?;
        found.join().expect("running git does not panic")
    });
    // Ctrl-C also ends git, whose failure is then not the cause to report.
    let borrowed = watch.check().and(borrowed)?;
    let mut trial = Trial {
        scratch,
        policy,
        change,
        method,
        watch,
        borrowed,
        runs: Vec::new(),
        cut: false,
        variables: Vec::new(),
    };
    let finding = trial.grade(&new, &old);
    let receipt = trial.receipt(watch.check().and(finding)?);
    if place.warm && !trial.cut {
        trial.scratch.keep();
    }
    Ok(receipt)
}

fn broken_side(repo: &Repo, change: &Change, broken: &Break) -> Result<Files> {
    let mut files = change.new_side();
    if !files.contains_key(&broken.path) {
        files.extend(content::committed(repo, &change.base, std::slice::from_ref(&broken.path))?);
    }
    let whole = files.remove(&broken.path).flatten();
    let whole = whole.unwrap_or(content::Content { mode: crate::Mode::File, bytes: Vec::new() });
    files.insert(broken.path.clone(), Some(sides::broken(&whole, broken)?));
    Ok(files)
}

impl Trial<'_> {
    fn grade(&mut self, new: &Files, old: &Files) -> Result<Finding> {
        if self.method.steps.is_empty() {
            self.method.steps = runners::plan(&self.scratch.tree, self.change, &self.method.test_files);
        }
        if self.method.steps.is_empty() {
            return Ok((Grade::Inconclusive, "Pact knows no test runner for these files".into()));
        }
        let first = self.test("1/3, the new code")?;
        let unusable = grading::unusable(&first);
        self.runs.push(first);
        if let Some(finding) = unusable {
            return Ok(finding);
        }

        let kind = if self.method.broken.is_some() { Old::Broken } else { Old::Base };
        let second = self.test_old(old, kind)?;
        let finding = grading::compare(&self.runs[0], &second, kind);
        self.runs.push(second);
        if !matches!(finding.0, Grade::Red | Grade::ExitOnly) {
            return Ok(finding);
        }

        self.scratch.lay(&self.change.base, new)?;
        let third = self.test("3/3, the new code again")?;
        let flaky = grading::flaky(&self.runs[0], &third);
        self.runs.push(third);
        Ok(flaky.unwrap_or(finding))
    }

    fn test_old(&mut self, old: &Files, kind: Old) -> Result<Results> {
        let label = format!("2/3, {}", kind.name());
        self.scratch.lay(&self.change.base, old)?;
        let mut results = self.test(&label)?;
        if results.died && results.named(Outcome::is_failure).is_empty() {
            self.variables.push(("RUST_TEST_THREADS", "1".into()));
            results = self.test(&format!("{label}, one test at a time"))?;
            self.variables.clear();
        }
        let is_test = sides::test_filter(self.policy);
        // Helpers such as `testing.py` assert on a test's behalf.
        let in_code = |origin: &Origin| !is_test(&origin.path) && !origin.path.file_name().contains("test");
        if kind == Old::Broken {
            // The code's own assertion would fail a test that asserts nothing.
            let is_own = |origin: &Origin| in_code(origin) && !origin.line.contains("expect(");
            for case in results.cases.values_mut().filter(|case| case.origin.as_ref().is_some_and(is_own)) {
                case.outcome = Outcome::Crashed;
            }
            return Ok(results);
        }
        // The new test may need a dependency that only the new manifest names.
        let test_files = self.method.test_files.clone();
        if results.unbuilt && self.change.after.keys().any(runners::is_manifest) {
            let old = self.change.old_side(|path| test_files.contains(path) || runners::is_manifest(path));
            self.scratch.lay(&self.change.base, &old)?;
            results = self.test(&format!("{label} with the new dependencies"))?;
        }
        for case in results.cases.values_mut().filter(|case| case.outcome.is_failure()) {
            let in_code = case.origin.as_ref().is_some_and(in_code);
            if missing::is_only_a_lack(case, in_code, self.change, &test_files) {
                case.outcome = Outcome::MissingName;
            }
        }
        Ok(results)
    }

    /// Runs every step on the tree as it is.
    fn test(&mut self, label: &str) -> Result<Results> {
        dependencies::provide(&self.scratch, &self.borrowed)?;
        let command = self.policy.tests.setup.clone();
        if !command.is_empty() {
            let setup =
                Step { runner: Runner::ExitOnly, folder: RepoPath::root(), command, junit: Vec::new() };
            let done = self.step(&setup, label)?;
            if done.exit != 0 {
                return Ok(Results { unbuilt: true, nameless: false, ..done });
            }
        }
        let mut all = Results { nameless: true, ..Results::default() };
        for step in self.method.steps.clone() {
            all.absorb(self.step(&step, label)?, &step.folder);
        }
        Ok(all)
    }

    fn step(&mut self, step: &Step, label: &str) -> Result<Results> {
        self.watch.check()?;
        (self.watch.progress)(&format!("run {label}: {}", shell_words(&step.command)));
        let mut launch = Launch {
            step,
            words: step.command.clone(),
            variables: self.variables.clone(),
            tree: &self.scratch.tree,
            live: self.scratch.repo.root(),
            folder: self.scratch.path(&step.folder),
            cache: &self.scratch.cache,
            reports: self.scratch.reports()?,
            changed: self.change.below.keys().chain(self.change.after.keys()).collect(),
        };
        let suite = self.method.suite.as_ref().and_then(|name| self.policy.tests.suites.get(name));
        let timeout = suite.and_then(|suite| suite.timeout).or(self.policy.tests.timeout).unwrap_or(TIMEOUT);
        let log = launch.reports.join("output");
        let ending = process::run(launch.command()?, &log, timeout, self.watch)?;
        let bytes = match pact_store::input::read(&log, runners::MAX_OUTPUT) {
            Err(_) if matches!(ending, Ending::Cut(_)) => Vec::new(),
            read => read.cannot("read", &log)?,
        };
        let output = runners::plain(&String::from_utf8_lossy(&bytes));
        Ok(match ending {
            Ending::Exited(exit) => launch.read(exit, output),
            Ending::Cut(reason) => {
                self.cut = true;
                Results { exit: -1, doubt: Some(reason), output, ..Results::default() }
            }
        })
    }

    fn receipt(&self, (grade, reason): Finding) -> Receipt {
        let scrubber = Scrubber::new(&[&self.scratch.tree, self.scratch.repo.root(), &self.scratch.cache]);
        let names: BTreeSet<_> = self.runs.iter().flat_map(|run| run.cases.keys()).collect();
        let result = |name: &String| {
            let outcome = |run: usize| self.runs.get(run).map_or(Outcome::Absent, |run| run.outcome(name));
            let mut cases = self.runs.iter().filter_map(|run| run.cases.get(name));
            let failure = cases.find(|case| case.outcome.is_failure());
            let output = failure.map(|case| scrubber.tail(&case.output)).unwrap_or_default();
            TestResult {
                name: scrubber.text(name),
                new: outcome(0),
                old: outcome(1),
                again: outcome(2),
                output,
            }
        };
        let unexplained = |run: &&Results| {
            run.unbuilt || run.doubt.is_some() || (run.cases.is_empty() && (run.exit != 0 || !run.nameless))
        };
        let scrubbed = |step: &Step| Step {
            command: step.command.iter().map(|word| scrubber.word(word)).collect(),
            ..step.clone()
        };
        let name = |step: &Step| match step.runner {
            Runner::ExitOnly => "ad-hoc".into(),
            runner => runner.to_string(),
        };
        let runners: BTreeSet<_> = self.method.steps.iter().map(name).collect();
        let runners = if runners.is_empty() { "none".into() } else { Vec::from_iter(runners).join("+") };
        Receipt {
            suite: self.method.suite.clone().unwrap_or(runners),
            grade,
            reason: scrubber.text(&reason),
            steps: self.method.steps.iter().map(scrubbed).collect(),
            test_files: self.method.test_files.clone(),
            broken: self.method.broken.clone(),
            exits: self.runs.iter().map(|run| run.exit).collect(),
            tests: names.into_iter().map(result).collect(),
            output: self
                .runs
                .iter()
                .find(unexplained)
                .map(|run| scrubber.tail(&run.output))
                .unwrap_or_default(),
        }
    }
}
