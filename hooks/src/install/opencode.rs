//! OpenCode, which has plugins in place of hooks.

use std::path::Path;

use pact_store::{Harness, Result};
use serde_json::{Value, json};

use super::site::text_of;
use super::{Installer, Plan, entries};

pub const INSTALLER: Installer = Installer {
    harness: Harness::Opencode,
    signs: &["opencode", ".opencode"],
    always: false,
    files: &[PLUGIN],
    plan,
    write_event,
};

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
