//! Which files each step reaches, from the work tree as the steps before it would leave it.

use std::collections::BTreeMap;

use pact_store::{Repo, RepoPath, Result, git};

use super::history::{History, Oid, Paths};
use super::line::is_true;
use super::options::Word;
use super::pathspec::Pathspec;
use super::{Action, Mode, Step, Takes, clean};
use crate::effect::Access;

/// What one step would do.
#[derive(Clone, Debug, Default)]
pub struct Forecast {
    /// The files that it changes, stages or commits.
    pub touches: BTreeMap<RepoPath, Access>,
    /// The files that go into a new commit.
    pub committed: Paths,
    /// The changed files that it would put aside and bring back: always for `--autostash`, and for
    /// a commit if its hook does that.
    pub set_aside: Paths,
    /// Whether it checks out another commit in place of the current branch.
    pub switches: bool,
    /// The new branch that it starts where `HEAD` is.
    pub branches: Option<String>,
    /// The ids of the stash entries that it applies or drops.
    pub entries: Vec<String>,
    /// Whether it makes a stash entry.
    pub stashes: bool,
}

impl Forecast {
    pub(super) fn touch<'p>(&mut self, paths: impl IntoIterator<Item = &'p RepoPath>, access: Access) {
        for path in paths {
            self.touches
                .entry(path.clone())
                .and_modify(|known| *known = access.max(*known))
                .or_insert(access);
        }
    }
}

/// A stash entry.
pub(super) enum Entry {
    Stored(Oid),
    /// One that an earlier step will make, of these files.
    Planned(Paths),
}

/// A work tree's uncommitted changes, moved on by each step that is foreseen.
pub struct Tree<'a> {
    pub(super) repo: &'a Repo,
    pub(super) staged: Paths,
    pub(super) unstaged: Paths,
    pub(super) untracked: Paths,
    pub(super) watched: Vec<RepoPath>,
    pub(super) moved_to: Option<Oid>,
    stash: Option<Vec<Entry>>,
}

impl<'a> Tree<'a> {
    /// Reads the work tree. Of the files that git ignores, only the `watched` ones are reported.
    pub fn read(repo: &'a Repo, watched: Vec<RepoPath>) -> Result<Self> {
        let status = git::status(repo, &[])?;
        let those = |is: fn(&git::Change) -> bool| {
            status.iter().filter(|file| is(file)).map(|file| file.path.clone()).collect()
        };
        Ok(Self {
            repo,
            staged: those(|file| file.staged),
            unstaged: those(|file| file.unstaged),
            untracked: those(|file| file.untracked),
            watched,
            moved_to: None,
            stash: None,
        })
    }

    /// Notes that `paths` will have been written by the time of the next step.
    pub fn written(&mut self, mut paths: Vec<RepoPath>) -> Result<()> {
        paths.retain(|path| !self.unstaged.contains(path) && !self.untracked.contains(path));
        let ignored: Paths = git::ignored(self.repo, &paths)?.into_iter().collect();
        for path in paths.into_iter().filter(|path| !ignored.contains(path)) {
            let tracked = self.repo.absolute(&path).symlink_metadata().is_ok();
            if tracked { &mut self.unstaged } else { &mut self.untracked }.insert(path);
        }
        Ok(())
    }

    /// What `step` would do. The tree then stands as the step would leave it.
    pub fn foresee(&mut self, step: &Step) -> Result<Forecast> {
        let mut forecast = Forecast::default();
        self.apply(step, &step.action, &mut forecast)?;
        Ok(forecast)
    }

