//! Recognising a reviewed change after the base changed the same file.
//!
//! The base's change is undone on the head's content by a three-way merge, which must give the
//! reviewed bytes. Merging forward again must then give the head, or a head that dropped the
//! base's change would pass.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use pact_store::{IoContext, Repo, RepoPath, Result};

use super::chain::{Chain, Shift, State, Step};
use super::objects::{self, Objects, RAW, Range, git};
use crate::Mode;
use crate::content::{self, Content};

/// How far back the base's history is searched for the content that a review started from.
const BASE_VERSIONS: &str = "--max-count=200";
/// Each pair of the branch's own versions of a file may cost two merges.
const BRANCH_VERSIONS: &str = "--max-count=16";

/// How many of the base's latest versions each of those is merged back onto.
const UNDONE_VERSIONS: usize = 8;

/// The files that the base has changed since each commit that a review started from. Where the
/// branch no longer has that commit, any may have.
#[derive(Default)]
pub(super) struct Moved<'a>(BTreeMap<&'a str, Option<BTreeSet<RepoPath>>>);

impl<'a> Moved<'a> {
    /// Whether the base may have changed `path` since one of `starts`. If not, it has no shifts.
    pub fn may_hold(
        &mut self,
        repo: &Repo,
        range: &Range,
        path: &RepoPath,
        starts: &[&'a str],
    ) -> Result<bool> {
        for start in starts {
            if !self.0.contains_key(start) {
                self.0.insert(start, changed_since(repo, range, start)?);
            }
        }
        Ok(starts.iter().any(|start| self.0[start].as_ref().is_none_or(|paths| paths.contains(path))))
    }
}

fn changed_since(repo: &Repo, range: &Range, start: &str) -> Result<Option<BTreeSet<RepoPath>>> {
    let shared = |other: &str| git(repo, "merge-base").args(["--end-of-options", start, other]).text().ok();
    let is_on_branch = shared(&range.head).as_deref() == Some(start);
    let Some(fork) = shared(&range.merge_base).filter(|_| is_on_branch) else { return Ok(None) };
    let raw = git(repo, "diff-tree").args(RAW).args([&fork, &range.merge_base, "--"]).bytes()?;
    Ok(Some(objects::differences(&raw)?.into_iter().map(|difference| difference.path).collect()))
}

/// Adds the shifts that make `chain` whole, as far as there are any. `starts` are the commits that
/// its records were proposed on, which a clone may lack.
pub(super) fn find_shifts(
    repo: &Repo,
    range: &Range,
    path: &RepoPath,
    starts: &[&str],
    chain: &mut Chain,
) -> Result<()> {
    let at = |commit: &str| -> Result<_> {
        Ok(content::committed(repo, commit, std::slice::from_ref(path))?.remove(path).flatten())
    };
    let base = at(&range.merge_base)?;
    let ends: Vec<_> = [base.clone(), at(&range.head)?].into_iter().flatten().collect();
    let mut known: Vec<_> = starts.iter().filter_map(|start| at(start).ok().flatten()).collect();
    let sides = |chain: &Chain, known: &[Content]| -> Vec<Content> {
        let mut befores = Vec::new();
        for content in known {
            let state = Some(content.version());
            if chain.steps.iter().any(|step| step.before == state) && !befores.contains(content) {
                befores.push(content.clone());
            }
        }
        befores
    };
    if let [base, head] = &ends[..] {
        add_shifts(repo, chain, base, head, &sides(chain, &known))?;
    }
    if chain.is_whole() {
        return Ok(());
    }
    // Reviews may have been made between several rebases, or on commits that are gone.
    let mut branch =
        history(repo, path, &[BRANCH_VERSIONS, &format!("{}..{}", range.merge_base, range.head)])?;
    branch.extend(ends.into_iter().filter(|end| !branch.contains(end)).collect::<Vec<_>>());
    let earlier = history(repo, path, &[BASE_VERSIONS, &range.merge_base])?;
    known.extend(earlier.iter().chain(&branch).cloned());
    // A rebase rewrites the commit that a review started from. Undoing the base's change gives it back.
    for earlier in earlier.iter().take(UNDONE_VERSIONS) {
        let found: Vec<_> = sides(chain, &known).iter().map(Content::version).collect();
        let is_lost = |step: &Step| step.before.is_some_and(|before| !found.contains(&before));
        let Some(base) = base.as_ref().filter(|_| chain.steps.iter().any(is_lost)) else { break };
        for version in &branch {
            known.extend(merge(repo, base, version, earlier)?);
        }
    }
    let befores = sides(chain, &known);
    for from in &branch {
        for to in branch.iter().filter(|to| *to != from) {
            add_shifts(repo, chain, from, to, &befores)?;
            if chain.is_whole() {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn add_shifts(
    repo: &Repo,
    chain: &mut Chain,
    from: &Content,
    to: &Content,
    befores: &[Content],
) -> Result<()> {
    let state = |content: &Content| -> State { Some(content.version()) };
    for before in befores.iter().filter(|before| *before != from) {
        let Some(after) = merge(repo, from, to, before)? else { continue };
        if after != *before
            && chain.reached_from(state(before)).contains(&state(&after))
            && merge(repo, before, &after, from)?.as_ref() == Some(to)
        {
            chain.shifts.push(Shift {
                from: state(from),
                to: state(to),
                before: state(before),
                after: state(&after),
            });
        }
    }
    Ok(())
}

/// Each content that `path` had before or after the commits that `revisions` select.
pub(super) fn history(repo: &Repo, path: &RepoPath, revisions: &[&str]) -> Result<Vec<Content>> {
    let commits = git(repo, "rev-list").arg("--full-history").args(revisions).paths([path]).bytes()?;
    let flags = ["--stdin", "--no-commit-id", "--root", "-m"];
    let raw = git(repo, "diff-tree").args(flags).args(RAW).paths([path]).input(commits).bytes()?;
    let mut files = Vec::new();
    for difference in objects::differences(&raw)?.into_iter().filter(|difference| difference.path == *path) {
        for file in [difference.old, difference.new].into_iter().flatten() {
            if file.blob().is_some() && !files.contains(&file) {
                files.push(file);
            }
        }
    }
    Objects::read(repo, files.iter().map(|file| file.id.as_str()), |objects| {
        files.iter().map(|file| Ok(Content { mode: file.mode, bytes: objects.bytes(file)? })).collect()
    })
}

/// The three-way merge of two changes to `origin`, unless they conflict.
fn merge(repo: &Repo, origin: &Content, ours: &Content, theirs: &Content) -> Result<Option<Content>> {
    fn one_sided<'a, T: PartialEq>(origin: &T, ours: &'a T, theirs: &'a T) -> Option<&'a T> {
        if origin == ours { Some(theirs) } else { (origin == theirs || ours == theirs).then_some(ours) }
    }
    let sides = [ours, origin, theirs];
    let mode = one_sided(&origin.mode, &ours.mode, &theirs.mode);
    let Some(&mode) =
        mode.filter(|_| sides.iter().all(|side| matches!(side.mode, Mode::File | Mode::Executable)))
    else {
        return Ok(None);
    };
    if let Some(bytes) = one_sided(&origin.bytes, &ours.bytes, &theirs.bytes) {
        return Ok(Some(Content { mode, bytes: bytes.clone() }));
    }
    let folder = tempfile::tempdir().cannot("write in", std::env::temp_dir())?;
    let files = ["ours", "origin", "theirs"].map(|name| folder.path().join(name));
    for (file, side) in files.iter().zip(sides) {
        fs::write(file, &side.bytes).cannot("write", file)?;
    }
    let merged = git(repo, "merge-file").args(["--stdout", "--quiet"]).args(&files).output()?;
    Ok(merged.status.success().then_some(Content { mode, bytes: merged.stdout }))
}
