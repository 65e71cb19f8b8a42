//! A file for each harness, with one [`Adapter`]: its payload to an [`Event`], a [`Decision`] to its
//! reply, and the hook into its settings.

mod claude;
mod codex;
mod codex_trust;
mod copilot;
mod cursor;
mod gemini;
mod guests;
mod opencode;
mod other_tools;
mod payload;

use std::path::Path;

use pact_store::text::printable;
use pact_store::{Error, Harness, Repo, Result};
use semver::Version;
use serde_json::Value;

pub(crate) use claude::still_guards;
pub(crate) use codex::SANDBOX_OPENING;

use crate::doorbell::Wake;
use crate::event::{Decision, Event};
use crate::install::Plan;

/// Every harness that Pact can guard.
pub const ADAPTERS: &[Adapter] =
    &[claude::ADAPTER, codex::ADAPTER, gemini::ADAPTER, copilot::ADAPTER, opencode::ADAPTER, cursor::ADAPTER];

/// How to speak with one harness, and how to set it up.
pub struct Adapter {
    /// The harness.
    pub harness: Harness,
    /// Reads a payload.
    pub(crate) parse: fn(&str) -> Result<Event>,
    /// Words a decision. There is no event if the payload could not be read.
    pub(crate) reply: fn(Option<&Event>, &Decision) -> Reply,
    /// Programs on `PATH`, and folders in the project or the home, that show that it is in use.
    pub(crate) signs: &'static [&'static str],
    /// The files that `pact init` writes for it in a work tree. The first holds the hook.
    pub(crate) files: &'static [&'static str],
    /// Adds its edits to the plan of a `pact init`.
    pub(crate) plan: fn(&mut Plan) -> Result<()>,
    /// The event that it sends before a session writes a file, given the session and the file.
    pub(crate) write_event: fn(&str, &Path) -> Value,
    /// How an idle session is woken, if it can be.
    pub(crate) wake: Option<Wake>,
    /// The last release known to run a call whose hook crashed or timed out.
    pub(crate) fails_open_until: Option<Version>,
    /// What denies a call for a given reason, if the model is not shown a hook's stderr.
    pub(crate) printed_denial: Option<fn(&str) -> Value>,
}

impl Adapter {
    pub(crate) fn of(harness: Harness) -> Option<&'static Self> {
        ADAPTERS.iter().find(|adapter| adapter.harness == harness)
    }

    /// Whether its settings in the folder `root` name the hook.
    pub(crate) fn is_set_up(&self, root: &Path) -> bool {
        Repo::names_hook(&root.join(self.files[0]))
    }
}

/// What the hook prints, and its exit status.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// 0 or 2. Harnesses take any other status as permission.
    pub status: u8,
    /// The standard output.
    pub stdout: String,
    /// The standard error.
    pub stderr: String,
}

/// A denial, as the model reads it.
fn reason(error: &Error) -> String {
    printable(&format!("Pact: {}.\nNext: {}.", error.message, error.next_step)).into()
}

/// Notes, as the model reads them.
pub fn context(notes: &[String]) -> String {
    let lines: Vec<_> = notes.iter().map(|note| format!("Pact: {}", printable(note))).collect();
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_that_holds_the_hook_is_protected() {
        for adapter in ADAPTERS {
            assert_eq!(pact_store::Traces::of(adapter.harness).unwrap().settings, adapter.files[0]);
        }
    }
}
