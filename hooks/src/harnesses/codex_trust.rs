//! Codex CLI: what goes in the user's own folder. Codex skips, without a word, any hook whose hash
//! is not recorded there.

use std::path::Path;

use pact_store::{Error, Harness, Result, Sha256};
use serde_json::json;
use toml_edit::{DocumentMut, Item};

use super::codex::{ADAPTER, HOOKS, is_moved_store};
use crate::doctor::Fault;
use crate::install::entries::is_ours;
use crate::install::json::{Misshapen, Object};
use crate::install::site::text_of;
use crate::install::{Goal, Plan, toml};

/// A project's config cannot hold this: Codex refuses to start with a profile that is defined
/// but not selected.
const REVIEWER: &str = "pact-reviewer";

/// One handler, as Codex's `hooks.state` table knows it.
struct Record {
    key: String,
    hash: String,
}

/// `hooks` is the hooks file with Pact's entries in it, and `user` the user's config.
pub fn plan(plan: &mut Plan, home: Option<&Path>, user: &DocumentMut, hooks: &Object) -> Result<()> {
    let site = plan.site;
    let project = text_of(site.repo.main_root())?;
    let records = records(&site.repo.main_root().join(HOOKS), hooks);
    let level = toml::get(user, &["projects", project, "trust_level"]).and_then(Item::as_str);
    let installs = plan.installs();
    if installs && level == Some("untrusted") {
        let problem = "Codex's config.toml marks this project as untrusted, so Codex runs none of its hooks";
        plan.ask(
            Harness::Codex,
            Fault::Untrusted,
            problem,
            "delete that entry, then run `pact init --trust`",
        );
        return Ok(());
    }
    let home = match (plan.goal, home) {
        (Goal::Install { trust: false }, _) => {
            if level != Some("trusted") || !records.iter().all(|record| record.is_in(user)) {
                ask_for_trust(plan, home);
            }
            return Ok(());
        }
        (_, Some(home)) => home,
        (Goal::Remove, None) => return Ok(()),
        (_, None) => return Err(Error::usage("Codex's folder cannot be found", "set HOME or CODEX_HOME")),
    };

    plan.edit_toml(&home.join("config.toml"), "Codex trusts this project and Pact's hooks", |config| {
        if installs {
            toml::in_table(config.as_table_mut(), &["projects", project], |entry| {
                toml::set(entry, "trust_level", "trusted");
                Ok(())
            })?;
        }
        records.iter().filter(|record| !installs || !record.is_in(user)).try_for_each(|record| {
            toml::in_table(config.as_table_mut(), &["hooks", "state", &record.key], |state| {
                state.clear();
                if installs {
                    toml::set(state, "trusted_hash", &record.hash);
                }
                Ok(())
            })
        })
    })?;
    let store = text_of(site.repo.state_dir())?;
    let what = "`codex -p pact-reviewer` is read-only but for Pact's store";
    plan.edit_toml(&home.join(format!("{REVIEWER}.config.toml")), what, |profile| {
        set_reviewer(profile, store, installs)
    })
}

fn ask_for_trust(plan: &mut Plan, home: Option<&Path>) {
    let problem = "Codex skips Pact's hooks, without a warning, until they are trusted";
    let next_step =
        "run `pact init --trust`, or start `codex` here, trust the folder and approve the hooks under /hooks";
    if plan.site.has(ADAPTER.signs) || home.is_some_and(Path::exists) {
        plan.ask(Harness::Codex, Fault::Untrusted, problem, next_step);
    } else {
        plan.notes.push(format!("{problem}. Before you use it, {next_step}."));
    }
}

/// The one profile lists the stores of all the user's projects.
fn set_reviewer(profile: &mut DocumentMut, store: &str, open: bool) -> Result<(), Misshapen> {
    let mut in_use = false;
    toml::in_table(profile.as_table_mut(), &["permissions", REVIEWER], |permissions| {
        toml::in_table(permissions, &["filesystem"], |folders| {
            let closed = |folder: &String| (!open && folder == store) || is_moved_store(folder);
            let listed: Vec<_> = folders.iter().map(|(folder, _)| folder.to_owned()).filter(closed).collect();
            for folder in listed {
                folders.remove(&folder);
            }
            if open {
                toml::set(folders, store, "write");
            }
            in_use = !folders.is_empty();
            Ok(())
        })?;
        match in_use {
            true => toml::set(permissions, "extends", ":read-only"),
            false => permissions.clear(),
        }
        Ok(())
    })?;
    match in_use {
        true => toml::set(profile.as_table_mut(), "default_permissions", REVIEWER),
        false => drop(profile.remove("default_permissions")),
    }
    Ok(())
}

impl Record {
    fn is_in(&self, user: &DocumentMut) -> bool {
        let state = |key| toml::get(user, &["hooks", "state", &self.key, key]);
        state("trusted_hash").and_then(Item::as_str) == Some(&self.hash)
            && state("enabled").and_then(Item::as_bool) != Some(false)
    }
}

/// Pact's handlers in the hooks file at `path`. The user's own are never trusted on their behalf.
fn records(path: &Path, hooks: &Object) -> Vec<Record> {
    let mut records = Vec::new();
    for (event, groups) in hooks.get("hooks").and_then(|events| events.as_object()).into_iter().flatten() {
        let event = snake_case(event);
        for (g, group) in groups.as_array().into_iter().flatten().enumerate() {
            let handlers = group["hooks"].as_array().into_iter().flatten().enumerate();
            for (h, handler) in handlers.filter(|(_, handler)| is_ours(handler)) {
                // Codex hashes the handler, with its defaults filled in, as JSON with sorted keys.
                let mut identity = json!({"event_name": event, "hooks": [handler]});
                identity["hooks"][0]["async"] = false.into();
                identity.sort_all_objects();
                records.push(Record {
                    key: format!("{}:{event}:{g}:{h}", path.display()),
                    hash: format!("sha256:{}", Sha256::of(identity.to_string())),
                });
            }
        }
    }
    records
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        snake.extend((letter.is_ascii_uppercase() && !snake.is_empty()).then_some('_'));
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
