//! One adapter for each harness: its payload to an [`Event`], and a [`Decision`] to its reply.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod guests;
mod opencode;
mod other_tools;
mod payload;

use pact_store::text::printable;
use pact_store::{Error, Harness, Result};

use crate::doorbell::Wake;
use crate::event::{Decision, Event};

/// Every harness that the hook speaks with.
pub const ADAPTERS: &[Adapter] =
    &[claude::ADAPTER, codex::ADAPTER, gemini::ADAPTER, copilot::ADAPTER, opencode::ADAPTER, cursor::ADAPTER];

/// How to read one harness's events and answer them.
pub struct Adapter {
    /// The harness.
    pub harness: Harness,
    /// Reads a payload.
    pub parse: fn(&str) -> Result<Event>,
    /// Words a decision. There is no event if the payload could not be read.
    pub reply: fn(Option<&Event>, &Decision) -> Reply,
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

/// How an idle session of `harness` is woken, if it can be.
pub fn wake(harness: Harness) -> Option<Wake> {
    match harness {
        Harness::Claude => Some(Wake::WatchesBell),
        Harness::Codex => Some(Wake::Command(codex::queue)),
        _ => None,
    }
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
