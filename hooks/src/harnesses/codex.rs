//! Codex CLI. What goes in the user's own folder is in [`super::codex_trust`].

use std::path::Path;
use std::process::Command;

use pact_store::{Agent, Harness, Process, Result};
use semver::Version;
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item};

use super::payload::{self, Payload};
use super::{Adapter, codex_trust, other_tools};
use crate::doctor::Fault;
use crate::doorbell::Wake;
use crate::event::{Action, Event, Habits};
use crate::install::entries::{self, Commands, Layout, TIMEOUT_SECONDS};
use crate::install::json::{Dialect, Misshapen};
use crate::install::site::text_of;
use crate::install::{Plan, toml};

pub const ADAPTER: Adapter = Adapter {
    harness: Harness::Codex,
    parse,
    reply: payload::reply,
    signs: &["codex", ".codex"],
    files: &[HOOKS, CONFIG, SKILL],
    plan,
    write_event,
    wake: Some(Wake::Command(queue)),
    fails_open_until: Some(Version::new(0, 172, 0)),
    printed_denial: None,
};

/// A command that is never polled gets no post event, and `write_stdin` feeds it with no event at
/// all. Before 0.166, `cwd` was the session's folder and not the command's.
const HABITS: Habits = Habits {
    process: || Process::parent_named("codex"),
    leaves_commands_running: true,
    hides_folder: true,
    hears: |_| true,
};

const READERS: &[&str] = &["request_user_input", "tool_search", "update_plan", "view_image", "web_search"];

fn parse(json: &str) -> Result<Event> {
    payload::parse::<Payload>(json)?.into_event(Harness::Codex, HABITS, classify)
}

/// The session's own program hands it the prompt, since a `codex` on `PATH` may be another version.
/// Only Linux tells which that is.
fn queue(agent: &Agent, prompt: &str) -> Option<Command> {
    let program = if cfg!(target_os = "linux") { agent.process.as_ref()?.program()? } else { "codex".into() };
    let mut queue = Command::new(program);
    queue.args(["queue", "--thread", &agent.session, "--message", prompt]);
    Some(queue)
}

fn classify(tool: &str, input: &str, cwd: &Path) -> Result<Action> {
    let steers_subagents =
        !tool.starts_with("mcp__") && (tool.ends_with("_agent") || tool.starts_with("collaboration"));
    match tool {
        "Bash" => payload::command(input).map(Action::Shell),
        // The patch comes in a field named `command`, but it is not shell.
        "apply_patch" => payload::command(input).map(Action::Patch),
        _ if steers_subagents || READERS.contains(&tool) => Ok(Action::Read),
        _ => Ok(other_tools::classify(tool, input, cwd)),
    }
}

/// A linked worktree loads the main checkout's hooks, but its own config.
pub const HOOKS: &str = ".codex/hooks.json";
const CONFIG: &str = ".codex/config.toml";
const SKILL: &str = ".agents/skills/pact/SKILL.md";

pub const SANDBOX_OPENING: &str = "Codex's sandbox may write Pact's store";
const SANDBOX: &str = "sandbox_workspace_write";
const ROOTS: &str = "writable_roots";

const OTHER_EVENTS: &[&str] =
    &["PostToolUse", "SessionStart", "UserPromptSubmit", "Stop", "SubagentStart", "SubagentStop"];

/// Codex gives these three seconds at most, and warns at each start about a longer timeout.
const BRIEF_EVENTS: &[&str] = &["SessionEnd", "Interrupt"];

fn handlers(hook: &Path) -> Result<Vec<(&'static str, Value)>> {
    let Commands { guarding, plain } = Commands::new(hook, &ADAPTER)?;
    let before =
        json!({"type": "command", "command": guarding, "timeout": TIMEOUT_SECONDS, "onFailure": "block"});
    let other = |timeout| json!({"type": "command", "command": plain, "timeout": timeout});
    let mut handlers = vec![("PreToolUse", before)];
    handlers.extend(OTHER_EVENTS.iter().map(|event| (*event, other(TIMEOUT_SECONDS))));
    handlers.extend(BRIEF_EVENTS.iter().map(|event| (*event, other(3))));
    Ok(handlers)
}

