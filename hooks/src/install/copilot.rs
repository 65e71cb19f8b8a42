//! GitHub Copilot CLI.

use std::path::Path;

use pact_store::{Harness, Links, Result, resolve};
use serde_json::{Value, json};

use super::entries::{Commands, TIMEOUT_SECONDS};
use super::json::{Dialect, in_list};
use super::site::text_of;
use super::{Goal, Installer, Plan, claude};
use crate::doctor::Fault;

pub const INSTALLER: Installer = Installer {
    harness: Harness::Copilot,
    signs: &["copilot", ".copilot"],
    always: false,
    files: &[HOOKS],
    plan,
    write_event,
};

const HOOKS: &str = ".github/hooks/pact.json";

/// Each overrides those after it. In the user's own settings, the switch spares a project's hooks.
const PROJECT_SETTINGS: &[&str] = &[
    ".github/copilot/settings.local.json",
    ".github/copilot/settings.json",
    ".claude/settings.local.json",
    ".claude/settings.json",
];

const CONFIG: Dialect = Dialect { bom: false, comments: true };
const TRUSTED: &str = "trustedFolders";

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
        .try_for_each(|root| plan.own_file(&root.join(HOOKS), "Copilot CLI's hooks", &text))?;
    let root = plan.site.repo.root();
    claude::report_switch(
        plan,
        Harness::Copilot,
        CONFIG,
        PROJECT_SETTINGS.iter().map(|file| root.join(file)),
    );
    trust(plan)
}

/// In a folder that it does not trust, Copilot skips the project's hooks without a word.
fn trust(plan: &mut Plan) -> Result<()> {
    let (Goal::Install { trust }, Some(home)) =
        (plan.goal, plan.site.user_folder("COPILOT_HOME", ".copilot"))
    else {
        return Ok(());
    };
    let (root, path) = (plan.site.repo.root(), home.join("config.json"));
    let config = Value::from(CONFIG.load(&path)?);
    let mut trusted = config[TRUSTED].as_array().into_iter().flatten().filter_map(Value::as_str);
    if trusted.any(|folder| root.starts_with(resolve(Path::new(folder), Links::Follow))) {
        return Ok(());
    }
    if !trust {
        let problem = "Copilot CLI skips Pact's hooks, without a warning, until it trusts this folder";
        let next_step = "run `pact init --trust`, or start `copilot` here and have it remember the folder";
        plan.ask(Harness::Copilot, Fault::Untrusted, problem, next_step);
        return Ok(());
    }
    let root = text_of(root)?;
    plan.edit_json(&path, "Copilot CLI trusts this project", CONFIG, |config| {
        in_list(config, TRUSTED, |folders| folders.push(root.into()))
    })
}

fn write_event(session: &str, file: &Path) -> Value {
    json!({
        "hook_event_name": "PreToolUse", "session_id": session, "cwd": file.parent(), "timestamp": "",
        "tool_name": "Write", "tool_input": {"path": file, "file_text": ""},
    })
}
