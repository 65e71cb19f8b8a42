//! Finding a database that is damaged, and moving it out of the way.

use std::fs;
use std::path::PathBuf;

use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::{IoContext, Repo, Result, Schema, Timestamp, create_private_dir};

/// What SQLite finds wrong with the file's content. A file that is absent, locked or out of reach
/// is not damaged.
pub fn find<S: Schema>(repo: &Repo) -> Option<String> {
    let path = repo.state_dir().join(S::FILE);
    let verdict =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).and_then(|connection| {
            connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0))
        });
    match verdict {
        Ok(verdict) => verdict.lines().last().filter(|line| *line != "ok").map(Into::into),
        Err(error) => {
            matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
                .then(|| error.to_string())
        }
    }
}

/// Moves the database into a new folder beside it, and returns that. The next call starts an empty one.
pub fn set_aside<S: Schema>(repo: &Repo) -> Result<PathBuf> {
    let folder = repo.state_dir().join(format!("damaged-{}", Timestamp::now().millis()));
    create_private_dir(&folder)?;
    // The main file goes last, so that no new database meets the old one's log.
    for name in ["-shm", "-wal", ""].map(|suffix| format!("{}{suffix}", S::FILE)) {
        let file = repo.state_dir().join(&name);
        if file.exists() {
            fs::rename(&file, folder.join(name)).cannot("move", file)?;
        }
    }
    Ok(folder)
}
