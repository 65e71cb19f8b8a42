//! Replacing a file in one step, so that a reader or a crash finds the old bytes or the new.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::platform;
use crate::{IoContext, Result};

/// A file's next bytes, written out beside it. Dropped without [`Self::commit`], it leaves nothing.
#[must_use]
pub struct Replacement {
    file: NamedTempFile,
    path: PathBuf,
}

impl Replacement {
    /// For a file of the store, which only its owner can read.
    pub fn in_store(path: &Path, bytes: &[u8]) -> Result<Self> {
        Self::new(path, bytes, platform::private_file()).cannot("write", path)
    }

    /// For a file of the project. It keeps its permissions, and a new one gets the usual.
    pub fn in_project(path: &Path, bytes: &[u8]) -> Result<Self> {
        Self::like_the_old(path, bytes, OpenOptions::new()).cannot("write", path)
    }

    /// For a settings file. It keeps its permissions, and a new one is private, as it may get secrets.
    pub fn of_settings(path: &Path, bytes: &[u8]) -> Result<Self> {
        Self::like_the_old(path, bytes, platform::private_file()).cannot("write", path)
    }

    fn new(path: &Path, bytes: &[u8], mut options: OpenOptions) -> io::Result<Self> {
        options.write(true).create_new(true);
        let mut file = tempfile::Builder::new().make_in(folder_of(path)?, |name| options.open(name))?;
        file.as_file_mut().write_all(bytes)?;
        Ok(Self { file, path: path.into() })
    }

    fn like_the_old(path: &Path, bytes: &[u8], options: OpenOptions) -> io::Result<Self> {
        fs::create_dir_all(folder_of(path)?)?;
        let new = Self::new(path, bytes, options)?;
        if let Ok(old) = fs::metadata(path) {
            new.file.as_file().set_permissions(old.permissions())?;
        }
        Ok(new)
    }

    /// Lets those who can read the file run it, or nobody.
    pub fn executable(self, executable: bool) -> Result<Self> {
        platform::set_executable(self.file.as_file(), executable).cannot("write", &self.path).map(|()| self)
    }

    /// Waits until the bytes are on the disk, so that a power cut cannot leave the file cut short.
    pub fn synced(self) -> Result<Self> {
        self.file.as_file().sync_all().cannot("write", &self.path).map(|()| self)
    }

    /// Puts it in the file's place.
    pub fn commit(self) -> Result<()> {
        self.file.persist(&self.path).map(drop).map_err(io::Error::from).cannot("write", &self.path)
    }
}

fn folder_of(path: &Path) -> io::Result<&Path> {
    Ok(path.parent().ok_or(io::ErrorKind::IsADirectory)?)
}
