//! The relay's thread that keeps the copy up to date, and knows whether the server is there.

use std::convert::Infallible;
use std::time::Duration;

use pact_store::link::copy::{self, Batch, Progress};
use pact_store::link::{File, Health};
use pact_store::{Error, Result, Store, Timestamp};

use crate::Relay;
use crate::server::Server;

const PING_EVERY: Duration = Duration::from_secs(2);
const RETRY_AFTER: Duration = Duration::from_millis(500);
/// While nothing changes, the time of the last contact is written down this often.
const NOTE_EVERY: Duration = Duration::from_secs(30);

/// Listens, and connects again after each failure.
pub fn run(relay: &Relay, store: &Store) -> Result<()> {
    let server = relay
        .address
        .as_ref()
        .map_or("the team's server".into(), |address| format!("{}, team {}", address.server(), address.team));
    let mut contact = pact_store::link::health(store.repo()).and_then(|health| health.contact);
    let mut noted: Option<(Timestamp, Option<Error>)> = None;
    let mut note = |fault: Option<Error>| {
        let now = Timestamp::now();
        contact = if fault.is_none() { Some(now) } else { contact };
        if noted.as_ref().is_none_or(|(at, last)| *last != fault || now.since(*at) > NOTE_EVERY) {
            noted = Some((now, fault.clone()));
            let health = serde_json::to_vec(&Health { server: server.clone(), contact, fault });
            let _ = File::Health.write(store.repo(), &health.unwrap_or_default());
        }
    };
    loop {
        let Err(fault) = listen(relay, store, || note(None));
        note(Some(fault));
        std::thread::sleep(RETRY_AFTER);
    }
}

fn listen(relay: &Relay, store: &Store, mut is_current: impl FnMut()) -> Result<Infallible> {
    let mut server = Server::open(relay.address.as_ref().map_err(Clone::clone)?, &relay.silent)?;
    server.listen()?;
    let mut news: Option<Batch> = None;
    loop {
        match store.team()?.read_copy(copy::progress)? {
            // Before the store has joined, there is no copy to keep up to date.
            None => server.ping().map(drop)?,
            Some(Progress { team, version, .. }) => {
                let is_ours = team == server.channel;
                let is_level =
                    match news.filter(|batch| is_ours && [batch.after, batch.to].contains(&version)) {
                        Some(batch) => relay.apply(store, &batch)?,
                        None => server.ping()? == version && is_ours,
                    };
                if !is_level {
                    relay.pull(&server, store, false)?;
                }
            }
        }
        is_current();
        news = server.news(PING_EVERY);
    }
}
