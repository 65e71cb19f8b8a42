//! This store's copy of the team's state: taking in the server's commits, and finding its own changes.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Row;
use super::rows::Tables;
use crate::{Database, Error, Result, Team, Timestamp, Tx};

/// A smaller change in the distance between the clocks is the network's noise.
const CLOCK_NOISE_MILLIS: i64 = 500;

/// How far the copy has got.
#[derive(Clone, Debug)]
pub struct Progress {
    /// The server's id for the team.
    pub team: String,
    /// The last commit that it holds.
    pub version: i64,
    /// How many milliseconds the server's clock is ahead.
    pub clock: i64,
}

/// What some of the server's commits changed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Batch {
    /// The commit before them.
    pub after: i64,
    /// The last of them.
    pub to: i64,
    /// Each row as it then was, with the commit that last changed it.
    pub rows: Vec<(i64, Row)>,
}

/// How a commit's changes were made. Its number tells: those made under the lock have even ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Made {
    /// Under the team's lock, on a copy that was up to date.
    UnderLock,
    /// On a copy that may have been stale, and sent later.
    Lazily,
}

impl Made {
    fn of(commit: i64) -> Self {
        if commit % 2 == 0 { Self::UnderLock } else { Self::Lazily }
    }
}

impl Batch {
    /// The commit that follows `after`. The time in its number tells it from one that a server has lost.
    pub fn next(after: i64, rows: Vec<Row>, made: Made) -> Self {
        let first = (after + 1).max(Timestamp::now().millis() * 1_000);
        let to = first + i64::from(Made::of(first) != made);
        Self { after, to, rows: rows.into_iter().map(|row| (to, row)).collect() }
    }
}

/// The copy's progress, if the store has joined a team.
pub fn progress(tx: &Tx<Team>) -> Result<Option<Progress>> {
    tx.one("SELECT * FROM link", [], |row| {
        Ok(Progress { team: row.get(0)?, version: row.get(1)?, clock: row.get(2)? })
    })
}

/// Makes the database an empty copy of `team`, unless it is a copy already. What it held is set
/// aside as [`inherited`].
pub fn join(database: &Database<Team>, team: &str) -> Result<Progress> {
    database.write_untracked(true, |tx| {
        let tables = Tables::shared(tx)?;
        tables.0.iter().try_for_each(|table| table.track(tx, true))?;
        if let Some(progress) = progress(tx)? {
            return Ok(progress);
        }
        for table in &tables.0 {
            let (name, json) = (&table.name, table.as_json());
            tx.execute_batch(&format!(
                "INSERT INTO inherited SELECT '{name}', {json} FROM {name} ORDER BY rowid; DELETE FROM {name}"
            ))?;
        }
        // The mark that makes an empty inheritance differ from one that is dealt with.
        tx.run("INSERT INTO inherited VALUES ('', '{}')", [])?;
        tx.run("INSERT INTO link VALUES (?,0,0)", [team])?;
        Ok(Progress { team: team.into(), version: 0, clock: 0 })
    })
}

/// Makes the copy a database of its own again.
pub fn leave(database: &Database<Team>) -> Result<()> {
    database.write_untracked(true, |tx| {
        Tables::shared(tx)?.0.iter().try_for_each(|table| table.track(tx, false))?;
        Ok(tx.execute_batch(
            "DELETE FROM link; DELETE FROM unsent_rows; DELETE FROM members; DELETE FROM claims",
        )?)
    })
}

/// Whether rows from before the join wait to be merged in.
pub fn has_inherited(tx: &Tx<Team>) -> Result<bool> {
    Ok(tx.one("SELECT 1 FROM inherited", [], |_| Ok(()))?.is_some())
}

/// Calls `each` with the rows from before the join in the `wanted` tables, in their old order.
pub fn inherited(
    tx: &Tx<Team>,
    wanted: impl Fn(&str) -> bool,
    mut each: impl FnMut(&str, Value) -> Result<()>,
) -> Result<()> {
    let mut statement = tx.prepare("SELECT name, data FROM inherited WHERE name!='' ORDER BY rowid")?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let table: String = row.get(0)?;
        if wanted(&table) {
            each(&table, parse(&row.get::<_, String>(1)?)?)?;
        }
    }
    Ok(())
}

