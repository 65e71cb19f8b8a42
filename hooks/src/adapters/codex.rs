//! Codex CLI.

use std::path::Path;
use std::process::Command;

use pact_store::{Agent, Harness, Process, Result};

use super::payload::{self, Payload};
use super::{Adapter, other_tools};
use crate::event::{Action, Event, Habits};

pub const ADAPTER: Adapter = Adapter { harness: Harness::Codex, parse, reply: payload::reply };

/// A command that is never polled gets no post event, and `write_stdin` feeds it with no event at
/// all. Before 0.166, `cwd` was the session's folder and not the command's.
const HABITS: Habits = Habits {
    process: || Process::parent_named("codex"),
    leaves_commands_running: true,
    hides_folder: true,
    hears: |_| true,
};

const READERS: &[&str] = &["request_user_input", "tool_search", "update_plan", "view_image", "web_search"];

fn parse(json: &str) -> Result<Event> {
    payload::parse::<Payload>(json)?.into_event(Harness::Codex, HABITS, classify)
}

/// The session's own program hands it the prompt, since a `codex` on `PATH` may be another version.
/// Only Linux tells which that is.
pub fn queue(agent: &Agent, prompt: &str) -> Option<Command> {
    let program = if cfg!(target_os = "linux") { agent.process.as_ref()?.program()? } else { "codex".into() };
    let mut queue = Command::new(program);
    queue.args(["queue", "--thread", &agent.session, "--message", prompt]);
    Some(queue)
}

fn classify(tool: &str, input: &str, cwd: &Path) -> Result<Action> {
    let steers_subagents =
        !tool.starts_with("mcp__") && (tool.ends_with("_agent") || tool.starts_with("collaboration"));
    match tool {
        "Bash" => payload::command(input).map(Action::Shell),
        // The patch comes in a field named `command`, but it is not shell.
        "apply_patch" => payload::command(input).map(Action::Patch),
        _ if steers_subagents || READERS.contains(&tool) => Ok(Action::Read),
        _ => Ok(other_tools::classify(tool, input, cwd)),
    }
}
