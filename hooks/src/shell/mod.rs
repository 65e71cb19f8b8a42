//! What a shell command would write, told from its text and the files that are there.
//!
//! The command is walked as the shell would run it, with a mark in place of each value that only
//! running it would tell. Nothing is executed.

mod braces;
mod builtins;
mod expand;
mod files;
mod flow;
mod options;
mod output;
mod pattern;
mod programs;
mod scope;
mod sets;
mod syntax;
mod value;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use pact_store::{Error, Policy, Repo, Result};

use crate::effect::Effects;
use output::Stream;
use scope::Scope;

/// What `command` would do if a shell ran it in `cwd`.
///
/// # Errors
/// A command that is too deep or too large to follow is refused, since it may hide a write.
pub fn analyse(command: &str, cwd: &Path, policy: &Policy) -> Result<Effects> {
    let mut shell = Shell { policy: &policy.programs, start: cwd.into(), ..Shell::default() };
    shell.scope.cwd = Some(cwd.into());
    shell.script(command);
    shell.effects.unknown |= shell.assumes;
    match shell.exceeded {
        Some(limit) => Err(limit.into()),
        None => Ok(files::condensed(shell.effects)?),
    }
}

/// A bound on the time, memory and stack that one command may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    Depth,
    Size,
}

impl Limit {
    /// Levels of nesting.
    const DEPTH: usize = 64;
    /// Commands and pieces of words in one statement.
    const PIECES: usize = 250_000;
    /// Work in all, in steps of roughly 0.1 microseconds or 32 bytes.
    const STEPS: usize = 1_500_000;
}

impl From<Limit> for Error {
    fn from(limit: Limit) -> Self {
        let fault = match limit {
            Limit::Depth => format!("is nested more than {} levels deep", Limit::DEPTH),
            Limit::Size => "has too many steps".into(),
        };
        Self::refused(
            format_args!("the command {fault} for Pact to tell what it writes"),
            "split it into smaller commands, or save it as a script and run that",
        )
    }
}

/// Whether a command succeeds, if that can be told.
type Status = Option<bool>;

/// The state of the walk.
#[derive(Default)]
struct Shell<'p> {
    policy: &'p [pact_store::policy::Program],
    start: PathBuf,
    /// The repository around `start`, once it has been looked for.
    repo: OnceCell<Option<Repo>>,
    effects: Effects,
    scope: Scope,
    stdin: Stream,
    /// What has been printed, while a pipe, a substitution or a file takes it.
    stdout: Option<Vec<Stream>>,
    /// A `break`, `continue`, `return` or `exit` that is certain and has not yet landed.
    jump: Option<flow::Jump>,
    sets: Vec<sets::FileSet>,
    /// What the command itself has put at a path so far.
    made: HashMap<PathBuf, files::Made>,
    /// Whether any of that is a link or a copied folder.
    made_aliases: bool,
    /// Whether the walk rests on something that may be otherwise when the command runs: files come
    /// and go, and Codex may start it in another folder than it says.
    assumes: bool,
    /// How many writes and git calls were met, including those with unknown paths.
    attempts: usize,
    depth: usize,
    /// How many streams are being read, one for the other.
    reading: usize,
    steps: usize,
    exceeded: Option<Limit>,
}

impl Shell<'_> {
    /// Records that more may be written than is listed.
    fn unknown(&mut self) {
        self.effects.unknown = true;
    }

    /// Counts work, and says whether the walk may go on.
    fn spend(&mut self, steps: usize) -> bool {
        self.steps += steps;
        if self.steps > Limit::STEPS {
            self.exceeded.get_or_insert(Limit::Size);
        }
        self.exceeded.is_none()
    }

    /// Whether there is room for work that only adds precision, such as unrolling a loop.
    fn has_room(&self) -> bool {
        self.steps < Limit::STEPS / 3
    }

    fn nested<T: Default>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= 2 * Limit::DEPTH {
            self.exceeded.get_or_insert(Limit::Depth);
        }
        if !self.spend(1) {
            return T::default();
        }
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        result
    }
}
