//! Codex CLI: the project's part. The user's part is in [`super::codex_trust`].

use std::path::Path;

use pact_store::{Harness, Result};
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item};

use super::entries::{self, Commands, Layout, TIMEOUT_SECONDS};
use super::json::{Dialect, Misshapen};
use super::site::text_of;
use super::{Installer, Plan, codex_trust, toml};
use crate::doctor::Fault;

pub const INSTALLER: Installer = Installer {
    harness: Harness::Codex,
    signs: &["codex", ".codex"],
    always: true,
    files: &[HOOKS, CONFIG, SKILL],
    plan,
    write_event,
};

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
    let Commands { guarding, plain } = Commands::new(hook, Harness::Codex, HOOKS)?;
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
