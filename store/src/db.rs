//! SQLite: opening, migrating, transactions and the size of the write-ahead log.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{Arc, Once};
use std::time::Duration;
use std::{fs, thread};

use rusqlite::config::DbConfig;
use rusqlite::{
    Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row, Transaction, TransactionBehavior, ffi,
};

use crate::link::mailbox::{self, Ask, Turn};
use crate::link::{self, copy};
use crate::{Error, IoContext, Repo, Result, Schema, Team, Timestamp, os};

/// How often to try for a lock: about five seconds.
const TRIES: i32 = 1_600;
/// A checkpoint holds up every writer while it waits for readers, so it gives up within 2 ms.
const CHECKPOINT_TRIES: i32 = 4;
/// While connections stay open, the write-ahead log grows to this many times its limit.
const WAL_LIMITS_IN_USE: u64 = 16;

/// One of the store's two databases.
pub struct Database<S> {
    connection: Connection,
    repo: Repo,
    path: PathBuf,
    pub(crate) fixed_time: Option<Timestamp>,
    tries: Arc<AtomicI32>,
    /// Whether this process has asked for the copy to be brought up to date.
    caught_up: Cell<bool>,
    schema: PhantomData<S>,
}

/// An open transaction. Its type names its database, so no query can span the two.
pub struct Tx<'a, S> {
    transaction: Transaction<'a>,
    database: &'a Database<S>,
    now: Timestamp,
    clock: i64,
}

impl<S: Schema> Database<S> {
    pub(crate) fn open(repo: &Repo, fixed_time: Option<Timestamp>) -> Result<Self> {
        let path = repo.state_dir().join(S::FILE);
        if !path.exists() {
            os::create_private_dir(repo.state_dir())?;
            os::create_private_file(&path).cannot("create", &path)?;
        }
        count_no_memory();
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(&path, flags)?;
        let tries = Arc::new(AtomicI32::new(TRIES));
        let limit = tries.clone();
        connection.busy_handler(Some(move |tried| wait_for_lock(tried, limit.load(Relaxed))))?;
        let database = Self {
            connection,
            repo: repo.clone(),
            path,
            fixed_time,
            tries,
            caught_up: false.into(),
            schema: PhantomData,
        };
        database.set_up().map_err(|error| database.named(error))?;
        Ok(database)
    }

    fn named(&self, error: Error) -> Error {
        Error { message: format!("{} ({})", error.message, self.path.display()), ..error }
    }

    fn set_up(&self) -> Result<()> {
        // The checkpoint on close syncs to disk, which would cost a hook call a third of its time.
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        // Otherwise a statement with a LIMIT or a range is planned again each time that it is run.
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        self.sync_commits(S::SHARED)?;
        if version(&self.connection)? == S::MIGRATIONS.len() {
            return Ok(());
        }
        self.connection.pragma_update(None, "page_size", S::PAGE_SIZE)?;
        self.enable_wal()?;
        self.commit(|tx| {
            let pending = S::MIGRATIONS.get(version(tx)?..).ok_or_else(|| {
                Error::undecided("the store was written by a newer Pact", "install the newer release")
            })?;
            pending.iter().try_for_each(|sql| tx.execute_batch(sql))?;
            Ok(tx.pragma_update(None, "user_version", S::MIGRATIONS.len() as i64)?)
        })
    }

    /// The switch upgrades a read lock, and for that SQLite skips the busy handler.
    fn enable_wal(&self) -> Result<()> {
        let mut tries = 0;
        loop {
            match self.connection.pragma_update(None, "journal_mode", "WAL") {
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                        && wait_for_lock(tries, TRIES) =>
                {
                    tries += 1
                }
                result => return Ok(result?),
            }
        }
    }

    fn sync_commits(&self, durable: bool) -> Result<()> {
        let sql = if durable {
            "PRAGMA synchronous=FULL; PRAGMA fullfsync=ON"
        } else {
            "PRAGMA synchronous=NORMAL"
        };
        Ok(self.connection.execute_batch(sql)?)
    }

    fn is_copy(&self) -> bool {
        S::SHARED && link::is_on(&self.repo)
    }

    /// Runs `queries` on one snapshot, without taking the write lock. A copy catches up first.
    pub fn read<T>(&self, queries: impl FnOnce(&Tx<S>) -> Result<T>) -> Result<T> {
        self.catch_up();
        self.read_copy(queries)
    }

    /// Brings a copy up to date, if this process has not yet and the server can be reached.
    pub fn catch_up(&self) {
        if !self.caught_up.replace(true) && self.is_copy() {
            let _ = Turn::take(&self.repo).and_then(|mut turn| turn.ask(Ask::CatchUp));
        }
    }

    /// Like [`Self::read`], and never waits for a server.
    pub fn read_copy<T>(&self, queries: impl FnOnce(&Tx<S>) -> Result<T>) -> Result<T> {
        queries(&self.begin(TransactionBehavior::Deferred)?)
    }

    /// Runs `change` while no other writer can: under `BEGIN IMMEDIATE`, and for a copy under the
    /// server's lock too. An error rolls all of it back.
    pub fn write<T>(&self, change: impl FnOnce(&Tx<S>) -> Result<T>) -> Result<T> {
        let tx = self.begin(TransactionBehavior::Immediate)?;
        // Asked under the lock, since the relay may be making it a copy just now.
        if !self.is_copy() {
            return self.finish(tx, change);
        }
        drop(tx);
        let mut turn = Turn::take(&self.repo)?;
        turn.ask(Ask::Lock)?;
        self.caught_up.set(true);
        let (result, rows) = match self.rehearse(change) {
            Ok((value, rows)) => (Ok(value), rows),
            Err(error) => (Err(error), Vec::new()),
        };
        let changes_nothing = rows.is_empty();
        match turn.ask(Ask::Commit(rows)) {
            Err(error) if !changes_nothing => Err(error),
            _ => result,
        }
    }

