//! Artifacts in the team's database, with their frozen bytes.

use std::collections::BTreeSet;
use std::time::Duration;

use pact_store::text::Json;
use pact_store::{Agent, AgentId, Error, Name, Result, Sha256, Team, Timestamp, Tx, Vendor, span};
use pact_talk::topic;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use crate::content::{Content, Files};
use crate::{Entry, Manifest, Receipt, Version};

const SELECT: &str = "SELECT sha256, topic, proposed, replaced_by, manifest, people, receipt FROM artifacts";

/// How long the files of a proposal are kept once it is decided or replaced, from when it was made.
pub const BYTES_KEPT: Duration = Duration::from_secs(90 * 24 * 3600);

/// An agent as it was when the artifact was proposed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Author {
    /// Its identity.
    pub id: AgentId,
    /// Its session: its parent, or itself.
    pub family: AgentId,
    /// Its name.
    pub name: Name,
    /// Its model's maker, if known.
    pub vendor: Option<Vendor>,
}

impl From<&Agent> for Author {
    fn from(agent: &Agent) -> Self {
        Self { id: agent.id, family: agent.family(), name: agent.name.clone(), vendor: agent.vendor.clone() }
    }
}

/// A proposal that went to review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Artifact {
    /// The hash that its manifest had when it was proposed.
    pub sha256: Sha256,
    /// What it is about.
    pub topic: String,
    /// When it was proposed.
    pub proposed: Timestamp,
    /// The later proposal on the topic that took its place.
    pub replaced_by: Option<Sha256>,
    /// Who proposed it.
    pub proposer: Author,
    /// The proposer, and every agent with uncommitted writes in its files.
    pub authors: Vec<Author>,
    /// Who was asked to review it.
    pub reviewer: Option<Name>,
    /// Its files.
    pub manifest: Manifest,
    /// What its tests did.
    pub receipt: Receipt,
}

impl Artifact {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (proposer, authors, reviewer) = Json::at(row, 5)?;
        Ok(Self {
            sha256: row.get(0)?,
            topic: row.get(1)?,
            proposed: row.get(2)?,
            replaced_by: row.get(3)?,
            manifest: row.get(4)?,
            proposer,
            authors,
            reviewer,
            receipt: Json::at(row, 6)?,
        })
    }
}

/// Stores `artifact` as the newest, with both sides of its files. The same bytes proposed again
/// keep one row.
pub fn add<'a>(
    tx: &Tx<Team>,
    artifact: &Artifact,
    contents: impl IntoIterator<Item = &'a Content>,
) -> Result<()> {
    for Content { bytes, .. } in contents {
        tx.run(
            "INSERT INTO frozen VALUES (?1, ?2, ?3) ON CONFLICT (sha256) DO UPDATE SET proposed=?2, bytes=?3",
            params![Sha256::of(bytes), tx.now(), bytes],
        )?;
    }
    let Artifact { sha256, topic, proposed, replaced_by, proposer, authors, reviewer, manifest, receipt } =
        artifact;
    let (people, receipt) = (Json((proposer, authors, reviewer)), Json(receipt));
    let sql = "INSERT INTO artifacts
        VALUES (?1, (SELECT COALESCE(MAX(position), 0) + 1 FROM artifacts), ?2, ?3, ?4, ?5, ?6, ?7, ?8)
        ON CONFLICT (sha256) DO UPDATE SET position=excluded.position, topic=?2, family=?3, proposed=?4,
            replaced_by=?5, people=?7, receipt=?8";
    tx.run(sql, params![sha256, topic, proposer.family, proposed, replaced_by, manifest, people, receipt])?;
    prune(tx)
}

