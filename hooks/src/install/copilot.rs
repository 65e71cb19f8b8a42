//! GitHub Copilot CLI.

use std::path::Path;

use pact_store::{Harness, Result};
use serde_json::{Value, json};

use super::entries::{Commands, TIMEOUT_SECONDS};
use super::{Installer, Plan};

pub const INSTALLER: Installer = Installer {
    harness: Harness::Copilot,
    signs: &["copilot", ".copilot"],
    always: false,
    files: &[HOOKS],
    plan,
    write_event,
};

const HOOKS: &str = ".github/hooks/pact.json";

/// Spelled with a capital, an event comes in Claude Code's shape and carries its own name.
const OTHER_EVENTS: &[&str] = &[
    "PostToolUse",
    "PostToolUseFailure",
    "SessionStart",
    "SessionEnd",
    "UserPromptSubmit",
    "Stop",
    "SubagentStop",
];

fn plan(plan: &mut Plan) -> Result<()> {
    let Commands { guarding, plain } = Commands::new(&plan.site.hook, Harness::Copilot, HOOKS)?;
    let handlers = |command| json!([{"type": "command", "command": command, "timeoutSec": TIMEOUT_SECONDS}]);
    let mut hooks = json!({"PreToolUse": handlers(&guarding)});
    for event in OTHER_EVENTS {
        hooks[event] = handlers(&plain);
    }
    let text = format!("{:#}\n", json!({"version": 1, "hooks": hooks}));
    plan.work_trees()
        .iter()
        .try_for_each(|root| plan.own_file(&root.join(HOOKS), "Copilot CLI's hooks", &text))
}

fn write_event(session: &str, file: &Path) -> Value {
    json!({
        "hook_event_name": "PreToolUse", "session_id": session, "cwd": file.parent(), "timestamp": "",
        "tool_name": "Write", "tool_input": {"path": file, "file_text": ""},
    })
}
