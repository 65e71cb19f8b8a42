//! Findings that wait for the team's server. Each reaches the journal once, however often it is sent.

use pact_store::link::copy;
use pact_store::{Result, Store, Team, Tx};
use rusqlite::params;

use crate::chain;
use crate::entry::Entry;

/// Keeps `entry`, and tries to send it. Returns its number if that worked.
pub(crate) fn add(store: &Store, entry: impl FnOnce(&Tx<Team>) -> Result<Entry>) -> Result<Option<i64>> {
    let team = store.team()?;
    let (text, after) = team.write_durably(|tx| {
        // Joining a team numbers the entries anew.
        let after = if copy::progress(tx)?.is_some() { chain::last(tx)?.seq } else { 0 };
        let text = entry(tx)?.text();
        tx.run("INSERT INTO unsent_findings VALUES (?,?)", params![text, after]).map(|_| (text, after))
    })?;
    let _ = send(store);
    team.read_copy(|tx| number(tx, &text, after))
}

/// Appends the findings that wait.
pub fn send(store: &Store) -> Result<()> {
    if store.team()?.read_copy(unsent)? == 0 {
        return Ok(());
    }
    let sent = chain::extend(store, |tx| {
        let waiting: Vec<(String, i64)> =
            tx.all("SELECT entry, after FROM unsent_findings ORDER BY rowid", [], |row| row.try_into())?;
        for (text, after) in &waiting {
            if number(tx, text, *after)?.is_none() {
                chain::append_text(tx, text)?;
            }
        }
        Ok(waiting)
    })?;
    store.team()?.write_lazily(|tx| {
        sent.iter()
            .try_for_each(|(text, _)| tx.run("DELETE FROM unsent_findings WHERE entry=?", [text]).map(drop))
    })
}

/// How many findings wait.
pub fn unsent(tx: &Tx<Team>) -> Result<i64> {
    Ok(tx.one("SELECT count(*) FROM unsent_findings", [], |row| row.get(0))?.unwrap_or_default())
}

fn number(tx: &Tx<Team>, text: &str, after: i64) -> Result<Option<i64>> {
    tx.one("SELECT seq FROM journal WHERE seq>? AND entry=?", params![after, text], |row| row.get(0))
}
