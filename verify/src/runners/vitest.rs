//! vitest. Its report is read as jest's.

use pact_store::Result;
use pact_store::policy::Runner;

use super::plan::Project;
use super::{Driver, Launch, Stack, jest};

pub const DRIVER: Driver = Driver {
    runner: Runner::Vitest,
    commands: &[&["vitest"]],
    prepare,
    read: jest::read,
    stack: Some(Stack::JavaScript),
};

pub fn arguments(project: &Project) -> Vec<String> {
    let files = jest::test_files(project);
    [vec!["run".into()], files].concat()
}

/// `CI` is set, so vitest does not start to watch.
fn prepare(launch: &mut Launch) -> Result<()> {
    let report = format!("--outputFile.json={}", launch.report().display());
    launch.append(["--reporter=json".into(), "--coverage.enabled=false".into(), report]);
    Ok(())
}
