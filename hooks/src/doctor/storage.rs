//! The store: whether it is sound, and what it has heard.

use pact_store::heard::{self, Heard};
use pact_store::link::mailbox::{Ask, Turn};
use pact_store::link::{self, Health};
use pact_store::{Agent, Local, Repo, Result, Schema, Store, Team, Timestamp, agents, damage};

use super::{FIX, Fault, Problem, mounts};

/// What the store knows of the harnesses.
#[derive(Default)]
pub struct Evidence {
    pub heard: Vec<Heard>,
    pub agents: Vec<Agent>,
}

pub fn examine(repo: &Repo) -> (Vec<Problem>, Evidence) {
    let folder = repo.state_dir();
    let mut problems = Vec::from_iter(mounts::network_file_system(folder).map(|kind| {
        Problem::new(
            Fault::NetworkStore,
            format_args!("the store is on a network file system ({kind}), where SQLite's locks do not hold"),
            "move the checkout to a local disk, or its git folder with `git init --separate-git-dir`",
        )
    }));
    let damaged = [
        damaged::<Local>(repo, FIX),
        damaged::<Team>(repo, "the human runs `pact doctor --fix`, then `pact journal import` on an export"),
    ];
    let is_sound = damaged.iter().all(Option::is_none);
    problems.extend(damaged.into_iter().flatten());
    // Opening a store creates it, and with that a project starts to use Pact.
    let evidence = if folder.exists() { evidence(repo) } else { Ok(Evidence::default()) };
    if let Err(error) = &evidence
        && is_sound
    {
        problems.push(Problem::of(Fault::UnusableStore, error.clone()));
    }
    problems.extend(stale_copy(repo));
    (problems, evidence.unwrap_or_default())
}

fn stale_copy(repo: &Repo) -> Option<Problem> {
    // This starts a relay that has ended for being idle.
    let asked = link::is_on(repo).then(|| Turn::take(repo)?.ask(Ask::CatchUp))?;
    let health = Health { fault: asked.err(), ..link::health(repo)? };
    Some(Problem::new(Fault::StaleCopy, health.describe(Timestamp::now()), health.fault?.next_step))
}

fn damaged<S: Schema>(repo: &Repo, cure: &str) -> Option<Problem> {
    let (cause, file) = (damage::find::<S>(repo)?, repo.state_dir().join(S::FILE));
    Some(Problem::new(Fault::DamagedStore, format_args!("{} is damaged: {cause}", file.display()), cure))
}

/// Pruning also shows whether the store can be written from here.
fn evidence(repo: &Repo) -> Result<Evidence> {
    let store = Store::open(repo.clone())?;
    store.local().write(|tx| {
        heard::prune(tx)?;
        Ok(Evidence { heard: heard::all(tx)?, agents: agents::live(tx)? })
    })
}

pub fn set_damage_aside(repo: &Repo, team_too: bool) -> Result<Vec<String>> {
    let team = if team_too { set_aside::<Team>(repo)? } else { None };
    Ok(set_aside::<Local>(repo)?.into_iter().chain(team).collect())
}

fn set_aside<S: Schema>(repo: &Repo) -> Result<Option<String>> {
    let folder = damage::find::<S>(repo).map(|_| damage::set_aside::<S>(repo)).transpose()?;
    Ok(folder.map(|folder| format!("moved the damaged {} to {}", S::FILE, folder.display())))
}
