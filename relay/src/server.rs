//! PostgreSQL: the team's lock, its rows and its notifications. Each call takes one round trip.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use pact_store::link::copy::Batch;
use pact_store::{Error, IoContext, Result, Schema, Team, Timestamp};
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_postgres::types::Type;
use tokio_postgres::{AsyncMessage, Client, Row};

use crate::address::Address;

/// A server that takes longer to connect or to answer a ping is silent.
const PATIENCE: Duration = Duration::from_secs(4);
/// PostgreSQL refuses a longer notification.
const MAX_NOTIFICATION: usize = 7_999;

/// A machine that is cut off while it holds the lock loses it after the first of these.
const SETTINGS: &str =
    "SET idle_in_transaction_session_timeout='8s'; SET lock_timeout='30s'; SET statement_timeout=0;
    SET default_transaction_isolation='read committed'; SET synchronous_commit=on";

const PULL: &str = r#"SELECT NULL, NULL, NULL, version, (extract(epoch FROM clock_timestamp()) * 1000)::bigint FROM pact.teams
    WHERE id=$1 AND ($2=0 OR EXISTS (SELECT FROM pact.commits WHERE team=$1 AND version=$2))
    UNION ALL SELECT "table", key, data::text, version, 0 FROM pact.rows WHERE team=$1 AND version>$2"#;

const PUSH: &str = r#"WITH moved AS (UPDATE pact.teams SET version=$7 WHERE id=$1 AND version=$2 RETURNING channel),
    listed AS (INSERT INTO pact.commits SELECT $1, $7 FROM moved),
    saved AS (INSERT INTO pact.rows SELECT $1, t, k, d::json, $7 FROM moved, unnest($3, $4, $5) AS r(t, k, d)
        ON CONFLICT (team, "table", key) DO UPDATE SET data=excluded.data, version=excluded.version)
    SELECT pg_notify(channel, $6) FROM moved"#;

/// One connection, for one team.
pub struct Server<'a> {
    runtime: Runtime,
    client: Client,
    notifications: mpsc::UnboundedReceiver<String>,
    address: &'a Address,
    /// Set by whichever connection finds that the server does not answer. It ends all waiting.
    silent: &'a AtomicBool,
    id: i32,
    /// What tells this team from every other, on any server.
    pub channel: String,
}

impl<'a> Server<'a> {
    /// Connects, and makes the tables and the team if they are new.
    pub fn open(address: &'a Address, silent: &'a AtomicBool) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .cannot("start", "the relay")?;
        let (client, mut connection) =
            patiently(&runtime, address, silent, address.config.connect(address.tls.clone()))?;
        let (sender, notifications) = mpsc::unbounded_channel();
        runtime.spawn(async move {
            while let Some(Ok(message)) =
                std::future::poll_fn(|context| connection.poll_message(context)).await
            {
                if let AsyncMessage::Notification(notification) = message {
                    let _ = sender.send(notification.payload().into());
                }
            }
        });
        let team = patiently(&runtime, address, silent, team(&client, &address.team))?;
        if team.get::<_, i32>(2) as usize > Team::MIGRATIONS.len() {
            return Err(Error::undecided(
                "the team's state was written by a newer Pact",
                "install the newer release",
            ));
        }
        Ok(Self { runtime, client, notifications, address, silent, id: team.get(0), channel: team.get(1) })
    }

    fn run<T>(&self, work: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        let silence = async {
            while !self.silent.load(Relaxed) {
                sleep(Duration::from_millis(100)).await;
            }
        };
        self.runtime.block_on(async {
            tokio::select! {
                done = work => done.map_err(|error| failure(self.address, &error)),
                () = silence => Err(no_answer(self.address)),
            }
        })
    }

    /// The number of the team's last commit. It also keeps the lock from lapsing.
    pub fn ping(&self) -> Result<i64> {
        let id = [(&self.id as _, Type::INT4)];
        let asked = self.client.query_typed_one("SELECT version FROM pact.teams WHERE id=$1", &id);
        Ok(patiently(&self.runtime, self.address, self.silent, asked)?.get(0))
    }

    /// What changed after commit `after`, and the server's time. With `lock`, no other writer can
    /// commit until [`Self::push`] or [`Self::unlock`].
    pub fn pull(&self, after: i64, lock: bool) -> Result<(Batch, Timestamp)> {
        let begin = format!("BEGIN; SELECT FROM pact.teams WHERE id={} FOR UPDATE", self.id);
        let values = [(&self.id as _, Type::INT4), (&after as _, Type::INT8)];
        let (_, rows) = self.run(async {
            tokio::try_join!(biased; self.client.batch_execute(if lock { &begin } else { "" }), self.client.query_typed(PULL, &values))
        })?;
        let (mut batch, mut now) = (Batch { after, ..Batch::default() }, None);
        for row in rows {
            match row.get(0) {
                Some(table) => batch
                    .rows
                    .push((row.get(3), pact_store::link::Row { table, key: row.get(1), data: row.get(2) })),
                None => (batch.to, now) = (row.get(3), Timestamp::from_millis(row.get(4))),
            }
        }
        now.filter(|_| batch.to >= after).map(|now| (batch, now)).ok_or_else(|| {
            Error::undecided(
                "the team's server has lost commits that this machine holds, as after a restore from a backup",
                "run `pact disconnect` and `pact connect URL`, which sends them again",
            )
        })
    }

    /// Commits the next batch and gives the lock back. Listeners get a small batch with the news of it.
    pub fn push(&self, batch: &Batch) -> Result<()> {
        let rows = || batch.rows.iter().map(|(_, row)| row);
        let (tables, keys): (Vec<_>, Vec<_>) = rows().map(|row| (&*row.table, &*row.key)).unzip();
        let data: Vec<_> = rows().map(|row| row.data.as_deref()).collect();
        let may_fit = data.iter().flatten().map(|data| data.len()).sum::<usize>() < MAX_NOTIFICATION;
        let news = may_fit.then(|| serde_json::to_string(batch).ok()).flatten();
        let news = news.filter(|news| news.len() <= MAX_NOTIFICATION).unwrap_or_default();
        let values = [
            (&self.id as _, Type::INT4),
            (&batch.after as _, Type::INT8),
            (&tables as _, Type::TEXT_ARRAY),
            (&keys as _, Type::TEXT_ARRAY),
            (&data as _, Type::TEXT_ARRAY),
            (&news as _, Type::TEXT),
            (&batch.to as _, Type::INT8),
        ];
        let pushed = async {
            tokio::try_join!(biased; self.client.query_typed_one(PUSH, &values), self.client.batch_execute("COMMIT"))
        };
        self.run(pushed).map(drop)
    }

    /// The rows of a table that were last changed by commit `version` or before.
    pub fn table(&self, name: &str, version: i64) -> Result<Vec<String>> {
        let sql = r#"SELECT data::text FROM pact.rows WHERE team=$1 AND "table"=$2 AND version<=$3 AND data IS NOT NULL"#;
        let values = [(&self.id as _, Type::INT4), (&name as _, Type::TEXT), (&version as _, Type::INT8)];
        Ok(self.run(self.client.query_typed(sql, &values))?.iter().map(|row| row.get(0)).collect())
    }

    /// Gives the lock back.
    pub fn unlock(&self) -> Result<()> {
        self.run(self.client.batch_execute("ROLLBACK"))
    }

    /// Lets the lock be held for long, until it is given back.
    pub fn hold_long(&self) -> Result<()> {
        self.run(self.client.batch_execute("SET LOCAL idle_in_transaction_session_timeout='10min'"))
    }

    /// Asks for news of the team's commits.
    pub fn listen(&self) -> Result<()> {
        self.run(self.client.batch_execute(&format!("LISTEN \"{}\"", self.channel.replace('"', "\"\""))))
    }

    /// Waits up to `time` for news of a commit, and returns its batch if the news holds that.
    pub fn news(&mut self, time: Duration) -> Option<Batch> {
        let news = self.runtime.block_on(async { timeout(time, self.notifications.recv()).await });
        serde_json::from_str(&news.ok()??).ok()
    }
}

