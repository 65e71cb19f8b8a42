//! The agents of a team on several machines. Each machine publishes its own, and keeps the others'
//! among its agents, so that every rule sees them.

use rusqlite::{Row, params};

use super::{Agent, AgentId, Presence, check_in, get, human, live, rename};
use crate::{Local, Name, Result, Team, Timestamp, Tx, notices};

/// Signs of life are published this often.
const HEARTBEAT_MILLIS: i64 = 60_000;

/// The members, with their times on this machine's clock.
fn all(team: &Tx<Team>) -> Result<Vec<Agent>> {
    let here = |time: Timestamp| time.shifted(-team.clock());
    team.all("SELECT * FROM members ORDER BY started", [], |row: &Row| {
        Ok(Agent {
            id: row.get(0)?,
            host: Some(row.get(1)?),
            name: row.get(2)?,
            parent: row.get(3)?,
            harness: row.get(4)?,
            vendor: row.get(5)?,
            role: row.get(6)?,
            presence: row.get(7)?,
            started: here(row.get(8)?),
            seen: here(row.get(9)?),
            session: String::new(),
            vendor_pinned: false,
            process: None,
            transcript: None,
            notified: false,
            context_window: None,
        })
    })
}

fn publish(team: &Tx<Team>, host: &str, agent: &Agent) -> Result<()> {
    let Agent { id, name, parent, harness, vendor, role, presence, .. } = agent;
    let [started, seen] = [agent.started, agent.seen].map(|time| time.shifted(team.clock()));
    let values = params![id, host, name, parent, harness, vendor, role, presence, started, seen];
    team.run("REPLACE INTO members VALUES (?,?,?,?,?,?,?,?,?,?)", values).map(drop)
}

fn withdraw(team: &Tx<Team>, id: AgentId) -> Result<()> {
    team.run("DELETE FROM members WHERE id=?", [id]).map(drop)
}

fn is_news(newer: &Agent, older: &Agent) -> bool {
    (&newer.name, newer.role, newer.presence, &newer.vendor)
        != (&older.name, older.role, older.presence, &older.vendor)
        || newer.seen.millis() - older.seen.millis() > HEARTBEAT_MILLIS
}

/// This machine's agents whose names the team has not given them yet.
pub fn newcomers(local: &Tx<Local>, team: &Tx<Team>, host: &str) -> Result<Vec<Agent>> {
    let members = all(team)?;
    let is = |member: &Agent, agent: &Agent| {
        (member.id, &member.name, member.host.as_deref()) == (agent.id, &agent.name, Some(host))
    };
    let mut agents = live(local)?;
    agents.retain(|agent| agent.host.is_none() && !members.iter().any(|member| is(member, agent)));
    Ok(agents)
}

/// Publishes the newcomers, and renames any whose name was taken first on another machine. The
/// caller holds the team's lock, and has just run [`exchange`]. Returns each old name with its new one.
pub fn enrol(local: &Tx<Local>, team: &Tx<Team>, host: &str) -> Result<Vec<(Name, Name)>> {
    let mut renamed = Vec::new();
    for mut agent in newcomers(local, team, host)? {
        let parent = agent.parent.map(|id| get(local, id)).transpose()?.flatten();
        let name = check_in::free_name(local, &agent, parent.as_ref())?;
        if name != agent.name {
            rename(local, &agent, &name)?;
            notices::post(
                local,
                agent.id,
                &format!("your name is now {name}, since {} is on another machine.", agent.name),
            )?;
            renamed.push((std::mem::replace(&mut agent.name, name.clone()), name));
        }
        publish(team, host, &agent)?;
    }
    Ok(renamed)
}

/// Publishes what is new about this machine's members, and copies the others here.
pub fn exchange(local: &Tx<Local>, team: &Tx<Team>, host: &str) -> Result<()> {
    let members = all(team)?;
    for member in members.iter().filter(|member| !member.is_human()) {
        let ours = member.host.as_deref() == Some(host);
        match get(local, member.id)? {
            Some(agent) if ours && agent.host.is_none() && !agent.has_ended(local.now()) => {
                if agent.name == member.name && is_news(&agent, member) {
                    publish(team, host, &agent)?;
                }
            }
            _ if ours || member.has_ended(local.now()) => withdraw(team, member.id)?,
            Some(copy) if copy.host.is_some() && !is_news(member, &copy) => {}
            // The session was resumed here.
            Some(agent) if agent.host.is_none() && agent.seen >= member.seen => {}
            _ => member.save_as_seen(local, member.seen)?,
        }
    }
    for copy in live(local)?.iter().filter(|agent| agent.host.is_some()) {
        if members.iter().all(|member| member.id != copy.id) {
            super::set_presence(local, copy.id, Presence::Ended)?;
        }
    }
    // The human is one identity on all machines, and was last seen on whichever has the latest time.
    match (get(local, AgentId::HUMAN)?, members.iter().find(|member| member.is_human())) {
        (Some(here), there) if there.is_none_or(|there| is_news(&here, there)) => publish(team, host, &here),
        (here, Some(there)) if here.as_ref().is_none_or(|here| is_news(there, here)) => {
            human(local)?.save_as_seen(local, there.seen)
        }
        _ => Ok(()),
    }
}

/// Takes this machine's agents out of the team.
pub fn withdraw_all(team: &Tx<Team>, host: &str) -> Result<()> {
    team.run("DELETE FROM members WHERE host=?", [host]).map(drop)
}

/// Forgets the agents of other machines.
pub fn forget_others(local: &Tx<Local>) -> Result<()> {
    local.run("UPDATE agents SET presence='ended' WHERE host IS NOT NULL", []).map(drop)
}