/// Drops old frozen bytes, but for those of a proposal that is undecided and of what it stacks on.
fn prune(tx: &Tx<Team>) -> Result<()> {
    let old =
        tx.all("SELECT sha256 FROM frozen WHERE proposed<?", [tx.now() - BYTES_KEPT], |row| row.get(0))?;
    let mut old = BTreeSet::<Sha256>::from_iter(old);
    if old.is_empty() {
        return Ok(());
    }
    for open in topic::undecided(tx)?.iter().filter_map(|topic| topic.artifact) {
        let below = by_hash(tx, open)?.map(|open| open.manifest.stacked_on).unwrap_or_default();
        for sha256 in below.into_iter().chain([open]) {
            let entries = by_hash(tx, sha256)?.into_iter().flat_map(|artifact| artifact.manifest.entries);
            for version in entries.flat_map(|entry| [entry.before, entry.after]).flatten() {
                old.remove(&version.sha256);
            }
        }
    }
    old.iter().try_for_each(|sha256| tx.run("DELETE FROM frozen WHERE sha256=?", [sha256]).map(drop))
}

/// Records that `by` took the place of `sha256`.
pub fn replace(tx: &Tx<Team>, sha256: Sha256, by: Sha256) -> Result<()> {
    tx.run("UPDATE artifacts SET replaced_by=?2 WHERE sha256=?1", params![sha256, by]).map(drop)
}

/// The artifact with this hash.
pub fn by_hash(tx: &Tx<Team>, sha256: Sha256) -> Result<Option<Artifact>> {
    tx.one(&format!("{SELECT} WHERE sha256=?1"), [sha256], Artifact::from_row)
}

/// Every artifact on `topic`, oldest first.
pub fn on_topic(tx: &Tx<Team>, topic: &str) -> Result<Vec<Artifact>> {
    let sql = format!("{SELECT} WHERE topic=?1 ORDER BY position");
    tx.all(&sql, [topic.to_lowercase()], Artifact::from_row)
}

/// The newest artifact on `topic`. Having none is a refusal.
pub fn latest(tx: &Tx<Team>, topic: &str) -> Result<Artifact> {
    on_topic(tx, topic)?.pop().ok_or_else(|| {
        Error::refused(
            format_args!("nothing has been proposed on the topic {topic:?}"),
            "`pact status` lists the proposals that wait for review",
        )
    })
}

/// The newest `limit` artifacts that were not replaced, oldest first, of one session if given.
pub fn standing(tx: &Tx<Team>, family: Option<AgentId>, limit: u32) -> Result<Vec<Artifact>> {
    let by = if family.is_some() { "family=?1" } else { "true" };
    let sql = format!("{SELECT} WHERE replaced_by IS NULL AND {by} ORDER BY position DESC LIMIT ?2");
    let mut found = tx.all(&sql, params![family, limit], Artifact::from_row)?;
    found.reverse();
    Ok(found)
}

/// The stored bytes that had this hash. They are not hashed again here.
pub fn frozen(tx: &Tx<Team>, sha256: Sha256) -> Result<Vec<u8>> {
    tx.one("SELECT bytes FROM frozen WHERE sha256=?1", [sha256], |row| row.get(0))?.ok_or_else(|| {
        Error::refused(
            format_args!(
                "the store no longer has the content {sha256}: it keeps a decided proposal's files for {}",
                span(BYTES_KEPT)
            ),
            "`pact topics TOPIC` shows the verdicts; for a new one, propose the change again",
        )
    })
}

/// One side of all of a manifest's files, such as `|entry| entry.after`, checked against its hashes.
pub fn side(tx: &Tx<Team>, manifest: &Manifest, pick: fn(&Entry) -> Option<Version>) -> Result<Files> {
    let content = |entry: &Entry, version: Version| {
        let content = Content { mode: version.mode, bytes: frozen(tx, version.sha256)? };
        if content.version() == version {
            return Ok(content);
        }
        Err(Error::refused(
            format_args!("the store's copy of {} no longer has its hash", entry.path),
            "propose the change again",
        ))
    };
    let file = |entry: &Entry| Ok((entry.path.clone(), pick(entry).map(|v| content(entry, v)).transpose()?));
    manifest.entries.iter().map(file).collect()
}
