//! Whatever a test run prints or reports is read without a panic.
#![no_main]

use std::sync::LazyLock;

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|output: &str| pact_verify::read_as_every_runner(FOLDER.path(), output));
