//! The table of leases. A claim is a row that names its unit, and one more for each of its paths.

use std::time::Duration;

use pact_store::{AgentId, Local, RepoPath, Result, Stamp, Timestamp, Tx};
use rusqlite::{Row, params};
use serde::Serialize;
use strum::{Display, EnumString};

use crate::Scope;
use crate::claims::Unit;

pact_store::stored_as_text!(LeaseKind);

/// How a lease was taken, which decides how it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum LeaseKind {
    /// By the first write to one file.
    Automatic,
    /// By `pact lease`.
    Explicit,
    /// By `pact claim`. It holds in every worktree.
    Claim,
}

/// One agent's hold on a scope.
#[derive(Clone, Debug, Serialize)]
pub struct Lease {
    /// The holder.
    #[serde(skip)]
    pub agent: AgentId,
    /// What it covers. A claim's own row covers nothing.
    #[serde(rename = "path")]
    pub scope: Option<Scope>,
    /// How it was taken.
    pub kind: LeaseKind,
    /// The unit of work, for a claim.
    pub unit: Option<Unit>,
    /// The worktree that it was taken in, which is empty for the main checkout.
    #[serde(rename = "worktree")]
    pub tree: String,
    /// When it was taken.
    pub since: Timestamp,
    /// How long it outlasts the holder's last sign of life.
    #[serde(skip)]
    pub ttl: Duration,
    /// What it is for, in the holder's words.
    pub reason: String,
    /// Git's index when it was taken. Nothing was committed while this stays the same.
    #[serde(skip)]
    pub(crate) git_index: Stamp,
}

impl Lease {
    pub(crate) fn new(
        tx: &Tx<Local>,
        agent: AgentId,
        kind: LeaseKind,
        scope: Option<Scope>,
        ttl: Duration,
    ) -> Self {
        let (tree, since) = (tx.repo().tree().into(), tx.now());
        Self {
            agent,
            scope,
            kind,
            unit: None,
            tree,
            since,
            ttl,
            reason: String::new(),
            git_index: git_index(tx),
        }
    }

    /// Whether it binds writers in the worktree that `tx` was opened from.
    pub fn applies_here(&self, tx: &Tx<Local>) -> bool {
        self.kind == LeaseKind::Claim || self.tree == tx.repo().tree()
    }

    /// The one path that it names, unless it is a glob or a bare claim.
    pub fn path(&self) -> Option<&RepoPath> {
        self.scope.as_ref().filter(|scope| scope.is_literal()).map(|scope| &scope.path)
    }

    /// What the log calls it: its scope, or else its unit.
    pub fn subject(&self) -> String {
        self.scope.as_ref().map_or_else(|| self.unit_text().into(), Scope::to_string)
    }

    pub(crate) fn covers(&self, tx: &Tx<Local>, path: &RepoPath) -> bool {
        let repo = tx.repo();
        self.scope.as_ref().is_some_and(|scope| match self.kind {
            LeaseKind::Automatic => repo.key(&scope.path) == repo.key(path),
            _ => scope.covers(repo, path),
        })
    }

    fn unit_text(&self) -> &str {
        self.unit.as_ref().map_or("", Unit::as_str)
    }

    fn key_and_glob(&self, tx: &Tx<Local>) -> (String, &str) {
        self.scope
            .as_ref()
            .map(|scope| (tx.repo().key(&scope.path).to_string(), &*scope.glob))
            .unwrap_or_default()
    }

    pub(crate) fn save(&self, tx: &Tx<Local>) -> Result<()> {
        let (key, glob) = self.key_and_glob(tx);
        let (path, ttl) = (self.scope.as_ref().map(|scope| &scope.path), millis(self.ttl));
        let Self { tree, agent, kind, since, reason, git_index, .. } = self;
        let values =
            params![key, tree, agent, kind, glob, self.unit_text(), path, since, ttl, reason, git_index];
        tx.run("REPLACE INTO leases VALUES (?,?,?,?,?,?,?,?,?,?,?)", values).map(drop)
    }

