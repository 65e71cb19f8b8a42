//! The relay's thread that answers this machine's questions, and sends its changes.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use pact_store::link::copy::{self, Batch, Made};
use pact_store::link::mailbox::{self, Ask, Desk, Question};
use pact_store::link::{self, File, Row};
use pact_store::{Error, Local, Result, Schema, Sha256, Stamp, Store, Team, Timestamp};

use crate::server::{self, Server};
use crate::{Relay, adopt};

const TICK: Duration = Duration::from_millis(500);
/// With no question for this long, and nobody to ring, the relay ends.
const IDLE: Duration = Duration::from_secs(300);

struct Writer<'a> {
    relay: &'a Relay,
    store: &'a Store,
    server: Option<Server<'a>>,
    /// The turn that holds the team's lock, and the commit at which it took that.
    holder: Option<(String, i64)>,
}

/// Serves until the relay is no longer wanted.
pub fn run(relay: &Relay, store: &Store) -> Result<()> {
    let (repo, desk) = (store.repo(), Desk::open(store.repo())?);
    let (mut writer, mut asked) = (Writer { relay, store, server: None, holder: None }, Instant::now());
    let is_ours = |url: Option<Sha256>| url.is_none_or(|url| url == relay.url);
    // A store that is deleted or set aside takes its relay with it.
    let files =
        [File::Running.path(repo), repo.state_dir().join(Local::FILE), repo.state_dir().join(Team::FILE)];
    let opened = files.map(|path| (Stamp::of(&path), path));
    let is_there = || {
        opened.iter().all(|(stamp, path)| stamp.is_same_file(Stamp::of(path)))
            && repo.git_dir().is_none_or(|git| git.join("HEAD").exists())
    };
    while is_there() && link::url(repo).map(Sha256::of) == Some(relay.url) {
        match desk.next(TICK) {
            // The asker then starts a relay with its own URL.
            Some(question) if !is_ours(question.url) => break,
            Some(question) => {
                asked = Instant::now();
                let is_last = matches!(question.ask, Ask::Leave);
                writer.answer(question, &desk)?;
                if is_last {
                    break;
                }
            }
            None if asked.elapsed() > IDLE && !crate::chores::is_needed(store)? => break,
            None => writer.tick(),
        }
    }
    Ok(())
}

impl<'a> Writer<'a> {
    fn answer(&mut self, Question { id, turn, ask, .. }: Question, desk: &Desk) -> Result<()> {
        if self.holder.as_ref().is_some_and(|(holder, _)| *holder != turn) {
            self.unlock();
        }
        let answer = match ask {
            Ask::CatchUp => self.catch_up(false).map(drop),
            Ask::Lock => self.catch_up(true).map(|version| self.holder = Some((turn, version))),
            Ask::Compare(table) => self.compare(&table),
            // The asker need not wait for the round trip.
            Ask::Commit(rows) if rows.is_empty() => return desk.answer(&id, Ok(())).map(|()| self.unlock()),
            Ask::Commit(rows) => match self.holder.take() {
                Some((_, version)) => self.commit(version, rows, Made::UnderLock),
                None => Err(mailbox::unconfirmed("the connection was lost")),
            },
            Ask::Leave => self.leave(),
        };
        desk.answer(&id, answer)
    }

    /// What fails here is tried again at the next tick, and the listener reports the fault.
    fn tick(&mut self) {
        if self.holder.is_none() {
            let _ = self.connect().and_then(|()| self.flush());
        } else if !File::Turn.is_locked(self.store.repo()) {
            self.unlock();
        } else if self.on_server(Server::ping).is_err() {
            self.holder = None;
        }
    }

