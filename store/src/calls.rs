//! Tool calls that passed the hook and have not been seen to end.

use rusqlite::{Row, params};
use strum::{Display, EnumString};

use crate::{AgentId, Local, Result, Timestamp, Tx};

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
    pub watch: Option<String>,
}

impl Call {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let pact: Option<String> = row.get(6)?;
        Ok(Self {
            agent: row.get(0)?,
            id: row.get(1)?,
            kind: row.get(2)?,
            tree: row.get(3)?,
            started: row.get(4)?,
            finished: row.get(5)?,
            pact: pact.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default(),
            watch: row.get(7)?,
        })
    }

    /// Stores the call, in place of any with the same agent and id.
    pub fn save(&self, tx: &Tx<Local>) -> Result<()> {
        let pact = (!self.pact.is_empty()).then(|| serde_json::Value::from(self.pact.clone()).to_string());
        let values =
            params![self.agent, self.id, self.kind, self.tree, self.started, self.finished, pact, self.watch];
        tx.run("REPLACE INTO calls VALUES (?,?,?,?,?,?,?,?)", values).map(drop)
    }

    /// Records that the call is over.
    pub fn finish(&self, tx: &Tx<Local>) -> Result<()> {
        if matches!(self.kind, CallKind::Read | CallKind::Write) {
            return tx
                .run("DELETE FROM calls WHERE agent=? AND id=?", params![self.agent, self.id])
                .map(drop);
        }
        Self { finished: Some(tx.now()), watch: None, pact: Vec::new(), ..self.clone() }.save(tx)?;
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

/// The calls in this worktree that could have written something at or after `since`.
pub fn writing_since(tx: &Tx<Local>, since: Timestamp) -> Result<Vec<Call>> {
    let sql = "SELECT * FROM calls WHERE kind!='read' AND tree=? AND (finished IS NULL OR finished>=?)";
    tx.all(sql, params![tx.repo().tree(), since], Call::from_row)
}

/// The open calls that run a `pact` command, newest first.
pub(crate) fn running_pact(tx: &Tx<Local>) -> Result<Vec<Call>> {
    tx.all("SELECT * FROM calls WHERE pact IS NOT NULL ORDER BY started DESC", [], Call::from_row)
}
