//! The edits of one run: gathered first, then written.

use std::path::{Path, PathBuf};
use std::{fs, io};

use pact_store::{Error, Harness, IoContext, Links, Replacement, Result, create_private_dir, resolve};
use serde::Serialize;

use super::Site;
use crate::doctor::Fault;

pub(crate) const SKILL: &str = "the skill that teaches the protocol";

/// What a run is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Have the hook in every harness's settings.
    Install {
        /// Also record, in the user's own settings, that the harnesses may run it.
        trust: bool,
    },
    /// Have nothing of Pact's in them.
    Remove,
}

/// What happens to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Action {
    /// It is new.
    Create,
    /// Pact's part of it changes.
    Update,
    /// Nothing but Pact's part was in it.
    Delete,
}

/// One file that is not as the goal wants it.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// The file.
    pub path: PathBuf,
    /// What happens to it.
    pub action: Action,
    /// Pact's part of it, in a few words.
    pub what: &'static str,
    #[serde(skip)]
    pub(crate) text: String,
}

impl Change {
    /// Keeps a file that would be deleted, with no settings in it.
    pub(crate) fn leave_blank(&mut self) {
        self.action = Action::Update;
        self.text = if self.path.extension().is_some_and(|kind| kind == "json") { "{}\n" } else { "" }.into();
    }
}

/// Something that keeps a harness unguarded until the user acts.
#[derive(Clone, Debug, Serialize)]
pub struct Todo {
    /// The harness.
    pub harness: Harness,
    /// Its kind.
    pub fault: Fault,
    /// What is wrong.
    pub problem: String,
    /// What the user does about it.
    pub next_step: String,
}

/// All that stands between the settings and a [`Goal`].
pub struct Plan<'a> {
    pub(crate) site: &'a Site,
    pub(crate) goal: Goal,
    /// The harnesses that it covers.
    pub harnesses: Vec<Harness>,
    /// The files to change.
    pub changes: Vec<Change>,
    /// What is left for the user once they are changed.
    pub todo: Vec<Todo>,
    /// What else the user should know.
    pub notes: Vec<String>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(site: &'a Site, goal: Goal) -> Self {
        Self { site, goal, harnesses: Vec::new(), changes: Vec::new(), todo: Vec::new(), notes: Vec::new() }
    }

    pub(crate) fn installs(&self) -> bool {
        self.goal != Goal::Remove
    }

    /// The work trees that get their own copy of a file which a linked worktree does not inherit.
    pub(crate) fn work_trees(&self) -> Vec<PathBuf> {
        let repo = &self.site.repo;
        let mut roots = vec![repo.main_root().to_owned(), repo.root().to_owned()];
        if !self.installs() {
            roots.extend(self.site.linked_worktrees());
        }
        roots.sort();
        roots.dedup();
        roots
    }

    /// Plans to replace the text of `path` with what `edit` makes of it. A missing file reads as
    /// empty, and one that `edit` empties is deleted.
    pub(crate) fn edit(
        &mut self,
        path: &Path,
        what: &'static str,
        edit: impl FnOnce(&str) -> Result<String>,
    ) -> Result<()> {
        let saved = read(path)?;
        let before = saved.as_deref().unwrap_or_default();
        // Links and variables can give one file two names. Its edits then build on each other.
        let target = resolve(path, Links::Follow);
        let earlier = self.changes.iter().position(|change| resolve(&change.path, Links::Follow) == target);
        let planned = earlier.map_or(before, |index| &self.changes[index].text);
        let text = edit(planned)?;
        if text == planned {
            return Ok(());
        }
        let action = match saved {
            None => Action::Create,
            Some(_) if text.is_empty() => Action::Delete,
            Some(_) => Action::Update,
        };
        let mut change = Change { path: path.into(), action, what, text };
        // Deleting a link would leave Pact's entries in the file behind it.
        if action == Action::Delete && path.is_symlink() {
            change.leave_blank();
        }
        match earlier {
            Some(index) => self.changes[index] = change,
            None => self.changes.push(change),
        }
        Ok(())
    }

    /// Plans a file that is wholly Pact's.
    pub(crate) fn own_file(&mut self, path: &Path, what: &'static str, text: &str) -> Result<()> {
        let text = if self.installs() { text } else { "" };
        self.edit(path, what, |_| Ok(text.into()))
    }

    /// Plans the skill at `file` in each work tree.
    pub(crate) fn skill(&mut self, file: &str) -> Result<()> {
        let text = include_str!("SKILL.md");
        self.work_trees().iter().try_for_each(|root| self.own_file(&root.join(file), SKILL, text))
    }

    pub(crate) fn ask(
        &mut self,
        harness: Harness,
        fault: Fault,
        problem: impl ToString,
        next_step: impl ToString,
    ) {
        self.todo.push(Todo {
            harness,
            fault,
            problem: problem.to_string(),
            next_step: next_step.to_string(),
        });
    }

    /// Writes the changes. Each file is replaced in one step, and only once all are written out.
    pub fn apply(&self) -> Result<()> {
        if self.installs() {
            create_private_dir(self.site.repo.state_dir())?;
        }
        let (deleted, written): (Vec<_>, Vec<_>) =
            self.changes.iter().partition(|change| change.action == Action::Delete);
        let stage = |change: &&Change| {
            // Settings are often links into a repository of dotfiles.
            Replacement::of_settings(&resolve(&change.path, Links::Follow), change.text.as_bytes())?.synced()
        };
        written
            .iter()
            .map(stage)
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .try_for_each(Replacement::commit)?;
        let roots = self.work_trees();
        for Change { path, .. } in deleted {
            fs::remove_file(path).cannot("delete", path)?;
            let inside = |folder: &&Path| roots.iter().any(|root| folder.starts_with(root) && folder != root);
            // Only an empty folder can be removed this way.
            let _ = path.ancestors().skip(1).take_while(inside).try_for_each(fs::remove_dir);
        }
        Ok(())
    }
}

/// A settings file's text, if it exists.
pub(crate) fn read(path: &Path) -> Result<Option<String>> {
    match pact_store::input::settings(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Err(unreadable(path, "the text is not UTF-8"))
        }
        read => read.map(Some).cannot("read", path),
    }
}

/// The refusal to touch a file that its harness could not read either.
pub(crate) fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::refused(
        format_args!("{} cannot be read: {cause}", path.display()),
        "correct that file and run `pact init` again; no file was changed",
    )
}
