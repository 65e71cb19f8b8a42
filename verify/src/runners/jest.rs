//! jest, by its JSON report, whose shape vitest shares.

use std::path::Path;

use pact_store::policy::Runner;
use pact_store::{RepoPath, Result};
use serde::Deserialize;

use super::plan::Project;
use super::{Case, Driver, Launch, Results, Stack, plain};
use crate::Outcome;
use crate::trial::sides::text;

pub const DRIVER: Driver =
    Driver { runner: Runner::Jest, commands: &[&["jest"]], prepare, read, stack: Some(Stack::JavaScript) };

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    test_results: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    name: String,
    status: String,
    message: Option<String>,
    assertion_results: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    full_name: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

/// The changed JavaScript test files, without their helpers.
pub fn test_files(project: &Project) -> Vec<String> {
    let is_named_so = |name: &str| name.contains(".test.") || name.contains(".spec.");
    let is_runnable =
        |path: &&&RepoPath| is_named_so(path.file_name()) || defines_tests(text(&project.change.after, path));
    project.tests.iter().filter(is_runnable).map(|path| project.argument(path)).collect()
}

fn defines_tests(source: &str) -> bool {
    let calls = |name: &str| {
        source.match_indices(name).any(|(at, _)| {
            !source[..at].ends_with(|c: char| c.is_alphanumeric() || c == '.')
                && source[at + name.len()..].starts_with(['(', '.'])
        })
    };
    ["test", "it", "describe", "suite"].into_iter().any(calls)
}

pub fn arguments(project: &Project) -> Vec<String> {
    let files = test_files(project);
    // jest would read each path as a regular expression.
    let exactly = (!files.is_empty()).then(|| "--runTestsByPath".into());
    exactly.into_iter().chain(files).collect()
}

fn prepare(launch: &mut Launch) -> Result<()> {
    let (report, cache) = (launch.report(), launch.cache.join("jest"));
    launch.append(["--json", "--ci", "--coverage=false", "--watchman=false", "--bail=0"].map(String::from));
    launch.append([
        format!("--outputFile={}", report.display()),
        format!("--cacheDirectory={}", cache.display()),
    ]);
    Ok(())
}

pub fn read(launch: &Launch, _: &str, results: &mut Results) {
    let Some(bytes) = results.report(&launch.report()) else { return };
    let Ok(Report { test_results }) = serde_json::from_slice(&bytes) else {
        results.doubt = Some("the JSON report cannot be read".into());
        return;
    };
    for file in test_results {
        if file.status == "failed" && !file.assertion_results.iter().any(|test| test.status == "failed") {
            results.unbuilt = true;
            results.output = plain(&file.message.unwrap_or_default());
        }
        let path = Path::new(&file.name);
        let path = path.strip_prefix(&launch.folder).unwrap_or(path).display();
        for test in file.assertion_results {
            let case = match test.status.as_str() {
                "passed" => Case::quiet(Outcome::Passed),
                "failed" => failure(&plain(&test.failure_messages.unwrap_or_default().join("\n"))),
                _ => Case::quiet(Outcome::Skipped),
            };
            results.add(format!("{path} > {}", test.full_name.trim()), case);
        }
    }
}

fn failure(output: &str) -> Case {
    let message = output.lines().next().unwrap_or_default();
    let words = message.strip_prefix("Error: ").unwrap_or(message);
    let is_assertion =
        ["expect", "assert", "AssertionError", "Snapshot"].iter().any(|start| words.starts_with(start));
    Case::failure(is_assertion, message, output)
}
