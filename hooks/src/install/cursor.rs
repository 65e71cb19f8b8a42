//! Cursor.

use std::path::Path;

use pact_store::{Harness, Result};
use serde_json::{Value, json};

use super::entries::{self, Commands, Layout, TIMEOUT_SECONDS};
use super::json::Dialect;
use super::{Installer, Plan};

pub const INSTALLER: Installer = Installer {
    harness: Harness::Cursor,
    signs: &["cursor", "cursor-agent", ".cursor"],
    always: false,
    files: &[HOOKS],
    plan,
    write_event,
};

const HOOKS: &str = ".cursor/hooks.json";

const OTHER_EVENTS: &[&str] =
    &["postToolUse", "postToolUseFailure", "sessionStart", "sessionEnd", "beforeSubmitPrompt", "stop"];

fn plan(plan: &mut Plan) -> Result<()> {
    let Commands { guarding, plain } = Commands::new(&plan.site.hook, Harness::Cursor, HOOKS)?;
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