fn plan(plan: &mut Plan) -> Result<()> {
    let (site, installs) = (plan.site, plan.installs());
    let path = site.repo.main_root().join(HOOKS);
    let wanted = if installs { handlers(&site.hook)? } else { Vec::new() };
    let mut hooks = Dialect::PLAIN.load(&path)?;
    plan.edit_json(&path, "Codex's hooks", Dialect::PLAIN, |settings| {
        entries::set(settings, Layout::Numbered, &wanted)?;
        if !installs {
            return Ok(());
        }
        hooks.clone_from(settings);
        match settings.keys().find(|key| !matches!(key.as_str(), "hooks" | "description")) {
            Some(key) => Err(format!("Codex skips a hooks file with the key {key:?}")),
            None => Ok(()),
        }
    })?;

    let home = site.user_folder("CODEX_HOME", ".codex");
    let user =
        home.as_ref().map(|home| toml::load(&home.join("config.toml"))).transpose()?.unwrap_or_default();
    let store = text_of(site.repo.state_dir())?;
    for root in plan.work_trees() {
        plan.edit_toml(&root.join(CONFIG), SANDBOX_OPENING, |config| {
            open_store(config, &user, store, installs)
        })?;
    }
    plan.skill(SKILL)?;
    if installs {
        let project = toml::load(&site.repo.root().join(CONFIG))?;
        let setting = |keys: &[&str]| [&project, &user].into_iter().find_map(|layer| toml::get(layer, keys));
        if setting(&["features", "hooks"]).and_then(Item::as_bool) == Some(false) {
            let problem = "`hooks = false` under [features] in Codex's config.toml switches Pact off";
            plan.ask(Harness::Codex, Fault::Disabled, problem, "delete that line");
        }
        match setting(&["default_permissions"]).and_then(Item::as_str) {
            Some(profile)
                if setting(&["permissions", profile, "filesystem", store]).and_then(Item::as_str)
                    != Some("write")
                    && profile != ":danger-full-access" =>
            {
                let problem =
                    format!("Codex's permissions {profile} do not let its pact commands write the store");
                plan.ask(
                    Harness::Codex,
                    Fault::Sandbox,
                    problem,
                    format_args!(
                        "select permissions that have {store:?} = \"write\" in their filesystem table"
                    ),
                );
            }
            None if setting(&["sandbox_mode"]).and_then(Item::as_str) == Some("read-only") => {
                let problem = "`sandbox_mode = \"read-only\"` in Codex's config.toml keeps its pact commands from the store";
                plan.ask(
                    Harness::Codex,
                    Fault::Sandbox,
                    problem,
                    "delete that line, and start reviewers with `codex -p pact-reviewer`",
                );
            }
            _ => {}
        }
    }
    codex_trust::plan(plan, home.as_deref(), &user, &hooks)
}

/// Adds the store to the sandbox's writable folders, or takes it out.
fn open_store(
    config: &mut DocumentMut,
    user: &DocumentMut,
    store: &str,
    open: bool,
) -> Result<(), Misshapen> {
    // The project's list replaces the user's, so it starts as a copy of that.
    let inherited = toml::get(user, &[SANDBOX, ROOTS]).and_then(Item::as_array).into_iter().flatten();
    let inherited: Vec<_> = inherited.filter_map(|root| root.as_str()).collect();
    toml::in_table(config.as_table_mut(), &[SANDBOX], |sandbox| {
        if open && !sandbox.contains_key(ROOTS) {
            sandbox.insert(ROOTS, toml_edit::value(Array::from_iter(inherited.iter().copied())));
        }
        let Some(roots) = sandbox.get_mut(ROOTS) else { return Ok(()) };
        let roots = roots.as_array_mut().ok_or_else(|| format!("{ROOTS} is not a list"))?;
        let had_store = roots.iter().any(|root| root.as_str() == Some(store));
        roots
            .retain(|root| root.as_str().is_none_or(|root| (open || root != store) && !is_moved_store(root)));
        if open && !had_store {
            roots.push(store);
        } else if !open && had_store && roots.iter().filter_map(|root| root.as_str()).eq(inherited) {
            sandbox.remove(ROOTS);
        }
        Ok(())
    })
}

/// Whether `folder` was the store of a project that has since been moved or deleted.
pub fn is_moved_store(folder: &str) -> bool {
    let folder = Path::new(folder);
    let project = folder.ancestors().nth(2).filter(|project| project.is_absolute());
    (folder.ends_with(".git/pact") || folder.ends_with(".pact/state"))
        && project.is_some_and(|project| !project.exists())
}

fn write_event(session: &str, file: &Path) -> Value {
    let patch = format!("*** Begin Patch\n*** Add File: {}\n+x\n*** End Patch\n", file.display());
    json!({
        "hook_event_name": "PreToolUse", "session_id": session, "cwd": file.parent(), "transcript_path": "",
        "tool_use_id": session, "tool_name": "apply_patch", "tool_input": {"command": patch},
    })
}
