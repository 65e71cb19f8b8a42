//! A shared folder of JSON files, one per message.

mod file;
mod inbound;
mod outbound;
mod sections;

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pact_store::{IoContext, Links, Name, Result, Stamp, Store, Team, Timestamp, Tx, resolve};

use super::Log;
use crate::bell::{self, Listener};
use crate::{Room, marks};

/// Network and synced folders send no change events, so the folder is looked at this often.
const EVERY: Duration = Duration::from_millis(250);
/// How often it is listed even though its stamp is the same, since some shares keep a coarse one.
const RELIST: Duration = Duration::from_secs(5);
/// How many messages go in one transaction.
const PAGE: usize = 200;

/// What a team can choose.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The instance that gets every local agent's heartbeat.
    pub coordinator: Option<Name>,
    /// The GitHub issue whose new comments every pong lists.
    pub issue: Option<u32>,
}

/// A bridge to one folder.
pub struct Bridge<'a> {
    store: &'a Store,
    folder: PathBuf,
    settings: Settings,
    log: Log<'a>,
    /// Files that need no further look.
    done: HashSet<String>,
    /// Files that could not be read, as they then were.
    unreadable: HashMap<String, Stamp>,
    /// Everyone else who has written a file here, and the time of their newest.
    writers: HashMap<String, Option<Timestamp>>,
    /// The files that the pongs now being read answer, each with who answered.
    ponged: HashSet<(String, String)>,
    _owned: File,
}

impl<'a> Bridge<'a> {
    /// Takes the folder, and adds a `_README.md` if it has none.
    pub fn open(store: &'a Store, folder: &Path, settings: Settings, log: Log<'a>) -> Result<Self> {
        let folder = resolve(&std::path::absolute(folder).cannot("find", folder)?, Links::Follow);
        fs::read_dir(&folder).cannot("read", &folder)?;
        let _owned = super::own(store, &folder.display().to_string())?;
        let readme = folder.join("_README.md");
        match File::create_new(&readme) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => file
                .and_then(|mut file| file.write_all(include_bytes!("README.txt")))
                .cannot("write", readme)?,
        }
        let (done, unreadable, writers, ponged) = Default::default();
        Ok(Self { store, folder, settings, log, done, unreadable, writers, ponged, _owned })
    }

    /// Carries over whatever waits, both ways.
    pub fn drain(&mut self) -> Result<()> {
        self.take_in()?;
        self.give_out()
    }

    /// Drains until it is killed. While the folder or the store is away, messages wait.
    pub fn run(&mut self) -> Result<()> {
        let listener = Listener::new(&bell::folder(self.store.repo()))?;
        let (mut listed, mut stamp, mut rung, mut trouble) = (Instant::now(), None, true, None);
        loop {
            let now = Some(Stamp::of(&self.folder));
            let changed = now != stamp || listed.elapsed() > RELIST;
            if changed || rung {
                if changed {
                    (listed, stamp) = (Instant::now(), now);
                }
                let error = if changed { self.drain() } else { self.give_out() }.err();
                if let Some(error) = error.as_ref().filter(|_| error != trouble) {
                    (self.log)(&format!("{error}; trying again"));
                }
                trouble = error;
            }
            rung = listener.wait(EVERY);
        }
    }

    fn give_out(&mut self) -> Result<()> {
        let room = Room::open(self.store)?;
        self.send_waiting(&room)?;
        self.send_heartbeats(&room)?;
        room.settle()
    }

    /// The name of one of this folder's marks, or of a file as a message's source.
    fn key(&self, kind: &str, name: impl std::fmt::Display) -> String {
        format!("ping-pong {} {kind} {name}", self.folder.display())
    }

    /// Raises the folder's latest round to `seen`, and returns it.
    fn latest_round(&self, tx: &Tx<Team>, seen: u64) -> Result<u64> {
        let key = self.key("round", "");
        let latest = marks::get(tx, &key)?.unwrap_or(0);
        if seen > latest {
            marks::set(tx, &key, seen)?;
        }
        Ok(latest.max(seen))
    }
}

/// The name by which the folder knows a peer.
pub(crate) fn bare(peer: &Name) -> Option<&str> {
    peer.as_str().strip_prefix(Name::PING_PONG)
}
