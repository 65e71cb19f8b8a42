//! Git commands: what each sets out to do, and which files that reaches in the repository as it is.
//!
//! The hook runs outside the agent's sandbox, so nothing from a call becomes an option, a setting or
//! a variable of the git that Pact runs. Names of commits go to it as data.

pub mod commit;

mod action;
mod bookkeeping;
mod clean;
mod commands;
mod commit_hooks;
mod files;
mod forecast;
mod head;
mod history;
mod line;
pub(crate) mod lists;
mod options;
mod pathspec;
mod private_index;
pub(crate) mod records;
pub(crate) mod reflog;
pub(crate) mod stashes;

use std::path::{Path, PathBuf};

pub use action::{Action, Mode, Takes};
pub(crate) use commit_hooks::stashing_hook;
pub use forecast::{Forecast, Tree};
use line::Line;
use pact_store::{Links, Policy, Repo, Result, resolve};

use crate::effect::Effects;
use crate::shell::Limit;

/// Looking up an alias starts git, and an alias can lead back to itself. Further ones count as unknown.
const MAX_ALIASES: usize = 16;
/// Judging a step that reaches files may start git, so their number is bounded.
const MAX_COST: usize = 300;
/// What reading a patch counts for.
const PATCH_COST: usize = 10;

/// One git command that does more than read.
#[derive(Clone, Debug)]
pub struct Step {
    /// The folder that it runs in, with no link in it.
    pub folder: PathBuf,
    /// The program and its subcommand, with aliases expanded.
    pub name: String,
    /// What it sets out to do.
    pub action: Action,
    /// How many of [`Effects::writes`] come before it.
    pub writes_before: usize,
    root: PathBuf,
    line: Line,
}

impl Step {
    /// The root of the work tree that git finds from its folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether it works on the git folder of `repo`, and not on one that it names.
    pub fn is_in(&self, repo: &Repo) -> bool {
        self.line.git_dir.as_deref().is_none_or(|named| Some(named) == repo.git_dir())
    }

    /// Whether it uses another index than the one that all agents in `repo` share.
    pub fn has_private_index(&self, repo: &Repo) -> bool {
        let shared = repo.git_dir().map(|folder| folder.join("index"));
        self.line.index.as_ref().is_some_and(|named| Some(resolve(named, Links::Follow)) != shared)
    }
}

/// Takes the git calls out of `effects` and returns those that do more than read. Files that they
/// write by name join its writes. Git is run only to look up an alias or to read a patch.
pub fn plan(effects: &mut Effects, policy: &Policy) -> Result<Vec<Step>> {
    let calls = std::mem::take(&mut effects.git);
    let mut planner = Planner { effects, policy, steps: Vec::new(), aliases_left: MAX_ALIASES, cost: 0 };
    for call in calls {
        planner.add(Line::of(&call), call.writes_before);
        if planner.cost > MAX_COST {
            return Err(Limit::Size.into());
        }
    }
    Ok(planner.steps)
}

struct Planner<'a> {
    effects: &'a mut Effects,
    policy: &'a Policy,
    steps: Vec<Step>,
    aliases_left: usize,
    cost: usize,
}

impl Planner<'_> {
    fn add(&mut self, mut line: Line, writes_before: usize) {
        let name = line.name.clone().unwrap_or_default();
        let known = files::action(&name, &line, self.effects)
            .or_else(|| bookkeeping::action(&name, &line))
            .or_else(|| commands::action(&name, &line));
        if known.is_none() && self.follow_alias(&mut line, writes_before).is_some() {
            return;
        }
        let action = known.unwrap_or(Action::Unknown);
        self.effects.unknown |= action.needs_check() || (line.folder.is_none() && action.reaches_files());
        self.cost +=
            if matches!(name.as_str(), "apply" | "am") { PATCH_COST } else { action.reaches_files().into() };
        if let Some(folder) = line.folder.as_ref().filter(|_| action != Action::Read) {
            let folder = resolve(folder, Links::Follow);
            let root =
                Repo::find_or_plain(&folder).map_or_else(|_| folder.clone(), |repo| repo.root().into());
            let name = line.typed.clone().unwrap_or_else(|| format!("git {name}"));
            self.steps.push(Step { folder, name, action, writes_before, root, line });
        }
    }

    /// An alias that starts with `!` is a shell command, which git runs at the root with the arguments added.
    fn follow_alias(&mut self, line: &mut Line, writes_before: usize) -> Option<()> {
        self.aliases_left = self.aliases_left.checked_sub(1)?;
        let alias = line.setting(&format!("alias.{}", line.name.as_ref()?.to_lowercase()))?;
        let Some(script) = alias.strip_prefix('!') else {
            line.expand(shlex::split(&alias)?);
            self.add(std::mem::take(line), writes_before);
            return Some(());
        };
        let words = line
            .args
            .iter()
            .map(|word| word.as_deref().map_or(Ok("\"$(unknown)\"".into()), shlex::try_quote));
        let command = format!("{script} {}", words.collect::<Result<Vec<_>, _>>().ok()?.join(" "));
        let repo = Repo::find_or_plain(line.folder.as_ref()?).ok()?;
        let inner = crate::shell::analyse(&command, repo.root(), self.policy).ok()?;
        self.effects.writes.extend(inner.writes);
        self.effects.pact.extend(inner.pact);
        self.effects.unknown |= inner.unknown;
        for call in inner.git {
            self.add(Line::of(&call), writes_before);
        }
        Some(())
    }
}