    /// A connection that has failed once is dropped, and any lock with it.
    fn on_server<T>(&mut self, work: impl FnOnce(&Server<'a>) -> Result<T>) -> Result<T> {
        let server = self.server.take().ok_or_else(|| mailbox::unconfirmed("the connection was lost"))?;
        work(&server).inspect(|_| self.server = Some(server))
    }

    fn unlock(&mut self) {
        self.holder = None;
        let _ = self.on_server(Server::unlock);
    }

    fn connect(&mut self) -> Result<()> {
        let address = self.relay.address.as_ref().map_err(Clone::clone)?;
        if self.relay.silent.load(Relaxed) {
            self.server = None;
            return Err(server::no_answer(address));
        }
        if self.server.is_none() {
            self.server = Some(Server::open(address, &self.relay.silent)?);
            self.join().inspect_err(|_| self.server = None)?;
        }
        Ok(())
    }

    /// Makes the store a copy of the team's state, with what it held merged in.
    fn join(&mut self) -> Result<()> {
        let (store, repo) = (self.store, self.store.repo());
        // The team would chain a changed entry anew, and so vouch for it.
        if store.team()?.read_copy(copy::progress)?.is_none()
            && let Some(fault) = pact_journal::verify_here(store)?.faults.first()
        {
            return Err(Error::undecided(
                format_args!("this checkout's journal is not whole: {fault}"),
                "mend it as `pact journal verify` says, and connect again",
            ));
        }
        let host = link::host(repo).unwrap_or_else(|| {
            let unique = Sha256::of(format!("{} {}", repo.state_dir().display(), Timestamp::now().millis()));
            format!("{}-{:.6}", gethostname::gethostname().to_string_lossy(), unique.to_string())
        });
        File::Host.write(repo, host.as_bytes())?;
        self.on_server(|server| copy::join(store.team()?, &server.channel))?;
        if store.team()?.read_copy(copy::has_inherited)? {
            let version = self.pull(true)?;
            self.on_server(Server::hold_long)?;
            let ((), rows) = store.team()?.rehearse(|team| {
                let renamed = store.local().write(|local| pact_lease::team::join(local, team, &host))?;
                adopt::inherited(team, &renamed)
            })?;
            self.commit(version, rows, Made::UnderLock)?;
            copy::forget_inherited(store.team()?)?;
            pact_journal::follow(store)?;
        }
        Ok(())
    }

    /// Brings the copy up to date, and returns its version.
    fn catch_up(&mut self, lock: bool) -> Result<i64> {
        let was_connected = self.server.is_some();
        match self.connect().and_then(|()| self.pull(lock)) {
            // The server may have restarted since the last question.
            Err(_) if was_connected => self.connect().and_then(|()| self.pull(lock)),
            result => result,
        }
    }

    fn pull(&mut self, lock: bool) -> Result<i64> {
        let (relay, store) = (self.relay, self.store);
        self.on_server(|server| relay.pull(server, store, lock))
    }

    fn commit(&mut self, after: i64, rows: Vec<Row>, made: Made) -> Result<()> {
        let batch = Batch::next(after, rows, made);
        self.on_server(|server| server.push(&batch)).map_err(mailbox::unconfirmed)?;
        // The commit stands. A copy that cannot take it now catches up later.
        let _ = self.relay.apply(self.store, &batch);
        Ok(())
    }

    fn compare(&mut self, table: &str) -> Result<()> {
        self.catch_up(false)?;
        let (here, version) = self.store.team()?.read_copy(|tx| copy::table(tx, table))?;
        let there = self.on_server(|server| server.table(table, version))?;
        match BTreeSet::from_iter(here).symmetric_difference(&BTreeSet::from_iter(there)).next() {
            Some(row) => Err(Error::refused(
                format_args!("the server and this machine differ on {row:.60}"),
                "compare an earlier export",
            )),
            None => Ok(()),
        }
    }

    /// The copy does not take in this last commit, so the claims stay in this checkout.
    fn leave(&mut self) -> Result<()> {
        self.unlock();
        self.flush()?;
        let (after, host) = (self.catch_up(true)?, link::host(self.store.repo()).unwrap_or_default());
        self.relay.leaving.store(true, Relaxed);
        let ((), rows) = self.store.team()?.rehearse(|team| pact_lease::team::withdraw(team, &host))?;
        self.commit(after, rows, Made::UnderLock)
    }

    /// Sends the changes that were made without the lock.
    fn flush(&mut self) -> Result<()> {
        let team = self.store.team()?;
        if team.read_copy(copy::last_unsent)? == 0 {
            return Ok(());
        }
        let version = self.catch_up(true)?;
        let unsent = team.read_copy(|tx| Ok((copy::last_unsent(tx)?, copy::unsent(tx, 0)?)));
        let (place, rows) = unsent.inspect_err(|_| self.unlock())?;
        self.commit(version, rows, Made::Lazily)?;
        copy::sent(team, place)
    }
}
