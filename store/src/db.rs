//! SQLite: opening, migrating, transactions and the size of the write-ahead log.

use std::marker::PhantomData;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::Duration;
use std::{fs, thread};

use rusqlite::config::DbConfig;
use rusqlite::{
    Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row, Transaction, TransactionBehavior,
};

use crate::{Error, IoContext, Repo, Result, Schema, Timestamp, os};

/// A process that finds no other connection open replays the whole log before its first query.
const WAL_LIMIT: u64 = 48 * 1024;
/// How often to try for a lock: about five seconds.
const TRIES: i32 = 1_600;
/// A checkpoint holds up every writer while it waits for readers, so it gives up within 2 ms.
const CHECKPOINT_TRIES: i32 = 4;

/// One of the store's two databases.
pub struct Database<S> {
    connection: Connection,
    repo: Repo,
    path: PathBuf,
    pub(crate) fixed_time: Option<Timestamp>,
    tries: Arc<AtomicI32>,
    schema: PhantomData<S>,
}

/// An open transaction. Its type names its database, so no query can span the two.
pub struct Tx<'a, S> {
    transaction: Transaction<'a>,
    database: &'a Database<S>,
    now: Timestamp,
}

impl<S: Schema> Database<S> {
    pub(crate) fn open(repo: &Repo, fixed_time: Option<Timestamp>) -> Result<Self> {
        let path = repo.state_dir().join(S::FILE);
        if !path.exists() {
            os::create_private_dir(repo.state_dir())?;
            os::create_private_file(&path).cannot("create", &path)?;
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(&path, flags)?;
        let tries = Arc::new(AtomicI32::new(TRIES));
        let limit = tries.clone();
        connection.busy_handler(Some(move |tried| wait_for_lock(tried, limit.load(Relaxed))))?;
        let database = Self { connection, repo: repo.clone(), path, fixed_time, tries, schema: PhantomData };
        database.set_up().map_err(|error| database.named(error))?;
        Ok(database)
    }

    fn named(&self, error: Error) -> Error {
        Error { message: format!("{} ({})", error.message, self.path.display()), ..error }
    }

    fn set_up(&self) -> Result<()> {
        // The checkpoint on close syncs to disk, which would cost a hook call a third of its time.
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        self.sync_commits(S::DURABLE)?;
        if version(&self.connection)? == S::MIGRATIONS.len() {
            return Ok(());
        }
        self.connection.pragma_update(None, "page_size", S::PAGE_SIZE)?;
        self.enable_wal()?;
        self.write(|tx| {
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

    /// Runs `queries` on one snapshot, without taking the write lock.
    pub fn read<T>(&self, queries: impl FnOnce(&Tx<S>) -> Result<T>) -> Result<T> {
        self.run(TransactionBehavior::Deferred, queries)
    }

    /// Runs `change` under `BEGIN IMMEDIATE`. An error rolls all of it back.
    pub fn write<T>(&self, change: impl FnOnce(&Tx<S>) -> Result<T>) -> Result<T> {
        let value = self.run(TransactionBehavior::Immediate, change)?;
        self.trim_wal();
        Ok(value)
    }

    /// Like [`Self::write`], and the change survives a power cut in either database.
    pub fn write_durably<T>(&self, change: impl FnOnce(&Tx<S>) -> Result<T>) -> Result<T> {
        self.write_synced(true, change)
    }

    /// Like [`Self::write`], for a change that a power cut may undo in either database.
    pub fn write_lazily<T>(&self, change: impl FnOnce(&Tx<S>) -> Result<T>) -> Result<T> {
        self.write_synced(false, change)
    }

    fn write_synced<T>(&self, durable: bool, change: impl FnOnce(&Tx<S>) -> Result<T>) -> Result<T> {
        self.sync_commits(durable)?;
        let result = self.write(change);
        self.sync_commits(S::DURABLE)?;
        result
    }

    fn run<T>(&self, behavior: TransactionBehavior, work: impl FnOnce(&Tx<S>) -> Result<T>) -> Result<T> {
        let transaction = Transaction::new_unchecked(&self.connection, behavior)
            .map_err(|error| self.named(error.into()))?;
        let tx = Tx { transaction, database: self, now: self.fixed_time.unwrap_or_else(Timestamp::now) };
        let value = work(&tx)?;
        tx.transaction.commit()?;
        Ok(value)
    }

    /// The change is already committed, so a checkpoint that fails is left to the next writer.
    fn trim_wal(&self) {
        if fs::metadata(self.path.with_extension("db-wal")).is_ok_and(|wal| wal.len() > WAL_LIMIT) {
            self.tries.store(CHECKPOINT_TRIES, Relaxed);
            let _ = self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
            self.tries.store(TRIES, Relaxed);
        }
    }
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
