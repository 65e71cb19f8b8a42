//! The fuzzer's way in to the readers of test output.

use std::path::Path;

use pact_store::RepoPath;

use super::{DRIVERS, Launch};
use crate::Step;

/// Reads `output` as what each runner printed, and as its report, which is written in `folder`.
pub fn read_as_every_runner(folder: &Path, output: &str) {
    let changed: RepoPath = "src/lib.rs".parse().expect("a valid path");
    for (index, runner) in DRIVERS.iter().map(|driver| driver.runner).enumerate() {
        let step = Step { runner, command: Vec::new(), folder: RepoPath::root(), junit: Vec::new() };
        let launch = Launch {
            step: &step,
            words: Vec::new(),
            variables: Vec::new(),
            tree: folder,
            live: folder,
            folder: folder.into(),
            cache: folder,
            reports: folder.into(),
            changed: vec![&changed],
        };
        if index == 0 {
            std::fs::write(launch.report(), output).expect("the folder can be written");
        }
        launch.read(1, output.into());
    }
}
