//! The narrow command that does what a denied git command was meant to, for the caller's files only.

use std::collections::BTreeSet;

use pact_lease::{Objection, work};
use pact_store::text::quoted;
use pact_store::{Agent, Local, Repo, RepoPath, Result, Tx};

use crate::git::{Action, Forecast, Mode, Step, Takes};

pub const PACT_COMMIT: &str =
    "run `pact commit -m TEXT`, which commits only your files and runs the hooks on them alone";

/// A longer list is left for the agent to write.
const MAX_NAMED: usize = 30;

/// One step, with all that is needed to advise on it.
pub struct Advice<'a> {
    /// The repository that the step runs in.
    pub repo: &'a Repo,
    pub step: &'a Step,
    pub forecast: &'a Forecast,
    /// The files that the same call writes before it.
    pub written: &'a BTreeSet<RepoPath>,
}

/// What `action` does to the files that it reaches.
pub fn verb(action: &Action) -> &'static str {
    match action {
        Action::Stage { .. } => "stage",
        Action::Unstage { .. } | Action::Remove { cached: true, .. } => "unstage",
        Action::Reset { mode: Mode::Soft | Mode::Mixed, .. } => "unstage or uncommit",
        Action::Commit { .. } => "commit",
        Action::Remove { .. } | Action::Clean { .. } => "delete",
        Action::Stash { .. } => "take away the changes to",
        Action::Restore { .. } | Action::Reset { .. } | Action::Switch { .. } | Action::Checkout { .. } => {
            "overwrite"
        }
        _ => "change",
    }
}

impl Advice<'_> {
    /// The next step after `objections`. It names only files that `agent` wrote, never the human's.
    pub fn narrow(&self, tx: &Tx<Local>, agent: &Agent, objections: &[Objection]) -> Result<Option<String>> {
        let objected: BTreeSet<_> = objections.iter().map(|objection| &objection.path).collect();
        let mut own = Vec::new();
        for path in self.forecast.touches.keys() {
            let Some(outer) = tx.repo().relative(&self.repo.absolute(path)) else { continue };
            let wrote = self.written.contains(path)
                || work::on(tx, &outer)?.iter().any(|work| agent.may_use(work.agent));
            if wrote && !objected.contains(&outer) {
                own.push(self.word(path));
            }
        }
        let files = if (1..=MAX_NAMED).contains(&own.len()) { own.join(" ") } else { "FILE...".into() };
        let from =
            |source: &Option<String>| format!("--source={}", source.as_ref().map_or("COMMIT".into(), quoted));
        let command = match &self.step.action {
            Action::Commit { .. } => {
                return Ok(Some(format!("{PACT_COMMIT}; or `git commit -m TEXT -- {files}`")));
            }
            Action::Stage { .. } => {
                return Ok(Some(format!(
                    "name your own files: `git add -- {files}`; `pact commit -m TEXT` stages and commits just those"
                )));
            }
            Action::Unstage { .. } | Action::Reset { mode: Mode::Mixed, .. } => "restore --staged".into(),
            Action::Reset { to, mode: Mode::Hard } if to.as_deref() != Some("HEAD") => {
                let to = to.as_ref().map_or("COMMIT".into(), quoted);
                return Ok(Some(format!(
                    "`git reset --keep {to}` moves the branch and keeps uncommitted changes; `git restore --staged --worktree -- {files}` discards your own"
                )));
            }
            Action::Reset { mode: Mode::Hard, .. } | Action::Switch { mode: Mode::Hard, .. } => {
                "restore --staged --worktree".into()
            }
            Action::Restore { source: Some(source), .. } => format!("restore {}", from(source)),
            Action::Restore { .. } | Action::Checkout { .. } => "restore".into(),
            Action::Remove { cached: true, .. } => "rm --cached".into(),
            Action::Remove { .. } => "rm".into(),
            Action::Clean { .. } => "clean -f".into(),
            Action::Stash { takes, .. } if *takes >= Takes::Untracked => "stash push -u".into(),
            Action::Stash { .. } => "stash push".into(),
            _ => return Ok(None),
        };
        Ok(Some(format!("name your own files: `git {command} -- {files}`")))
    }

    /// A pathspec for just this file, from the folder that the step runs in.
    fn word(&self, path: &RepoPath) -> String {
        match (self.step.folder == self.repo.root(), path.as_str().contains(['*', '?', '[', '\\', ':'])) {
            (true, false) => quoted(path),
            (false, false) => quoted(format_args!(":/{path}")),
            (_, true) => quoted(format_args!(":(top,literal){path}")),
        }
    }
}

/// How to get another branch without taking this one from the others.
pub fn worktree(step: &Step) -> Option<String> {
    let named = |word: &Option<String>| word.as_ref().map_or("BRANCH".into(), quoted);
    let branch = match &step.action {
        Action::Switch { to, create: Some(name), .. } => format!("-b {} {}", named(name), named(to)),
        Action::Switch { to, .. } | Action::Rebase { branch: Some(to), .. } => named(to),
        Action::Checkout { operands, .. } => named(&operands[0]),
        _ => named(&None),
    };
    Some(format!("give the branch a folder of its own: `git worktree add ../FOLDER {branch}`"))
}

/// How to run `step` so that it spares the `protected` files, if it did not single them out.
pub fn sparing<'p>(step: &Step, protected: impl Iterator<Item = &'p RepoPath>) -> Option<String> {
    let folders: BTreeSet<_> = protected.filter_map(|path| path.as_str().split('/').next()).collect();
    let excluded: Vec<_> = folders.iter().map(|folder| quoted(format_args!(":/!{folder}"))).collect();
    let excluded = excluded.join(" ");
    Some(match &step.action {
        // With `-X`, a pattern given with `-e` adds to what is deleted, so a negated one spares it.
        Action::Clean { flags, .. } => {
            let sign = if flags.iter().any(|flag| flag == "-X") { "!" } else { "" };
            let spare = |folder| {
                format!(
                    "-e {}",
                    quoted(format_args!("{sign}/{folder}{}", if sign.is_empty() { "" } else { "/**" }))
                )
            };
            format!(
                "leave it out: add `{}` to the command",
                folders.iter().map(spare).collect::<Vec<_>>().join(" ")
            )
        }
        Action::Stash { .. } => format!("leave it out: end the command with `-- {excluded}`"),
        Action::Reset { mode: Mode::Hard, .. } => {
            format!(
                "discard the rest with `git restore --staged --worktree -- :/ {excluded}`; `git reset --keep` moves the branch"
            )
        }
        _ => return None,
    })
}
