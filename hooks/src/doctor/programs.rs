//! The programs involved, and their versions.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use pact_store::{Links, output_within, resolve};
use semver::Version;

use super::{Fault, Problem};
use crate::Adapter;
use crate::install::Site;

const PATIENCE: Duration = Duration::from_secs(20);

const REINSTALL: &str = "install Pact again, so that pact-hook is beside pact, and run `pact init`";

/// What is wrong with Pact's own programs.
pub fn own(site: &Site) -> Vec<Problem> {
    let (hook, ours) = (site.hook.display(), env!("CARGO_PKG_VERSION"));
    let mut problems = Vec::from_iter(match version(&site.hook) {
        Some(version) if version.to_string() == ours => None,
        Some(version) => Some(Problem::new(
            Fault::OtherVersion,
            format_args!("{hook} is version {version}, and pact is {ours}"),
            REINSTALL,
        )),
        None => Some(Problem::new(
            Fault::BrokenHook,
            format_args!("{hook} is missing or does not run"),
            REINSTALL,
        )),
    });
    let folder = site.hook.parent().unwrap_or(&site.hook);
    let cure = format!("put {} first on PATH", folder.display());
    match site.on_path("pact") {
        None => problems.push(Problem::new(
            Fault::NotOnPath,
            "agents run `pact` by name, and it is not on PATH",
            cure,
        )),
        Some(found) if resolve(&found, Links::Follow).parent() != Some(folder) => {
            let other = version(&found).filter(|version| version.to_string() != ours);
            problems.extend(other.map(|version| {
                let problem = format!("agents find {} on PATH, which is version {version}", found.display());
                Problem::new(Fault::OtherVersion, problem, cure)
            }));
        }
        Some(_) => {}
    }
    problems
}

/// Whether the harness on `PATH` is too old to block a call when the hook fails.
pub fn too_old(site: &Site, adapter: &Adapter) -> Option<Problem> {
    let (harness, last) = (adapter.harness, adapter.fails_open_until.as_ref()?);
    let version = version(&site.on_path(harness.into())?).filter(|version| version <= last)?;
    let problem = format!("{harness} {version} lets a call through if the hook crashes or times out");
    Some(Problem::new(Fault::OldHarness, problem, format_args!("update {harness} to a release after {last}")))
}

fn version(program: &Path) -> Option<Version> {
    let mut command = Command::new(program);
    command.arg("--version");
    output_of(command)?.split_whitespace().find_map(|word| word.trim_end_matches('.').parse().ok())
}

/// What `command` prints, unless it cannot start or hangs.
pub fn output_of(mut command: Command) -> Option<String> {
    let (_, printed) = output_within(&mut command, PATIENCE).ok()?;
    Some(String::from_utf8_lossy(&printed).into())
}
