//! The hash chain: appending to it, and checking it.

use std::fmt;

use pact_store::link::mailbox::{Ask, Turn};
use pact_store::{Error, Kind, Result, Sha256, Store, Team, Tx};
use rusqlite::params;
use serde::Serialize;

use crate::entry::Entry;
use crate::head::{self, Head};

/// A row as it is stored. Its fields stay text, so that a damaged row can still be reported.
#[derive(serde::Deserialize)]
pub(crate) struct Row {
    pub seq: i64,
    pub entry: String,
    pub hash: String,
}

impl Row {
    fn read(row: &rusqlite::Row) -> rusqlite::Result<Self> {
        Ok(Self { seq: row.get(0)?, entry: row.get(1)?, hash: row.get(2)? })
    }
    pub fn parse(&self) -> Result<Entry> {
        serde_json::from_str(&self.entry).map_err(|error| {
            Error::undecided(
                format_args!("journal entry {} cannot be read: {error}", self.seq),
                "run `pact journal verify`",
            )
        })
    }
}

pub(crate) fn link(previous: &str, entry: &str) -> Sha256 {
    Sha256::of(format!("{previous}\n{entry}"))
}

/// Calls `each` with every row after `seq`, in order, and holds only one at a time.
pub(crate) fn each_after(tx: &Tx<Team>, seq: i64, mut each: impl FnMut(Row) -> Result<()>) -> Result<()> {
    let mut statement = tx.prepare("SELECT * FROM journal WHERE seq>? ORDER BY seq")?;
    statement.query_map([seq], Row::read)?.try_for_each(|row| each(row?))
}

pub(crate) fn rows(tx: &Tx<Team>) -> Result<Vec<Row>> {
    tx.all("SELECT * FROM journal ORDER BY seq", [], Row::read)
}

pub(crate) fn entry_at(tx: &Tx<Team>, seq: i64) -> Result<Option<Entry>> {
    tx.one("SELECT * FROM journal WHERE seq=?", [seq], Row::read)?.map(|row| row.parse()).transpose()
}

pub(crate) fn hash_at(tx: &Tx<Team>, seq: i64) -> Result<Option<String>> {
    tx.one("SELECT hash FROM journal WHERE seq=?", [seq], |row| row.get(0))
}

pub(crate) fn last(tx: &Tx<Team>) -> Result<Head> {
    let sql = "SELECT seq, hash FROM journal ORDER BY seq DESC LIMIT 1";
    Ok(tx.one(sql, [], |row| Ok(Head { seq: row.get(0)?, hash: row.get(1)? }))?.unwrap_or_default())
}

pub(crate) fn append(tx: &Tx<Team>, entry: &Entry) -> Result<i64> {
    append_text(tx, &entry.text())
}

pub(crate) fn append_text(tx: &Tx<Team>, entry: &str) -> Result<i64> {
    let Head { seq, hash } = last(tx)?;
    tx.run("INSERT INTO journal VALUES (?1, ?2, ?3)", params![seq + 1, entry, link(&hash, entry)])?;
    Ok(seq + 1)
}

/// Runs `appends`, then moves the head file on. The file follows the commit, so a crash leaves it
/// behind and never ahead; and it moves only along its own chain, so a new entry cannot hide a cut.
pub(crate) fn extend<T>(store: &Store, appends: impl FnOnce(&Tx<Team>) -> Result<T>) -> Result<T> {
    let team = store.team()?;
    let value = team.write(|tx| {
        if last(tx)?.seq == 0 && head::read(tx.repo())?.is_none() {
            head::write(tx.repo(), Head::default())?;
        }
        appends(tx)
    })?;
    follow(store).map(|()| value)
}

/// Moves the head file to the chain's end, if that continues it.
pub fn follow(store: &Store) -> Result<()> {
    store.team()?.write_lazily(|tx| {
        let (kept, last) = (head::read(tx.repo())?, last(tx)?);
        let is_behind = kept.as_ref().is_some_and(|kept| kept.seq < last.seq);
        if is_behind && head_fault(tx, kept)?.is_none() { head::write(tx.repo(), last) } else { Ok(()) }
    })
}

