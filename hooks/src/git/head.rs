//! The part of a forecast that moves `HEAD`: resets, switches, merges and rebases.

use std::fs;

use pact_store::Result;

use super::history::{Oid, Paths};
use super::line::is_true;
use super::options::Word;
use super::{Action, Forecast, Mode, Step, Tree};
use crate::effect::Access;

impl Tree<'_> {
    fn head(&self) -> Option<Oid> {
        self.moved_to.clone().or_else(|| self.history().find("HEAD"))
    }

    /// The commit that `name` will stand for.
    pub(super) fn find(&self, name: &Word) -> Option<Oid> {
        let name = name.as_ref()?;
        match self.moved_to.as_ref().zip(name.strip_prefix("HEAD")) {
            Some((head, rest)) => self.history().find(&format!("{}{rest}", head.as_str())),
            None => self.history().find(name),
        }
    }

    /// The files in which the commit `name` differs from `HEAD`.
    pub(super) fn differing_from(&self, name: &Word) -> Result<Paths> {
        if name.as_deref() == Some("HEAD") {
            Ok(Paths::new())
        } else {
            self.differing(self.find(name).as_ref())
        }
    }

    fn differing(&self, commit: Option<&Oid>) -> Result<Paths> {
        match (self.head(), commit) {
            (Some(head), Some(commit)) => self.history().between(&head, commit),
            (None, Some(commit)) => self.history().files(commit),
            (_, None) => Ok(Paths::new()),
        }
    }

    pub(super) fn move_head(&mut self, to: Option<Oid>, mode: Mode, out: &mut Forecast) -> Result<()> {
        let different = self.differing(to.as_ref())?;
        let lost = match mode {
            Mode::Soft | Mode::Mixed | Mode::Keep => Paths::new(),
            Mode::Merge => self.staged.clone(),
            Mode::Hard => &self.dirty() | &(&self.untracked & &different),
        };
        self.forget(&lost);
        out.touch(&lost, Access::Replace);
        match mode {
            Mode::Soft => {
                out.touch(&different, Access::Commit);
                self.staged.extend(different);
            }
            Mode::Mixed => {
                let unstaged = &std::mem::take(&mut self.staged) | &different;
                out.touch(&unstaged, Access::Commit);
                self.unstaged.extend(unstaged);
            }
            Mode::Keep | Mode::Merge | Mode::Hard => out.touch(&different, Access::Arrive),
        }
        self.moved_to = to.or(self.moved_to.take());
        Ok(())
    }

    pub(super) fn switch(
        &mut self,
        to: &Word,
        create: Option<String>,
        mode: Mode,
        out: &mut Forecast,
    ) -> Result<()> {
        let commit = self.find(to).or_else(|| self.history().find_branch(to.as_ref()?));
        let stays = to.as_deref() == Some("HEAD") || (commit.is_some() && commit == self.head());
        out.switches = !stays;
        if stays {
            let current = self.repo.git_dir().and_then(|folder| fs::read_to_string(folder.join("HEAD")).ok());
            let current =
                current.as_deref().unwrap_or_default().trim().trim_start_matches("ref: refs/heads/");
            out.branches = create.or_else(|| to.clone()).filter(|name| name != "HEAD" && name != current);
        }
        self.move_head(commit, mode, out)
    }

    /// What `git checkout` makes of operands that could name a commit or files.
    pub(super) fn checkout(&self, step: &Step, operands: &[Word], mode: Mode) -> Action {
        let first = operands[0].clone();
        let is_path = |name: &String| {
            let named = self.repo.relative(&step.folder.join(name));
            let changed = |named| {
                self.unstaged
                    .iter()
                    .any(|path| path.is_within(&named) || path.as_str().ends_with(&format!("/{name}")))
            };
            operands.len() > 1
                || name.contains(['*', '?', ':'])
                || step.folder.join(name).exists()
                || named.is_some_and(changed)
        };
        // A branch that cannot be found may be made or fetched by an earlier step.
        if self.find(&first).is_none() && first.as_ref().is_some_and(is_path) {
            Action::Restore { source: None, paths: operands.to_vec(), index: false, deletes: false }
        } else if operands.len() == 1 {
            Action::Switch { to: first, create: None, mode }
        } else {
            Action::Restore {
                source: Some(first),
                paths: operands[1..].to_vec(),
                index: true,
                deletes: false,
            }
        }
    }

    pub(super) fn autostash(&self, step: &Step, chosen: Option<bool>, key: &str, out: &mut Forecast) {
        let dirty = self.dirty();
        if !dirty.is_empty()
            && chosen.unwrap_or_else(|| step.line.setting(key).is_some_and(|value| is_true(&value)))
        {
            out.set_aside = dirty;
        }
    }

    pub(super) fn merge(&mut self, revs: &[Word], commits: bool, out: &mut Forecast) -> Result<()> {
        for other in revs.iter().filter_map(|name| self.find(name)).collect::<Vec<_>>() {
            let incoming = match self.head() {
                Some(head) => self.history().incoming(&head, &other)?,
                None => self.history().files(&other)?,
            };
            self.bring(incoming, commits, out);
        }
        Ok(())
    }

    /// A rebase first checks out its new base, so the files of the commits that it replays count too.
    pub(super) fn rebase(&mut self, onto: &Word, out: &mut Forecast) -> Result<()> {
        if let Some((head, onto)) = self.head().zip(self.find(onto))
            && !self.history().contains(&head, &onto)
        {
            self.bring(self.history().between(&head, &onto)?, true, out);
        }
        Ok(())
    }

    pub(super) fn bring(&mut self, files: Paths, commits: bool, out: &mut Forecast) {
        out.touch(&files, Access::Arrive);
        if !commits {
            self.staged.extend(files);
        }
    }
}
