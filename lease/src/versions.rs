//! What has been seen of each file that agents hold or wrote, and where each version came from.

use std::collections::HashSet;
use std::fs;
use std::time::Duration;

use pact_store::{Local, Name, RepoPath, Result, Sha256, Stamp, Timestamp, Tx, git, is_executable};
use rusqlite::{Row, params};
use serde::Serialize;
use strum::{Display, EnumString};

use crate::{blobs, work};

/// A larger file is watched, but its bytes are not kept.
const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_TOTAL_BYTES: u64 = 512 << 20;
const MAX_AGE: Duration = Duration::from_secs(14 * 24 * 3600);
const MAX_PER_FILE: u32 = 100;
/// Pruning reads the whole table, so it runs hourly, and after this many new bytes.
const PRUNE_AFTER_BYTES: u64 = 32 << 20;
const PRUNE_AFTER: Duration = Duration::from_secs(3600);

pact_store::stored_as_text!(Origin);

/// Where a version came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Origin {
    /// An agent wrote it, with the right to.
    Written,
    /// It was there, and no call accounts for it: the human's or an editor's.
    Found,
    /// It appeared during a call of someone who had no right to the file.
    Overwrite,
    /// `pact restore` put it there.
    Restored,
    /// `pact restore` replaced it.
    Replaced,
}

/// One state of one file.
#[derive(Clone, Debug, Serialize)]
pub struct Version {
    /// Its place among the file's versions, from 1.
    #[serde(rename = "version")]
    pub number: u32,
    /// Where it came from.
    pub origin: Origin,
    /// Who made it, if that is known.
    pub agent: Option<Name>,
    /// When Pact saw it.
    pub at: Timestamp,
    /// The file's metadata then.
    #[serde(skip)]
    pub stamp: Stamp,
    /// Its kept bytes. There are none for a file that was absent, ignored, too large or a link.
    #[serde(rename = "sha256")]
    pub sha: Option<Sha256>,
    /// Whether it could be run.
    pub executable: bool,
}

impl Version {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            number: row.get(2)?,
            origin: row.get(3)?,
            agent: row.get(4)?,
            at: row.get(5)?,
            stamp: row.get(6)?,
            sha: row.get(7)?,
            executable: row.get(8)?,
        })
    }

    /// Stores it as a version of `path`, in place of the one with its number.
    pub fn save(&self, tx: &Tx<Local>, path: &RepoPath) -> Result<()> {
        let Self { number, origin, agent, at, stamp, sha, executable } = self;
        let values =
            params![tx.repo().key(path), tx.repo().tree(), number, origin, agent, at, stamp, sha, executable];
        tx.run("REPLACE INTO versions VALUES (?,?,?,?,?,?,?,?,?)", values).map(drop)
    }
}

/// The file's versions, newest first.
pub fn of(tx: &Tx<Local>, path: &RepoPath) -> Result<Vec<Version>> {
    let sql = "SELECT * FROM versions WHERE key=? AND tree=? ORDER BY number DESC";
    tx.all(sql, params![tx.repo().key(path), tx.repo().tree()], Version::from_row)
}

/// The file's newest version.
pub fn latest(tx: &Tx<Local>, path: &RepoPath) -> Result<Option<Version>> {
    let sql = "SELECT * FROM versions WHERE key=? AND tree=? ORDER BY number DESC LIMIT 1";
    tx.one(sql, params![tx.repo().key(path), tx.repo().tree()], Version::from_row)
}

/// Keeps `path` as it is now. The caller knows that git does not ignore it.
pub fn keep(tx: &Tx<Local>, path: &RepoPath, origin: Origin, agent: Option<&Name>) -> Result<Version> {
    add(tx, path, origin, agent, true)
}

/// Keeps each of `paths` that has changed since Pact last saw it, as [`Origin::Found`].
pub fn refresh<'a>(tx: &Tx<Local>, paths: impl IntoIterator<Item = &'a RepoPath>) -> Result<()> {
    let (mut changed, mut unknown) = (Vec::new(), Vec::new());
    for path in paths {
        let stamp = Stamp::of(&tx.repo().absolute(path));
        if stamp != latest(tx, path)?.map_or(Stamp::ABSENT, |last| last.stamp) {
            changed.push(path);
            if stamp != Stamp::ABSENT && work::on(tx, path)?.is_empty() {
                unknown.push(path.clone());
            }
        }
    }
    let ignored: HashSet<_> = git::ignored(tx.repo(), &unknown)?.into_iter().collect();
    changed
        .into_iter()
        .try_for_each(|path| add(tx, path, Origin::Found, None, !ignored.contains(path)).map(drop))
}

/// Notes that `agent` wrote the ignored file `path`, and keeps nothing of its bytes.
pub fn note_ignored(tx: &Tx<Local>, path: &RepoPath, agent: &Name) -> Result<()> {
    add(tx, path, Origin::Written, Some(agent), false).map(drop)
}

