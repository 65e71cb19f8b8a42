use std::fmt;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use pact_hooks::install::{self, Change, Goal, Site, Todo};
use pact_store::text::one_line;
use pact_store::{Error, Harness, Invocation, Repo, Result};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact init --trust")]
pub struct Init {
    /// Change nothing, and fail if anything is missing, out of date or switched off
    #[arg(long, conflicts_with = "remove")]
    check: bool,
    /// Take Pact out of the settings. The store, with the journal, stays
    #[arg(long, conflicts_with_all = ["trust", "harness"])]
    remove: bool,
    /// Also record in Codex's and Copilot's own folders that they may run the hook, and add Codex's reviewer profile
    #[arg(long)]
    trust: bool,
    /// Set up this harness too, though it was not found on this machine
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = harness())]
    harness: Vec<Harness>,
}

fn harness() -> impl TypedValueParser<Value = Harness> {
    PossibleValuesParser::new(pact_hooks::ADAPTERS.iter().map(|adapter| <&str>::from(adapter.harness)))
        .try_map(|name| name.parse::<Harness>())
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Mode {
    Install,
    Check,
    Remove,
}

#[derive(Serialize)]
pub struct Setup {
    mode: Mode,
    root: PathBuf,
    store: PathBuf,
    changes: Vec<Change>,
    /// The harnesses whose installed command was seen to deny a write.
    denied: Vec<Harness>,
    todo: Vec<Todo>,
    notes: Vec<String>,
    #[serde(skip)]
    broken_hook: Option<Error>,
}

impl Init {
    pub fn run(self, context: &Context) -> Result<Setup> {
        let (mode, goal) = match self {
            Self { remove: true, .. } => (Mode::Remove, Goal::Remove),
            Self { check, trust, .. } => {
                (if check { Mode::Check } else { Mode::Install }, Goal::Install { trust })
            }
        };
        if mode == Mode::Remove && !Invocation::current(None).sessions.is_empty() {
            return Err(Error::refused(
                "an agent may not take Pact's hooks out",
                "ask the human to run this command in their own terminal",
            ));
        }
        let site = Site::new(Repo::find_or_plain(&context.cwd()?)?)?;
        if mode != Mode::Remove && !site.hook.is_file() {
            return Err(Error::undecided(
                format_args!("{} is missing", site.hook.display()),
                "install Pact again, so that pact-hook is beside pact",
            ));
        }
        let plan = install::plan(&site, goal, &self.harness)?;
        if mode != Mode::Check {
            plan.apply()?;
        }
        let installed = mode == Mode::Install || (mode == Mode::Check && plan.changes.is_empty());
        let mut denied = Vec::new();
        let probed = plan
            .harnesses
            .iter()
            .filter(|_| installed)
            .try_for_each(|harness| install::probe(&site, *harness).map(|()| denied.push(*harness)));
        Ok(Setup {
            mode,
            root: site.repo.root().into(),
            store: site.repo.state_dir().into(),
            changes: plan.changes,
            denied,
            todo: plan.todo,
            notes: plan.notes,
            broken_hook: probed.err(),
        })
    }
}

impl Report for Setup {
    fn failure(&self) -> Option<Error> {
        match (self.mode, self.todo.first()) {
            _ if self.broken_hook.is_some() => self.broken_hook.clone(),
            (Mode::Check, _) if !self.changes.is_empty() => Some(Error::refused(
                "the settings are not as Pact needs them",
                "run the same command without --check",
            )),
            (Mode::Check, Some(todo)) => Some(Error::refused(&todo.problem, &todo.next_step)),
            _ => None,
        }
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Change { path, action, what, .. } in &self.changes {
            let verb =
                if self.mode == Mode::Check { format!("would {action}") } else { format!("{action}d") };
            let path = path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy();
            match self.mode {
                Mode::Remove => writeln!(f, "{verb} {}", one_line(&path))?,
                _ => writeln!(f, "{verb} {}: {what}", one_line(&path))?,
            }
        }
        if self.changes.is_empty() {
            writeln!(f, "Nothing to change.")?;
        } else if self.mode != Mode::Check {
            writeln!(f, "Restart any agent that is running here.")?;
        }
        if self.mode == Mode::Remove && self.store.exists() {
            writeln!(f, "The store, with the journal, is still in {}.", self.store.display())?;
        }
        if !self.denied.is_empty() {
            let names: Vec<_> = self.denied.iter().map(Harness::to_string).collect();
            writeln!(
                f,
                "Self-check: the installed hook denied a conflicting write for {}.",
                names.join(", ")
            )?;
        }
        for note in &self.notes {
            writeln!(f, "\n{note}")?;
        }
        for Todo { problem, next_step, .. } in &self.todo {
            writeln!(f, "\nNot ready yet: {problem}.\nTo fix it, {next_step}.")?;
        }
        Ok(())
    }
}
