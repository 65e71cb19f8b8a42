//! Claims on named units of work, with the paths that go with them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use pact_store::log::{self, Action};
use pact_store::text::quoted;
use pact_store::{Agent, Caller, Error, Harness, Local, RepoPath, Result, Store, Tx, span};
use pact_talk::{Handed, Room};

use crate::holders::{Held, Survey};
use crate::lifetime::{self, End};
use crate::{Lease, LeaseKind, Scope, explicit, lease, refusal, roles, team, work};

/// How long a claim outlasts its holder's last sign of life.
pub const TTL: Duration = Duration::from_secs(2 * 3600);
const MAX_UNIT_CHARS: usize = 100;

/// The name of a unit of work, in lower case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unit(String);

pact_store::stored_as_text!(Unit);

impl Unit {
    /// The name's text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Unit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase();
        if name.is_empty() || name.chars().count() > MAX_UNIT_CHARS || name.contains(char::is_control) {
            let cause = format!("a unit of work is named by one line of up to {MAX_UNIT_CHARS} characters");
            return Err(Error::usage(cause, "choose a short name such as fix-parser"));
        }
        Ok(Self(name))
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Claims `unit` with `scopes`, or adds them to the agent's own claim of that name.
pub fn claim(store: &Store, agent: &Agent, unit: &Unit, scopes: &[Scope], reason: &str) -> Result<()> {
    explicit::check_reason(reason)?;
    if agent.role.is_read_only() && !scopes.is_empty() {
        return Err(roles::read_only(agent, "claim paths"));
    }
    team::arbitrate(store, |tx, team::Around { now, elsewhere }| {
        let current = holder(tx, unit)?;
        // The human, or a script's name, on another machine is someone else.
        let is_shared = matches!(agent.harness, Harness::Human | Harness::Script);
        let twin = elsewhere
            .iter()
            .find(|(row, _)| is_shared && row.agent == agent.id && row.unit.as_ref() == Some(unit));
        if let Some((_, host)) = twin.filter(|_| current.is_some()) {
            let cause = format!("{} is claimed by {} on {host}", quoted(unit), agent.name);
            return Ok(Err(Error::refused(
                cause,
                format_args!("take other work, or end it with `pact unclaim {}`", quoted(unit)),
            )));
        }
        if let Some(Held { holder, lease }) = current.as_ref().filter(|held| held.holder.id != agent.id) {
            log::add(tx, &agent.name, Action::Denied, unit.as_str(), &format!("claimed by {}", holder.name))?;
            let why = if lease.reason.is_empty() {
                String::new()
            } else {
                format!(" (its reason: {:?})", lease.reason)
            };
            return Ok(Err(Error::refused(
                format_args!(
                    "{} is claimed by {} (taken {} ago){why}",
                    quoted(unit),
                    holder.name,
                    span(tx.now().since(lease.since))
                ),
                format_args!(
                    "take other work, or ask it to run `pact handoff {} {}`",
                    quoted(unit),
                    agent.name
                ),
            )));
        }
        let objections = explicit::in_the_way(tx, agent, scopes, LeaseKind::Claim)?;
        if !objections.is_empty() {
            return refusal(tx, agent, &objections).map(Err);
        }
        let new = || Lease {
            unit: Some(unit.clone()),
            since: now,
            ..Lease::new(tx, agent.id, LeaseKind::Claim, None, TTL)
        };
        let mut claim = current.map_or_else(new, |held| held.lease);
        if !reason.is_empty() {
            claim.reason = reason.into();
        }
        for scope in scopes.iter().cloned().map(Some).chain([None]) {
            Lease { scope, ..claim.clone() }.save(tx)?;
        }
        scopes.iter().try_for_each(|scope| explicit::keep_uncommitted(tx, scope))?;
        log::add(tx, &agent.name, Action::Claimed, unit.as_str(), reason).map(Ok)
    })?
}

/// Ends the caller's claim. The human can end anyone's.
pub fn unclaim(store: &Store, caller: &Caller, unit: &Unit) -> Result<()> {
    let owner = authorize(store, caller, unit, "end")?;
    let why = if owner.id == caller.agent.id { End::Asked } else { End::Forced };
    team::arbitrate(store, |tx, _| lifetime::end(tx, &rows(tx, &owner, unit)?, why))
}

/// Gives the caller's claim to `to`, with the leases and the uncommitted work inside its paths.
/// Work handed to a read-only agent makes it an implementer again.
pub fn hand_off(store: &Store, caller: &Caller, unit: &Unit, to: &Agent) -> Result<()> {
    let owner = authorize(store, caller, unit, "hand off")?;
    if to.id == owner.id {
        return Err(Error::usage(format_args!("{} already has this claim", to.name), "name another agent"));
    }
    if to.role.is_read_only() && !caller.agent.role.is_read_only() {
        roles::grant(store, caller, to, pact_store::Role::Implementer)?;
    }
    team::arbitrate(store, |tx, team::Around { now, .. }| {
        let mut moved = rows(tx, &owner, unit)?;
        if moved.is_empty() {
            return Err(unclaimed(unit));
        }
        let scopes: Vec<_> = moved.iter().filter_map(|row| row.scope.clone()).collect();
        let inside = |path: &RepoPath| scopes.iter().any(|scope| scope.covers(tx.repo(), path));
        moved.extend(lease::of(tx, owner.id)?.into_iter().filter(|lease| {
            lease.kind != LeaseKind::Claim && lease.scope.as_ref().is_some_and(|scope| inside(&scope.path))
        }));
        for lease in moved {
            lease.delete(tx)?;
            Lease { agent: to.id, since: now, ..lease }.save(tx)?;
        }
        for work in work::all(tx)?.iter().filter(|work| work.agent == owner.id && inside(&work.path)) {
            work::take_over(tx, to.id, &work.path)?;
        }
        log::add(tx, &caller.agent.name, Action::HandedOff, unit.as_str(), &format!("to {}", to.name))
    })?;
    let room = Room::open(store)?;
    store.team()?.write(|tx| room.handoff(tx, &caller.agent, &to.name, Handed::Claim(unit.as_str())))?;
    room.ring();
    Ok(())
}

/// The claim's holder, if the caller may do this to it.
fn authorize(store: &Store, caller: &Caller, unit: &Unit, verb: &str) -> Result<Agent> {
    let owner = store.local().write(|tx| holder(tx, unit))?.ok_or_else(|| unclaimed(unit))?.holder;
    if owner.id != caller.agent.id {
        caller.require_human(&format!("{verb} the claim of {} on {}", owner.name, quoted(unit)))?;
    }
    Ok(owner)
}

fn unclaimed(unit: &Unit) -> Error {
    Error::refused(format_args!("nobody has claimed {}", quoted(unit)), "`pact status` lists the claims")
}

fn holder(tx: &Tx<Local>, unit: &Unit) -> Result<Option<Held>> {
    let mut claims = lease::at(tx, "")?;
    claims.retain(|claim| claim.unit.as_ref() == Some(unit));
    let mut survey = Survey::new(tx);
    let held = survey.standing(claims)?.pop();
    survey.clear_lapsed().map(|()| held)
}

fn rows(tx: &Tx<Local>, agent: &Agent, unit: &Unit) -> Result<Vec<Lease>> {
    let mut rows = lease::held_as(tx, agent.id, LeaseKind::Claim)?;
    rows.retain(|row| row.unit.as_ref() == Some(unit));
    Ok(rows)
}

/// The rows of the claims of `agent` and its parent: one for each unit, and one for each path.
pub fn of(tx: &Tx<Local>, agent: &Agent) -> Result<Vec<Lease>> {
    let mut rows = Vec::new();
    for id in agent.parent.into_iter().chain([agent.id]) {
        rows.extend(lease::held_as(tx, id, LeaseKind::Claim)?);
    }
    Ok(rows)
}

/// Those of `paths` that lie outside the agent's own claims. A claim that names no paths covers all.
pub fn outside(tx: &Tx<Local>, agent: &Agent, mut paths: Vec<RepoPath>) -> Result<Vec<RepoPath>> {
    let rows = of(tx, agent)?;
    let has_paths = |claim: &Lease| rows.iter().any(|row| row.unit == claim.unit && row.scope.is_some());
    let unbounded = rows.iter().any(|claim| !has_paths(claim));
    paths.retain(|path| !unbounded && !rows.iter().any(|row| row.covers(tx, path)));
    Ok(paths)
}
