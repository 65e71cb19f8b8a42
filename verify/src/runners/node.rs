//! `node --test`, by the JUnit report that `NODE_OPTIONS` asks for.

use pact_store::Result;
use pact_store::policy::Runner;
use serde_json::json;

use super::plan::Project;
use super::{Case, Driver, Launch, Results, Stack, junit};
use crate::trial::sides::text;

pub const DRIVER: Driver = Driver {
    runner: Runner::Node,
    commands: &[&["node", "--test"], &["tsx", "--test"]],
    prepare,
    read,
    stack: Some(Stack::JavaScript),
};

/// Whether a changed test file is written for node's own runner.
pub fn is_imported(project: &Project) -> bool {
    project.tests.iter().any(|path| text(&project.change.after, path).contains("node:test"))
}

/// The changed test files, after the options of the package's `script` that load other code.
pub fn arguments(project: &Project, script: &[String]) -> Vec<String> {
    let mut arguments = Vec::new();
    let mut words = script.iter();
    while let Some(word) = words.next() {
        match word.as_str() {
            "tsx" => arguments.push("--import=tsx".into()),
            "--import" | "--require" | "-r" | "--loader" => {
                arguments.extend([word].into_iter().chain(words.next()).cloned())
            }
            _ if ["--import=", "--require=", "--loader=", "--experimental-"]
                .iter()
                .any(|s| word.starts_with(s)) =>
            {
                arguments.push(word.clone());
            }
            _ => {}
        }
    }
    arguments.push("--test".into());
    arguments.extend(super::jest::test_files(project));
    arguments
}

fn prepare(launch: &mut Launch) -> Result<()> {
    // node needs one destination for each reporter.
    launch.words.retain(|word| {
        !word.starts_with("--test-reporter=") && !word.starts_with("--test-reporter-destination=")
    });
    let report = json!(launch.report().to_string_lossy());
    let junit = format!("--test-reporter=junit --test-reporter-destination={report}");
    launch.extend("NODE_OPTIONS", &format!("{junit} --test-reporter=tap --test-reporter-destination=stdout"));
    Ok(())
}

fn read(launch: &Launch, _: &str, results: &mut Results) {
    for test in junit::tests(&launch.report(), results) {
        // A file that has no test, or that throws while it loads, is reported as a test of its name.
        if test.suites.is_empty() && launch.folder.join(&test.name).is_file() {
            results.unbuilt |= test.fault.is_some();
            continue;
        }
        // Its suite threw, in a hook or while it was defined, so the test itself has shown nothing.
        if !test.skipped
            && test.fault.as_ref().is_some_and(|fault| fault.text.contains("'cancelledByParent'"))
        {
            results.unbuilt = true;
            continue;
        }
        let case = test.case(|fault| {
            // The message of a failed hook says only that it failed.
            let cause = fault.text.lines().find(|line| line.trim_start().starts_with("cause: "));
            let message = format!("{}\n{}", fault.message, cause.unwrap_or_default());
            Case::failure(fault.text.contains("AssertionError"), &message, &fault.text)
        });
        results.add([test.suites, vec![test.name]].concat().join(" > "), case);
    }
}