/// Reads an inherited row, or the JSON in one of its columns.
pub fn parse(json: &str) -> Result<Value> {
    serde_json::from_str(json).map_err(|error| {
        Error::undecided(format_args!("a stored row cannot be read: {error}"), "run `pact doctor`")
    })
}

/// Returns a function that adds a row to a table, unless its key is taken.
pub fn adder<'a>(tx: &'a Tx<Team>) -> Result<impl Fn(&str, &Value) -> Result<()> + 'a> {
    let tables = Tables::shared(tx)?;
    Ok(move |table: &str, row: &Value| tables.named(table)?.insert(tx, &row.to_string(), "IGNORE"))
}

/// Forgets the inherited rows, once they are merged in.
pub fn forget_inherited(database: &Database<Team>) -> Result<()> {
    database.write_untracked(true, |tx| tx.run("DELETE FROM inherited", []).map(drop))
}

/// Takes in `batch`. Returns false if the copy lacks commits before it. A change that is still to
/// be sent gives way only to one made under the lock.
pub fn apply(database: &Database<Team>, batch: &Batch) -> Result<bool> {
    database.write_untracked(false, |tx| {
        let version = progress(tx)?.map_or(-1, |progress| progress.version);
        if version < batch.after || version >= batch.to {
            return Ok(version >= batch.to);
        }
        let tables = Tables::shared(tx)?;
        let unsent = HashSet::<_>::from_iter(changed_keys(tx, 0)?);
        for (commit, Row { table, key, data }) in batch.rows.iter().filter(|(changed, _)| *changed > version)
        {
            match data {
                _ if Made::of(*commit) == Made::Lazily && unsent.contains(&(table.clone(), key.clone())) => {}
                Some(data) => tables.named(table)?.insert(tx, data, "REPLACE")?,
                None => tables.named(table)?.delete(tx, key)?,
            }
        }
        tx.run("UPDATE link SET version=?", [batch.to]).map(|_| true)
    })
}

/// Notes that the server's clock has just shown `now`.
pub fn set_clock(database: &Database<Team>, progress: &Progress, now: Timestamp) -> Result<()> {
    let ahead = now.millis() - Timestamp::now().millis();
    if (ahead - progress.clock).abs() <= CLOCK_NOISE_MILLIS {
        return Ok(());
    }
    database.write_lazily(|tx| tx.run("UPDATE link SET clock=?", [ahead]).map(drop))
}

/// The place of the newest change that is still to be sent, or 0.
pub fn last_unsent<S>(tx: &Tx<S>) -> Result<i64> {
    Ok(tx.one("SELECT coalesce(max(rowid), 0) FROM unsent_rows", [], |row| row.get(0))?.unwrap_or_default())
}

/// The rows that were changed here after the change at `place`, as they now are.
pub fn unsent<S>(tx: &Tx<S>, place: i64) -> Result<Vec<Row>> {
    let tables = Tables::shared(tx)?;
    changed_keys(tx, place)?.into_iter().map(|(table, key)| tables.named(&table)?.get(tx, key)).collect()
}

/// Every row of a table, and the version that the copy is at.
pub fn table(tx: &Tx<Team>, name: &str) -> Result<(Vec<String>, i64)> {
    let json = Tables::shared(tx)?.named(name)?.as_json();
    let rows = tx.all(&format!("SELECT {json} FROM {name}"), [], |row| row.get(0))?;
    Ok((rows, progress(tx)?.map_or(0, |progress| progress.version)))
}

/// Records that the server has the changes up to `place`.
pub fn sent(database: &Database<Team>, place: i64) -> Result<()> {
    database.write_lazily(|tx| tx.run("DELETE FROM unsent_rows WHERE rowid<=?", [place]).map(drop))
}

fn changed_keys<S>(tx: &Tx<S>, place: i64) -> Result<Vec<(String, String)>> {
    tx.all("SELECT DISTINCT name, key FROM unsent_rows WHERE rowid>?", [place], |row| row.try_into())
}
