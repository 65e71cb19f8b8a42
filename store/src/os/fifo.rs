//! Waiting on Linux: a named pipe per waiting process. Unlike a socket it works in Codex's sandbox,
//! and unlike inotify it takes no time to close.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{IoContext, Result, create_private_dir};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{CWD, Mode, OFlags, mkfifoat, open};
use rustix::io::Errno;

const PIPES: &str = "listeners";

/// Hears every ring from its creation on, so none is missed between a look at the store and a wait.
pub struct Listener {
    pipe: File,
    path: PathBuf,
}

impl Listener {
    /// Starts to listen in `folder`.
    pub fn new(folder: &Path) -> Result<Self> {
        let pipes = folder.join(PIPES);
        create_private_dir(&pipes)?;
        // It is opened outside `pipes`, where a pipe with no reader would be taken for a stale one.
        let made = tempfile::Builder::new().make_in(folder, |path| {
            mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR)?;
            Ok(File::from(open(path, OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?))
        });
        let made = made.cannot("create a pipe in", folder)?;
        let path = pipes.join(made.path().file_name().unwrap_or_default());
        let pipe = made.persist(&path).map_err(io::Error::from).cannot("create", &path)?;
        Ok(Self { pipe, path })
    }

    /// Whether anyone is known to listen in `folder`.
    pub fn is_any(folder: &Path) -> bool {
        fs::read_dir(folder.join(PIPES)).is_ok_and(|mut pipes| pipes.next().is_some())
    }

    /// Rouses every listener, and removes the pipes of those that were killed.
    pub fn rouse(folder: &Path) {
        for entry in fs::read_dir(folder.join(PIPES)).into_iter().flatten().flatten() {
            match open(
                entry.path(),
                OFlags::WRONLY | OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::CLOEXEC,
                Mode::empty(),
            ) {
                Ok(pipe) => drop(File::from(pipe).write(b"!")),
                Err(Errno::NXIO) => drop(fs::remove_file(entry.path())),
                Err(_) => {}
            }
        }
    }

    /// Sleeps until a ring or the timeout, and says whether it was a ring.
    pub fn wait(&self, timeout: Duration) -> bool {
        let _ = poll(&mut [PollFd::new(&self.pipe, PollFlags::IN)], timeout.try_into().ok().as_ref());
        (&self.pipe).read(&mut [0; 4096]).is_ok()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
