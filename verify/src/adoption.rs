//! Fitting the reviews of a store that joins a team into the team's.

use pact_store::link::copy;
use pact_store::text::Json;
use pact_store::{Error, Result, Team, Tx};
use rusqlite::params;
use serde_json::{Value, json};

use crate::records;
use crate::verdicts::{self, Decision, Verdict};

/// Adds the inherited artifacts after the team's own, and then the verdicts. The records must be
/// in already, since a verdict may withdraw one.
pub fn adopt(tx: &Tx<Team>) -> Result<()> {
    let add = copy::adder(tx)?;
    let add_last = |table: &str, mut row: Value| {
        let sql = "SELECT coalesce(max(position), 0) + 1 FROM artifacts";
        row["position"] = json!(tx.one(sql, [], |row| row.get::<_, i64>(0))?);
        add(table, &row)
    };
    copy::inherited(tx, |table| table == "artifacts", add_last)?;
    copy::inherited(tx, |table| table == "verdicts", |_, row| add_verdict(tx, &row))
}

/// Of the verdicts on one artifact the newest stands.
fn add_verdict(tx: &Tx<Team>, row: &Value) -> Result<()> {
    let verdict: Verdict =
        serde_json::from_str(row["verdict"].as_str().unwrap_or_default()).map_err(|error| {
            Error::undecided(format_args!("a stored verdict cannot be read: {error}"), "run `pact doctor`")
        })?;
    let (sha256, mut all) = (verdict.sha256, verdicts::on(tx, verdict.sha256)?);
    if all.iter().all(|known| json!(known) != json!(verdict)) {
        all.push(verdict);
        all.sort_by_key(|verdict| verdict.at);
        for (position, verdict) in all.iter().enumerate() {
            let values = params![sha256, position as i64, Json(verdict)];
            tx.run("REPLACE INTO verdicts VALUES (?,?,?)", values)?;
        }
    }
    match all.last().map(|newest| &newest.decision) {
        Some(Decision::Block { .. }) => records::withdraw(tx, sha256),
        _ => Ok(()),
    }
}
