//! Merging what a store held before it joined into the team's state. Doing it twice adds nothing.

use pact_store::link::copy;
use pact_store::{Name, Result, Team, Tx};
use pact_talk::Adoption;

/// The tables whose rows have an order, which their own crates keep.
const ORDERED: [&str; 4] = ["messages", "artifacts", "verdicts", "journal"];

/// Adds the inherited rows. Messages, artifacts and findings come after the team's own, and of two
/// rows with one key the team's stands. `renamed` pairs the names that had to change with the new ones.
pub fn inherited(tx: &Tx<Team>, renamed: &[(Name, Name)]) -> Result<()> {
    let (add, talk) = (copy::adder(tx)?, Adoption::of_messages(tx, renamed)?);
    let fit = |table: &str, mut row| talk.fit(tx, table, &mut row).and_then(|()| add(table, &row));
    copy::inherited(tx, |table| !ORDERED.contains(&table), fit)?;
    pact_verify::adopt(tx)?;
    let mut findings = Vec::new();
    let collect = |_: &str, row: serde_json::Value| {
        findings.push(row.to_string());
        Ok(())
    };
    copy::inherited(tx, |table| table == "journal", collect)?;
    pact_journal::adopt(tx, &findings)
}