    /// Returns whether the row was still there.
    pub(crate) fn delete(&self, tx: &Tx<Local>) -> Result<bool> {
        let (key, glob) = self.key_and_glob(tx);
        let sql = "DELETE FROM leases WHERE key=? AND tree=? AND agent=? AND kind=? AND glob=? AND unit=?";
        Ok(tx.run(sql, params![key, self.tree, self.agent, self.kind, glob, self.unit_text()])? > 0)
    }

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let glob = row.get(4)?;
        Ok(Self {
            tree: row.get(1)?,
            agent: row.get(2)?,
            kind: row.get(3)?,
            unit: row.get::<_, String>(5)?.parse().ok(),
            scope: row.get::<_, Option<RepoPath>>(6)?.map(|path| Scope { path, glob }),
            since: row.get(7)?,
            ttl: Duration::from_millis(row.get::<_, i64>(8)?.unsigned_abs()),
            reason: row.get(9)?,
            git_index: row.get(10)?,
        })
    }
}

fn millis(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

pub(crate) fn git_index(tx: &Tx<Local>) -> Stamp {
    tx.repo().git_dir().map_or(Stamp::ABSENT, |git_dir| Stamp::of(&git_dir.join("index")))
}

/// The rows, in any worktree, whose scope starts exactly at `key`. Claims' own rows are at `""`.
pub(crate) fn at(tx: &Tx<Local>, key: &str) -> Result<Vec<Lease>> {
    tx.all("SELECT * FROM leases WHERE key=?", [key], Lease::from_row)
}

/// The rows, in any worktree, whose scope starts at, above or below `path`.
pub(crate) fn around(tx: &Tx<Local>, path: &RepoPath) -> Result<Vec<Lease>> {
    let key = tx.repo().key(path);
    let below = "SELECT * FROM leases WHERE key>? AND key<? AND key!='.'";
    let mut leases = tx.all(below, crate::scope::range_below(&key), Lease::from_row)?;
    for folder in key.ancestors() {
        leases.extend(at(tx, folder)?);
    }
    Ok(leases)
}

/// Every row.
pub(crate) fn all(tx: &Tx<Local>) -> Result<Vec<Lease>> {
    tx.all("SELECT * FROM leases", [], Lease::from_row)
}

/// The agents that have rows. It steps through the index from one to the next.
pub(crate) fn agents(tx: &Tx<Local>) -> Result<Vec<AgentId>> {
    let sql = "WITH RECURSIVE found(id) AS (SELECT min(agent) FROM leases
        UNION ALL SELECT (SELECT min(agent) FROM leases WHERE agent>id) FROM found WHERE id IS NOT NULL)
        SELECT id FROM found WHERE id IS NOT NULL";
    tx.all(sql, [], |row| row.get(0))
}

/// Every row of one kind.
pub(crate) fn of_kind(tx: &Tx<Local>, kind: LeaseKind) -> Result<Vec<Lease>> {
    let each = agents(tx)?.into_iter().map(|agent| held_as(tx, agent, kind));
    Ok(each.collect::<Result<Vec<_>>>()?.concat())
}

/// The agent's rows, in any worktree.
pub(crate) fn of(tx: &Tx<Local>, agent: AgentId) -> Result<Vec<Lease>> {
    tx.all("SELECT * FROM leases WHERE agent=?", [agent], Lease::from_row)
}

/// The agent's rows of one kind.
pub(crate) fn held_as(tx: &Tx<Local>, agent: AgentId, kind: LeaseKind) -> Result<Vec<Lease>> {
    tx.all("SELECT * FROM leases WHERE agent=? AND kind=?", params![agent, kind], Lease::from_row)
}

/// The agent's first `limit` rows that are not of claims, and how many more it has, up to `most`.
pub(crate) fn first_of(
    tx: &Tx<Local>,
    agent: AgentId,
    limit: u32,
    most: usize,
) -> Result<(Vec<Lease>, usize)> {
    let rows = "FROM leases WHERE agent=? AND kind IN ('automatic','explicit')";
    let mut first = tx.all(&format!("SELECT * {rows} LIMIT ?+1"), params![agent, limit], Lease::from_row)?;
    if first.len() <= limit as usize {
        return Ok((first, 0));
    }
    first.pop();
    let sql = format!("SELECT count(*) FROM (SELECT 1 {rows} LIMIT ? OFFSET ?)");
    let more = tx.one(&sql, params![agent, most as u32, limit], |row| row.get::<_, u32>(0))?;
    Ok((first, more.unwrap_or_default() as usize))
}

/// The agent's rows that would not outlast a `silence`. Naming each kind lets the index find them.
pub(crate) fn shorter_than(tx: &Tx<Local>, agent: AgentId, silence: Duration) -> Result<Vec<Lease>> {
    let sql = "SELECT * FROM leases WHERE agent=? AND kind IN ('automatic','explicit','claim') AND ttl<=?";
    tx.all(sql, params![agent, millis(silence)], Lease::from_row)
}
