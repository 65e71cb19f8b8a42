//! GitHub Copilot CLI. It sends Claude Code's event and tool names, with its own arguments.

use std::path::{Path, PathBuf};

use pact_store::{Harness, Process, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::payload::{self, Payload};
use super::{Adapter, Reply, context, other_tools};
use crate::effect::Access;
use crate::event::{Action, Decision, Event, Habits, Moment};

pub const ADAPTER: Adapter = Adapter { harness: Harness::Copilot, parse, reply };

const HABITS: Habits = Habits {
    // It is built on Node.js, which names the process after its main thread.
    process: || Process::parent_named("MainThread").or_else(|| Process::parent_named("copilot")),
    leaves_commands_running: true,
    hides_folder: false,
    hears: |_| true,
};

/// `sql` works on the session's own notes.
const READERS: &[&str] = &[
    "Agent",
    "AskUserQuestion",
    "Glob",
    "TodoWrite",
    "WebFetch",
    "WebSearch",
    "fetch_copilot_cli_documentation",
    "report_intent",
    "rg",
    "session_store_sql",
    "skill",
    "sql",
    "stop_bash",
    "write_agent",
];

#[derive(Deserialize)]
struct Own {
    hook_event_name: Option<String>,
    parent_agent_id: Option<String>,
    tool_result: Option<ToolResult>,
}

#[derive(Deserialize)]
struct ToolResult {
    #[serde(default)]
    text_result_for_llm: String,
}

fn parse(json: &str) -> Result<Event> {
    let own: Own = payload::parse(json)?;
    let is_subagents = own.parent_agent_id.is_some();
    // A subagent's start comes with no event name, and its end as both Stop and SubagentStop.
    if is_subagents && own.hook_event_name.is_none_or(|name| name == "Stop") {
        return Ok(Event::ignored(Harness::Copilot, HABITS));
    }
    let mut event = payload::parse::<Payload>(json)?.into_event(Harness::Copilot, HABITS, classify)?;
    event.session = own.parent_agent_id.unwrap_or(event.session);
    if let Moment::After(call, outcome) = &mut event.moment {
        let ended = |result: &ToolResult| result.text_result_for_llm.contains("completed with exit code");
        outcome.in_background = call.tool == "Bash" && own.tool_result.is_some_and(|result| !ended(&result));
    }
    Ok(event)
}

fn classify(tool: &str, input: &str, cwd: &Path) -> Result<Action> {
    #[derive(Deserialize)]
    struct File {
        path: PathBuf,
        /// Some models get one tool that views, creates and edits.
        command: Option<String>,
    }
    // A patch comes as bare text, and older versions sent all arguments as JSON in a string.
    let text = input.starts_with('"').then(|| payload::parse::<String>(input)).transpose()?;
    let input = text.as_deref().unwrap_or(input);
    match tool {
        "Write" | "Edit" | "apply_patch" if !input.trim_start().starts_with('{') => {
            Ok(Action::Patch(input.into()))
        }
        "Write" | "Edit" => {
            let File { path, command } = payload::parse(input)?;
            Ok(match (tool, command.as_deref()) {
                (_, Some("view")) => Action::Read,
                ("Write", _) | (_, Some("create")) => Action::on_file(cwd.join(path), Access::Replace),
                _ => Action::on_file(cwd.join(path), Access::Edit),
            })
        }
        "Bash" => payload::command(input).map(Action::Shell),
        _ if READERS.contains(&tool) => Ok(Action::Read),
        _ => Ok(other_tools::classify(tool, input, cwd)),
    }
}

/// Copilot shows the model no stderr, and reads its fields at the top of the reply.
fn reply(event: Option<&Event>, decision: &Decision) -> Reply {
    let reply = payload::reply(event, decision);
    let stdout: Value = match decision {
        Decision::Deny(_) => json!({"permissionDecision": "deny", "permissionDecisionReason": reply.stderr}),
        Decision::Pass(notes) if !reply.stdout.is_empty() => json!({"additionalContext": context(notes)}),
        _ => return reply,
    };
    Reply { stdout: stdout.to_string(), ..reply }
}
