//! Registering an agent from whatever event shows it first.

use std::time::Duration;

use super::{Agent, AgentId, Harness, Name, Presence, Role, Vendor, check_free, get, live, of_session};
use crate::log::{self, Action};
use crate::{Local, Process, Result, Tx};

/// The new session of a `/clear` starts at once. Without a pid, only this ties it to the old one.
const CLEAR_TAKES: Duration = Duration::from_secs(10);

/// What one event or command shows of its agent.
#[derive(Clone, Copy, Debug)]
pub struct Sighting<'a> {
    /// The program that runs it.
    pub harness: Harness,
    /// The session's id.
    pub session: &'a str,
    /// The subagent's id, if a subagent of that session is acting.
    pub subagent: Option<&'a str>,
    /// The model's name.
    pub model: Option<&'a str>,
    /// The transcript's path.
    pub transcript: Option<&'a str>,
    /// The size of the model's context, in tokens.
    pub context_window: Option<u32>,
    /// Whether the session starts or resumes with this event, perhaps in a new process.
    pub starting: bool,
    /// Whether the harness says that the session began with `/clear`.
    pub cleared: bool,
    /// Finds the harness's process. It reads several files, so it is called only when needed.
    pub process: fn() -> Option<Process>,
}

impl<'a> Sighting<'a> {
    /// A sighting that tells nothing but the session.
    pub fn of(harness: Harness, session: &'a str) -> Self {
        Self {
            harness,
            session,
            subagent: None,
            model: None,
            transcript: None,
            context_window: None,
            starting: false,
            cleared: false,
            process: || None,
        }
    }
}

/// Finds or registers the agent, and records a sign of life.
pub fn check_in(tx: &Tx<Local>, seen: &Sighting) -> Result<Agent> {
    let Some(subagent) = seen.subagent else {
        return check_in_as(tx, seen, None);
    };
    // A subagent may run another model than its parent, and has its own transcript.
    let parent =
        check_in_as(tx, &Sighting { model: None, transcript: None, context_window: None, ..*seen }, None)?;
    check_in_as(tx, &Sighting { session: subagent, ..*seen }, Some(&parent))
}

fn check_in_as(tx: &Tx<Local>, seen: &Sighting, parent: Option<&Agent>) -> Result<Agent> {
    let stored = of_session(tx, seen.harness, seen.session)?;
    let mut agent = match &stored {
        Some(agent) => agent.clone(),
        None => continued(tx, seen, parent)?.unwrap_or_else(|| newcomer(tx, seen, parent)),
    };
    let away = agent.presence == Presence::Ended || tx.now().since(agent.seen) > super::GONE_AFTER;
    if away || seen.starting {
        agent.process = (seen.process)();
        agent.name = free_name(tx, &agent, parent)?;
    }
    if away {
        log::add(tx, &agent.name, Action::Joined, "", "")?;
    }
    if away || agent.presence == Presence::Clearing {
        agent.presence = if seen.starting { Presence::Idle } else { Presence::Working };
    }
    if seen.model.is_some() && !agent.vendor_pinned {
        agent.vendor = Vendor::of(seen.harness, seen.model);
    }
    agent.session = seen.session.into();
    agent.host = None;
    agent.context_window = seen.context_window.or(agent.context_window);
    agent.transcript = seen.transcript.map(Into::into).or(agent.transcript);
    if stored.as_ref() == Some(&agent) {
        super::set_seen(tx, agent.id)?;
    } else {
        agent.save(tx)?;
    }
    Ok(agent)
}

/// The agent that ran `/clear`, if this unknown session is what it became.
fn continued(tx: &Tx<Local>, seen: &Sighting, parent: Option<&Agent>) -> Result<Option<Agent>> {
    if parent.is_some() {
        return Ok(None);
    }
    let process = (seen.process)();
    let same = |old: &Agent| {
        let clearing = old.presence == Presence::Clearing;
        let related = match &process {
            Some(_) => {
                old.process == process && (clearing || (seen.cleared && seen.harness == Harness::Claude))
            }
            None => clearing && seen.cleared && tx.now().since(old.seen) < CLEAR_TAKES,
        };
        related && old.harness == seen.harness && old.parent.is_none()
    };
    let old = live(tx)?.into_iter().filter(same).max_by_key(|old| old.seen);
    if let Some(old) = &old {
        tx.run("REPLACE INTO aliases VALUES (?,?)", [AgentId::of(seen.harness, seen.session), old.id])?;
    }
    Ok(old)
}

fn newcomer(tx: &Tx<Local>, seen: &Sighting, parent: Option<&Agent>) -> Agent {
    Agent {
        id: AgentId::of(seen.harness, seen.session),
        name: Name(parent.map_or(seen.harness.to_string(), |parent| format!("{:.48}.sub", parent.name))),
        parent: parent.map(|parent| parent.id),
        harness: seen.harness,
        session: seen.session.into(),
        vendor: parent.map_or(Vendor::of(seen.harness, None), |parent| parent.vendor.clone()),
        vendor_pinned: parent.is_some_and(|parent| parent.vendor_pinned),
        role: parent.map_or(Role::default(), |parent| parent.role),
        process: None,
        transcript: None,
        started: tx.now(),
        seen: tx.now(),
        presence: Presence::Ended,
        notified: false,
        host: None,
        context_window: None,
    }
}

/// The agent's own name if no one took it meanwhile, else the first free of `claude`, `claude-2`, …
pub(super) fn free_name(tx: &Tx<Local>, agent: &Agent, parent: Option<&Agent>) -> Result<Name> {
    let others = live(tx)?;
    let free = |name: &Name| others.iter().all(|other| other.id == agent.id || other.name != *name);
    let base = parent.map_or(agent.harness.to_string(), |parent| format!("{:.48}.sub", parent.name));
    let numbered = (2..).map(|n| Name(format!("{base}-{n}")));
    let mut names = [agent.name.clone(), Name(base.clone())].into_iter().chain(numbered);
    Ok(names.find(free).expect("the numbers never run out"))
}

/// The person at the terminal.
pub fn human(tx: &Tx<Local>) -> Result<Agent> {
    let agent = get(tx, AgentId::HUMAN)?.unwrap_or_else(|| Agent {
        id: AgentId::HUMAN,
        presence: Presence::Idle,
        ..newcomer(tx, &Sighting::of(Harness::Human, ""), None)
    });
    agent.save(tx)?;
    Ok(agent)
}

/// The script or hookless agent called `name`, which is registered on first use.
pub fn script(tx: &Tx<Local>, name: &Name) -> Result<Agent> {
    let known = tx.one("SELECT * FROM agents WHERE harness='script' AND name=?", [name], Agent::from_row)?;
    if known.as_ref().is_none_or(|agent| agent.has_ended(tx.now())) {
        check_free(tx, name)?;
        log::add(tx, name, Action::Joined, "", "")?;
    }
    // The id is the same on every machine, unless a script that was renamed has it.
    let is_taken = get(tx, AgentId::of(Harness::Script, name.as_str()))?.is_some();
    let session = if is_taken { format!("{name} {}", tx.now().millis()) } else { name.to_string() };
    let agent = known.unwrap_or_else(|| newcomer(tx, &Sighting::of(Harness::Script, &session), None));
    let agent = Agent { name: name.clone(), presence: Presence::Idle, host: None, ..agent };
    agent.save(tx)?;
    Ok(agent)
}
