//! Agents: who is here, under which name and in which role.

mod check_in;
mod kinds;
pub mod members;

use std::time::Duration;

use rusqlite::{Row, params};
use serde::Serialize;

pub use check_in::{Sighting, check_in, human, script};
pub use kinds::{AgentId, Name, Presence, Role, Vendor};

use crate::log::{self, Action};
use crate::{Error, Harness, Local, Process, Result, Timestamp, Tx};

/// A session whose end was missed, and whose process cannot be seen, is over after this silence.
pub const GONE_AFTER: Duration = Duration::from_secs(24 * 3600);

const FORGOTTEN_AFTER: Duration = Duration::from_secs(30 * 24 * 3600);

/// A harness session, a subagent of one, a named script, or the human.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Agent {
    /// Its identity.
    pub id: AgentId,
    /// What it is called now.
    pub name: Name,
    /// The session that it is a subagent of.
    pub parent: Option<AgentId>,
    /// The program that runs it.
    pub harness: Harness,
    /// The harness's current id for it.
    #[serde(skip)]
    pub session: String,
    /// Its model's maker, if known.
    pub vendor: Option<Vendor>,
    /// Whether the human set the vendor, which events then leave alone.
    #[serde(skip)]
    pub vendor_pinned: bool,
    /// What it may do.
    pub role: Role,
    /// The harness's process.
    #[serde(skip)]
    pub process: Option<Process>,
    /// Where the harness keeps its transcript.
    #[serde(skip)]
    pub transcript: Option<String>,
    /// When it was first seen.
    pub started: Timestamp,
    /// Its last event or command. From [`check_in`], the one before this.
    pub seen: Timestamp,
    /// Whether its session is still there.
    pub presence: Presence,
    /// Whether [`crate::notices`] wait for it.
    #[serde(skip)]
    pub notified: bool,
    /// How many tokens its context holds, where only events tell.
    #[serde(skip)]
    pub context_window: Option<u32>,
    /// The machine that it runs on, if that is another of the team's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
}

impl Agent {
    /// Whether this is the person at the terminal.
    pub fn is_human(&self) -> bool {
        self.id == AgentId::HUMAN
    }

    /// The session that it belongs to: its parent, or itself.
    pub fn family(&self) -> AgentId {
        self.parent.unwrap_or(self.id)
    }

    /// Whether it may write the files of `owner`: its own, and its parent's.
    pub fn may_use(&self, owner: AgentId) -> bool {
        owner == self.id || Some(owner) == self.parent
    }

    /// Whether its session is over: it said so, its process is dead, or it was silent for a day.
    pub fn has_ended(&self, now: Timestamp) -> bool {
        self.presence == Presence::Ended
            || (!self.is_human() && now.since(self.seen) > GONE_AFTER)
            || self.process.as_ref().is_some_and(Process::is_dead)
    }

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            name: row.get(1)?,
            parent: row.get(2)?,
            harness: row.get(3)?,
            session: row.get(4)?,
            vendor: row.get(5)?,
            vendor_pinned: row.get(6)?,
            role: row.get(7)?,
            process: row.get(8)?,
            transcript: row.get(9)?,
            started: row.get(10)?,
            seen: row.get(11)?,
            presence: row.get(12)?,
            notified: row.get(13)?,
            context_window: row.get(14)?,
            host: row.get(15)?,
        })
    }

    fn save(&self, tx: &Tx<Local>) -> Result<()> {
        self.save_as_seen(tx, tx.now())
    }

    fn save_as_seen(&self, tx: &Tx<Local>, seen: Timestamp) -> Result<()> {
        let values = params![
            self.id,
            self.name,
            self.parent,
            self.harness,
            self.session,
            self.vendor,
            self.vendor_pinned,
            self.role,
            self.process,
            self.transcript,
            self.started,
            seen,
            self.presence,
            self.notified,
            self.context_window,
            self.host,
        ];
        tx.run("REPLACE INTO agents VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", values).map(drop)
    }
}

/// The agent with this id, even if it has ended.
pub fn get(tx: &Tx<Local>, id: AgentId) -> Result<Option<Agent>> {
    tx.one("SELECT * FROM agents WHERE id=?", [id], Agent::from_row)
}

/// `agent` as it is stored now.
pub fn current(tx: &Tx<Local>, agent: &Agent) -> Result<Agent> {
    Ok(get(tx, agent.id)?.unwrap_or_else(|| agent.clone()))
}

