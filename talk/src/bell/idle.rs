//! Waking an agent between its turns, or a script that waits.

use std::time::{Duration, Instant};

use pact_store::agents::{self, Presence};
use pact_store::{Agent, Result, Store, notices};

use super::due::{count_wake, is_limited};
use super::{Listener, TICK, folder, text};
use crate::Room;
use crate::delivery::{self, State};

/// What ended a wait.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Ring {
    /// The unread waking messages.
    pub ids: Vec<i64>,
    /// Pact's own notices, such as that a file came free.
    pub notices: Vec<String>,
}

impl Ring {
    /// Whether nothing rang.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty() && self.notices.is_empty()
    }

    /// What a model is told.
    pub fn lines(&self) -> Vec<String> {
        self.notices.iter().cloned().chain(text(&self.ids)).collect()
    }
}

/// Blocks until `agent` has an unread waking message or a notice, or until `timeout` has passed.
pub fn wait(store: &Store, agent: &Agent, timeout: Option<Duration>) -> Result<Ring> {
    let listener = Listener::new(&folder(store.repo()))?;
    let start = Instant::now();
    let mut room = Room::open(store)?;
    room.settle()?;
    loop {
        let mut ring = Ring { ids: room.hand_over(&agent.name, State::Acknowledged)?, notices: Vec::new() };
        if ring.is_empty() {
            ring.notices = store.local().write(|tx| notices::take(tx, &agents::current(tx, agent)?))?;
        }
        let left = timeout.map_or(TICK, |timeout| timeout.saturating_sub(start.elapsed()));
        if !ring.is_empty() || left.is_zero() {
            return Ok(ring);
        }
        if !listener.wait(left.min(TICK)) {
            room = Room::open(store)?;
            room.settle()?;
        }
    }
}

/// What to wake `agent` with, if it is idle and has been rung. It then counts as told.
pub fn wake(store: &Store, agent: &Agent) -> Result<Ring> {
    let notices = store.local().write(|tx| {
        let rung = agents::get(tx, agent.id)?.filter(|now| now.presence == Presence::Idle && now.notified);
        rung.map(|agent| notices::take(tx, &agent)).transpose()
    })?;
    let Some(notices) = notices else { return Ok(Ring::default()) };
    let ids = Room::open(store).and_then(|room| room.answer(agent)).and_then(|ids| {
        if !ids.is_empty() || notices.is_empty() {
            return Ok(Some(ids));
        }
        // Two agents could also keep each other awake by taking a file in turn.
        store.team()?.write_lazily(|tx| match is_limited(tx, &agent.name)? {
            true => Ok(None),
            false => count_wake(tx, &agent.name).map(|()| Some(ids)),
        })
    });
    match ids {
        Ok(Some(ids)) => Ok(Ring { ids, notices }),
        held => put_back(store, agent, &notices).and(held).map(|_| Ring::default()),
    }
}

/// Undoes [`wake`] when the harness could not be reached, so that it is tried again.
pub fn take_back(store: &Store, agent: &Agent, ring: &Ring) -> Result<()> {
    put_back(store, agent, &ring.notices)?;
    store.team()?.write_lazily(|tx| {
        let sql = "DELETE FROM wakes WHERE agent=?1 AND at=(SELECT MAX(at) FROM wakes WHERE agent=?1)";
        tx.run(sql, [&agent.name])?;
        ring.ids.iter().try_for_each(|id| delivery::mark(tx, *id, &agent.name, State::InFlight))
    })
}

fn put_back(store: &Store, agent: &Agent, texts: &[String]) -> Result<()> {
    store.local().write(|tx| {
        texts.iter().try_for_each(|text| notices::post(tx, agent.id, text))?;
        notices::flag(tx, agent.id)
    })
}
