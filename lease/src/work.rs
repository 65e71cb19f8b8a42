//! Uncommitted work: which agent has written which file since it was last committed. It outlasts
//! the lease, so that ending a turn does not leave the work to anyone's `git checkout`.

use std::collections::HashSet;

use pact_store::git::{self, Git};
use pact_store::{Agent, AgentId, Local, RepoPath, Result, Sha256, Stamp, Timestamp, Tx, calls};
use rusqlite::{Row, params};
use strum::{Display, EnumString};

use crate::lifetime::{self, End};
use crate::versions::{self, Origin};
use crate::{LeaseKind, automatic, generated, lease};

pact_store::stored_as_text!(Title);

/// An author's right to a file. Every title makes it an author for review.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Title {
    /// The work is its own: others may not discard or commit it.
    Owner,
    /// It may have written the file, or has handed the work on.
    Contributor,
}

/// One agent's uncommitted writes to one file.
#[derive(Clone, Debug)]
pub struct Work {
    /// The file.
    pub path: RepoPath,
    /// The author.
    pub agent: AgentId,
    /// When it last wrote.
    pub at: Timestamp,
    /// The file just after that.
    pub stamp: Stamp,
    /// The author's right to it.
    pub title: Title,
    sha: Option<Sha256>,
}

impl Work {
    /// Whether the author can object to others discarding or committing it.
    pub fn is_owned(&self) -> bool {
        self.title == Title::Owner
    }

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            agent: row.get(2)?,
            path: row.get(3)?,
            at: row.get(4)?,
            stamp: row.get(5)?,
            sha: row.get(6)?,
            title: row.get(7)?,
        })
    }

    fn save(&self, tx: &Tx<Local>) -> Result<()> {
        let Self { path, agent, at, stamp, title, sha } = self;
        let values = params![tx.repo().key(path), tx.repo().tree(), agent, path, at, stamp, sha, title];
        tx.run("REPLACE INTO work VALUES (?,?,?,?,?,?,?,?)", values).map(drop)
    }

    fn delete(&self, tx: &Tx<Local>) -> Result<()> {
        let values = params![tx.repo().key(&self.path), tx.repo().tree(), self.agent];
        tx.run("DELETE FROM work WHERE key=? AND tree=? AND agent=?", values).map(drop)
    }
}

/// The work recorded on `path` in this worktree. Some may have been committed since: see [`settle`].
pub fn on(tx: &Tx<Local>, path: &RepoPath) -> Result<Vec<Work>> {
    let values = params![tx.repo().key(path), tx.repo().tree()];
    tx.all("SELECT * FROM work WHERE key=? AND tree=?", values, Work::from_row)
}

/// All work recorded in this worktree.
pub fn all(tx: &Tx<Local>) -> Result<Vec<Work>> {
    tx.all("SELECT * FROM work WHERE tree=?", [tx.repo().tree()], Work::from_row)
}

/// The agents that have work recorded, in any worktree.
pub(crate) fn authors(tx: &Tx<Local>) -> Result<Vec<AgentId>> {
    tx.all("SELECT DISTINCT agent FROM work", [], |row| row.get(0))
}

/// Forgets the work in worktrees that have been removed, where nothing would ever settle it.
pub(crate) fn forget_removed_trees(tx: &Tx<Local>) -> Result<()> {
    let trees: Vec<String> = tx.all("SELECT DISTINCT tree FROM work", [], |row| row.get(0))?;
    let mut removed = trees.iter().filter(|tree| !tx.repo().has_tree(tree));
    removed.try_for_each(|tree| tx.run("DELETE FROM work WHERE tree=?", [tree]).map(drop))
}

/// Records that `agent` has just written `path`, which git does not ignore, and keeps its bytes.
pub fn record(tx: &Tx<Local>, agent: &Agent, path: &RepoPath) -> Result<()> {
    let version = versions::keep(tx, path, Origin::Written, Some(&agent.name))?;
    let (stamp, sha) = (version.stamp, version.sha);
    Work { path: path.clone(), agent: agent.id, at: tx.now(), stamp, sha, title: Title::Owner }.save(tx)?;
    if generated::is_lockfile(path) { automatic::give_back(tx, agent, path) } else { Ok(()) }
}

/// Records that `agent` may have written `path`, which bars it from accepting that file.
pub fn suspect(tx: &Tx<Local>, agent: AgentId, path: &RepoPath) -> Result<()> {
    if on(tx, path)?.iter().any(|work| work.agent == agent) {
        return Ok(());
    }
    // With no bytes: if it put back the committed ones, that would look like a commit of all work.
    let stamp = versions::latest(tx, path)?.map_or(Stamp::ABSENT, |last| last.stamp);
    Work { path: path.clone(), agent, at: tx.now(), stamp, sha: None, title: Title::Contributor }.save(tx)
}

/// Makes `agent` the only owner of the work in `path`, and returns the former owners.
pub(crate) fn take_over(tx: &Tx<Local>, agent: AgentId, path: &RepoPath) -> Result<Vec<AgentId>> {
    let mut former = Vec::new();
    let all = on(tx, path)?;
    for work in all.iter().filter(|work| work.is_owned() && work.agent != agent) {
        former.push(work.agent);
        Work { title: Title::Contributor, ..work.clone() }.save(tx)?;
    }
    if let Some(last) = all.into_iter().max_by_key(|work| work.at) {
        Work { agent, title: Title::Owner, ..last }.save(tx)?;
    }
    Ok(former)
}

