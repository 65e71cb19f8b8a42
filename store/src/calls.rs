//! Tool calls that passed the hook and have not been seen to end.

use std::path::PathBuf;
use std::time::Duration;

use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::{AgentId, Local, Repo, RepoPath, Result, Stamp, Timestamp, Tx};

crate::stored_as_text!(CallKind);

/// What a call may do to the work tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum CallKind {
    /// Nothing.
    Read,
    /// Write the files that it names.
    Write,
    /// Write anything.
    Unknown,
    /// Write anything, at any time: the harness has moved on and left it running.
    Background,
}

/// One tool call.
#[derive(Clone, Debug)]
pub struct Call {
    /// Who made it.
    pub agent: AgentId,
    /// The harness's id for it.
    pub id: String,
    /// What it may do.
    pub kind: CallKind,
    /// The worktree that it runs in.
    pub tree: String,
    /// When it passed the hook.
    pub started: Timestamp,
    /// When it ended. A finished call is kept while another's check may need it as an alibi.
    pub finished: Option<Timestamp>,
    /// The arguments of each `pact` command in it.
    pub pact: Vec<Vec<String>>,
    /// What the hook noted for the check afterwards.
    pub watch: Watch,
}

/// What the check after a call needs to know of the time before it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watch {
    /// The root of the work tree.
    pub root: PathBuf,
    /// The files that the call names, each as it was.
    pub targets: Vec<(RepoPath, Stamp)>,
    /// The file system's own time, for a call that may write other files than it names.
    pub mark: Option<i64>,
    /// Where git's log of `HEAD` ended, for such a call.
    pub head_log: Option<u64>,
    /// Whether the kept versions were brought up to date just before it.
    pub refreshed: bool,
    /// The settings files that started the hook.
    pub guards: Vec<String>,
    /// The roots of the other work trees that it writes in.
    pub elsewhere: Vec<PathBuf>,
}

impl Call {
    /// A call that is open for longer is a server, or was interrupted.
    pub const LONG: Duration = Duration::from_secs(10 * 60);

    /// An open call in `repo` that runs no `pact` command and watches nothing.
    pub fn new(agent: AgentId, id: &str, kind: CallKind, repo: &Repo, started: Timestamp) -> Self {
        let (id, tree) = (id.into(), repo.tree().into());
        Self { agent, id, kind, tree, started, finished: None, pact: Vec::new(), watch: Watch::default() }
    }

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (pact, watch): (Option<String>, Option<String>) = (row.get(6)?, row.get(7)?);
        Ok(Self {
            agent: row.get(0)?,
            id: row.get(1)?,
            kind: row.get(2)?,
            tree: row.get(3)?,
            started: row.get(4)?,
            finished: row.get(5)?,
            pact: pact.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default(),
            watch: watch.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default(),
        })
    }

    /// Whether `path` is among the files that it names in the worktree of `tx`.
    pub fn names(&self, tx: &Tx<Local>, path: &RepoPath) -> bool {
        let (repo, key) = (tx.repo(), tx.repo().key(path));
        self.tree == repo.tree() && self.watch.targets.iter().any(|(target, _)| repo.key(target) == key)
    }

    /// Stores the call, in place of any with the same agent and id.
    pub fn save(&self, tx: &Tx<Local>) -> Result<()> {
        let pact = (!self.pact.is_empty()).then(|| serde_json::Value::from(self.pact.clone()).to_string());
        let watch = (self.watch != Watch::default()).then(|| serde_json::to_string(&self.watch).ok());
        let values =
            params![self.agent, self.id, self.kind, self.tree, self.started, self.finished, pact, watch];
        tx.run("REPLACE INTO calls VALUES (?,?,?,?,?,?,?,?)", values).map(drop)
    }

    /// Records that the call is over.
    pub fn finish(&self, tx: &Tx<Local>) -> Result<()> {
        if matches!(self.kind, CallKind::Read | CallKind::Write) {
            return tx
                .run("DELETE FROM calls WHERE agent=? AND id=?", params![self.agent, self.id])
                .map(drop);
        }
        Self { finished: Some(tx.now()), watch: Watch::default(), pact: Vec::new(), ..self.clone() }
            .save(tx)?;
        let unneeded = "DELETE FROM calls WHERE finished < coalesce(
            (SELECT min(started) FROM calls WHERE finished IS NULL AND kind IN ('unknown','background')), finished + 1)";
        tx.run(unneeded, []).map(drop)
    }
}

/// The agent's open call with this id.
pub fn get(tx: &Tx<Local>, agent: AgentId, id: &str) -> Result<Option<Call>> {
    tx.one(
        "SELECT * FROM calls WHERE agent=? AND id=? AND finished IS NULL",
        params![agent, id],
        Call::from_row,
    )
}

/// The agent's open calls.
pub fn open(tx: &Tx<Local>, agent: AgentId) -> Result<Vec<Call>> {
    tx.all("SELECT * FROM calls WHERE agent=? AND finished IS NULL", [agent], Call::from_row)
}

/// Whether the agent waits for a call: for the user's permission, or for it to end.
pub fn is_waiting(tx: &Tx<Local>, agent: AgentId) -> Result<bool> {
    let sql = "SELECT 1 FROM calls WHERE agent=? AND finished IS NULL AND kind!='background'";
    Ok(tx.one(sql, [agent], |_| Ok(()))?.is_some())
}

/// Whether the agent has an open call that names `path`.
pub fn is_writing(tx: &Tx<Local>, agent: AgentId, path: &RepoPath) -> Result<bool> {
    let sql = "SELECT * FROM calls WHERE agent=? AND finished IS NULL AND kind!='read'";
    Ok(tx.all(sql, [agent], Call::from_row)?.iter().any(|call| call.names(tx, path)))
}

/// Whether a command with unknown writes, begun before `changed`, has yet to be checked.
pub fn is_unchecked(tx: &Tx<Local>, changed: i64) -> Result<bool> {
    let sql = "SELECT * FROM calls WHERE kind='unknown' AND tree=? AND finished IS NULL AND started>?";
    let recent = tx.now() - Call::LONG;
    Ok(tx
        .all(sql, params![tx.repo().tree(), recent], Call::from_row)?
        .iter()
        .any(|call| call.watch.mark <= Some(changed)))
}

/// The calls in this worktree that could have written something at or after `since`.
pub fn writing_since(tx: &Tx<Local>, since: Timestamp) -> Result<Vec<Call>> {
    let sql = "SELECT * FROM calls WHERE kind!='read' AND tree=? AND (finished IS NULL OR finished>=?)";
    tx.all(sql, params![tx.repo().tree(), since], Call::from_row)
}

/// The open calls that run a `pact` command, newest first.
pub(crate) fn running_pact(tx: &Tx<Local>) -> Result<Vec<Call>> {
    tx.all("SELECT * FROM calls WHERE pact IS NOT NULL ORDER BY started DESC", [], Call::from_row)
}
