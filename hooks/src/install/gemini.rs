//! Gemini CLI.

use std::path::Path;

use pact_store::{Harness, Result};
use serde_json::{Value, json};

use super::entries::{self, Commands, Layout, TIMEOUT_SECONDS};
use super::json::Dialect;
use super::{Installer, Plan};
use crate::doctor::Fault;

pub const INSTALLER: Installer = Installer {
    harness: Harness::Gemini,
    signs: &["gemini", ".gemini"],
    always: false,
    files: &[SETTINGS],
    plan,
    write_event,
};

const SETTINGS: &str = ".gemini/settings.json";

const DIALECT: Dialect = Dialect { bom: false, comments: true };

/// What Gemini shows while the hook runs, and what its `/hooks disable` takes.
const NAME: &str = "pact";

const OTHER_EVENTS: &[&str] = &["AfterTool", "SessionStart", "SessionEnd", "BeforeAgent", "AfterAgent"];

fn plan(plan: &mut Plan) -> Result<()> {
    let Commands { guarding, plain } = Commands::new(&plan.site.hook, Harness::Gemini, SETTINGS)?;
    // Gemini takes any failure but exit status 1 for a denial, so a missing program would block prompts.
    let plain = format!("({plain}) || exit 1");
    let handler = |command| json!({"type": "command", "name": NAME, "command": command, "timeout": TIMEOUT_SECONDS * 1000});
    let mut wanted = vec![("BeforeTool", handler(&guarding))];
    wanted.extend(OTHER_EVENTS.iter().map(|event| (*event, handler(&plain))));
    wanted.retain(|_| plan.installs());
    for root in plan.work_trees() {
        plan.edit_json(&root.join(SETTINGS), "Gemini CLI's hooks", DIALECT, |settings| {
            entries::set(settings, Layout::Grouped, &wanted)
        })?;
    }

    let user = plan.site.user_folder("GEMINI_CLI_HOME", "");
    if plan.installs() && user.as_ref().is_some_and(|user| is_distrusted(user, plan.site.repo.root())) {
        let problem = "Gemini CLI is told not to trust this folder, so it loads none of its hooks";
        plan.ask(
            Harness::Gemini,
            Fault::Untrusted,
            problem,
            "trust the folder under /permissions in `gemini`",
        );
    }
    for path in [Some(plan.site.repo.root().to_owned()), user]
        .into_iter()
        .flatten()
        .map(|folder| folder.join(SETTINGS))
    {
        let settings = Value::from(DIALECT.load(&path).unwrap_or_default());
        let switches = &settings["hooksConfig"];
        let disabled = switches["disabled"].as_array().is_some_and(|names| names.contains(&NAME.into()));
        if plan.installs() && (disabled || switches["enabled"] == false) {
            let problem = format!("hooksConfig in {} switches Pact off", path.display());
            plan.ask(Harness::Gemini, Fault::Disabled, problem, "delete that setting");
        }
    }
    Ok(())
}

/// The rule for the nearest folder decides. With none, Gemini asks before it starts.
fn is_distrusted(user: &Path, root: &Path) -> bool {
    let rules = DIALECT.load(&user.join(".gemini/trustedFolders.json")).unwrap_or_default();
    root.ancestors().find_map(|folder| rules.get(folder.to_str()?)).is_some_and(|rule| rule == "DO_NOT_TRUST")
}

fn write_event(session: &str, file: &Path) -> Value {
    json!({
        "hook_event_name": "BeforeTool", "session_id": session, "cwd": file.parent(),
        "tool_name": "write_file", "tool_input": {"file_path": file, "content": ""},
    })
}
