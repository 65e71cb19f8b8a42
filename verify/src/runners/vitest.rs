//! vitest. Its report is read as jest's.

use super::plan::Project;
use super::{Launch, jest};
use crate::trial::sides::text;

pub fn arguments(project: &Project) -> Vec<String> {
    let files = project.arguments(|path| jest::defines_tests(text(&project.change.after, path)));
    [vec!["run".into()], files].concat()
}

/// `CI` is set, so vitest does not start to watch.
pub fn prepare(launch: &mut Launch) {
    let report = format!("--outputFile.json={}", launch.report().display());
    launch.append(["--reporter=json".into(), "--coverage.enabled=false".into(), report]);
}
