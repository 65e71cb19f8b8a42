//! Gemini CLI.

use std::path::{Path, PathBuf};

use pact_store::{Harness, Process, Result};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::payload::{self, Payload};
use super::{Adapter, Reply, other_tools};
use crate::effect::{Access, Filter, Target};
use crate::event::{Action, Decision, Event, Habits, Moment};

pub const ADAPTER: Adapter = Adapter { harness: Harness::Gemini, parse, reply };

const HABITS: Habits = Habits {
    // Newer versions of Node.js name their process after its main thread.
    process: || Process::parent_named("node").or_else(|| Process::parent_named("MainThread")),
    leaves_commands_running: true,
    hides_folder: false,
    hears: |moment| !matches!(moment, Moment::Before(_)),
};

const EVENTS: &[(&str, &str)] = &[
    ("BeforeTool", "PreToolUse"),
    ("AfterTool", "PostToolUse"),
    ("BeforeAgent", "UserPromptSubmit"),
    ("AfterAgent", "Stop"),
];

const READERS: &[&str] = &[
    "activate_skill",
    "ask_user",
    "enter_plan_mode",
    "exit_plan_mode",
    "glob",
    "google_web_search",
    "invoke_agent",
    "update_topic",
    "web_fetch",
    "write_todos",
];

const SHELL: &str = "run_shell_command";

fn parse(json: &str) -> Result<Event> {
    #[derive(Default, Deserialize)]
    struct Response {
        error: Option<IgnoredAny>,
        /// A command that was moved to the background has its pid here.
        data: Option<Data>,
    }
    #[derive(Deserialize)]
    struct Data {
        pid: Option<u32>,
    }
    let mut payload: Payload = payload::parse(json)?;
    payload.start_in(SHELL, "dir_path");
    let response: Response =
        payload.tool_response.and_then(|raw| payload::parse(raw.get()).ok()).unwrap_or_default();
    let asked_for_background = payload.argument("is_background") == true;
    let mut event = payload.into_renamed_event(EVENTS, Harness::Gemini, HABITS, classify)?;
    if let Moment::After(_, outcome) = &mut event.moment {
        outcome.failed = response.error.is_some();
        outcome.in_background = asked_for_background || response.data.is_some_and(|data| data.pid.is_some());
    }
    Ok(event)
}

fn classify(tool: &str, input: &str, cwd: &Path) -> Result<Action> {
    #[derive(Deserialize)]
    struct File {
        file_path: String,
        old_string: Option<String>,
    }
    match tool {
        "write_file" => Ok(Action::on_file(
            cwd.join(meant(&payload::parse::<File>(input)?.file_path, cwd)),
            Access::Replace,
        )),
        "replace" => {
            let File { file_path, old_string } = payload::parse(input)?;
            let path = meant(&file_path, cwd);
            let creates = old_string.is_some_and(|old| old.is_empty());
            if creates || path.is_absolute() || cwd.join(&path).exists() {
                return Ok(Action::on_file(cwd.join(path), Access::Edit));
            }
            // Gemini searches the project for a file whose path ends that way.
            let ending = path.to_string_lossy().into_owned();
            let found = move |file: &Path| {
                file.file_name() == path.file_name() && file.to_string_lossy().ends_with(&ending)
            };
            Ok(Action::on(Target::Among(cwd.into(), Filter::new(found)), Access::Edit))
        }
        SHELL => payload::command(input).map(Action::Shell),
        _ if READERS.contains(&tool) => Ok(Action::Read),
        _ => Ok(other_tools::classify(tool, input, cwd)),
    }
}

/// The path that Gemini makes of what the model wrote: it decodes `%20` and the like, and drops
/// the `@` of a mention unless a name here really starts with it.
fn meant(written: &str, cwd: &Path) -> PathBuf {
    let first = written.split('/').next().unwrap_or_default();
    let mentioned = written.strip_prefix('@').filter(|_| !cwd.join(first).exists());
    let path = mentioned.map_or(written, |path| path.trim_start_matches('/'));
    percent_decode_str(path).decode_utf8().as_deref().unwrap_or(path).into()
}

/// Gemini ignores the denial that Claude Code takes, and writes the file.
fn reply(event: Option<&Event>, decision: &Decision) -> Reply {
    let mut reply = payload::reply(event, decision);
    if let Decision::Deny(_) = decision {
        reply.stdout = json!({"decision": "deny", "reason": reply.stderr}).to_string();
    }
    reply
}
