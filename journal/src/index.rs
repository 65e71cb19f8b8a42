//! What the entries add up to, kept so that no command replays them all. It holds no finding's
//! words, and is made again whenever it does not fit the chain.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use pact_store::{Error, Hasher, Result, Store, Team, Timestamp, Tx};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::chain;
use crate::entry::{Class, Event, Status};

/// The counts and families, up to one entry.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Summary {
    seq: i64,
    hash: String,
    /// Each merged class's family. A family's own name is never a key.
    merged: BTreeMap<Class, Class>,
    pub classes: BTreeMap<Class, Vec<Tally>>,
}

/// A class's findings with one status: that status, their number and the time of the last.
pub(crate) type Tally = (Status, usize, Timestamp);

impl Summary {
    /// The summary of the whole chain.
    pub fn load(store: &Store) -> Result<Self> {
        let team = store.team()?;
        let current = team.read(|tx| {
            let (summary, last) = (Self::stored(tx)?, chain::last(tx)?);
            Ok((summary.seq == last.seq).then_some(summary))
        })?;
        current.map_or_else(|| team.write_lazily(Self::catch_up), Ok)
    }

    /// The stored one, if the chain holds the entry that it ends at.
    fn stored(tx: &Tx<Team>) -> Result<Self> {
        let text = tx.one("SELECT summary FROM journal_summary", [], |row| row.get::<_, String>(0))?;
        let summary: Self = text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        let fits = chain::hash_at(tx, summary.seq)?.is_some_and(|hash| hash == summary.hash);
        Ok(if fits { summary } else { Self::default() })
    }

    fn catch_up(tx: &Tx<Team>) -> Result<Self> {
        let (mut summary, mut changed) = (Self::stored(tx)?, BTreeSet::new());
        tx.run("DELETE FROM findings WHERE number>?", [summary.seq])?;
        chain::each_after(tx, summary.seq, |row| {
            let entry = row.parse()?;
            match entry.event {
                Event::Finding(finding) => {
                    let values = params![row.seq, finding.class, Status::Open, entry.at];
                    tx.run("INSERT INTO findings VALUES (?,?,?,?,'[]')", values)?;
                    changed.insert(finding.class);
                }
                Event::Amendment { finding, amendment } => {
                    changed.extend(tx.one(
                        "SELECT class FROM findings WHERE number=?",
                        [finding],
                        |row| row.get(0),
                    )?);
                    let sql = "UPDATE findings SET class=coalesce(?,class), status=coalesce(?,status),
                        amendments=json_insert(amendments,'$[#]',?) WHERE number=?";
                    tx.run(sql, params![amendment.class, amendment.status, row.seq, finding])?;
                    changed.extend(amendment.class);
                }
                Event::Merge { classes, into } => summary.merge(&classes, &into),
            }
            (summary.seq, summary.hash) = (row.seq, row.hash);
            Ok(())
        })?;
        for class in changed {
            let sql = "SELECT status, count(*), max(at) FROM findings WHERE class=? GROUP BY status";
            let tally = |row: &rusqlite::Row| Ok((row.get(0)?, row.get::<_, u32>(1)? as usize, row.get(2)?));
            let tallies = tx.all(sql, [&class], tally)?;
            if tallies.is_empty() {
                summary.classes.remove(&class)
            } else {
                summary.classes.insert(class, tallies)
            };
        }
        forget(tx)?;
        tx.run("INSERT INTO journal_summary VALUES (?)", [json!(summary).to_string()])?;
        Ok(summary)
    }

    fn merge(&mut self, classes: &[Class], into: &Class) {
        let into = self.family_of(into).clone();
        let mut joining: BTreeSet<_> = classes.iter().map(|class| self.family_of(class).clone()).collect();
        joining.remove(&into);
        for family in self.merged.values_mut().filter(|family| joining.contains(family)) {
            *family = into.clone();
        }
        self.merged.extend(joining.into_iter().map(|family| (family, into.clone())));
    }

    pub fn family_of<'a>(&'a self, class: &'a Class) -> &'a Class {
        self.merged.get(class).unwrap_or(class)
    }

    /// The numbers of the newest `limit` findings of one of `classes` and with this status, newest first.
    pub fn newest(
        &self,
        tx: &Tx<Team>,
        classes: Option<&[&Class]>,
        status: Option<Status>,
        limit: usize,
    ) -> Result<Vec<i64>> {
        let among = if classes.is_some() { "class IN (SELECT value FROM json_each(?1))" } else { "true" };
        let sql = format!(
            "SELECT number FROM findings WHERE {among} AND (?2 IS NULL OR status=?2) AND number<=?3
            ORDER BY number DESC LIMIT ?4"
        );
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        tx.all(&sql, params![json!(classes).to_string(), status, self.seq, limit], |row| row.get(0))
    }
}

/// The entries that amend finding `number`, oldest first.
pub(crate) fn amendments(tx: &Tx<Team>, number: i64) -> Result<Vec<i64>> {
    tx.all("SELECT value FROM findings, json_each(amendments) WHERE number=?", [number], |row| row.get(0))
}

/// Makes the index again from the chain alone, and says whether it was the same.
pub(crate) fn rebuild(tx: &Tx<Team>) -> Result<bool> {
    let digest = || {
        let mut hasher = Hasher::default();
        let _ = write!(hasher, "{}", json!(Summary::catch_up(tx)?));
        let mut statement = tx.prepare(
            "SELECT json_array(number, class, status, at, amendments) FROM findings ORDER BY number",
        )?;
        for row in statement.query_map([], |row| row.get::<_, String>(0))? {
            let _ = hasher.write_all(row?.as_bytes());
        }
        Ok::<_, Error>(hasher.finish())
    };
    let before = digest()?;
    forget(tx)?;
    Ok(digest()? == before)
}

fn forget(tx: &Tx<Team>) -> Result<()> {
    tx.run("DELETE FROM journal_summary", []).map(drop)
}
