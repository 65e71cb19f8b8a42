//! Which events really reach the hook. Settings can look right while nothing arrives.

use std::time::Duration;

use rusqlite::params;
use serde::Serialize;
use strum::{Display, EnumString};

use crate::{Harness, Local, Result, Timestamp, Tx};

/// A time is this much too early at most, so that most calls write nothing here.
pub const PRECISION: Duration = Duration::from_secs(60);

const KEPT_MILLIS: i64 = 30 * 24 * 3600 * 1000;

crate::stored_as_text!(Kind);

/// What Pact takes a tool for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    /// No tool: the start or end of a session or a turn.
    Turn,
    /// It writes nothing.
    Read,
    /// It writes the files that it names.
    File,
    /// It runs a command.
    Shell,
    /// It is an MCP server's.
    Mcp,
    /// It is the harness's own, and Pact has never met it.
    Unknown,
}

/// The latest use of one tool.
#[derive(Clone, Debug, Serialize)]
pub struct Heard {
    /// Whose it is.
    pub harness: Harness,
    /// Its name.
    pub tool: String,
    /// What Pact took it for.
    pub kind: Kind,
    /// When, to within [`PRECISION`].
    pub at: Timestamp,
}

/// Records that an event has arrived.
pub fn note(tx: &Tx<Local>, harness: Harness, tool: &str, kind: Kind) -> Result<()> {
    let sql = "SELECT at FROM heard WHERE harness=? AND tool=?";
    let last = tx.one(sql, params![harness, tool], |row| row.get::<_, Timestamp>(0))?;
    if last.is_none_or(|last| tx.now().since(last) >= PRECISION) {
        tx.run("REPLACE INTO heard VALUES (?,?,?,?)", params![harness, tool, kind, tx.now()])?;
    }
    Ok(())
}

/// Forgets the tools that have not been used for a month.
pub fn prune(tx: &Tx<Local>) -> Result<()> {
    tx.run("DELETE FROM heard WHERE at<?", [tx.now().millis() - KEPT_MILLIS]).map(drop)
}

/// Every tool that the hook has seen, oldest first.
pub fn all(tx: &Tx<Local>) -> Result<Vec<Heard>> {
    tx.all("SELECT harness, tool, kind, at FROM heard ORDER BY at", [], |row| {
        Ok(Heard { harness: row.get(0)?, tool: row.get(1)?, kind: row.get(2)?, at: row.get(3)? })
    })
}
