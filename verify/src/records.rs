//! Records: accepted reviews as committed files, each an in-toto Statement (v1).

use std::collections::BTreeSet;
use std::fs;

use pact_lease::protected::RECORDS;
use pact_store::text::Json;
use pact_store::{Error, Replacement, Repo, RepoPath, Result, Sha256, Store, Team, Tx};
use pact_talk::topic::{self, Topic};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::content::{self, Content};
use crate::{Acceptance, Entry, Independence, Manifest, artifacts};

const STATEMENT: &str = "https://in-toto.io/Statement/v1";
const PREDICATE: &str = "urn:llm-pact:accepted-review:v1";

#[derive(Serialize, Deserialize)]
struct Statement {
    #[serde(rename = "_type")]
    kind: String,
    subject: Vec<Subject>,
    #[serde(rename = "predicateType")]
    predicate_type: String,
    predicate: Acceptance,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Subject {
    name: String,
    digest: Digest,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Digest {
    sha256: Sha256,
}

/// The artifact, under the name that the specification gives to a subject without one, and then
/// each file that it leaves.
fn subjects(manifest: &Manifest, sha256: Sha256) -> Vec<Subject> {
    let subject = |name: &str, sha256| Subject { name: name.into(), digest: Digest { sha256 } };
    let files =
        manifest.entries.iter().filter_map(|entry| Some(subject(entry.path.as_str(), entry.after?.sha256)));
    [subject("_", sha256)].into_iter().chain(files).collect()
}

/// A record, ready to be committed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordFile {
    /// Where it belongs.
    pub path: RepoPath,
    /// Its text.
    pub bytes: Vec<u8>,
}

impl RecordFile {
    /// The record of `acceptance`.
    pub fn of(acceptance: Acceptance) -> Self {
        let sha256 = acceptance.manifest.sha256();
        let statement = Statement {
            kind: STATEMENT.into(),
            subject: subjects(&acceptance.manifest, sha256),
            predicate_type: PREDICATE.into(),
            predicate: acceptance,
        };
        Self { path: path_of(sha256), bytes: format!("{:#}\n", json!(statement)).into() }
    }

