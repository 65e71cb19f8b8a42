//! The test runners. Each has a file with its [`Driver`], and with the arguments for a set of
//! changed files if `plan` chooses it unasked.

mod cargo;
mod exit_only;
#[cfg(feature = "fuzz")]
pub mod fuzz;
mod go;
mod jest;
mod junit;
mod launch;
mod nextest;
mod node;
mod origin;
mod plan;
mod pytest;
mod python_items;
mod vitest;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

pub(crate) use launch::Launch;
pub(crate) use origin::Origin;
pub(crate) use plan::{is_manifest, plan, recognise};

use origin::Stack;
use pact_store::policy::Runner;
use pact_store::{RepoPath, Result};

use crate::Outcome;

/// The most that is read of what a run prints or reports. A loop that prints would otherwise fill the disk.
pub(crate) const MAX_OUTPUT: u64 = 256 << 20;

/// Every runner. A command belongs to the first that it fits.
const DRIVERS: &[Driver] = &[
    nextest::DRIVER,
    cargo::DRIVER,
    go::DRIVER,
    pytest::DRIVER,
    vitest::DRIVER,
    jest::DRIVER,
    node::DRIVER,
    junit::DRIVER,
    exit_only::DRIVER,
];

/// How one runner is recognised, started and read.
struct Driver {
    runner: Runner,
    /// A command starts it if it has all the words of one of these.
    commands: &'static [&'static [&'static str]],
    /// Makes the command report each test.
    prepare: fn(&mut Launch) -> Result<()>,
    /// Fills in the results, given what the command printed.
    read: fn(&Launch, &str, &mut Results),
    stack: Option<Stack>,
}

impl Driver {
    fn of(runner: Runner) -> &'static Self {
        DRIVERS.iter().find(|driver| driver.runner == runner).expect("every runner has a driver")
    }
}

/// One test in one run.
#[derive(Debug)]
pub(crate) struct Case {
    pub outcome: Outcome,
    /// The error that ended it, without the source lines around it.
    pub message: String,
    pub output: String,
    pub origin: Option<Origin>,
}

impl Case {
    fn quiet(outcome: Outcome) -> Self {
        Self { outcome, message: String::new(), output: String::new(), origin: None }
    }

    fn failure(is_assertion: bool, message: &str, output: &str) -> Self {
        let outcome = if is_assertion { Outcome::Failed } else { Outcome::Crashed };
        Self { outcome, message: plain(message), output: plain(output), origin: None }
    }
}

/// What one run showed.
#[derive(Debug, Default)]
pub(crate) struct Results {
    pub cases: BTreeMap<String, Case>,
    /// Whether something failed to build, import or set up.
    pub unbuilt: bool,
    /// Whether the runner is one that names no tests.
    pub nameless: bool,
    /// Whether a test program died, and only a run of one test at a time can show in which test.
    pub died: bool,
    /// Why the results cannot be believed.
    pub doubt: Option<String>,
    pub exit: i32,
    pub output: String,
}

impl Results {
    /// The report at `path`, if the run wrote one. One that cannot be read is a doubt.
    fn report(&mut self, path: &Path) -> Option<Vec<u8>> {
        let read = pact_store::input::read(path, MAX_OUTPUT);
        if let Some(error) = read.as_ref().err().filter(|error| error.kind() != ErrorKind::NotFound) {
            self.doubt = Some(format!("the report cannot be read: {error}"));
        }
        read.ok()
    }
    /// Of two tests with one name, the worse result stands.
    fn add(&mut self, name: String, case: Case) {
        if case.outcome > self.outcome(&name) {
            self.cases.insert(name, case);
        }
    }

    pub fn outcome(&self, name: &str) -> Outcome {
        self.cases.get(name).map_or(Outcome::Absent, |case| case.outcome)
    }

    /// The names of the tests whose outcome is `wanted`.
    pub fn named(&self, wanted: impl Fn(Outcome) -> bool) -> Vec<&str> {
        self.cases.iter().filter(|(_, case)| wanted(case.outcome)).map(|(name, _)| name.as_str()).collect()
    }

    /// Adds the results of a further step, which ran in `folder`.
    pub fn absorb(&mut self, step: Self, folder: &RepoPath) {
        for (name, case) in step.cases {
            self.add(if folder.is_root() { name } else { format!("{folder}: {name}") }, case);
        }
        self.unbuilt |= step.unbuilt;
        self.died |= step.died;
        self.nameless &= step.nameless;
        self.doubt = self.doubt.take().or(step.doubt);
        if self.exit == 0 {
            (self.exit, self.output) = (step.exit, step.output);
        }
    }

    /// Doubts results that the exit status contradicts.
    fn cross_check(&mut self) {
        let failed = !self.named(Outcome::is_failure).is_empty();
        if self.exit == 0 && (failed || self.unbuilt) {
            self.doubt.get_or_insert("the command reported a failure, yet exited 0".into());
        } else if self.exit != 0 && !failed && !self.unbuilt && !self.nameless {
            let fault = if self.cases.is_empty() { "no test ran" } else { "no test failed" };
            self.doubt.get_or_insert(format!("{fault}, and the command exited {}", self.exit));
        }
    }
}

/// `text` without colours, which some runners write even to a file.
pub(crate) fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}
