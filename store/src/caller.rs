//! Who is running a `pact` command.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agents::{self, Sighting};
use crate::calls::{self, Call};
use crate::{Agent, Error, Harness, Local, Name, Result, Sha256, Traces, Tx};

/// With no variable to go by, a call must be this fresh to be taken for the running command.
const JUST_SEEN: Duration = Duration::from_secs(60);

/// What a command knows about its own start.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    /// The harness sessions that the environment names. A harness started by another inherits its id.
    pub sessions: Vec<(Harness, String)>,
    /// The arguments, without the program's name.
    pub args: Vec<String>,
    /// The name given with `--as`.
    pub alias: Option<Name>,
    /// The MCP call that it serves.
    pub tool_use: Option<ToolUse>,
}

/// A call of one of `pact mcp`'s tools. The server outlives sessions and serves subagents too, so
/// its environment says little of who calls.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolUse {
    /// The harness's id for the call.
    pub id: Option<String>,
    /// What the hook records in place of a command's arguments.
    pub args: Vec<String>,
    /// The name for a client that no hook has seen, which is never the human.
    pub stranger: Name,
}

impl ToolUse {
    /// The same in the hook and in the server, for one `tool` with one `input`.
    pub fn args(tool: &str, input: &Value) -> Vec<String> {
        let mut input = input.clone();
        input.sort_all_objects();
        vec![tool.into(), Sha256::of(input.to_string()).to_string()]
    }
}

impl Invocation {
    /// This process's environment and arguments.
    pub fn current(alias: Option<Name>) -> Self {
        let set = |traces: &Traces| {
            Some((traces.harness, std::env::var(traces.variable).ok().filter(|id| !id.is_empty())?))
        };
        Self {
            sessions: Traces::ALL.iter().filter_map(set).collect(),
            args: std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into()).collect(),
            alias,
            tool_use: None,
        }
    }

    /// Finds or registers the agent behind the command, and records a sign of life.
    pub fn identify(&self, tx: &Tx<Local>) -> Result<Agent> {
        match (self.harness_agent(tx)?, &self.alias) {
            (Some(agent), None) => Ok(agent),
            (Some(agent), Some(_)) => Err(Error::refused(
                format_args!("--as is for scripts, and this command comes from the agent {}", agent.name),
                "run it without --as",
            )),
            (None, Some(name)) => agents::script(tx, name),
            (None, None) => self
                .tool_use
                .as_ref()
                .map_or_else(|| agents::human(tx), |call| agents::script(tx, &call.stranger)),
        }
    }

    fn harness_agent(&self, tx: &Tx<Local>) -> Result<Option<Agent>> {
        let (mut named, mut possible) = (Vec::new(), Vec::new());
        for (harness, session) in &self.sessions {
            match agents::of_session(tx, *harness, session)? {
                None if Traces::of(*harness).is_some_and(|traces| traces.vague) => {
                    possible.extend(agents::live(tx)?.into_iter().filter(|agent| agent.harness == *harness));
                }
                agent => named.extend(agent),
            }
        }
        let announced = self.announced(tx, &[&named[..], &possible].concat())?;
        if announced.is_none() && named.is_empty() && possible.len() > 1 {
            return Err(Error::refused(
                format_args!("Pact cannot tell which {} agent runs this command", possible[0].harness),
                "run `pact` as a shell command of its own, not from a script",
            ));
        }
        // Of two nested harnesses, the inner one started later.
        let known = announced.or(named.into_iter().max_by_key(|agent| agent.started)).or(possible.pop());
        let Some(agent) = known else {
            let unseen = self.sessions.last().map(|(harness, session)| Sighting::of(*harness, session));
            return unseen.map(|seen| agents::check_in(tx, &seen)).transpose();
        };
        let parent = agent.parent.map(|id| agents::get(tx, id)).transpose()?.flatten();
        let seen = match &parent {
            Some(parent) => {
                Sighting { subagent: Some(&agent.session), ..Sighting::of(agent.harness, &parent.session) }
            }
            None => Sighting::of(agent.harness, &agent.session),
        };
        agents::check_in(tx, &seen).map(Some)
    }

    /// The agent that the hook saw about to run this command. No variable tells a Claude subagent
    /// from its parent.
    fn announced(&self, tx: &Tx<Local>, named: &[Agent]) -> Result<Option<Agent>> {
        let mut calls = calls::running_pact(tx)?;
        let id = self.tool_use.as_ref().and_then(|call| call.id.as_ref());
        if let Some(call) = calls.iter().find(|call| Some(&call.id) == id) {
            return agents::get(tx, call.agent);
        }
        let own = self.tool_use.as_ref().map_or(&self.args, |call| &call.args);
        let exact = |call: &Call| call.pact.contains(own);
        let same_command = |call: &Call| call.pact.iter().any(|args| args.first() == own.first());
        calls.sort_by_key(|call| !exact(call));
        for call in calls.iter().filter(|call| same_command(call)) {
            let Some(agent) = agents::get(tx, call.agent)? else { continue };
            let fits = if self.sessions.is_empty() {
                exact(call) && (self.tool_use.is_some() || tx.now().since(call.started) < JUST_SEEN)
            } else {
                named.iter().any(|session| {
                    session.id == agent.id
                        || (session.harness == Harness::Claude && agent.parent == Some(session.id))
                })
            };
            if fits {
                return Ok(Some(agent));
            }
        }
        Ok(None)
    }
}

/// The agent behind a command, and the way to ask a person whether they really are there.
#[derive(Clone, Debug)]
pub struct Caller {
    /// Who it is.
    pub agent: Agent,
    /// Asks at the terminal whether to do what its argument says.
    pub confirm: fn(&str) -> Result<()>,
}

impl Caller {
    /// Refuses unless the human confirms `action` at the terminal, since a script that lost its
    /// environment looks like the human too. It waits, so call it outside any transaction.
    pub fn require_human(&self, action: &str) -> Result<()> {
        if !self.agent.is_human() {
            return Err(Error::refused(
                format_args!("only the human may {action}"),
                "ask the human to run this command in their own terminal",
            ));
        }
        (self.confirm)(action)
    }
}
