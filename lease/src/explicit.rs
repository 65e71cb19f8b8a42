//! Leases that are taken and released by name.

use std::time::Duration;

use pact_store::log::{self, Action};
use pact_store::text::quoted;
use pact_store::{Agent, Caller, Error, Local, Result, Store, Tx, notices};

use crate::holders::{Held, Survey};
use crate::lifetime::{self, End};
use crate::{Ground, Lease, LeaseKind, Objection, Scope, lease, refusal, roles, versions, waits, work};

/// A reason is shown to other agents in their denials, so it is short.
const MAX_REASON_CHARS: usize = 200;

/// What `pact lease` asks for.
#[derive(Clone, Debug)]
pub struct Request {
    /// The files, folders and globs: all of them or none.
    pub scopes: Vec<Scope>,
    /// How long the leases outlast the holder's last sign of life.
    pub ttl: Duration,
    /// What they are for.
    pub reason: String,
}

/// Takes the leases. A file that is named exactly is also taken over, with others' uncommitted work in it.
pub fn take(store: &Store, agent: &Agent, request: &Request) -> Result<Vec<Lease>> {
    check_reason(&request.reason)?;
    if agent.role.is_read_only() {
        return Err(roles::read_only(agent, "take a lease"));
    }
    store.local().write(|tx| {
        let objections = in_the_way(tx, agent, &request.scopes, LeaseKind::Explicit)?;
        if !objections.is_empty() {
            return refusal(tx, agent, &objections).map(Err);
        }
        let mut taken = Vec::new();
        for scope in &request.scopes {
            let ttl = request.ttl.max(lifetime::SHORTEST);
            let new = Lease::new(tx, agent.id, LeaseKind::Explicit, Some(scope.clone()), ttl);
            let lease = Lease { reason: request.reason.clone(), ..new };
            lease.save(tx)?;
            log::add(tx, &agent.name, Action::Leased, &lease.subject(), &lease.reason)?;
            waits::remove(tx, agent.id, &scope.path, &lease.tree)?;
            if let Some(path) = lease.path() {
                work::settle(tx, std::slice::from_ref(path))?;
                for former in work::take_over(tx, agent.id, path)? {
                    let text = format!(
                        "{} took over {}, with your uncommitted work in it.",
                        agent.name,
                        quoted(path)
                    );
                    notices::post(tx, former, &text)?;
                }
            }
            keep_uncommitted(tx, scope)?;
            taken.push(lease);
        }
        Ok(Ok(taken))
    })?
}

/// Keeps what a folder or glob holds that git could not bring back, and so has it watched.
pub(crate) fn keep_uncommitted(tx: &Tx<Local>, scope: &Scope) -> Result<()> {
    if scope.is_literal() && !tx.repo().absolute(&scope.path).is_dir() {
        return Ok(());
    }
    versions::refresh(tx, &scope.uncommitted(tx.repo())?)
}

/// Whether [`take`] would find nothing in the way. It records no denial, so it suits polling.
pub fn is_free(store: &Store, agent: &Agent, scopes: &[Scope]) -> Result<bool> {
    store.local().write(|tx| Ok(in_the_way(tx, agent, scopes, LeaseKind::Explicit)?.is_empty()))
}

pub(crate) fn check_reason(reason: &str) -> Result<()> {
    if reason.chars().count() > MAX_REASON_CHARS {
        let cause = format!("the reason is longer than {MAX_REASON_CHARS} characters");
        return Err(Error::usage(cause, "shorten it to one line"));
    }
    Ok(())
}

