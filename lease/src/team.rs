//! Claims across machines. The rules see only the local table of leases, into which the team's
//! claims are copied. Claiming, handing off and unclaiming take the team's lock. A claim that ends
//! with its holder needs none, and its end is sent later.

use std::collections::HashSet;

use pact_store::agents::{self, members};
use pact_store::link::{self, copy};
use pact_store::text::quoted;
use pact_store::{Local, Name, Result, Store, Team, Timestamp, Tx, notices};
use rusqlite::params;

use crate::holders::Survey;
use crate::{Lease, LeaseKind, Scope, claims, lease, waits};

/// What a rule for claims needs to know of the team.
pub(crate) struct Around {
    pub now: Timestamp,
    /// The claims that were made on other machines, each with its machine.
    pub elsewhere: Vec<(Lease, String)>,
}

/// Runs a `rule` that changes claims, while no machine of the team can change any.
pub(crate) fn arbitrate<T>(store: &Store, rule: impl FnOnce(&Tx<Local>, Around) -> Result<T>) -> Result<T> {
    if !link::is_on(store.repo()) {
        return store.local().write_durably(|tx| rule(tx, Around { now: tx.now(), elsewhere: Vec::new() }));
    }
    let result = store.team()?.write(|team| {
        let host = link::host(store.repo()).unwrap_or_default();
        store.local().write(|local| {
            exchange(local, team, &host)?;
            members::enrol(local, team, &host)?;
            let rows = shared(local, team)?;
            let elsewhere = rows.iter().filter(|(_, owner)| *owner != host).cloned().collect();
            let value = rule(local, Around { now: team.now(), elsewhere })?;
            publish(local, team, &rows, &host).map(|()| value)
        })
    });
    // This also takes back what the server did not commit.
    mirror(store).and(result)
}

/// Gives this machine's new agents their names in the team, if there are any.
pub fn enrol(store: &Store) -> Result<()> {
    let (team, host) = (store.team()?, link::host(store.repo()));
    let newcomers =
        |host: &str| team.read_copy(|team| store.local().read(|local| members::newcomers(local, team, host)));
    match host {
        Some(host) if newcomers(&host)?.is_empty() => Ok(()),
        _ => arbitrate(store, |_, _| Ok(())),
    }
}

/// Makes the agents and claims here agree with the copy of the team's state. It needs no network.
pub fn mirror(store: &Store) -> Result<()> {
    let Some(host) = link::host(store.repo()) else { return Ok(()) };
    store.team()?.write_lazily(|team| {
        if copy::progress(team)?.is_none() || copy::has_inherited(team)? {
            return Ok(());
        }
        store.local().write(|local| exchange(local, team, &host))
    })
}

/// Brings this machine's agents and claims into a team that it joins. A claim that collides with one of
/// the team's is dropped. Returns each name that had to change, with its new one.
pub fn join(local: &Tx<Local>, team: &Tx<Team>, host: &str) -> Result<Vec<(Name, Name)>> {
    members::exchange(local, team, host)?;
    let renamed = members::enrol(local, team, host)?;
    let theirs = shared(local, team)?;
    let collides = |ours: &Lease| {
        theirs.iter().any(|(theirs, _)| {
            let overlap = theirs
                .scope
                .as_ref()
                .zip(ours.scope.as_ref())
                .is_some_and(|(a, b)| a.overlaps(local.repo(), b));
            theirs.agent != ours.agent && (theirs.unit == ours.unit || overlap)
        })
    };
    for claim in here(local)? {
        if collides(&claim) {
            tell_of_end(local, &claim)?;
        } else {
            save(team, &claim, host)?;
        }
    }
    Ok(renamed)
}

/// Takes this machine's agents and claims out of the team. They stay here.
pub fn withdraw(team: &Tx<Team>, host: &str) -> Result<()> {
    team.run("DELETE FROM claims WHERE host=?", [host])?;
    members::withdraw_all(team, host)
}

/// Forgets the agents of other machines, and so their claims.
pub fn forget(local: &Tx<Local>) -> Result<()> {
    members::forget_others(local)?;
    local.run("DELETE FROM mirrored", [])?;
    crate::lifetime::sweep(local)
}

