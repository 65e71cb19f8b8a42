//! OpenCode, which has plugins in place of hooks. The one that `pact init` writes sends events in
//! Claude Code's shape, and takes plain text back.

use std::path::{Path, PathBuf};

use pact_store::{Harness, Process, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::payload::{self, Payload};
use super::{Adapter, Reply, context, other_tools, reason};
use crate::effect::Access;
use crate::event::{Action, Decision, Event, Habits};
use crate::install::site::text_of;
use crate::install::{Plan, entries};

pub const ADAPTER: Adapter = Adapter {
    harness: Harness::Opencode,
    parse,
    reply,
    signs: &["opencode", ".opencode"],
    files: &[PLUGIN],
    plan,
    write_event,
    wake: None,
    fails_open_until: None,
    printed_denial: None,
};

const HABITS: Habits = Habits {
    process: || Process::parent_named("opencode"),
    leaves_commands_running: false,
    hides_folder: false,
    hears: |_| true,
};

const READERS: &[&str] = &[
    "codesearch",
    "glob",
    "lsp",
    "question",
    "skill",
    "task",
    "todoread",
    "todowrite",
    "webfetch",
    "websearch",
];

fn parse(json: &str) -> Result<Event> {
    let mut payload: Payload = payload::parse(json)?;
    payload.start_in("bash", "workdir");
    payload.into_event(Harness::Opencode, HABITS, classify)
}

fn classify(tool: &str, input: &str, cwd: &Path) -> Result<Action> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct File {
        file_path: PathBuf,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Patch {
        patch_text: String,
    }
    let file =
        |access| payload::parse::<File>(input).map(|file| Action::on_file(cwd.join(file.file_path), access));
    match tool {
        "write" => file(Access::Replace),
        "edit" | "multiedit" => file(Access::Edit),
        "apply_patch" => payload::parse::<Patch>(input).map(|patch| Action::Patch(patch.patch_text)),
        "bash" => payload::command(input).map(Action::Shell),
        _ if READERS.contains(&tool) => Ok(Action::Read),
        _ => Ok(other_tools::classify(tool, input, cwd)),
    }
}

fn reply(_: Option<&Event>, decision: &Decision) -> Reply {
    match decision {
        Decision::Pass(notes) | Decision::Resume(notes) => {
            Reply { stdout: context(notes), ..Reply::default() }
        }
        Decision::Deny(error) => Reply { status: 2, stderr: reason(error), ..Reply::default() },
    }
}

const PLUGIN: &str = ".opencode/plugins/pact.ts";

fn plan(plan: &mut Plan) -> Result<()> {
    let literal = |text: &str| Value::from(text).to_string();
    let plugin = include_str!("opencode.ts")
        .replace("\"WHEN_THE_HOOK_IS_GONE\"", &literal(&entries::gone(PLUGIN)))
        .replace("\"PATH_OF_THE_HOOK\"", &literal(text_of(&plan.site.hook)?));
    plan.work_trees()
        .iter()
        .try_for_each(|root| plan.own_file(&root.join(PLUGIN), "OpenCode's plugin", &plugin))
}

fn write_event(session: &str, file: &Path) -> Value {
    json!({
        "hook_event_name": "PreToolUse", "session_id": session, "cwd": file.parent(),
        "tool_use_id": session, "tool_name": "write", "tool_input": {"filePath": file, "content": ""},
    })
}