/// Others' leases that overlap `scopes`, which `agent` wants as a lease of this `kind`.
pub(crate) fn in_the_way(
    tx: &Tx<Local>,
    agent: &Agent,
    scopes: &[Scope],
    kind: LeaseKind,
) -> Result<Vec<Objection>> {
    let overlapping = || {
        let (mut survey, mut found) = (Survey::new(tx), Vec::new());
        for wanted in scopes {
            let mut leases = lease::around(tx, &wanted.path)?;
            leases.retain(|lease| {
                let overlaps = |scope: &Scope| match lease.kind {
                    LeaseKind::Automatic => wanted.covers(tx.repo(), &scope.path),
                    _ => wanted.overlaps(tx.repo(), scope),
                };
                (kind == LeaseKind::Claim || lease.applies_here(tx))
                    && !agent.may_use(lease.agent)
                    && lease.scope.as_ref().is_some_and(overlaps)
            });
            for Held { holder, lease } in survey.standing(leases)? {
                let inner = lease.path().filter(|path| path.is_within(&wanted.path));
                let path = inner.unwrap_or(&wanted.path).clone();
                if holder.parent != Some(agent.id) {
                    found.push(Objection { path, owner: holder, ground: Ground::Lease(lease) });
                }
            }
        }
        survey.clear_lapsed().map(|()| found)
    };
    let paths: Vec<_> = overlapping()?.into_iter().map(|objection| objection.path).collect();
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    work::settle(tx, &paths)?;
    overlapping()
}

/// Ends the caller's leases within `scopes`, or all of them if there are none. Claims stay.
pub fn release(store: &Store, agent: &Agent, scopes: &[Scope]) -> Result<Vec<Held>> {
    store.local().write(|tx| {
        let (mine, theirs): (Vec<_>, Vec<_>) = selected(tx, scopes, || lease::of(tx, agent.id))?
            .into_iter()
            .partition(|held| held.holder.id == agent.id);
        if let Some(other) = theirs.first().filter(|_| mine.is_empty()) {
            return Err(Error::refused(
                format_args!(
                    "{} is held by {}, not by you",
                    quoted(other.lease.subject()),
                    other.holder.name
                ),
                "ask its holder to release it; the human can use --force",
            ));
        }
        end_all(tx, mine, End::Asked)
    })
}

/// Ends anyone's leases and claimed paths that touch `scopes`, or every lease if there are none.
pub fn force_release(store: &Store, caller: &Caller, scopes: &[Scope]) -> Result<Vec<Held>> {
    caller.require_human("end other agents' leases")?;
    let is_claimed = |scope: &Scope| {
        let holders = store.local().read(|tx| crate::holders(tx, &scope.path));
        holders.is_ok_and(|holders| holders.iter().any(|held| held.lease.kind == LeaseKind::Claim))
    };
    let release = |tx: &Tx<Local>| {
        let mut ended = selected(tx, scopes, || lease::all(tx))?;
        for scope in scopes {
            ended.extend(crate::holders(tx, &scope.path)?);
        }
        let ended = distinct(ended);
        for Held { holder, lease } in &ended {
            notices::post(
                tx,
                holder.id,
                &format!("The human ended your lease on {}.", quoted(lease.subject())),
            )?;
        }
        end_all(tx, ended, End::Forced)
    };
    if scopes.iter().any(is_claimed) {
        crate::team::arbitrate(store, |tx, _| release(tx))
    } else {
        store.local().write(release)
    }
}

/// The leases within `scopes` in this worktree, or `otherwise` if there are none. No claim is among them.
fn selected(
    tx: &Tx<Local>,
    scopes: &[Scope],
    otherwise: impl Fn() -> Result<Vec<Lease>>,
) -> Result<Vec<Held>> {
    let mut leases = if scopes.is_empty() { otherwise()? } else { Vec::new() };
    for scope in scopes {
        let within = |held: &Scope| held == scope || scope.covers(tx.repo(), &held.path);
        let is_wanted = |lease: &Lease| lease.applies_here(tx) && lease.scope.as_ref().is_some_and(within);
        leases.extend(lease::around(tx, &scope.path)?.into_iter().filter(is_wanted));
    }
    leases.retain(|lease| lease.kind != LeaseKind::Claim);
    Ok(distinct(Survey::new(tx).standing(leases)?))
}

fn distinct(mut held: Vec<Held>) -> Vec<Held> {
    let key = |Held { lease, .. }: &Held| {
        (lease.subject(), lease.agent, lease.kind, lease.tree.clone(), lease.unit.clone())
    };
    held.sort_by_cached_key(key);
    held.dedup_by_key(|held| key(held));
    held
}

fn end_all(tx: &Tx<Local>, held: Vec<Held>, why: End) -> Result<Vec<Held>> {
    let leases: Vec<_> = held.iter().map(|held| held.lease.clone()).collect();
    lifetime::end(tx, &leases, why).map(|()| held)
}