fn head_fault(tx: &Tx<Team>, kept: Option<Head>) -> Result<Option<Fault>> {
    let entries = last(tx)?.seq;
    let Some(kept) = kept else {
        return Ok((entries > 0).then_some(Fault::HeadLost));
    };
    Ok(if kept.seq > entries {
        Some(Fault::Cut { from: entries + 1, to: kept.seq })
    } else {
        hash_at(tx, kept.seq)?.filter(|hash| *hash != kept.hash).map(|_| Fault::Rewritten { to: kept.seq })
    })
}

/// A sign that the journal was changed other than by appending.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "fault", rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Fault {
    /// An entry does not give its hash.
    Edited { entry: i64 },
    /// Entries are gone from the middle.
    Removed { from: i64, to: i64 },
    /// Entries are gone from the end.
    Cut { from: i64, to: i64 },
    /// The chain is whole, but not the one that the head file ends.
    Rewritten { to: i64 },
    /// The head file is missing or unreadable.
    HeadLost,
    /// The server's journal is not what this machine was sent.
    OnServer { cause: String },
    /// The lists and counts did not follow from the entries. They do again.
    Index,
}

impl Fault {
    /// Whether only the head file shows it.
    pub fn is_of_head(&self) -> bool {
        !matches!(self, Self::Edited { .. } | Self::Removed { .. } | Self::OnServer { .. } | Self::Index)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let range = |from, to| {
            if from == to { format!("entry {to} was") } else { format!("entries {from} to {to} were") }
        };
        match self {
            Self::Edited { entry } => write!(f, "entry {entry} was edited"),
            Self::Removed { from, to } => write!(f, "{} removed", range(from, to)),
            Self::Cut { from, to } => write!(f, "{} cut from the end", range(from, to)),
            Self::Rewritten { to } => write!(f, "the chain was rewritten at or before entry {to}"),
            Self::OnServer { cause } => f.write_str(cause),
            Self::Index => {
                f.write_str("the index behind the lists and counts was edited, and has been made again")
            }
            Self::HeadLost => {
                write!(f, "the file {} is missing or damaged, so a cut would not show", head::FILE)
            }
        }
    }
}

/// What [`verify`] found.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    /// How many entries there are.
    pub entries: usize,
    /// The last entry's hash.
    pub head: String,
    /// Everything that is wrong.
    pub faults: Vec<Fault>,
}

/// Recomputes the chain, and compares its end with the head file, and all of it with the team's server
/// if that can be reached. The index is made again and compared too, if the store can be written.
pub fn verify(store: &Store) -> Result<Check> {
    let compared = pact_store::link::is_on(store.repo())
        .then(|| Turn::take(store.repo())?.ask(Ask::Compare("journal".into())));
    let mut check = verify_here(store)?;
    let differs = compared.and_then(Result::err).filter(|error| error.kind == Kind::Refused);
    check.faults.extend(differs.map(|error| Fault::OnServer { cause: error.message }));
    if store.team()?.write_lazily(crate::index::rebuild) == Ok(false) && check.faults.is_empty() {
        check.faults.push(Fault::Index);
    }
    Ok(check)
}

/// Like [`verify`], with no server.
pub fn verify_here(store: &Store) -> Result<Check> {
    // Read first: a writer may move the file past the snapshot that the transaction sees.
    let kept = head::read(store.repo())?;
    store.team()?.read_copy(|tx| {
        let (mut before, mut entries, mut faults) = (Head::default(), 0, Vec::new());
        each_after(tx, i64::MIN, |row| {
            faults.extend(step(&mut before, &row));
            entries += 1;
            Ok(())
        })?;
        let kept = if kept.is_some() { kept } else { head::read(tx.repo())?.map(|_| Head::default()) };
        faults.extend(head_fault(tx, kept)?);
        Ok(Check { entries, head: before.hash, faults })
    })
}

/// Moves on from the entry `before` to `row`, and says what is wrong between the two.
pub(crate) fn step(before: &mut Head, row: &Row) -> Option<Fault> {
    let Head { seq, hash } = std::mem::replace(before, Head { seq: row.seq, hash: row.hash.clone() });
    if row.seq > seq.saturating_add(1) {
        return Some(Fault::Removed { from: seq + 1, to: row.seq - 1 });
    }
    (link(&hash, &row.entry).to_string() != row.hash).then_some(Fault::Edited { entry: row.seq })
}