    fn apply(&mut self, step: &Step, action: &Action, out: &mut Forecast) -> Result<()> {
        match action {
            Action::Read | Action::Bookkeeping | Action::Files | Action::Unknown => {}
            Action::Stage { paths, untracked } => {
                out.touch(&self.stage(step, paths, *untracked), Access::Commit)
            }
            Action::Unstage { source, paths } => {
                let different = self.differing_from(source)?;
                let reset = self.select(step, paths, &self.staged | &different);
                self.staged = &(&self.staged - &reset) | &(&reset & &different);
                self.unstaged.extend(reset.iter().cloned());
                out.touch(&reset, Access::Commit);
            }
            Action::Commit { staged, paths, hooks } => {
                if let Some(paths) = paths {
                    self.stage(step, paths, false);
                    out.committed = self.select(step, paths, self.staged.clone());
                }
                if *staged {
                    out.committed = self.staged.clone();
                }
                self.staged = &self.staged - &out.committed;
                out.set_aside = if *hooks { self.dirty() } else { Paths::new() };
                out.touch(&out.committed.clone(), Access::Commit);
            }
            Action::Restore { source, paths, index, deletes } => {
                let mut changed = self.unstaged.clone();
                if let Some(source) = source {
                    changed.extend(&self.staged | &self.differing_from(source)?);
                    if let Some(commit) = self.find(source).filter(|_| !deletes) {
                        changed = &changed & &self.history().files(&commit)?;
                    }
                }
                let restored = self.select(step, paths, changed);
                self.forget(&restored);
                if let Some(source) = source {
                    let left = &restored & &self.differing_from(source)?;
                    if *index { &mut self.staged } else { &mut self.unstaged }.extend(left);
                }
                out.touch(&restored, Access::Replace);
            }
            Action::Remove { paths, cached } => {
                let removed = self.select(step, paths, self.history().tracked()?);
                self.forget(&removed);
                self.staged.extend(removed.iter().cloned());
                if *cached {
                    self.untracked.extend(removed.iter().cloned());
                }
                out.touch(&removed, if *cached { Access::Commit } else { Access::Replace });
            }
            Action::Clean { paths, flags } => {
                let deleted = clean::deleted(
                    self.repo,
                    step,
                    paths,
                    flags,
                    self.untracked.iter().chain(&self.watched),
                )?;
                let deleted = &deleted - &self.staged;
                self.forget(&deleted);
                out.touch(&deleted, Access::Replace);
            }
            Action::Reset { to, mode } => self.move_head(self.find(to), *mode, out)?,
            Action::Switch { to, create, mode } => self.switch(to, create.clone().flatten(), *mode, out)?,
            Action::Checkout { operands, mode } => {
                self.apply(step, &self.checkout(step, operands, *mode), out)?
            }
            Action::Merge { revs, autostash, commits } => {
                self.autostash(step, *autostash, "merge.autostash", out);
                self.merge(revs, *commits, out)?;
            }
            Action::Rebase { onto, branch, autostash } => {
                self.autostash(step, *autostash, "rebase.autostash", out);
                if let Some(branch) = branch {
                    self.switch(branch, None, Mode::Keep, out)?;
                }
                self.rebase(onto, out)?;
            }
            Action::Pull { revs, rebase, autostash } => {
                let setting = |key| step.line.setting(key).map(|value| is_true(&value));
                let autostash = autostash.or_else(|| setting("pull.autostash"));
                let pull = if rebase.or_else(|| setting("pull.rebase")).unwrap_or(false) {
                    Action::Rebase { onto: revs[0].clone(), branch: None, autostash }
                } else {
                    Action::Merge { revs: revs.clone(), autostash, commits: true }
                };
                self.apply(step, &pull, out)?;
            }
            Action::Pick { revs, commits } => {
                self.bring(
                    self.history().changed_by(revs.iter().flatten().map(String::as_str))?,
                    *commits,
                    out,
                );
            }
            Action::Stash { paths, takes } => self.stash(step, paths, *takes, out)?,
            Action::Unstash { entry, applies, drops } => self.unstash(entry, *applies, *drops, out)?,
            Action::SetAside => out.set_aside = self.dirty(),
            Action::ClearStash => {
                for entry in self.entries().drain(..) {
                    if let Entry::Stored(id) = entry {
                        out.entries.push(id.as_str().into());
                    }
                }
            }
        }
        Ok(())
    }