/// The agent that a harness's session id or subagent id stands for.
pub fn of_session(tx: &Tx<Local>, harness: Harness, session: &str) -> Result<Option<Agent>> {
    let id = AgentId::of(harness, session);
    if let Some(agent) = get(tx, id)? {
        return Ok(Some(agent));
    }
    tx.one("SELECT * FROM agents WHERE id=(SELECT agent FROM aliases WHERE id=?)", [id], Agent::from_row)
}

/// Every agent whose session is not over, oldest first. The human is not among them.
pub fn live(tx: &Tx<Local>) -> Result<Vec<Agent>> {
    let mut agents = tx.all("SELECT * FROM agents WHERE presence!='ended'", [], Agent::from_row)?;
    agents.retain(|agent| !agent.is_human() && !agent.has_ended(tx.now()));
    agents.sort_by(|a, b| (a.started, &a.name).cmp(&(b.started, &b.name)));
    Ok(agents)
}

/// The live agent with this name.
pub fn named(tx: &Tx<Local>, name: &Name) -> Result<Agent> {
    let agents = live(tx)?;
    agents.iter().find(|agent| agent.name == *name).cloned().ok_or_else(|| {
        Error::refused(format_args!("no agent named {name} is here"), "`pact status` lists who is")
    })
}

/// The agent, live or not, that last took `name` before the time `at` and has kept it.
pub fn named_at(tx: &Tx<Local>, name: &Name, at: Timestamp) -> Result<Option<Agent>> {
    let sql = "SELECT * FROM agents WHERE name=? AND started<=? ORDER BY started DESC LIMIT 1";
    tx.one(sql, params![name, at], Agent::from_row)
}

/// The subagents of `parent` that have not stopped.
pub fn children(tx: &Tx<Local>, parent: AgentId) -> Result<Vec<Agent>> {
    tx.all("SELECT * FROM agents WHERE parent=? AND presence!='ended'", [parent], Agent::from_row)
}

/// Records whether the agent is working, idle or gone.
pub fn set_presence(tx: &Tx<Local>, id: AgentId, presence: Presence) -> Result<()> {
    tx.run("UPDATE agents SET presence=? WHERE id=?", params![presence, id]).map(drop)
}

/// Forgets the agents that were last seen a month ago, but for those to `keep`, and the calls of those that are gone.
pub fn prune(tx: &Tx<Local>, keep: &[AgentId]) -> Result<()> {
    let old = "DELETE FROM agents WHERE seen<? AND id!=0 AND id NOT IN (SELECT value FROM json_each(?))";
    if tx.run(old, params![tx.now() - FORGOTTEN_AFTER, serde_json::json!(keep).to_string()])? > 0 {
        for table in ["aliases", "notices"] {
            tx.run(&format!("DELETE FROM {table} WHERE agent NOT IN (SELECT id FROM agents)"), [])?;
        }
    }
    // An open call keeps every later one, as a possible alibi.
    let abandoned = "DELETE FROM calls WHERE started<?1 AND coalesce((SELECT seen FROM agents WHERE agents.id=agent), 0)<?1";
    tx.run(abandoned, [tx.now() - GONE_AFTER]).map(drop)
}

/// Records a sign of life.
pub fn set_seen(tx: &Tx<Local>, id: AgentId) -> Result<()> {
    tx.run("UPDATE agents SET seen=? WHERE id=?", params![tx.now(), id]).map(drop)
}

/// Gives `agent` a name that no live agent has.
pub fn rename(tx: &Tx<Local>, agent: &Agent, name: &Name) -> Result<()> {
    if *name == agent.name {
        return Ok(());
    }
    check_free(tx, name)?;
    tx.run("UPDATE agents SET name=? WHERE id=?", params![name, agent.id])?;
    log::add(tx, name, Action::Joined, "", &format!("was {}", agent.name))
}

fn check_free(tx: &Tx<Local>, name: &Name) -> Result<()> {
    if name.is_reserved() || live(tx)?.iter().any(|other| other.name == *name) {
        return Err(Error::refused(format_args!("the name {name} is taken"), "choose another name"));
    }
    Ok(())
}

/// Sets the role of `agent` and of its subagents. The caller has checked that it may.
pub fn set_role(tx: &Tx<Local>, agent: &Agent, role: Role) -> Result<()> {
    tx.run("UPDATE agents SET role=?1 WHERE id=?2 OR parent=?2", params![role, agent.id])?;
    log::add(tx, &agent.name, Action::Role, &role.to_string(), "")
}

/// Sets the vendor of `agent` for good. The caller has checked that the human asked for it.
pub fn pin_vendor(tx: &Tx<Local>, agent: &Agent, vendor: &Vendor) -> Result<()> {
    tx.run("UPDATE agents SET vendor=?, pinned=1 WHERE id=?", params![vendor, agent.id]).map(drop)
}
