//! Claude Code.

use std::path::{Path, PathBuf};

use pact_store::{Error, Harness, Links, Repo, Result, resolve};
use serde_json::{Value, json};

use super::entries::{self, Commands, Layout, TIMEOUT_SECONDS};
use super::json::{Dialect, Object, in_list, in_object};
use super::site::installed_hook;
use super::{Installer, Plan};
use crate::doctor::Fault;

pub const INSTALLER: Installer = Installer {
    harness: Harness::Claude,
    signs: &["claude", ".claude"],
    always: true,
    files: &[SETTINGS, SKILL],
    plan,
    write_event,
};

/// Unlike `settings.json`, this one is also loaded from a subfolder and from a linked worktree.
const SETTINGS: &str = ".claude/settings.local.json";

const SKILL: &str = ".claude/skills/pact/SKILL.md";

const DIALECT: Dialect = Dialect { bom: true, comments: false };

const OTHER_EVENTS: &[&str] = &[
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "SessionStart",
    "SessionEnd",
    "UserPromptSubmit",
    "Stop",
    "SubagentStart",
    "SubagentStop",
    "ConfigChange",
];

/// The commands that neither run the project's code nor write its files, with any arguments.
const APPROVED: &[&str] = &[
    "pact status",
    "pact log",
    "pact why",
    "pact join",
    "pact lease",
    "pact release",
    "pact claim",
    "pact unclaim",
    "pact handoff",
    "pact review",
    "pact accept",
    "pact block",
    "pact say",
    "pact inbox",
    "pact read",
    "pact wait",
    "pact topics",
    "pact budget",
    "pact journal add",
    "pact journal list",
    "pact journal families",
    "pact journal amend",
    "pact journal merge",
    "pact journal verify",
    "verify-sha",
];

fn handlers(hook: &Path) -> Result<Vec<(&'static str, Value)>> {
    let Commands { guarding, plain } = Commands::new(hook, Harness::Claude, SETTINGS)?;
    let before =
        json!({"type": "command", "command": guarding, "timeout": TIMEOUT_SECONDS, "onFailure": "block"});
    let other = json!({"type": "command", "command": plain, "timeout": TIMEOUT_SECONDS});
    let mut handlers = vec![("PreToolUse", before)];
    handlers.extend(OTHER_EVENTS.iter().map(|event| (*event, other.clone())));
    // With this key, exit status 2 wakes an idle session.
    let bell = json!({"type": "command", "command": plain, "timeout": TIMEOUT_SECONDS, "asyncRewake": true});
    handlers.push(("FileChanged", bell));
    Ok(handlers)
}

fn plan(plan: &mut Plan) -> Result<()> {
    let (site, installs) = (plan.site, plan.installs());
    let path = site.repo.main_root().join(SETTINGS);
    let wanted = if installs { handlers(&site.hook)? } else { Vec::new() };
    let rules: Vec<Value> = APPROVED.iter().map(|command| format!("Bash({command}:*)").into()).collect();
    plan.edit_json(
        &path,
        "Claude Code's hooks, and the pact commands that need no approval",
        DIALECT,
        |settings| {
            entries::set(settings, Layout::Grouped, &wanted)?;
            in_object(settings, "permissions", |permissions| {
                in_list(permissions, "allow", |allowed| {
                    if installs {
                        let missing: Vec<_> =
                            rules.into_iter().filter(|rule| !allowed.contains(rule)).collect();
                        allowed.extend(missing);
                    } else {
                        allowed.retain(|rule| !rules.contains(rule));
                    }
                })
            })
        },
    )?;

    plan.skill(SKILL)?;

    let user = site.user_folder("CLAUDE_CONFIG_DIR", ".claude").map(|folder| folder.join("settings.json"));
    let layers = [Some(path), Some(site.repo.root().join(".claude/settings.json")), user];
    report_switch(plan, Harness::Claude, DIALECT, layers.into_iter().flatten());
    Ok(())
}

/// Reports `disableAllHooks`. The first of the files in `layers` that has the key decides.
pub fn report_switch(
    plan: &mut Plan,
    harness: Harness,
    dialect: Dialect,
    mut layers: impl Iterator<Item = PathBuf>,
) {
    let switch = |path: PathBuf| Some((switched_off(&dialect.load(&path).ok()?)?, path));
    if plan.installs()
        && let Some((true, path)) = layers.find_map(switch)
    {
        let problem = format!("disableAllHooks in {} switches Pact off", path.display());
        plan.ask(harness, Fault::Disabled, problem, "delete that setting");
    }
}

fn switched_off(settings: &Object) -> Option<bool> {
    settings.get("disableAllHooks")?.as_bool()
}

/// Refuses the settings file at `path` if Claude Code, by reloading it, would stop calling the hook.
pub fn still_guards(repo: &Repo, path: &Path) -> Result<()> {
    let ours = resolve(path, Links::Follow) == resolve(&repo.main_root().join(SETTINGS), Links::Follow);
    let refuse = |cause: &str| {
        Err(Error::refused(
            format_args!("{} {cause}, so this session keeps its old settings", path.display()),
            "run `pact init` to repair the file, or restart Claude Code to go on without Pact",
        ))
    };
    let settings = match DIALECT.load(path) {
        Ok(settings) => settings,
        Err(_) if ours => return refuse("is not valid JSON"),
        Err(_) => return Ok(()),
    };
    if switched_off(&settings) == Some(true) {
        return refuse("switches all hooks off");
    }
    let mut repaired = settings.clone();
    let wanted = handlers(&installed_hook()?)?;
    if ours && (entries::set(&mut repaired, Layout::Grouped, &wanted).is_err() || repaired != settings) {
        return refuse("no longer has Pact's hooks as `pact init` wrote them");
    }
    Ok(())
}

fn write_event(session: &str, file: &Path) -> Value {
    json!({
        "hook_event_name": "PreToolUse", "session_id": session, "cwd": file.parent(), "transcript_path": "",
        "tool_use_id": session, "tool_name": "Write", "tool_input": {"file_path": file, "content": ""},
    })
}
