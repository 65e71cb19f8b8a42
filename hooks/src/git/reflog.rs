//! What `HEAD` did while a call ran, from the lines that git appends to its log.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};

use pact_store::{Repo, Result};

use super::history::{History, Paths};

fn open(repo: &Repo) -> Option<File> {
    File::open(repo.git_dir()?.join("logs/HEAD")).ok()
}

/// Where the log ends now.
pub fn end(repo: &Repo) -> Option<u64> {
    Some(open(repo)?.metadata().ok()?.len())
}

/// The files in which `HEAD` differs from what it was when the log ended at `end`.
pub fn changed_since(repo: &Repo, end: Option<u64>) -> Result<Paths> {
    let history = History(repo);
    let moved = || {
        let (mut log, mut line) = (open(repo)?, Vec::new());
        log.seek(SeekFrom::Start(end?)).ok()?;
        BufReader::new(log).read_until(b'\n', &mut line).ok()?;
        Some((history.find(String::from_utf8_lossy(&line).split_once(' ')?.0)?, history.find("HEAD")?))
    };
    moved().map_or(Ok(Paths::new()), |(from, to)| history.between(&from, &to))
}
