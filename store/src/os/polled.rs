//! Waiting outside Linux: watching one file's stamp.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::{Result, Stamp, Timestamp, create_private_dir};

const EVERY: Duration = Duration::from_millis(100);

/// Hears every ring from its creation on, so none is missed between a look at the store and a wait.
pub struct Listener {
    path: PathBuf,
    heard: Cell<Stamp>,
}

impl Listener {
    /// Starts to listen in `folder`.
    pub fn new(folder: &Path) -> Result<Self> {
        create_private_dir(folder)?;
        let path = folder.join("any");
        Ok(Self { heard: Stamp::of(&path).into(), path })
    }

    /// Whether anyone is known to listen in `folder`. Here a listener leaves no trace.
    pub fn is_any(_folder: &Path) -> bool {
        false
    }

    /// Rouses every listener.
    pub fn rouse(folder: &Path) {
        let _ = fs::write(folder.join("any"), Timestamp::now().millis().to_string());
    }

    /// Sleeps until a ring or the timeout, and says whether it was a ring.
    pub fn wait(&self, timeout: Duration) -> bool {
        let start = Instant::now();
        while start.elapsed() < timeout {
            let stamp = Stamp::of(&self.path);
            if self.heard.replace(stamp) != stamp {
                return true;
            }
            thread::sleep(EVERY);
        }
        false
    }
}
