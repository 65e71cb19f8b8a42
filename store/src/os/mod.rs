//! What differs between operating systems: processes, file stamps, locks and owner-only files.

use std::path::Path;
use std::str::FromStr;
use std::{fmt, fs, io};

use crate::{Error, IoContext, Result};

#[cfg(unix)]
mod last_words;
#[cfg_attr(target_os = "linux", path = "fifo.rs")]
#[cfg_attr(not(target_os = "linux"), path = "polled.rs")]
mod listener;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod process;
mod programs;
mod replace;

#[cfg(unix)]
pub use last_words::{set_deadline, set_last_words};
pub use listener::Listener;
pub use platform::is_executable;
#[cfg(windows)]
pub use platform::{set_deadline, set_last_words};
pub use process::Process;
pub use programs::{output_within, spawn_detached};
pub use replace::Replacement;

/// What a process prints and exits with when it cannot go on.
pub struct LastWords {
    /// Its output.
    pub stdout: String,
    /// Its error output.
    pub stderr: String,
    /// Its exit status.
    pub status: u8,
}

/// Creates a folder, and those above it, for its owner only.
pub fn create_private_dir(path: &Path) -> Result<()> {
    platform::private_dir().recursive(true).create(path).cannot("create", path)
}

pub(crate) fn create_private_file(path: &Path) -> io::Result<()> {
    match platform::private_file().write(true).create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// Locks `path` for as long as the file is open, unless another process has. The system lets go
/// when a process dies, so nothing can go stale.
pub fn try_lock(path: &Path) -> Result<Option<fs::File>> {
    path.parent().map(create_private_dir).transpose()?;
    let file = fs::File::create(path).cannot("create", path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(fs::TryLockError::WouldBlock) => Ok(None),
        Err(fs::TryLockError::Error(error)) => Err(error).cannot("lock", path),
    }
}

/// Enough of a file's metadata to tell that it changed, without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// Nanoseconds since 1970 at the last change. On Unix no program can set this back.
    pub changed: i64,
    /// The size in bytes.
    pub size: u64,
    inode: u64,
}

impl Stamp {
    /// The stamp of a path with nothing at it.
    pub const ABSENT: Self = Self { changed: 0, size: 0, inode: 0 };

    /// Whether both are of one file that exists, however it has changed.
    pub fn is_same_file(self, other: Self) -> bool {
        self.inode == other.inode && self != Self::ABSENT && other != Self::ABSENT
    }

    /// The stamp of the file or link at `path`.
    pub fn of(path: &Path) -> Self {
        fs::symlink_metadata(path).map_or(Self::ABSENT, |metadata| platform::stamp(&metadata))
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.changed, self.size, self.inode)
    }
}

impl FromStr for Stamp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut fields = text.split(' ');
        let mut read = || {
            Some(Self {
                changed: fields.next()?.parse().ok()?,
                size: fields.next()?.parse().ok()?,
                inode: fields.next()?.parse().ok()?,
            })
        };
        read()
            .ok_or_else(|| Error::usage(format_args!("{text:?} is not a file stamp"), "report this as a bug"))
    }
}

crate::stored_as_text!(Stamp);