fn add(
    tx: &Tx<Local>,
    path: &RepoPath,
    origin: Origin,
    agent: Option<&Name>,
    with_bytes: bool,
) -> Result<Version> {
    let (repo, file) = (tx.repo(), tx.repo().absolute(path));
    // The stamp comes first: a write that races with the read then shows as a later change.
    let stamp = Stamp::of(&file);
    let regular = fs::symlink_metadata(&file).ok().filter(|metadata| metadata.is_file());
    let keepable = with_bytes && regular.is_some() && stamp.size <= MAX_FILE_BYTES;
    let bytes = keepable.then(|| fs::read(&file).ok()).flatten();
    let sha = bytes.map(|bytes| blobs::put(repo, &bytes)).transpose()?;
    let executable = regular.as_ref().is_some_and(is_executable);

    let mut version =
        Version { number: 1, origin, agent: agent.cloned(), at: tx.now(), stamp, sha, executable };
    if let Some(last) = latest(tx, path)? {
        let same = last.stamp == stamp || (sha.is_some() && (last.sha, last.executable) == (sha, executable));
        version = match origin {
            Origin::Found if same => Version { stamp, ..last },
            _ if same
                && (last.origin == Origin::Found
                    || (last.origin, &last.agent) == (origin, &version.agent)) =>
            {
                Version { number: last.number, ..version }
            }
            _ => Version { number: last.number + 1, ..version },
        };
    }
    version.save(tx, path)?;
    if version.number > MAX_PER_FILE {
        let values = params![repo.key(path), repo.tree(), version.number - MAX_PER_FILE];
        tx.run("DELETE FROM versions WHERE key=? AND tree=? AND number<=?", values)?;
    }
    if sha.is_some() && prune_is_due(tx, stamp.size) {
        prune(tx)?;
    }
    Ok(version)
}

/// A file's length counts the bytes kept since the last pruning, and its creation time dates that.
fn prune_is_due(tx: &Tx<Local>, new_bytes: u64) -> bool {
    let path = tx.repo().state_dir().join("kept-since-pruning");
    let count = || {
        let counter = fs::File::options().create(true).append(true).open(&path)?;
        let before = counter.metadata()?;
        let old = before.created().is_ok_and(|created| created.elapsed().is_ok_and(|age| age > PRUNE_AFTER));
        let due = old || before.len() + new_bytes > PRUNE_AFTER_BYTES;
        if due { fs::remove_file(&path) } else { counter.set_len(before.len() + new_bytes) }.map(|()| due)
    };
    count().unwrap_or(true)
}

/// Drops the oldest versions past the limits of age and size. Uncommitted work goes last, and
/// never for its age.
pub fn prune(tx: &Tx<Local>) -> Result<()> {
    let sql = "SELECT *, coalesce(sha IN (SELECT sha FROM work), 0) AS uncommitted FROM versions
        ORDER BY uncommitted DESC, at DESC";
    let read = |row: &Row| {
        Ok((
            row.get::<_, String>(0)?,
            row.get::<_, String>(1)?,
            Version::from_row(row)?,
            row.get::<_, bool>(9)?,
        ))
    };
    let (mut wanted, mut total) = (HashSet::new(), 0);
    for (key, tree, version, uncommitted) in tx.all(sql, [], read)? {
        let size = version.sha.filter(|sha| !wanted.contains(sha)).map_or(0, |_| version.stamp.size);
        if total + size <= MAX_TOTAL_BYTES && (uncommitted || tx.now().since(version.at) <= MAX_AGE) {
            total += size;
            wanted.extend(version.sha);
        } else {
            tx.run(
                "DELETE FROM versions WHERE key=? AND tree=? AND number=?",
                params![key, tree, version.number],
            )?;
        }
    }
    blobs::retain(tx.repo(), &wanted)
}

/// Drops the kept bytes of files that git has come to ignore, such as a `.env` written before its rule.
pub fn forget_ignored(tx: &Tx<Local>) -> Result<()> {
    let sql = "SELECT DISTINCT key FROM versions WHERE tree=? AND sha IS NOT NULL";
    let ignored = git::ignored(tx.repo(), &tx.all(sql, [tx.repo().tree()], |row| row.get(0))?)?;
    for key in &ignored {
        tx.run("UPDATE versions SET sha=NULL WHERE key=? AND tree=?", params![key, tx.repo().tree()])?;
    }
    work::settle(tx, &ignored)?;
    if ignored.is_empty() { Ok(()) } else { prune(tx) }
}

/// The files below `folder` of which there are versions.
pub(crate) fn files_within(tx: &Tx<Local>, folder: &RepoPath) -> Result<Vec<RepoPath>> {
    let (low, high) = crate::scope::range_below(&tx.repo().key(folder));
    let sql = "SELECT DISTINCT key FROM versions WHERE key>? AND key<? AND tree=?";
    tx.all(sql, params![low, high, tx.repo().tree()], |row| row.get(0))
}

/// Keeps what git has of `path` as its first version, for a file that changed before Pact had seen it.
pub fn keep_committed(tx: &Tx<Local>, path: &RepoPath, first: &Version) -> Result<Option<Version>> {
    let staged =
        git::Git::new(tx.repo().root(), "cat-file").args(["blob", &format!(":0:{path}")]).output()?;
    let size = staged.stdout.len() as u64;
    if !staged.status.success() || size > MAX_FILE_BYTES || first.number != 1 {
        return Ok(None);
    }
    let sha = Some(blobs::put(tx.repo(), &staged.stdout)?);
    let mut version = Version { number: 0, origin: Origin::Found, agent: None, sha, ..first.clone() };
    (version.stamp, version.stamp.size) = (Stamp::ABSENT, size);
    version.save(tx, path).map(|()| Some(version))
}
