//! The chain's end, kept outside the database so that a cut tail shows.

use std::{fs, io};

use pact_store::{IoContext, Replacement, Repo, Result};

pub(crate) const FILE: &str = "journal.head";

/// An entry's place and hash. The default stands before the first entry.
pub(crate) struct Head {
    pub seq: i64,
    pub hash: String,
}

impl Default for Head {
    fn default() -> Self {
        Self { seq: 0, hash: "0".repeat(64) }
    }
}

pub(crate) fn read(repo: &Repo) -> Result<Option<Head>> {
    let path = repo.state_dir().join(FILE);
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read.cannot("read", path)?,
    };
    let text = String::from_utf8_lossy(&bytes);
    Ok(text
        .trim()
        .split_once(' ')
        .and_then(|(seq, hash)| Some(Head { seq: seq.parse().ok()?, hash: hash.into() })))
}

/// The caller holds the database's write lock, which keeps two writers in order.
pub(crate) fn write(repo: &Repo, head: Head) -> Result<()> {
    let line = format!("{} {}\n", head.seq, head.hash);
    Replacement::in_store(&repo.state_dir().join(FILE), line.as_bytes())?.synced()?.commit()
}