    /// Puts it in the work tree, whole or not at all.
    pub fn write(&self, repo: &Repo) -> Result<()> {
        let path = repo.absolute(&self.path);
        if fs::read(&path).is_ok_and(|bytes| same_json(&bytes, &self.bytes)) {
            return Ok(());
        }
        Replacement::in_project(&path, &self.bytes)?.commit()
    }
}

/// Where the record of the artifact `sha256` belongs.
pub fn path_of(sha256: Sha256) -> RepoPath {
    format!("{RECORDS}/{sha256}.json").parse().expect("hex digits make a plain name")
}

fn named_by(path: &RepoPath) -> Option<Sha256> {
    path.file_name().strip_suffix(".json")?.parse().ok().filter(|sha256| path_of(*sha256) == *path)
}

/// Reads the record at `path`, and checks that it agrees with its name and with itself.
pub fn parse(path: &RepoPath, bytes: &[u8]) -> Result<Acceptance> {
    let wrong = |cause: &str| Error::refused(cause, "remove it, and let `pact record TOPIC` write it again");
    let named = named_by(path).ok_or_else(|| wrong("its name is not an artifact's hash"))?;
    let Statement { kind, subject, predicate_type, predicate } =
        serde_json::from_slice(without_bom(bytes))
            .map_err(|error| wrong(&format!("it is not a record: {error}")))?;
    if (kind.as_str(), predicate_type.as_str()) != (STATEMENT, PREDICATE) {
        return Err(wrong("it is not a kind of statement that this Pact writes"));
    }
    if predicate.manifest.sha256() != named {
        return Err(wrong("its hash does not match its manifest"));
    }
    if subject != subjects(&predicate.manifest, named) {
        return Err(wrong("its subject does not match its manifest"));
    }
    if predicate.independence
        != Independence::of(&predicate.reviewer, &predicate.proposer, &predicate.authors)
    {
        return Err(wrong("the independence that it states does not follow from its reviewer and authors"));
    }
    Ok(predicate)
}

fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// A formatter or a CRLF checkout changes a record's bytes, and nothing that it says.
fn same_json(a: &[u8], b: &[u8]) -> bool {
    let value = |bytes| serde_json::from_slice::<Value>(without_bom(bytes)).ok();
    a == b || value(a).is_some_and(|a| Some(a) == value(b))
}

pub(crate) fn add(tx: &Tx<Team>, acceptance: Acceptance) -> Result<()> {
    let sha256 = acceptance.manifest.sha256();
    withdraw(tx, sha256)?;
    for entry in &acceptance.manifest.entries {
        let values = params![entry.path, sha256, Json(entry)];
        tx.run("INSERT INTO recorded_files VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING", values)?;
    }
    let topic = acceptance.topic.clone();
    let text = String::from_utf8_lossy(&RecordFile::of(acceptance).bytes).into_owned();
    tx.run("INSERT INTO records VALUES (?1, ?2, ?3)", params![sha256, topic, text]).map(drop)
}

pub(crate) fn withdraw(tx: &Tx<Team>, sha256: Sha256) -> Result<()> {
    tx.run("DELETE FROM records WHERE sha256=?1", [sha256]).map(drop)
}

/// The artifact's record, unless its topic has since become one that only the human may accept.
pub(crate) fn stored(tx: &Tx<Team>, sha256: Sha256) -> Result<Option<RecordFile>> {
    let sql = "SELECT topic, record FROM records WHERE sha256=?1";
    let Some((name, text)) = tx.one(sql, [sha256], |row| Ok((row.get(0)?, row.get::<_, String>(1)?)))? else {
        return Ok(None);
    };
    let waits = |topic: Topic| topic.artifact == Some(sha256) && topic.tier2 && !topic.by_human;
    Ok((!topic::get(tx, &name)?.is_some_and(waits))
        .then(|| RecordFile { path: path_of(sha256), bytes: text.into() }))
}

/// Whether `bytes`, at `path`, say exactly what an ACCEPT in the store says.
pub fn matches_verdict(store: &Store, path: &RepoPath, bytes: &[u8]) -> Result<bool> {
    let Some(sha256) = named_by(path) else { return Ok(false) };
    let record = store.team()?.read(|tx| stored(tx, sha256))?;
    Ok(record.is_some_and(|record| same_json(&record.bytes, bytes)))
}

/// The records that `HEAD` lacks and that lead up to `paths` as they now are in the work tree.
/// Accepted work that was dropped since, or lives on another branch, brings none.
pub fn for_files(store: &Store, paths: &[RepoPath]) -> Result<Vec<RecordFile>> {
    let sql = "SELECT sha256, entry FROM recorded_files WHERE path=?1";
    let steps_on = |tx: &Tx<Team>, path| tx.all(sql, [path], |row| Ok((row.get(0)?, Json::at(row, 1)?)));
    let mut steps: Vec<Vec<(Sha256, Entry)>> =
        store.team()?.read(|tx| paths.iter().map(|path| steps_on(tx, path)).collect())?;
    steps.retain(|steps| !steps.is_empty());
    if steps.is_empty() {
        return Ok(Vec::new());
    }
    let recorded: Vec<_> = steps.iter().map(|steps| steps[0].1.path.clone()).collect();
    let working = content::working(store.repo(), &recorded)?;
    let mut wanted = BTreeSet::new();
    for (path, mut steps) in recorded.iter().zip(steps) {
        let mut ends = vec![working[path].as_ref().map(Content::version)];
        while let Some(end) = ends.pop() {
            for (sha256, entry) in steps.extract_if(.., |(_, entry)| entry.after == end) {
                wanted.insert(sha256);
                ends.push(entry.before);
            }
        }
    }
    let mut records = all_stored(store, wanted)?;
    if let Ok(head) = content::commit_id(store.repo(), "HEAD") {
        let paths: Vec<_> = records.iter().map(|record| record.path.clone()).collect();
        let committed = content::committed(store.repo(), &head, &paths)?;
        records.retain(|record| committed[&record.path].is_none());
    }
    Ok(records)
}

fn all_stored(store: &Store, hashes: impl IntoIterator<Item = Sha256>) -> Result<Vec<RecordFile>> {
    store.team()?.read(|tx| hashes.into_iter().filter_map(|sha256| stored(tx, sha256).transpose()).collect())
}

/// The record of the newest artifact on `topic`, after those of the accepted ones that it stacks on.
pub fn for_topic(store: &Store, topic: &str) -> Result<Vec<RecordFile>> {
    let (newest, accepted) = store.team()?.read(|tx| {
        let newest = artifacts::latest(tx, topic)?;
        let accepted = stored(tx, newest.sha256)?.is_some();
        Ok((newest, accepted))
    })?;
    if !accepted {
        return Err(Error::refused(
            format_args!("the newest proposal on {} has no ACCEPT", newest.topic),
            format_args!("a reviewer runs `pact review {}` and then `pact accept`", newest.topic),
        ));
    }
    all_stored(store, newest.manifest.stacked_on.into_iter().chain([newest.sha256]))
}