fn exchange(local: &Tx<Local>, team: &Tx<Team>, host: &str) -> Result<()> {
    members::exchange(local, team, host)?;
    let (rows, present) = (shared(local, team)?, here(local)?);
    let known: HashSet<String> =
        local.all("SELECT claim FROM mirrored", [], |row| row.get(0))?.into_iter().collect();
    let (mut survey, mut wanted) = (Survey::new(local), Vec::new());
    for (row, owner) in &rows {
        let ours = owner == host;
        // A subagent's claim may have passed to its parent.
        let current = match ours && known.contains(&identity(row)) {
            true => present
                .iter()
                .find(|claim| identity(claim) == identity(row))
                .map(|claim| Lease { agent: claim.agent, ..row.clone() }),
            false => Some(row.clone()),
        };
        match survey.standing(current)?.pop() {
            Some(held) if held.lease.agent != row.agent => {
                save(team, &held.lease, host).map(|()| wanted.push(held.lease))?
            }
            Some(held) => wanted.push(held.lease),
            None if ours => delete(team, row)?,
            None => {}
        }
    }

    let ended: Vec<_> = present.iter().filter(|claim| !wanted.iter().any(|row| same(row, claim))).collect();
    for claim in &ended {
        claim.delete(local)?;
        if known.contains(&identity(claim))
            && wanted.iter().all(|row| (&row.unit, row.agent) != (&claim.unit, claim.agent))
        {
            tell_of_end(local, claim)?;
        }
    }
    wanted
        .iter()
        .filter(|row| !present.iter().any(|claim| same(row, claim)))
        .try_for_each(|row| row.save(local))?;
    let now_known: HashSet<_> = rows.iter().map(|(row, _)| identity(row)).collect();
    if now_known != known {
        local.run("DELETE FROM mirrored", [])?;
        now_known
            .iter()
            .try_for_each(|claim| local.run("INSERT INTO mirrored VALUES (?)", [claim]).map(drop))?;
    }
    if ended.is_empty() { Ok(()) } else { waits::ring(local) }
}

/// Makes the team's claims, which are `rows`, those that are here.
fn publish(local: &Tx<Local>, team: &Tx<Team>, rows: &[(Lease, String)], host: &str) -> Result<()> {
    let present = here(local)?;
    for (row, _) in rows.iter().filter(|(row, _)| !present.iter().any(|claim| same(row, claim))) {
        delete(team, row)?;
    }
    for claim in present.iter().filter(|claim| !rows.iter().any(|(row, _)| same(row, claim))) {
        let elsewhere = agents::get(local, claim.agent)?.and_then(|holder| holder.host);
        save(team, claim, elsewhere.as_deref().unwrap_or(host))?;
    }
    Ok(())
}

fn tell_of_end(local: &Tx<Local>, claim: &Lease) -> Result<()> {
    let holder = agents::get(local, claim.agent)?.filter(|holder| holder.host.is_none());
    match (holder, &claim.unit) {
        (Some(holder), Some(unit)) => notices::post(
            local,
            holder.id,
            &format!(
                "your claim {} has ended, in whole or in part. `pact status` shows who has it.",
                quoted(unit)
            ),
        ),
        _ => Ok(()),
    }
}

fn here(local: &Tx<Local>) -> Result<Vec<Lease>> {
    lease::of_kind(local, LeaseKind::Claim)
}

/// The team's claims, each with the machine of its holder.
fn shared(local: &Tx<Local>, team: &Tx<Team>) -> Result<Vec<(Lease, String)>> {
    team.all("SELECT * FROM claims", [], |row| {
        let (path, glob): (String, _) = (row.get(1)?, row.get(2)?);
        let scope = path.parse().ok().filter(|_| !path.is_empty()).map(|path| Scope { path, glob });
        let new = Lease::new(local, row.get(4)?, LeaseKind::Claim, scope, claims::TTL);
        Ok((
            Lease { unit: row.get(0)?, since: row.get(3)?, reason: row.get(5)?, tree: String::new(), ..new },
            row.get(6)?,
        ))
    })
}

fn key(claim: &Lease) -> (&str, &str, &str, i64) {
    let (path, glob) = claim.scope.as_ref().map_or(("", ""), |scope| (scope.path.as_str(), &scope.glob));
    (claim.unit.as_ref().map_or("", claims::Unit::as_str), path, glob, claim.since.millis())
}

fn identity(claim: &Lease) -> String {
    format!("{:?}", key(claim))
}

fn same(one: &Lease, other: &Lease) -> bool {
    (key(one), one.agent, &one.reason) == (key(other), other.agent, &other.reason)
}

fn save(team: &Tx<Team>, claim: &Lease, host: &str) -> Result<()> {
    let (unit, path, glob, since) = key(claim);
    team.run(
        "REPLACE INTO claims VALUES (?,?,?,?,?,?,?)",
        params![unit, path, glob, since, claim.agent, claim.reason, host],
    )
    .map(drop)
}

fn delete(team: &Tx<Team>, claim: &Lease) -> Result<()> {
    team.run("DELETE FROM claims WHERE unit=? AND path=? AND glob=? AND since=?", key(claim)).map(drop)
}
