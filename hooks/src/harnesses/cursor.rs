//! Cursor, from its documentation and its users' reports: it cannot run without an account.

use std::path::{Path, PathBuf};

use pact_store::{Harness, Result};
use serde_json::{Value, json};

use super::payload::{self, Payload};
use super::{Adapter, Reply, context, other_tools, reason};
use crate::effect::Access;
use crate::event::{Action, Decision, Event, Habits, Moment};
use crate::install::Plan;
use crate::install::entries::{self, Commands, Layout, TIMEOUT_SECONDS};
use crate::install::json::Dialect;

pub const ADAPTER: Adapter = Adapter {
    harness: Harness::Cursor,
    parse,
    reply,
    signs: &["cursor", "cursor-agent", ".cursor"],
    files: &[HOOKS],
    plan,
    write_event,
    wake: None,
    fails_open_until: None,
    printed_denial: None,
};

const HABITS: Habits = Habits {
    // One editor process outlives all its conversations.
    process: || None,
    leaves_commands_running: true,
    hides_folder: true,
    hears: |moment| matches!(moment, Moment::SessionStart { .. } | Moment::After(..)),
};

const EVENTS: &[(&str, &str)] = &[
    ("preToolUse", "PreToolUse"),
    ("postToolUse", "PostToolUse"),
    ("postToolUseFailure", "PostToolUseFailure"),
    ("sessionStart", "SessionStart"),
    ("sessionEnd", "SessionEnd"),
    ("beforeSubmitPrompt", "UserPromptSubmit"),
    ("stop", "Stop"),
];

const READERS: &[&str] =
    &["AskQuestion", "Glob", "LS", "SemanticSearch", "Task", "TodoWrite", "WebFetch", "WebSearch"];

fn parse(json: &str) -> Result<Event> {
    let mut fields: Value = Value::Object(payload::parse(json)?);
    if let Some(conversation) = fields.get("conversation_id").cloned() {
        fields["session_id"] = conversation;
    }
    // File tools come with no folder, or an empty one.
    if fields["cwd"].as_str().is_none_or(str::is_empty) {
        fields["cwd"] = fields["workspace_roots"][0].as_str().map(root).into();
    }
    let followed_up = fields["loop_count"].as_u64().is_some_and(|count| count > 0);
    fields["stop_hook_active"] = (followed_up || fields["status"] == "aborted").into();
    let json = fields.to_string();
    let mut payload: Payload = payload::parse(&json)?;
    payload.start_in("Shell", "working_directory");
    payload.into_renamed_event(EVENTS, Harness::Cursor, HABITS, classify)
}

/// On Windows a root is written like the path of a URL: `/C:/work`.
fn root(written: &str) -> &str {
    written.strip_prefix('/').filter(|path| cfg!(windows) && path.get(1..2) == Some(":")).unwrap_or(written)
}

fn classify(tool: &str, input: &str, cwd: &Path) -> Result<Action> {
    let arguments: Value = payload::parse(input)?;
    let text = |keys: &[&str]| {
        let given = arguments.as_str().or_else(|| keys.iter().find_map(|key| arguments[key].as_str()));
        given.ok_or_else(|| {
            payload::broken(format_args!("{tool} has none of the arguments {}", keys.join(", ")))
        })
    };
    let file = || text(&["file_path", "path", "target_notebook"]).map(|path| cwd.join(PathBuf::from(path)));
    match tool {
        // Cursor also reports a change to part of a file as `Write`.
        "Write" | "Edit" | "StrReplace" | "EditNotebook" => Ok(Action::on_file(file()?, Access::Edit)),
        "Delete" => Ok(Action::on_file(file()?, Access::Replace)),
        "ApplyPatch" => Ok(Action::Patch(text(&["patch", "input", "command"])?.into())),
        "Shell" => Ok(Action::Shell(text(&["command"])?.into())),
        _ if READERS.contains(&tool) => Ok(Action::Read),
        _ => Ok(other_tools::classify(tool.trim_start_matches("MCP:"), input, cwd)),
    }
}

fn reply(event: Option<&Event>, decision: &Decision) -> Reply {
    let print = |value: Value| Reply { stdout: value.to_string(), ..Reply::default() };
    match decision {
        Decision::Pass(notes) if !notes.is_empty() && event.is_some_and(Event::reaches_model) => {
            print(json!({"additional_context": context(notes)}))
        }
        Decision::Pass(notes) => Reply { stderr: context(notes), ..Reply::default() },
        Decision::Resume(notes) => print(json!({"followup_message": context(notes)})),
        Decision::Deny(error) => {
            let reason = reason(error);
            let denial =
                print(json!({"permission": "deny", "agent_message": reason, "user_message": reason}));
            Reply { status: 2, stderr: reason, ..denial }
        }
    }
}

const HOOKS: &str = ".cursor/hooks.json";

const OTHER_EVENTS: &[&str] =
    &["postToolUse", "postToolUseFailure", "sessionStart", "sessionEnd", "beforeSubmitPrompt", "stop"];

fn plan(plan: &mut Plan) -> Result<()> {
    let Commands { guarding, plain } = Commands::new(&plan.site.hook, &ADAPTER)?;
    // No `failClosed`: with it, the editor blocks every call that the hook does not answer with "allow".
    let handler = |command| json!({"command": command, "timeout": TIMEOUT_SECONDS});
    let mut wanted = vec![("preToolUse", handler(&guarding))];
    wanted.extend(OTHER_EVENTS.iter().map(|event| (*event, handler(&plain))));
    wanted.retain(|_| plan.installs());
    for root in plan.work_trees() {
        plan.edit_json(&root.join(HOOKS), "Cursor's hooks", Dialect::PLAIN, |settings| {
            let had_hooks = settings.contains_key("hooks");
            if !wanted.is_empty() {
                settings.entry("version").or_insert(1.into());
            }
            entries::set(settings, Layout::Flat, &wanted)?;
            if had_hooks && settings.keys().eq(["version"]) {
                settings.clear();
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn write_event(session: &str, file: &Path) -> Value {
    json!({
        "hook_event_name": "preToolUse", "conversation_id": session, "workspace_roots": [file.parent()],
        "tool_use_id": session, "tool_name": "Write", "tool_input": {"file_path": file},
    })
}
