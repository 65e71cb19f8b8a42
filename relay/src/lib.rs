//! One team on several machines: the relay between a store and a PostgreSQL server.
//!
//! The server holds the rows of the team's database and the lock that writers take. Each store
//! keeps a copy, on which every rule runs as it does without a server (see `pact_store::link`).
//!
//! ```no_run
//! pact_relay::run(pact_store::Repo::find(".".as_ref())?)?;
//! # Ok::<(), pact_store::Error>(())
//! ```

mod address;
mod adopt;
mod chores;
mod listener;
mod membership;
mod server;
mod writer;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};

pub use membership::{connect, disconnect};
use pact_store::link::copy::{self, Batch};
use pact_store::link::{self, File};
use pact_store::{Error, Repo, Result, Sha256, Store, try_lock};

use crate::address::Address;
use crate::server::Server;

/// What the relay's threads share.
struct Relay {
    /// A relay with a wrong URL stays, to tell each asker why.
    address: Result<Address>,
    url: Sha256,
    silent: AtomicBool,
    /// Whether the copy takes in nothing more.
    leaving: AtomicBool,
    changed: [mpsc::SyncSender<()>; 2],
}

/// Runs the relay until it is idle, or its store is disconnected or gone.
pub fn run(repo: Repo) -> Result<()> {
    let url = link::url(&repo).ok_or_else(|| {
        Error::usage(
            "no server is set for this checkout",
            format_args!("run `pact connect URL`, or set {}", link::URL_VARIABLE),
        )
    })?;
    // Whoever asks whether a relay runs holds the lock for an instant.
    let _running = sole_relay(&repo, Duration::from_millis(100))?;
    link::play(link::Part::Relay);
    let [(ring, to_ring), (step, to_step)] = [(); 2].map(|()| mpsc::sync_channel(1));
    let address = Address::parse(&url, &repo);
    let relay = Arc::new(Relay {
        address,
        url: Sha256::of(url),
        silent: false.into(),
        leaving: false.into(),
        changed: [ring, step],
    });
    let store = Store::open(repo)?;
    let shared = relay.clone();
    spawn(&store, move |store| listener::run(&shared, store))?;
    spawn(&store, move |store| chores::ring(store, &to_ring))?;
    spawn(&store, move |store| chores::keep_in_step(store, &to_step))?;
    writer::run(&relay, &store)
}

fn spawn(store: &Store, work: impl FnOnce(&Store) -> Result<()> + Send + 'static) -> Result<()> {
    let own = Store::open(store.repo().clone())?;
    own.team()?;
    thread::spawn(move || work(&own));
    Ok(())
}

/// Takes the lock that only one relay can hold.
fn sole_relay(repo: &Repo, patience: Duration) -> Result<fs::File> {
    let began = Instant::now();
    loop {
        if let Some(running) = try_lock(&File::Running.path(repo))? {
            return Ok(running);
        }
        if began.elapsed() > patience {
            return Err(Error::refused(
                "a relay is running for this checkout",
                "`pact status` shows how it is doing",
            ));
        }
        thread::sleep(Duration::from_millis(2));
    }
}

impl Relay {
    /// Brings the copy up to date, perhaps under the team's lock, and returns its version.
    fn pull(&self, server: &Server, store: &Store, lock: bool) -> Result<i64> {
        let progress = store.team()?.read_copy(copy::progress)?;
        let progress = progress.filter(|progress| progress.team == server.channel).ok_or_else(|| {
            Error::undecided(
                "this checkout belongs to a team on another server, or of another name",
                "use that team's URL, or run `pact disconnect` first",
            )
        })?;
        let (batch, now) = server.pull(progress.version, lock)?;
        copy::set_clock(store.team()?, &progress, now)?;
        if batch.to > progress.version {
            self.apply(store, &batch)?;
        }
        Ok(batch.to)
    }

    /// Takes a batch into the copy. Returns false if commits before it are missing.
    fn apply(&self, store: &Store, batch: &Batch) -> Result<bool> {
        let applied = self.leaving.load(Relaxed) || copy::apply(store.team()?, batch)?;
        for thread in &self.changed {
            let _ = thread.try_send(());
        }
        Ok(applied)
    }
}
