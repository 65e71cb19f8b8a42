//! vitest. Its report is read as jest's.

use super::plan::Project;
use super::{Launch, jest};

pub fn arguments(project: &Project) -> Vec<String> {
    let files = jest::test_files(project);
    [vec!["run".into()], files].concat()
}

/// `CI` is set, so vitest does not start to watch.
pub fn prepare(launch: &mut Launch) {
    let report = format!("--outputFile.json={}", launch.report().display());
    launch.append(["--reporter=json".into(), "--coverage.enabled=false".into(), report]);
}
