//! The activity log: who took, freed and was denied what, on this machine.

use rusqlite::params;
use serde::Serialize;
use strum::{Display, EnumString};

use crate::{Local, Name, Result, Timestamp, Tx};

/// How many entries are kept.
const KEPT: i64 = 100_000;
/// The oldest entries go once in this many additions.
const PRUNE_EVERY: i64 = 500;

crate::stored_as_text!(Action);

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Action {
    Joined,
    Left,
    Role,
    Leased,
    Released,
    Expired,
    Claimed,
    Unclaimed,
    HandedOff,
    Denied,
    Overwrote,
    Restored,
    Committed,
}

/// One line of the log.
#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    /// When.
    pub at: Timestamp,
    /// Who, by the name that it had then.
    pub agent: Name,
    /// What it did.
    pub action: Action,
    /// The path, unit or role.
    pub subject: String,
    /// Why or how.
    pub detail: String,
}

/// Adds an entry.
pub fn add(tx: &Tx<Local>, agent: &Name, action: Action, subject: &str, detail: &str) -> Result<()> {
    tx.run("INSERT INTO log VALUES (NULL,?,?,?,?,?)", params![tx.now(), agent, action, subject, detail])?;
    let id = tx.last_insert_rowid();
    if id % PRUNE_EVERY == 0 {
        tx.run("DELETE FROM log WHERE id<=?", [id - KEPT])?;
    }
    Ok(())
}

/// The last `limit` entries, oldest first, of one agent or subject if given.
pub fn recent(tx: &Tx<Local>, agent: Option<&Name>, subject: Option<&str>, limit: u32) -> Result<Vec<Entry>> {
    let about = if subject.is_some() { "subject=?2" } else { "true" };
    let sql = format!(
        "SELECT at, agent, action, subject, detail FROM log
        WHERE (?1 IS NULL OR agent=?1) AND {about} ORDER BY id DESC LIMIT ?3"
    );
    let mut entries = tx.all(&sql, params![agent, subject, limit], |row| {
        Ok(Entry {
            at: row.get(0)?,
            agent: row.get(1)?,
            action: row.get(2)?,
            subject: row.get(3)?,
            detail: row.get(4)?,
        })
    })?;
    entries.reverse();
    Ok(entries)
}