async fn team(client: &Client, name: &str) -> Result<Row, tokio_postgres::Error> {
    let exists = client.query_typed_one("SELECT to_regclass('pact.rows') IS NOT NULL", &[]);
    if !tokio::try_join!(client.batch_execute(SETTINGS), exists)?.1.get::<_, bool>(0) {
        // Two machines may both be the first.
        client
            .batch_execute(concat!(
                "SELECT pg_advisory_xact_lock(hashtext('pact'));",
                include_str!("schema.sql")
            ))
            .await?;
    }
    let format = Team::MIGRATIONS.len() as i32;
    let (name, format) = ((&name as _, Type::TEXT), (&format as _, Type::INT4));
    let add = "INSERT INTO pact.teams (name, format) SELECT $1, $2 WHERE NOT EXISTS (SELECT FROM pact.teams WHERE name=$1) ON CONFLICT DO NOTHING";
    let (both, name) = ([name.clone(), format], [name]);
    let get = client.query_typed_one("SELECT id, channel, format FROM pact.teams WHERE name=$1", &name);
    Ok(tokio::try_join!(biased; client.query_typed(add, &both), get)?.1)
}

/// Runs `work`, which a server that is there does at once, and notes whether it is.
fn patiently<T>(
    runtime: &Runtime,
    address: &Address,
    silent: &AtomicBool,
    work: impl Future<Output = Result<T, tokio_postgres::Error>>,
) -> Result<T> {
    let done = runtime.block_on(async { timeout(PATIENCE, work).await });
    silent.store(done.is_err(), Relaxed);
    done.map_err(|_| no_answer(address))?.map_err(|error| failure(address, &error))
}

const CURE: &str = "check the server and the network, and try again; leases work meanwhile";

pub fn no_answer(address: &Address) -> Error {
    Error::undecided(format_args!("the team's server {} does not answer", address.server()), CURE)
}

fn failure(address: &Address, error: &tokio_postgres::Error) -> Error {
    let cause = match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(said), _) => said.message().into(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    };
    let cure = match cause.contains("TLS") {
        true => {
            "give the server a certificate, and name a private authority with sslrootcert=FILE in the URL"
        }
        false if cause.contains("password") || cause.contains("permission") => {
            "correct the URL, or the role's rights on the server"
        }
        false => CURE,
    };
    Error::undecided(format_args!("the team's server {} cannot be used: {cause}", address.server()), cure)
}