    /// Runs `change` on a copy and rolls it back. Returns the rows as it left them.
    pub fn rehearse<T>(&self, change: impl FnOnce(&Tx<S>) -> Result<T>) -> Result<(T, Vec<link::Row>)> {
        let tx = self.begin(TransactionBehavior::Immediate)?;
        let before = copy::last_unsent(&tx)?;
        Ok((change(&tx)?, copy::unsent(&tx, before)?))
    }

    /// Like [`Self::write`], and the change survives a power cut. A copy sends it later.
    pub fn write_durably<T>(&self, change: impl FnOnce(&Tx<S>) -> Result<T>) -> Result<T> {
        self.write_here(true, change)
    }

    /// Like [`Self::write`], for a change that a power cut may undo. A copy sends it later, unless
    /// a [`Self::write`] on any machine has changed the row by then.
    pub fn write_lazily<T>(&self, change: impl FnOnce(&Tx<S>) -> Result<T>) -> Result<T> {
        self.write_here(false, change)
    }

    fn write_here<T>(&self, durable: bool, change: impl FnOnce(&Tx<S>) -> Result<T>) -> Result<T> {
        let changes = self.connection.total_changes();
        self.sync_commits(durable)?;
        let result = self.commit(change);
        self.sync_commits(S::SHARED)?;
        if self.connection.total_changes() != changes && self.is_copy() {
            mailbox::nudge(&self.repo);
        }
        result
    }

    fn commit<T>(&self, change: impl FnOnce(&Tx<S>) -> Result<T>) -> Result<T> {
        self.finish(self.begin(TransactionBehavior::Immediate)?, change)
    }

    fn begin(&self, behavior: TransactionBehavior) -> Result<Tx<'_, S>> {
        let transaction = Transaction::new_unchecked(&self.connection, behavior)
            .map_err(|error| self.named(error.into()))?;
        // The table is missing while the first migrations run.
        let clock = self
            .is_copy()
            .then(|| transaction.query_row("SELECT clock FROM link", [], |row| row.get(0)).ok());
        let clock = clock.flatten().unwrap_or_default();
        let now = self.fixed_time.unwrap_or_else(Timestamp::now).shifted(clock);
        Ok(Tx { transaction, database: self, now, clock })
    }

    fn finish<T>(&self, tx: Tx<S>, change: impl FnOnce(&Tx<S>) -> Result<T>) -> Result<T> {
        let value = change(&tx)?;
        tx.transaction.commit()?;
        self.trim_wal();
        Ok(value)
    }

    /// Only a process that finds no other connection replays the log, so the last to close empties
    /// it. The change is already committed, so a checkpoint that fails is left to the next writer.
    fn trim_wal(&self) {
        let size = fs::metadata(self.path.with_extension("db-wal")).map_or(0, |wal| wal.len());
        if size > S::WAL_LIMIT * WAL_LIMITS_IN_USE {
            self.tries.store(CHECKPOINT_TRIES, Relaxed);
            let _ = self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
            self.tries.store(TRIES, Relaxed);
        } else if size > S::WAL_LIMIT {
            let _ = self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false);
        }
    }
}

impl Database<Team> {
    /// Writes with no trigger: the change is not noted as unsent, and the journal does not refuse it.
    pub(crate) fn write_untracked<T>(
        &self,
        durable: bool,
        change: impl FnOnce(&Tx<Team>) -> Result<T>,
    ) -> Result<T> {
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
        let result = self.write_here(durable, change);
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, true)?;
        result
    }
}

/// SQLite otherwise takes a lock around each allocation, to keep figures that nothing here reads.
#[expect(unsafe_code, reason = "rusqlite has no safe call for it")]
fn count_no_memory() {
    static ONCE: Once = Once::new();
    // SAFETY: the option takes one int. No connection of this crate's is open yet, and once any other is, the call does nothing.
    ONCE.call_once(|| _ = unsafe { ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0) });
}

fn version(connection: &Connection) -> Result<usize> {
    Ok(connection.query_row("PRAGMA user_version", [], |row| row.get::<_, u32>(0))? as usize)
}

/// Transactions last microseconds, so the first waits are far shorter than SQLite's own.
fn wait_for_lock(tried: i32, limit: i32) -> bool {
    if tried < limit {
        thread::sleep(Duration::from_micros(100 << tried.clamp(0, 5)));
    }
    tried < limit
}

impl<S> Tx<'_, S> {
    /// The time at which the transaction began.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// How many milliseconds that time is ahead of this machine's, as a server's clock may be.
    pub fn clock(&self) -> i64 {
        self.clock
    }

    /// The work tree that the store was opened from.
    pub fn repo(&self) -> &Repo {
        &self.database.repo
    }

    /// Runs a statement, and returns how many rows it changed.
    pub fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.prepare_cached(sql)?.execute(params)?)
    }

    /// A query's first row.
    pub fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    /// All of a query's rows.
    pub fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
    }
}

impl<S> Deref for Tx<'_, S> {
    type Target = Connection;
    fn deref(&self) -> &Connection {
        &self.transaction
    }
}
