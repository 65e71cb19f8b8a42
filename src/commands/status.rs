use std::fmt;

use pact_lease::{Held, LeaseKind};
use pact_store::text::one_line;
use pact_store::{Agent, Result, Timestamp, Vendor, agents, span};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

/// The text lists this many leases for each agent, and counts the rest.
const LISTED: usize = 20;

/// Show who is here, what they hold, and what waits for a verdict
#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact status --json")]
pub struct Status {
    /// List every lease, however many there are
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
pub struct State {
    you: pact_store::Name,
    agents: Vec<Agent>,
    leases: Vec<Held>,
    claims: Vec<Held>,
    #[serde(skip)]
    now: Timestamp,
    #[serde(skip)]
    listed: usize,
}

impl Status {
    pub fn run(self, context: &Context) -> Result<State> {
        let (store, caller) = context.session()?;
        let (mut agents, held) = store.local().write(|tx| {
            pact_lease::work::settle_leased(tx)?;
            Ok((agents::live(tx)?, pact_lease::all_held(tx)?))
        })?;
        agents.extend(held.iter().map(|held| &held.holder).find(|holder| holder.is_human()).cloned());
        let (claims, leases) = held.into_iter().partition(|held| held.lease.kind == LeaseKind::Claim);
        let listed = if self.all { usize::MAX } else { LISTED };
        Ok(State { you: caller.agent.name, agents, leases, claims, now: store.now(), listed })
    }
}

impl Report for State {}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.agents.is_empty() {
            writeln!(f, "No agent is here.")?;
        }
        for agent in &self.agents {
            let Agent { name, role, presence, .. } = agent;
            let you = if *name == self.you { " (you)" } else { "" };
            let vendor = agent.vendor.as_ref().map_or("unknown vendor".into(), Vendor::to_string);
            writeln!(
                f,
                "{name}{you}: {role}, {vendor}, {presence}, seen {} ago",
                span(self.now.since(agent.seen))
            )?;
            self.holdings(f, agent)?;
        }
        Ok(())
    }
}

impl State {
    fn holdings(&self, f: &mut fmt::Formatter<'_>, agent: &Agent) -> fmt::Result {
        let of = |held: &&Held| held.holder.id == agent.id;
        let line = |f: &mut fmt::Formatter<'_>, verb: &str, what: String, Held { lease, .. }: &Held| {
            let tree =
                if lease.tree.is_empty() { String::new() } else { format!(", in worktree {}", lease.tree) };
            let reason =
                if lease.reason.is_empty() { String::new() } else { format!(": {:?}", lease.reason) };
            let text = format!("{what} ({}{tree}){reason}", span(self.now.since(lease.since)));
            writeln!(f, "  {verb:<6} {}", one_line(&text))
        };
        for claim in self.claims.iter().filter(of).filter(|held| held.lease.scope.is_none()) {
            let paths = self
                .claims
                .iter()
                .filter(|row| row.lease.unit == claim.lease.unit && row.lease.scope.is_some());
            let paths: Vec<_> = paths.map(|row| row.lease.subject()).collect();
            let paths = if paths.is_empty() { String::new() } else { format!(" on {}", paths.join(", ")) };
            line(f, "claims", format!("{}{paths}", claim.lease.subject()), claim)?;
        }
        let mut leases = self.leases.iter().filter(of);
        for held in leases.by_ref().take(self.listed) {
            let verb = if held.lease.kind == LeaseKind::Automatic { "writes" } else { "holds" };
            line(f, verb, held.lease.subject(), held)?;
        }
        match leases.count() {
            0 => Ok(()),
            more => writeln!(f, "  and {more} more; --all lists them"),
        }
    }
}
