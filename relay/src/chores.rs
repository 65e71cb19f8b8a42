//! The relay's threads that act on the copy: ringing this machine's agents, and keeping their
//! names, claims and findings in step with the team's. What fails is tried again the next time.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use pact_store::{Harness, Listener, Result, Store, agents};
use pact_talk::{Room, bell};

/// The hook tells the relay nothing, so the local database is looked at this often.
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// Rings after each change to the copy.
pub fn ring(store: &Store, changes: &Receiver<()>) -> Result<()> {
    loop {
        let _ = Room::open(store).map(|room| room.ring());
        let _ = changes.recv_timeout(bell::TICK);
    }
}

/// Does the rest after each change to the copy, and every second.
pub fn keep_in_step(store: &Store, changes: &Receiver<()>) -> Result<()> {
    loop {
        let _ = pact_lease::team::mirror(store);
        let _ = pact_lease::team::enrol(store);
        let _ = pact_journal::send(store);
        let _ = pact_journal::follow(store);
        let _ = changes.recv_timeout(LOOK_EVERY);
    }
}

/// Whether an agent is here that may have to be rung.
pub fn is_needed(store: &Store) -> Result<bool> {
    let agents = store.local().read(agents::live)?;
    let in_session = agents.iter().any(|agent| agent.host.is_none() && agent.harness != Harness::Script);
    Ok(in_session || Listener::is_any(&bell::folder(store.repo())))
}
