//! Who is due a ring, with which messages, and the limit on wakes.

use std::time::Duration;

use pact_store::agents::Presence;
use pact_store::{Agent, Harness, Listener, Name, Policy, Result, Team, Tx};
use rusqlite::params;

use super::{IDS, folder, ring_here};
use crate::delivery::{self, State, Urgency};
use crate::{Room, TopicName, marks};

const HOUR: Duration = Duration::from_secs(3600);
/// How often an agent may be rung in an hour, unless policy says otherwise.
const WAKES_PER_HOUR: u32 = 60;

impl Room<'_> {
    /// Rings whoever has a waking message, and does what has come due. Call it after the commit. It
    /// cannot fail, since the messages are stored and the next call tries again.
    pub fn ring(&self) {
        Listener::rouse(&folder(self.store.repo()));
        let _ = self.settle();
    }

    /// Chases overdue answers, and rings every live agent whose waking messages are still pending.
    pub fn settle(&self) -> Result<()> {
        pact_store::link::start_relay(self.store.repo());
        self.settle_for(|_| true)
    }

    fn settle_for(&self, wanted: impl Fn(&Agent) -> bool) -> Result<()> {
        let team = self.store.team()?;
        // What needs the team's server holds up no ring. The relay does it when it can.
        if !team.read(|tx| self.overdue(tx))?.is_empty() && team.write(|tx| self.chase(tx)).is_ok() {
            Listener::rouse(&folder(self.store.repo()));
        }
        let mut due = Vec::new();
        let has_bell = |agent: &&Agent| agent.harness != Harness::Script && agent.host.is_none();
        for agent in self.agents.iter().filter(has_bell).filter(|agent| wanted(agent)) {
            // An idle agent has no next event, so a ring that it has not answered is repeated.
            let short_of = if agent.presence == Presence::Idle { State::Delivered } else { State::InFlight };
            if !self.due(&agent.name, short_of)?.is_empty() {
                due.push(agent);
            }
        }
        if due.is_empty() {
            return Ok(());
        }
        ring_here(self.store, &due)?;
        team.write_lazily(|tx| {
            due.iter()
                .try_for_each(|agent| delivery::advance(tx, &agent.name, State::InFlight, Urgency::Waking))
        })
    }

    /// The ids to tell `agent` of now, each only once.
    pub fn answer(&self, agent: &Agent) -> Result<Vec<i64>> {
        self.hand_over(&agent.name, State::Delivered)
    }

    /// The ids to tell `agent` of as its turn ends: the new ones, or else, once, those that it was
    /// told of and has not read.
    pub fn last_call(&self, agent: &Agent) -> Result<Vec<i64>> {
        let (team, mark) = (self.store.team()?, format!("reminded {}", agent.name));
        self.settle_for(|other| other.id != agent.id)?;
        let fresh = self.answer(agent)?;
        let newly_unread = team.read(|tx| {
            let unread = delivery::short_of(tx, &agent.name, State::Acknowledged, Urgency::Waking, IDS)?;
            Ok(unread.last().copied() > marks::get(tx, &mark)?)
        })?;
        if !fresh.is_empty() || !newly_unread {
            return Ok(fresh);
        }
        let ids = self.backlog(agent)?;
        ids.last().map(|id| team.write_lazily(|tx| marks::set(tx, &mark, id))).transpose()?;
        Ok(ids)
    }

    /// The ids of all that `agent` has not read, for a session that may never have heard of them.
    pub fn backlog(&self, agent: &Agent) -> Result<Vec<i64>> {
        self.hand_over(&agent.name, State::Acknowledged)
    }

    /// The waking messages short of `state`. They count as delivered, and as one wake.
    pub(super) fn hand_over(&self, name: &Name, state: State) -> Result<Vec<i64>> {
        if self.due(name, state)?.is_empty() {
            return Ok(Vec::new());
        }
        self.store.team()?.write_lazily(|tx| {
            let least = threshold(tx, name)?;
            let ids = delivery::short_of(tx, name, state, least, IDS)?;
            if !ids.is_empty() {
                delivery::advance(tx, name, State::Delivered, least)?;
                count_wake(tx, name)?;
            }
            Ok(ids)
        })
    }

    /// The waking messages short of `state` that the wake limit lets through.
    fn due(&self, name: &Name, state: State) -> Result<Vec<i64>> {
        let team = self.store.team()?;
        let mark = format!("wake limit {name}");
        let told = |tx: &Tx<Team>| -> Result<bool> {
            Ok(marks::get::<i64>(tx, &mark)?.is_some_and(|at| at > (tx.now() - HOUR).millis()))
        };
        let (ids, tell) = team.read(|tx| {
            let waiting = delivery::short_of(tx, name, state, Urgency::Waking, 1)?;
            if waiting.is_empty() {
                return Ok((waiting, false));
            }
            match threshold(tx, name)? {
                Urgency::Waking => Ok((waiting, false)),
                least => Ok((delivery::short_of(tx, name, state, least, 1)?, !told(tx)?)),
            }
        })?;
        if tell {
            let _ = team.write(|tx| {
                if told(tx)? {
                    return Ok(());
                }
                marks::set(tx, &mark, tx.now().millis())?;
                let text = format!(
                    "{name} has reached its wakes for this hour, so its messages wait. Is it in a loop?"
                );
                let form = "none: prompt the agent yourself, or raise wakes_per_hour in the policy";
                self.ask(tx, &Name::human(), &TopicName::fitting("wake-limit"), &text, form)
            });
            Listener::rouse(&folder(self.store.repo()));
        }
        Ok(ids)
    }
}

pub(super) fn count_wake(tx: &Tx<Team>, name: &Name) -> Result<()> {
    tx.run("DELETE FROM wakes WHERE at<=?1", [tx.now() - HOUR])?;
    tx.run("INSERT INTO wakes VALUES (?1,?2)", params![name, tx.now()]).map(drop)
}

/// The least urgency that may still wake `name` this hour. Emergencies get as many wakes again.
fn threshold(tx: &Tx<Team>, name: &Name) -> Result<Urgency> {
    let sql = "SELECT COUNT(*) FROM wakes WHERE agent=?1 AND at>?2";
    let wakes: i64 = tx.one(sql, params![name, tx.now() - HOUR], |row| row.get(0))?.unwrap_or_default();
    // A broken policy is reported elsewhere, and must not stop the mail.
    let limit = Policy::load(tx.repo()).ok().and_then(|policy| policy.wakes_per_hour);
    let limit = i64::from(limit.unwrap_or(WAKES_PER_HOUR));
    Ok(match wakes {
        _ if wakes < limit || *name == Name::human() => Urgency::Waking,
        _ if wakes < 2 * limit => Urgency::Emergency,
        _ => Urgency::Human,
    })
}

/// Whether the wake limit is holding back messages for `name`.
pub fn is_limited(tx: &Tx<Team>, name: &Name) -> Result<bool> {
    Ok(threshold(tx, name)? > Urgency::Waking)
}
