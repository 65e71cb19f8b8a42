//! JUnit XML: the reader that several runners share, and the runner for any tool that writes it.

use std::fs;
use std::path::{Path, PathBuf};

use pact_store::policy::{Globs, Runner};
use pact_store::{Error, IoContext, RepoPath, Result};
use roxmltree::{Document, Node};
use walkdir::WalkDir;

use super::{Case, Driver, Launch, Results};
use crate::Outcome;

pub const DRIVER: Driver = Driver { runner: Runner::Junit, commands: &[], prepare, read, stack: None };

/// A `<testcase>`.
pub struct Test {
    /// The names of the suites around it, outermost first.
    pub suites: Vec<String>,
    pub class: String,
    pub name: String,
    pub skipped: bool,
    pub fault: Option<Fault>,
}

/// A `<failure>` or an `<error>`.
pub struct Fault {
    pub is_error: bool,
    pub message: String,
    pub text: String,
}

impl Test {
    /// Its result, with `failure` to judge a fault. node's `todo` tests are skipped and may fail too.
    pub fn case(&self, failure: impl Fn(&Fault) -> Case) -> Case {
        match &self.fault {
            _ if self.skipped => Case::quiet(Outcome::Skipped),
            Some(fault) => failure(fault),
            None => Case::quiet(Outcome::Passed),
        }
    }
}

/// The tests in the report at `path`: none if it is missing, and a doubt if it is broken.
pub fn tests(path: &Path, results: &mut Results) -> Vec<Test> {
    let Some(bytes) = results.report(path) else { return Vec::new() };
    // node copies control characters from a message, and XML forbids them.
    let text = super::plain(&String::from_utf8_lossy(&bytes)).replace('\x0c', "");
    match Document::parse(&text) {
        Ok(document) => {
            document.descendants().filter(|node| node.has_tag_name("testcase")).map(test).collect()
        }
        Err(error) => {
            results.doubt = Some(format!("the JUnit report is not XML: {error}"));
            Vec::new()
        }
    }
}

fn test(node: Node) -> Test {
    let attribute = |node: Node, name| node.attribute(name).unwrap_or_default().to_owned();
    let child = |name| node.children().find(|child| child.has_tag_name(name));
    let suites = node.ancestors().filter(|above| above.has_tag_name("testsuite"));
    let mut suites: Vec<_> = suites.map(|suite| attribute(suite, "name")).collect();
    suites.reverse();
    let fault = child("failure").or(child("error")).map(|fault| Fault {
        is_error: fault.has_tag_name("error"),
        message: attribute(fault, "message"),
        text: fault.text().map_or_else(|| attribute(fault, "message"), String::from),
    });
    let (class, name) = (attribute(node, "classname"), attribute(node, "name"));
    Test { suites, class, name, skipped: child("skipped").is_some(), fault }
}

fn reports(launch: &Launch) -> Result<Vec<PathBuf>> {
    let wanted = Globs::new(&launch.step.junit).map_err(|error| {
        Error::usage(format_args!("the suite's `junit` is wrong: {error}"), "the human corrects it in policy")
    })?;
    let is_wanted = |path: &PathBuf| {
        let inside = path.strip_prefix(launch.tree).ok().and_then(Path::to_str);
        inside
            .and_then(|path| path.replace('\\', "/").parse::<RepoPath>().ok())
            .is_some_and(|p| wanted.matches(&p))
    };
    let files = WalkDir::new(launch.tree).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    Ok(files.map(|entry| entry.into_path()).filter(is_wanted).collect())
}

/// A report that was committed or proposed is not one that this run wrote.
fn prepare(launch: &mut Launch) -> Result<()> {
    reports(launch)?.into_iter().try_for_each(|stale| fs::remove_file(&stale).cannot("remove", stale))
}

fn read(launch: &Launch, _: &str, results: &mut Results) {
    let reports = reports(launch).unwrap_or_default();
    results.unbuilt = reports.is_empty() && results.exit != 0;
    for report in reports {
        for test in tests(&report, results) {
            let case = test.case(|fault| Case::failure(!fault.is_error, &fault.message, &fault.text));
            let name =
                if test.class.is_empty() { test.name } else { format!("{}::{}", test.class, test.name) };
            results.add(name, case);
        }
    }
}