pub(crate) fn bequeath(tx: &Tx<Local>, from: AgentId, to: AgentId) -> Result<()> {
    tx.run("UPDATE OR REPLACE work SET agent=?2 WHERE agent=?1 AND title='owner'", [from, to])?;
    tx.run("UPDATE OR IGNORE work SET agent=?2 WHERE agent=?1", [from, to]).map(drop)
}

/// Forgets the work on `paths` that has been committed, and ends the automatic leases on it.
pub fn settle(tx: &Tx<Local>, paths: &[RepoPath]) -> Result<()> {
    let mut recorded = Vec::new();
    for path in paths {
        recorded.extend(on(tx, path)?);
    }
    if recorded.is_empty() {
        return Ok(());
    }
    let paths: Vec<_> = recorded.iter().map(|work| work.path.clone()).collect();
    settle_against(tx, recorded, &git::status(tx.repo(), &paths)?)
}

/// Like [`settle`], for `recorded` work that is older than the `status` that the caller has read.
pub fn settle_against(tx: &Tx<Local>, recorded: Vec<Work>, status: &[git::Change]) -> Result<()> {
    let repo = tx.repo();
    if repo.git_dir().is_none() {
        return Ok(());
    }
    let dirty: HashSet<_> = status.iter().map(|change| repo.key(&change.path)).collect();
    for work in recorded {
        let now = Stamp::of(&repo.absolute(&work.path));
        let committed = if dirty.contains(&repo.key(&work.path)) {
            is_superseded(tx, &work, now)?
        } else {
            // A running command may have discarded it, which its own check must still see.
            let changed = if now == Stamp::ABSENT { i64::MAX } else { now.changed };
            (now == work.stamp || !calls::is_unchecked(tx, changed)?)
                && !awaits_restore(tx, &work.path)?
                && !is_dirty_in_submodule(tx, &work.path)
        };
        if committed {
            forget(tx, &work)?;
        }
    }
    Ok(())
}

/// Whether the file is clean only because another agent has just discarded the work in it.
fn awaits_restore(tx: &Tx<Local>, path: &RepoPath) -> Result<bool> {
    let is_fresh = |last: versions::Version| {
        last.origin == Origin::Overwrite && tx.now().since(last.at) < automatic::TTL
    };
    Ok(versions::latest(tx, path)?.is_some_and(is_fresh))
}

/// Like [`settle`], for a file that has just been changed and held the bytes `before` until then.
pub(crate) fn settle_before_change(tx: &Tx<Local>, path: &RepoPath, before: Sha256) -> Result<()> {
    let Some(last) = on(tx, path)?.into_iter().max_by_key(|work| work.at) else { return Ok(()) };
    if committed_bytes(tx, path)? == Some(before) { forget(tx, &last) } else { Ok(()) }
}

/// Forgets committed work with all that came before it, and ends the automatic leases on it.
fn forget(tx: &Tx<Local>, committed: &Work) -> Result<()> {
    let mut leases = Vec::new();
    for work in on(tx, &committed.path)? {
        if work.at <= committed.at && !calls::is_writing(tx, work.agent, &work.path)? {
            work.delete(tx)?;
            leases.extend(lease::at(tx, tx.repo().key(&work.path).as_str())?.into_iter().filter(|lease| {
                let its_own = lease.agent == work.agent && lease.applies_here(tx);
                its_own && lease.kind == LeaseKind::Automatic && lease.git_index != lease::git_index(tx)
            }));
        }
    }
    lifetime::end(tx, &leases, End::Committed)
}

/// Whether the file is dirty only because someone changed it again after the work was committed.
fn is_superseded(tx: &Tx<Local>, work: &Work, now: Stamp) -> Result<bool> {
    if now == work.stamp || work.sha.is_none() || lease::git_index(tx).changed < work.stamp.changed {
        return Ok(false);
    }
    let latest = versions::latest(tx, &work.path)?;
    let same_bytes = latest.is_some_and(|last| last.stamp == now && last.sha == work.sha);
    Ok(!same_bytes && committed_bytes(tx, &work.path)? == work.sha)
}

fn committed_bytes(tx: &Tx<Local>, path: &RepoPath) -> Result<Option<Sha256>> {
    let blob = Git::new(tx.repo().root(), "cat-file").args(["blob", &format!("HEAD:{path}")]).output()?;
    Ok(blob.status.success().then(|| Sha256::of(blob.stdout)))
}

/// The status of a submodule does not list its files.
fn is_dirty_in_submodule(tx: &Tx<Local>, path: &RepoPath) -> bool {
    let root = tx.repo().root();
    let inner =
        path.ancestors().skip(1).find(|folder| *folder != "." && root.join(folder).join(".git").exists());
    inner.is_some_and(|folder| {
        let status =
            Git::new(&root.join(folder), "status").args(["--porcelain", "--"]).arg(root.join(path.as_str()));
        status.bytes().is_ok_and(|output| !output.is_empty())
    })
}

/// Settles the files under automatic leases, if git's index has changed since they were taken.
pub fn settle_leased(tx: &Tx<Local>) -> Result<()> {
    let index = lease::git_index(tx);
    let mut stale = lease::of_kind(tx, LeaseKind::Automatic)?;
    stale.retain(|lease| lease.applies_here(tx) && lease.git_index != index);
    settle(tx, &Vec::from_iter(stale.iter().filter_map(|lease| lease.path().cloned())))?;
    // Git need not be asked again until the index changes again.
    for lease in stale {
        if lease.delete(tx)? {
            crate::Lease { git_index: index, ..lease }.save(tx)?;
        }
    }
    Ok(())
}
