//! `go test`, by its stream of JSON events.

use std::collections::{BTreeSet, HashMap};

use pact_store::Result;
use pact_store::policy::Runner;
use serde::Deserialize;

use super::plan::Project;
use super::{Case, Driver, Launch, Results};
use crate::Outcome;
use crate::trial::sides::text;

pub const DRIVER: Driver =
    Driver { runner: Runner::Go, commands: &[&["go", "test"]], prepare, read, stack: None };

/// A line of `go test -json`, as `go doc test2json` describes it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: Option<String>,
    output: String,
}

/// The packages of the changed test files, and the tests in those files.
pub fn arguments(project: &Project) -> Vec<String> {
    let (mut packages, mut names) = (BTreeSet::new(), Vec::new());
    for path in project.tests.iter().filter(|path| path.as_str().ends_with("_test.go")) {
        packages.insert(
            project.inside(path).rsplit_once('/').map_or(".".into(), |(folder, _)| format!("./{folder}")),
        );
        let functions =
            text(&project.change.after, path).lines().filter_map(|line| line.strip_prefix("func "));
        let functions = functions.filter_map(|rest| rest.split('(').next());
        names
            .extend(functions.filter(|name| ["Test", "Example", "Fuzz"].iter().any(|s| name.starts_with(s))));
    }
    if packages.is_empty() {
        packages.insert("./...".into());
    }
    let filter = (!names.is_empty()).then(|| format!("-run=^({})$", names.join("|")));
    filter.into_iter().chain(packages).collect()
}

fn prepare(launch: &mut Launch) -> Result<()> {
    // Without `-count=1`, the third run would be answered from the cache.
    if !(launch.words.iter().any(|word| word.ends_with("go"))
        && launch.insert_after("test", &["-json", "-count=1"]))
    {
        launch.extend("GOFLAGS", "-json -count=1");
    }
    Ok(())
}

fn read(_: &Launch, output: &str, results: &mut Results) {
    let mut printed: HashMap<String, String> = HashMap::new();
    for line in output.lines() {
        // Before Go 1.24, a failed build is reported outside the JSON.
        let event =
            serde_json::from_str(line).unwrap_or(Event { output: format!("{line}\n"), ..Event::default() });
        let Some(test) = event.test else {
            results.unbuilt |=
                ["[build failed]", "[setup failed]"].iter().any(|words| event.output.contains(words));
            results.output += &event.output;
            continue;
        };
        let name = format!("{}::{test}", event.package);
        match event.action.as_str() {
            "output" if !event.output.starts_with("=== ") => {
                *printed.entry(name).or_default() += &event.output
            }
            "pass" => results.add(name, Case::quiet(Outcome::Passed)),
            "skip" => results.add(name, Case::quiet(Outcome::Skipped)),
            "fail" => results.add(name, Case::quiet(Outcome::Failed)),
            _ => {}
        }
    }
    // A subtest's panic is printed under one name and fails its parents too.
    let top = |name: &str| {
        name.split_once("::")
            .map(|(package, test)| (package.to_owned(), test.split('/').next().map(String::from)))
    };
    let panicked: Vec<_> =
        printed.iter().filter(|(_, text)| text.contains("\npanic: ")).map(|(name, _)| top(name)).collect();
    for (name, case) in results.cases.iter_mut().filter(|(_, case)| case.outcome.is_failure()) {
        let text = printed.get(name).and_then(|text| text.split("\ngoroutine ").next()).unwrap_or_default();
        *case = Case::failure(!panicked.contains(&top(name)), "", text);
    }
}
