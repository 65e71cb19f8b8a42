//! How a ring reaches the model: in a busy agent's next event, at the end of its turn, or by
//! waking it.
//!
//! Mail never holds up a call. If the team's database fails here, the messages stay as they are,
//! and the next `pact` command that needs it says why.

mod briefing;
mod watcher;

use std::path::Path;
use std::process::Command;

use pact_store::{Agent, Repo, Result, Store, agents, notices};
use pact_talk::{Room, bell};

pub use watcher::{LISTEN, listen};

use crate::event::{Decision, Event, Moment};

/// How a harness is made to start a turn.
#[derive(Clone, Copy)]
pub enum Wake {
    /// It watches the agent's bell, and then sends [`Moment::FileChanged`].
    WatchesBell,
    /// A command hands the session a prompt. There is none if the harness's program is not known.
    Command(fn(&Agent, &str) -> Option<Command>),
}

/// The ring for an agent whose flag was set.
pub fn mail(store: &Store, agent: &Agent) -> Option<String> {
    ring(store, |room| room.answer(agent))
}

fn ring(store: &Store, ids: impl FnOnce(&Room) -> Result<Vec<i64>>) -> Option<String> {
    let room = Store::has_team(store.repo()).then(|| Room::open(store).ok())??;
    bell::text(&ids(&room).ok()?)
}

/// What the agent must hear before its turn ends. This does not rely on the flag, so it also finds
/// a message whose sender or earlier ring was killed half way.
pub fn before_stopping(store: &Store, agent: &Agent) -> Result<Vec<String>> {
    let mut notes = store.local().write(|tx| notices::take(tx, &agents::current(tx, agent)?))?;
    notes.extend(ring(store, |room| room.last_call(agent)));
    if notes.is_empty() {
        notes.extend(pact_verify::reminder::unproposed(store, agent).ok().flatten());
    }
    Ok(notes)
}

/// What follows once a session has started, stopped or ended, and what its model is told.
pub fn moved_on(store: &Store, event: &Event, agent: &Agent) -> Result<Vec<String>> {
    match event.moment {
        Moment::SessionStart { .. } => {
            bell::hang(store.repo(), agent)?;
            let briefing = store.local().write(|tx| briefing::of(tx, agent))?;
            return Ok([briefing].into_iter().chain(ring(store, |room| room.backlog(agent))).collect());
        }
        Moment::Stop { .. } => {
            // A turn that could not be prolonged, or a ring in its last moment, needs a wake.
            let agent = store.local().read(|tx| agents::current(tx, agent))?;
            if agent.notified {
                bell::ring_here(store, &[&agent])?;
            }
            watcher::start(store, &agent)?;
        }
        Moment::SessionEnd { .. } => bell::take_down(store.repo(), agent),
        _ => {}
    }
    Ok(Vec::new())
}

/// Answers a change to a file that the harness watches. It is no sign of life.
pub fn file_changed(event: &Event, file: &Path, home: Repo) -> Result<Decision> {
    let mut lines = Vec::new();
    if file == bell::file(&home, event.harness, &event.session) && file.exists() {
        let store = Store::open(home)?;
        if let Some(agent) = store.local().read(|tx| agents::of_session(tx, event.harness, &event.session))? {
            lines = bell::wake(&store, &agent)?.lines();
        }
    }
    Ok(if lines.is_empty() { Decision::Pass(lines) } else { Decision::Resume(lines) })
}
