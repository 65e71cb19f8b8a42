//! Seeing the installed command deny a write.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Output};

use pact_store::{Error, Harness, IoContext, Links, Result, create_private_dir, resolve};

use super::Site;
use super::entries::Commands;
use crate::Adapter;

const FILE: &str = "contested.txt";

/// Runs the command that is installed for `harness` through a shell, as two sessions that want one
/// file. The first must pass and the second be denied. It uses a scratch project, so that the real
/// one gets no made-up agents.
pub fn probe(site: &Site, harness: Harness) -> Result<()> {
    let Some(adapter) = Adapter::of(harness) else {
        return Ok(());
    };
    let command = Commands::new(&site.hook, adapter)?.guarding;
    let scratch = tempfile::tempdir().cannot("create", "a scratch folder")?;
    let project = resolve(scratch.path(), Links::Follow);
    create_private_dir(&project.join(".pact/state"))?;
    for (session, denied) in [("first", false), ("second", true)] {
        let event = (adapter.write_event)(session, &project.join(FILE));
        let Output { status, stdout, stderr } = run(&command, &project, &event.to_string())?;
        let said = String::from_utf8_lossy(&[stderr, stdout].concat()).into_owned();
        let right = if denied { status.code() == Some(2) && said.contains(FILE) } else { status.success() };
        if !right {
            let expected = if denied { "deny a write to a held file" } else { "pass a write to a free file" };
            return Err(Error::undecided(
                format_args!(
                    "{} {harness} did not {expected} ({status}) {}",
                    site.hook.display(),
                    said.trim()
                ),
                "install Pact again, so that pact-hook is beside pact, and run `pact init`",
            ));
        }
    }
    Ok(())
}

fn run(command: &str, project: &Path, event: &str) -> Result<Output> {
    let path = project.join("event.json");
    let input = fs::write(&path, event).and_then(|()| File::open(&path)).cannot("write", &path)?;
    Command::new("sh").args(["-c", command]).current_dir(project).stdin(input).output().cannot("run", "sh")
}
