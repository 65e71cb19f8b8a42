//! The journal as JSON Lines: a backup, and the way to join two journals.

use std::collections::HashMap;
use std::fmt::Display;

use pact_store::{Caller, Error, Result, Sha256, Store, Team, Tx};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::chain::{self, Row};
use crate::entry::{Entry, Event};
use crate::head::{self, Head};

/// Every entry with its number and hash, one a line.
pub fn export(store: &Store) -> Result<String> {
    let line = |row: Row| {
        // A damaged entry is exported as the text that it is, so that nothing is lost.
        let entry = serde_json::from_str(&row.entry).unwrap_or(Value::String(row.entry));
        format!("{}\n", json!({"seq": row.seq, "hash": row.hash, "entry": entry}))
    };
    Ok(store.team()?.read(chain::rows)?.into_iter().map(line).collect())
}

/// What [`import`] did.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Imported {
    /// How many entries it appended.
    pub added: usize,
    /// How many were here already.
    pub known: usize,
}

/// Appends the entries of an export that this journal lacks, all or none. Those that continue this
/// chain keep their hashes, so a backup restores a cut tail; the others are chained anew.
pub fn import(store: &Store, caller: &Caller, bytes: &[u8]) -> Result<Imported> {
    let theirs = parse(bytes)?;
    caller.require_human(&format!("import {} journal entries", theirs.len()))?;
    chain::extend(store, |tx| merge(tx, theirs))
}

/// Appends those rows of this store's former journal, given as JSON, that the journal of the team
/// that it joins lacks. The head file starts anew, since the chain is another.
pub fn adopt(tx: &Tx<Team>, rows: &[String]) -> Result<()> {
    let parse = |json: &String| {
        let row: Row = serde_json::from_str(json).map_err(damaged)?;
        row.parse().map(|entry| (row, entry))
    };
    merge(tx, rows.iter().map(parse).collect::<Result<_>>()?)?;
    head::write(tx.repo(), Head::default())
}

fn merge(tx: &Tx<Team>, theirs: Vec<(Row, Entry)>) -> Result<Imported> {
    let mut here = HashMap::new();
    for row in chain::rows(tx)? {
        here.insert(identity(&row, &row.parse()?)?, row.seq);
    }
    let mut imported = Imported::default();
    let mut numbers = HashMap::new();
    for (row, mut entry) in theirs {
        let origin = identity(&row, &entry)?;
        if let Some(number) = here.get(&origin) {
            numbers.insert(row.seq, *number);
            imported.known += 1;
            continue;
        }
        let number = if chain::link(&chain::last(tx)?.hash, &row.entry).to_string() == row.hash {
            chain::append_text(tx, &row.entry)?
        } else {
            if let Event::Amendment { finding, .. } = &mut entry.event {
                *finding =
                    *numbers.get(finding).ok_or_else(|| damaged("it amends a finding that it lacks"))?;
            }
            chain::append(tx, &Entry { origin: Some(origin), ..entry })?
        };
        numbers.insert(row.seq, number);
        imported.added += 1;
    }
    Ok(imported)
}

/// What stays the same as an entry travels between journals.
fn identity(row: &Row, entry: &Entry) -> Result<Sha256> {
    entry.origin.map_or_else(|| row.hash.parse(), Ok)
}

fn parse(bytes: &[u8]) -> Result<Vec<(Row, Entry)>> {
    #[derive(Deserialize)]
    struct Line {
        seq: i64,
        hash: String,
        entry: Value,
    }
    let text = str::from_utf8(bytes).map_err(|_| damaged("it is not UTF-8"))?;
    let lines = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter();
    let row = |Line { seq, hash, entry }| Row { seq, hash, entry: entry.to_string() };
    let rows = lines.map(|line| line.map(row).map_err(damaged)).collect::<Result<Vec<_>>>()?;
    let mut before = Head::default();
    if let Some(fault) = rows.iter().find_map(|row| chain::step(&mut before, row)) {
        return Err(damaged(fault));
    }
    rows.into_iter().map(|row| row.parse().map(|entry| (row, entry)).map_err(damaged)).collect()
}

fn damaged(cause: impl Display) -> Error {
    Error::refused(
        format_args!("the file is not a whole journal export: {cause}"),
        "make it again with `pact journal export > FILE`; nothing was imported",
    )
}
