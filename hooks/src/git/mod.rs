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
mod options;
mod pathspec;
pub(crate) mod stashes;

use std::path::PathBuf;

pub use action::{Action, Mode, Takes};
pub(crate) use commit_hooks::stashing_hook;
pub use forecast::{Forecast, Tree};
use line::Line;
use pact_store::{Links, Repo, resolve};

use crate::effect::Effects;

/// Git refuses an alias that leads back to itself, and no real one is this deep.
const MAX_ALIASES: usize = 8;

/// One git command that does more than read.
#[derive(Clone, Debug)]
pub struct Step {
    /// The folder that it runs in, with no link in it.
    pub folder: PathBuf,
    /// The subcommand, with aliases expanded.
    pub name: String,
    /// What it sets out to do.
    pub action: Action,
    /// How many of [`Effects::writes`] come before it.
    pub writes_before: usize,
    line: Line,
}

impl Step {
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
pub fn plan(effects: &mut Effects) -> Vec<Step> {
    let mut steps = Vec::new();
    for call in std::mem::take(&mut effects.git) {
        let mut line = Line::of(&call);
        let action = read(&mut line, effects);
        effects.unknown |= action.needs_check();
        if let Some(folder) = line.folder.as_ref().filter(|_| action != Action::Read) {
            let (folder, name) = (resolve(folder, Links::Follow), line.name.clone().unwrap_or_default());
            steps.push(Step { folder, name, action, writes_before: call.writes_before, line });
        }
    }
    steps
}

fn read(line: &mut Line, effects: &mut Effects) -> Action {
    for _ in 0..MAX_ALIASES {
        let Some(name) = line.name.clone() else { break };
        let known = files::action(&name, line, effects)
            .or_else(|| bookkeeping::action(&name, line))
            .or_else(|| commands::action(&name, line));
        if let Some(action) = known {
            return action;
        }
        let alias = line.setting(&format!("alias.{}", name.to_lowercase()));
        match alias.filter(|alias| !alias.starts_with('!')).and_then(|alias| shlex::split(&alias)) {
            Some(words) => line.expand(words),
            None => break,
        }
    }
    Action::Unknown
}
