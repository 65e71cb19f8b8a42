//! The lease that a first write takes.

use std::time::Duration;

use pact_store::log::{self, Action};
use pact_store::text::quoted;
use pact_store::{Agent, Local, RepoPath, Result, Tx};

use crate::holders::Survey;
use crate::lease::{self, Lease, LeaseKind};
use crate::lifetime::{self, End};
use crate::work;

/// How long an automatic lease outlasts its holder's last sign of life.
pub const TTL: Duration = Duration::from_secs(10 * 60);

/// Leases `path` to `agent`, to whose write nobody objects. Returns what it should know about
/// others' interest in the file, the first time.
pub fn take(tx: &Tx<Local>, agent: &Agent, path: &RepoPath) -> Result<Vec<String>> {
    let mut leases = lease::at(tx, tx.repo().key(path).as_str())?;
    if leases.iter().any(|lease| is_automatic_here(tx, lease, agent)) {
        return Ok(Vec::new());
    }
    Lease::new(tx, agent.id, LeaseKind::Automatic, Some(path.clone().into()), TTL).save(tx)?;
    log::add(tx, &agent.name, Action::Leased, path.as_str(), "")?;

    let (mut survey, mut notes) = (Survey::new(tx), Vec::new());
    leases.retain(|lease| !lease.applies_here(tx) && !agent.may_use(lease.agent));
    for held in survey.standing(leases)? {
        let (path, name) = (quoted(path), held.holder.name);
        notes.push(format!("{name} is changing {path} too, in another worktree. Expect to merge."));
    }
    let is_theirs = |work: &work::Work| work.is_owned() && !agent.may_use(work.agent);
    let mut is_live = |work: &work::Work| matches!(survey.live(work.agent), Ok(Some(_)));
    if work::on(tx, path)?.iter().any(|work| is_theirs(work) && is_live(work)) {
        work::settle(tx, std::slice::from_ref(path))?;
        for work in work::on(tx, path)?.into_iter().filter(is_theirs) {
            if let Some(author) = survey.live(work.agent)? {
                let (path, name) = (quoted(path), &author.name);
                notes.push(format!(
                    "{path} holds uncommitted work by {name}. Leave those changes as they are."
                ));
            }
        }
    }
    Ok(notes)
}

/// Ends the agent's automatic lease on `path`, which it needed only while its call ran.
pub fn give_back(tx: &Tx<Local>, agent: &Agent, path: &RepoPath) -> Result<()> {
    let mut leases = lease::at(tx, tx.repo().key(path).as_str())?;
    leases.retain(|lease| is_automatic_here(tx, lease, agent));
    lifetime::end(tx, &leases, End::CallOver)
}

fn is_automatic_here(tx: &Tx<Local>, lease: &Lease, agent: &Agent) -> bool {
    lease.agent == agent.id && lease.kind == LeaseKind::Automatic && lease.applies_here(tx)
}
