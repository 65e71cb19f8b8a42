//! The process that sleeps beside a session between its turns.
//!
//! A sender may sit in a sandbox, from which it can reach no harness. So the recipient's own hook
//! leaves this process behind, with the harness's environment. It also notices what comes due with
//! time alone while every agent is idle, and it ends with the session.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use pact_lease::lifetime;
use pact_store::{
    Agent, Harness, IoContext, Repo, Result, Store, Timestamp, agents, spawn_detached, try_lock,
};
use pact_talk::Room;
use pact_talk::bell::{self, Listener, TICK};

use super::Wake;
use crate::harnesses::{self, Adapter};

/// The hook's option that runs [`listen`].
pub const LISTEN: &str = "--listen";

/// Starts the agent's watcher, unless it has one or needs none.
pub fn start(store: &Store, agent: &Agent) -> Result<()> {
    let needed = match wake(agent) {
        Some(Wake::Command(command)) => command(agent, "").is_some(),
        Some(Wake::WatchesBell) if agent.process.is_some() => {
            store.local().read(agents::live)?.iter().any(|other| other.family() != agent.id)
        }
        _ => false,
    };
    if !needed || try_lock(&lock_path(store.repo(), agent))?.is_none() {
        return Ok(());
    }
    let program = std::env::current_exe().cannot("find", "pact-hook")?;
    let mut watcher = Command::new(&program);
    watcher.args([&agent.harness.to_string(), LISTEN, &agent.session]).current_dir(store.repo().main_root());
    spawn_detached(&mut watcher).cannot("start", program).map(drop)
}

/// Watches over a session until it ends.
pub fn listen(repo: Repo, harness: Harness, session: &str) -> Result<()> {
    let found = Store::open(repo.clone())?.local().read(|tx| agents::of_session(tx, harness, session))?;
    let Some(agent) = found else { return Ok(()) };
    let Some(_only_one) = try_lock(&lock_path(&repo, &agent))? else { return Ok(()) };
    let listener = Listener::new(&bell::folder(&repo))?;
    let (mut ticked, mut woken) = (Instant::now(), None);
    while lock_path(&repo, &agent).exists() {
        let tick = ticked.elapsed() >= TICK;
        if tick {
            (ticked, woken) = (Instant::now(), None);
        }
        // A store that is busy or damaged now may be fine at the next look.
        if look(&repo, &agent, tick, &mut woken) == Ok(false) {
            let _ = fs::remove_file(lock_path(&repo, &agent));
            break;
        }
        listener.wait(TICK.saturating_sub(ticked.elapsed()));
    }
    Ok(())
}

/// Does what is due, and says whether the session goes on. `woken` is the agent's last sign of life
/// before the latest wake: until it gives another, more mail rides on that wake.
fn look(repo: &Repo, agent: &Agent, tick: bool, woken: &mut Option<Timestamp>) -> Result<bool> {
    let store = Store::open(repo.clone())?;
    let agent = store.local().read(|tx| agents::get(tx, agent.id))?;
    let Some(agent) = agent.filter(|agent| !agent.has_ended(store.now())) else { return Ok(false) };
    if tick {
        store.local().write(lifetime::sweep)?;
        if Store::has_team(repo) {
            Room::open(&store)?.settle()?;
        }
    }
    let Some(Wake::Command(command)) = wake(&agent) else { return Ok(true) };
    if *woken == Some(agent.seen) || !bell::silence(repo, &agent) {
        return Ok(true);
    }
    let ring = bell::wake(&store, &agent)?;
    if !ring.is_empty() {
        *woken = Some(agent.seen);
        let ran = command(&agent, &harnesses::context(&ring.lines())).map(|mut run| run.status());
        if !matches!(ran, Some(Ok(status)) if status.success()) {
            bell::take_back(&store, &agent, &ring)?;
            bell::ring_here(&store, &[&agent])?;
        }
    }
    Ok(true)
}

fn wake(agent: &Agent) -> Option<Wake> {
    Adapter::of(agent.harness)?.wake
}

/// Whoever has this file locked is the agent's watcher.
fn lock_path(repo: &Repo, agent: &Agent) -> PathBuf {
    bell::folder(repo).join(format!("watcher-{}", agent.id))
}
