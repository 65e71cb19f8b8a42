//! How leases end: by silence, with the turn, with the session, or by passing to a parent.

use std::time::Duration;

use pact_store::agents::Presence;
use pact_store::calls::{Call, CallKind};
use pact_store::log::{self, Action};
use pact_store::{Agent, AgentId, Local, Result, Tx, agents, calls};

use crate::holders::Survey;
use crate::lease::{self, Lease, LeaseKind};
use crate::{waits, work};

/// No lease is shorter than this, so a shorter silence needs no query.
pub(crate) const SHORTEST: Duration = Duration::from_secs(1);

/// Why a lease ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(crate) enum End {
    #[strum(to_string = "")]
    Asked,
    #[strum(to_string = "by the human")]
    Forced,
    #[strum(to_string = "no sign of life")]
    Lapsed,
    #[strum(to_string = "committed")]
    Committed,
    #[strum(to_string = "call ended")]
    CallOver,
    #[strum(to_string = "turn ended")]
    TurnOver,
    #[strum(to_string = "session ended")]
    SessionOver,
    #[strum(to_string = "now read-only")]
    ReadOnly,
}

/// Ends `leases`, and tells whoever waited for them.
pub(crate) fn end(tx: &Tx<Local>, leases: &[Lease], why: End) -> Result<()> {
    for lease in leases {
        let action = match (why, lease.kind) {
            (End::Lapsed, _) => Action::Expired,
            (_, LeaseKind::Claim) => Action::Unclaimed,
            _ => Action::Released,
        };
        if lease.delete(tx)?
            && let Some(holder) = agents::get(tx, lease.agent)?
        {
            log::add(tx, &holder.name, action, &lease.subject(), &why.to_string())?;
        }
    }
    if leases.is_empty() { Ok(()) } else { waits::ring(tx) }
}

/// Whether the agent or a subagent of it is in a call, which may wait long for the user's permission.
pub(crate) fn is_in_a_call(tx: &Tx<Local>, agent: AgentId) -> Result<bool> {
    for id in agents::children(tx, agent)?.iter().map(|child| child.id).chain([agent]) {
        if calls::is_waiting(tx, id)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Ends the leases that did not outlast the silence before this sign of life. `agent` comes from
/// its check-in, so its `seen` is still the sign before.
pub fn resume(tx: &Tx<Local>, agent: &Agent) -> Result<()> {
    let silence = tx.now().since(agent.seen);
    if silence < SHORTEST {
        return Ok(());
    }
    let mut lapsed = lease::shorter_than(tx, agent.id, silence)?;
    lapsed.retain(|lease| lease.since > tx.now() || tx.now().since(lease.since) >= lease.ttl);
    if lapsed.is_empty() || is_in_a_call(tx, agent.id)? { Ok(()) } else { end(tx, &lapsed, End::Lapsed) }
}

/// Ends every lease whose holder is gone or silent.
pub(crate) fn expire(tx: &Tx<Local>) -> Result<()> {
    let mut survey = Survey::new(tx);
    for id in lease::agents(tx)? {
        let silence = survey.live(id)?.map_or(Duration::MAX, |holder| tx.now().since(holder.seen));
        survey.standing(lease::shorter_than(tx, id, silence)?)?;
    }
    survey.clear_lapsed()
}

/// Ends those leases, and forgets sessions that are long over.
pub fn sweep(tx: &Tx<Local>) -> Result<()> {
    expire(tx)?;
    work::forget_removed_trees(tx)?;
    agents::prune(tx, &work::authors(tx)?)
}

/// Ends the agent's automatic leases. Its uncommitted work stays its own.
pub fn end_turn(tx: &Tx<Local>, agent: &Agent) -> Result<()> {
    end(tx, &lease::held_as(tx, agent.id, LeaseKind::Automatic)?, End::TurnOver)
}

/// Ends the agent's session and those of its subagents. A subagent's leases and work go to its parent.
pub fn depart(tx: &Tx<Local>, agent: &Agent) -> Result<()> {
    for child in agents::children(tx, agent.id)? {
        depart(tx, &child)?;
    }
    agents::set_presence(tx, agent.id, Presence::Ended)?;
    for call in calls::open(tx, agent.id)? {
        call.finish(tx)?;
        if let Some(parent) = agent.parent.filter(|_| call.kind == CallKind::Background) {
            Call { agent: parent, ..call }.save(tx)?;
        }
    }
    let leases = lease::of(tx, agent.id)?;
    if let Some(parent) = agent.parent {
        for lease in leases {
            lease.delete(tx)?;
            Lease { agent: parent, ..lease }.save(tx)?;
        }
        work::bequeath(tx, agent.id, parent)?;
        waits::ring(tx)?;
    } else {
        end(tx, &leases, End::SessionOver)?;
    }
    log::add(tx, &agent.name, Action::Left, "", "")
}
