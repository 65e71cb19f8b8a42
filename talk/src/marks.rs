//! Small facts that must outlive a process: a bridge's cursor, or that something was already said.

use std::fmt::Display;
use std::str::FromStr;

use pact_store::{Result, Team, Tx};

pub(crate) fn get<T: FromStr>(tx: &Tx<Team>, name: &str) -> Result<Option<T>> {
    let text = tx.one("SELECT value FROM marks WHERE name=?1", [name], |row| row.get::<_, String>(0))?;
    Ok(text.and_then(|text| text.parse().ok()))
}

pub(crate) fn set(tx: &Tx<Team>, name: &str, value: impl Display) -> Result<()> {
    let sql = "INSERT INTO marks VALUES (?1,?2) ON CONFLICT (name) DO UPDATE SET value=?2";
    tx.run(sql, [name, &value.to_string()]).map(drop)
}

pub(crate) fn remove(tx: &Tx<Team>, name: &str) -> Result<()> {
    tx.run("DELETE FROM marks WHERE name=?1", [name]).map(drop)
}

/// Removes the marks whose names start with `prefix`.
pub(crate) fn remove_all(tx: &Tx<Team>, prefix: &str) -> Result<()> {
    tx.run("DELETE FROM marks WHERE name>=?1 AND name<?1||char(1114111)", [prefix]).map(drop)
}
