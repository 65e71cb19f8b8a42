//! `cargo nextest run`, by the JUnit report that a profile asks for.

use std::path::Path;
use std::{env, fs};

use pact_store::policy::Runner;
use pact_store::{IoContext, Result};
use serde_json::json;

use super::{Driver, Launch, Results, cargo, junit};

pub const DRIVER: Driver =
    Driver { runner: Runner::Nextest, commands: &[&["cargo", "nextest"]], prepare, read, stack: None };

/// nextest's exit status when the build fails.
const BUILD_FAILED: i32 = 101;

/// Whether the project has settings for nextest, and this machine has nextest.
pub fn is_used(tree: &Path) -> bool {
    let name = format!("cargo-nextest{}", env::consts::EXE_SUFFIX);
    tree.join(".config/nextest.toml").exists()
        && env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .any(|folder| folder.join(&name).is_file())
}

fn prepare(launch: &mut Launch) -> Result<()> {
    let chosen = launch.words.windows(2).find(|pair| matches!(pair[0].as_str(), "-P" | "--profile"));
    let profile = chosen.map_or("pact", |pair| &pair[1]).to_owned();
    let settings = launch.reports.join("nextest.toml");
    let text =
        format!("[profile.{}.junit]\npath = {}\n", json!(profile), json!(launch.report().to_string_lossy()));
    fs::write(&settings, text).cannot("write", &settings)?;
    launch
        .insert_after("run", &["--no-fail-fast", &format!("--tool-config-file=pact:{}", settings.display())]);
    launch.set("NEXTEST_PROFILE", profile);
    // A retry would hide a flaky test.
    launch.set("NEXTEST_RETRIES", "0");
    launch.set("RUST_BACKTRACE", "0");
    Ok(())
}

fn read(launch: &Launch, _: &str, results: &mut Results) {
    results.unbuilt = results.exit == BUILD_FAILED;
    for test in junit::tests(&launch.report(), results) {
        let case = test.case(|fault| cargo::failure(launch, &fault.text));
        results.add(format!("{}::{}", test.class, test.name), case);
    }
}
