//! The one error type: what went wrong, whose move it is, and the next step.

use std::fmt::Display;
use std::io;
use std::path::Path;

use rusqlite::ErrorCode;
use serde::{Deserialize, Serialize};

/// A result with Pact's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a command did not do what was asked. Each kind has its own exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A rule said no, or a check failed.
    Refused,
    /// The request itself is malformed.
    Usage,
    /// Pact could not decide: a damaged store, a bad policy, a failing git.
    Undecided,
}

/// A failure with its cure. Crates keep their refusals as enums and convert them into this.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// Which exit status it gets.
    pub kind: Kind,
    /// The cause.
    pub message: String,
    /// What to do about it.
    pub next_step: String,
}

impl Error {
    fn new(kind: Kind, message: impl Display, next_step: impl Display) -> Self {
        Self { kind, message: message.to_string(), next_step: next_step.to_string() }
    }

    /// A rule said no.
    pub fn refused(message: impl Display, next_step: impl Display) -> Self {
        Self::new(Kind::Refused, message, next_step)
    }

    /// The request is malformed.
    pub fn usage(message: impl Display, next_step: impl Display) -> Self {
        Self::new(Kind::Usage, message, next_step)
    }

    /// Pact could not decide.
    pub fn undecided(message: impl Display, next_step: impl Display) -> Self {
        Self::new(Kind::Undecided, message, next_step)
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        // The log's index is a file too, and SQLite has a code of its own for failing to grow that.
        let lacks_room = error
            .sqlite_error()
            .is_some_and(|error| error.extended_code.get() == rusqlite::ffi::SQLITE_IOERR_SHMSIZE);
        let cure = match if lacks_room { Some(ErrorCode::DiskFull) } else { error.sqlite_error_code() } {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                "another program holds the store's write lock; close it or try again"
            }
            Some(ErrorCode::DiskFull) => "free some disk space",
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                "make the store's folder writable; `pact init` opens it to Codex's sandbox"
            }
            _ => "run `pact doctor`, which finds a damaged database and can set it aside",
        };
        Self::undecided(format_args!("the store cannot be used: {error}"), cure)
    }
}

/// Names the file in an I/O error.
pub trait IoContext<T> {
    /// Turns the failure into "cannot `action` `path`: cause".
    fn cannot(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| {
            let cure = match error.kind() {
                io::ErrorKind::NotFound => "check the path",
                io::ErrorKind::StorageFull => "free some disk space",
                _ => "check the path and its permissions",
            };
            let path = path.as_ref().display();
            Error::undecided(format_args!("cannot {action} {path}: {error}"), cure)
        })
    }
}