    fn stage(&mut self, step: &Step, paths: &[Word], untracked: bool) -> Paths {
        let changed = if untracked { &self.unstaged | &self.untracked } else { self.unstaged.clone() };
        let added = self.select(step, paths, changed);
        self.forget(&added);
        self.staged.extend(added.iter().cloned());
        added
    }

    fn stash(&mut self, step: &Step, paths: &[Word], takes: Takes, out: &mut Forecast) -> Result<()> {
        let mut changed = if takes == Takes::Staged { self.staged.clone() } else { self.dirty() };
        if takes >= Takes::Untracked {
            changed.extend(self.untracked.iter().cloned());
        }
        if takes == Takes::Ignored {
            changed.extend(git::ignored(self.repo, &self.watched)?);
        }
        let taken = self.select(step, paths, changed);
        self.forget(&taken);
        out.touch(&taken, Access::Replace);
        out.stashes = true;
        // With nothing to take, git makes no entry, and a later pop gets an older one.
        if !taken.is_empty() {
            self.entries().insert(0, Entry::Planned(taken));
        }
        Ok(())
    }

    fn unstash(&mut self, name: &Word, applies: bool, drops: bool, out: &mut Forecast) -> Result<()> {
        let (history, Some(name)) = (self.history(), name) else { return Ok(()) };
        let number =
            name.trim_start_matches("refs/").trim_start_matches("stash").trim_matches(['@', '{', '}']);
        let position =
            if number.is_empty() { Some(0) } else { number.parse().ok().filter(|_| number.len() < 7) };
        let entries = self.entries();
        let named = position.map_or_else(|| history.find(name).map(Entry::Stored), |_| None);
        let position = position.filter(|position| *position < entries.len());
        let files = match position.map(|position| &entries[position]).or(named.as_ref()) {
            Some(Entry::Stored(id)) => {
                out.entries.push(id.as_str().into());
                if applies { history.stashed(id)? } else { Paths::new() }
            }
            Some(Entry::Planned(files)) if applies => files.clone(),
            _ => Paths::new(),
        };
        if let Some(position) = position.filter(|_| drops) {
            entries.remove(position);
        }
        out.touch(&files, Access::Edit);
        self.unstaged.extend(files);
        Ok(())
    }

    fn entries(&mut self) -> &mut Vec<Entry> {
        let history = self.history();
        self.stash.get_or_insert_with(|| history.stash().into_iter().map(Entry::Stored).collect())
    }

    pub(super) fn history(&self) -> History<'a> {
        History(self.repo)
    }

    /// The tracked files with uncommitted changes.
    pub(super) fn dirty(&self) -> Paths {
        &self.staged | &self.unstaged
    }

    pub(super) fn forget(&mut self, paths: &Paths) {
        for changes in [&mut self.staged, &mut self.unstaged, &mut self.untracked] {
            changes.retain(|path| !paths.contains(path));
        }
    }

    fn select(&self, step: &Step, words: &[Word], mut among: Paths) -> Paths {
        let pathspec = Pathspec::new(self.repo, &step.folder, step.line.magic, words);
        // Codex does not tell the hook in which folder a command runs. A name that is nowhere in
        // the folder that it does tell must be meant from a folder below.
        let is_missing = |word: &&String| {
            let named = self.repo.relative(&step.folder.join(word));
            named.is_some_and(|named| {
                self.repo.absolute(&named).symlink_metadata().is_err()
                    && !among.iter().any(|path| path.is_within(&named))
            })
        };
        let tails: Vec<_> = words
            .iter()
            .flatten()
            .filter(is_missing)
            .map(|word| format!("/{}", word.trim_matches('/')))
            .collect();
        let has_tail =
            |path: &RepoPath| path.ancestors().any(|path| tails.iter().any(|tail| path.ends_with(tail)));
        among.retain(|path| pathspec.matches(path) || has_tail(path));
        among
    }
}
