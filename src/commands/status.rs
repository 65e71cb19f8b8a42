use std::fmt;

use pact_lease::{Held, Holdings, LeaseKind};
use pact_store::text::one_line;
use pact_store::{Agent, Result, Timestamp, Vendor, agents, link, span};
use pact_talk::{Member, Overview};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

/// The text lists this many leases for each agent and this many topics, and counts the rest.
const LISTED: u32 = 20;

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
    #[serde(flatten)]
    workroom: Overview,
    #[serde(skip_serializing_if = "Option::is_none")]
    server: Option<link::Health>,
    #[serde(skip)]
    now: Timestamp,
    #[serde(skip)]
    listed: usize,
    #[serde(skip)]
    unlisted: Vec<(Agent, usize)>,
}

impl Status {
    pub fn run(self, context: &Context) -> Result<State> {
        let (store, caller) = context.session()?;
        if link::is_on(store.repo()) {
            store.team()?.catch_up();
            pact_lease::team::mirror(&store)?;
        }
        let listed = if self.all || context.json { u32::MAX } else { LISTED };
        let (mut agents, Holdings { held, unlisted }) = store.local().write(|tx| {
            pact_lease::work::settle_leased(tx)?;
            Ok((agents::live(tx)?, Holdings::list(tx, listed)?))
        })?;
        agents.extend(held.iter().map(|held| &held.holder).find(|holder| holder.is_human()).cloned());
        let (claims, leases) = held.into_iter().partition(|held| held.lease.kind == LeaseKind::Claim);
        let workroom = Overview::of(&store, listed)?;
        Ok(State {
            you: caller.agent.name,
            agents,
            leases,
            claims,
            workroom,
            server: link::health(store.repo()),
            now: store.now(),
            listed: listed as usize,
            unlisted,
        })
    }
}

impl Report for State {}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for topic in &self.workroom.topics {
            if let Some(subject) = &topic.emergency {
                writeln!(f, "EMERGENCY: {}", one_line(subject))?;
            }
        }
        self.server.iter().try_for_each(|health| writeln!(f, "{}", health.describe(self.now)))?;
        if self.agents.is_empty() {
            writeln!(f, "No agent is here.")?;
        }
        for agent in &self.agents {
            let Agent { name, role, presence, .. } = agent;
            let you = if *name == self.you { " (you)" } else { "" };
            let member = self.workroom.members.iter().find(|member| member.name == *name);
            let presence = if member.is_some_and(|member| member.silent) {
                "silent".into()
            } else {
                presence.to_string()
            };
            let vendor = agent.vendor.as_ref().map_or("unknown vendor".into(), Vendor::to_string);
            let host = agent.host.as_ref().map(|host| format!(" on {}", one_line(host))).unwrap_or_default();
            writeln!(
                f,
                "{name}{you}{host}: {role}, {vendor}, {presence}, seen {} ago",
                span(self.now.since(agent.seen))
            )?;
            self.holdings(f, agent)?;
            member.iter().try_for_each(|member| self.talk(f, member))?;
        }
        for member in &self.workroom.members {
            let is_human = member.name == pact_store::Name::human();
            if self.agents.iter().all(|agent| agent.name != member.name) && (!is_human || member.unread > 0) {
                writeln!(f, "{}{}", member.name, if is_human { "" } else { ": in a ping-pong folder" })?;
                // A file's reader sends no receipt.
                self.talk(f, &Member { unread: if is_human { member.unread } else { 0 }, ..member.clone() })?;
            }
        }
        let Overview { topics, older, .. } = &self.workroom;
        topics.iter().try_for_each(|topic| writeln!(f, "topic {topic}"))?;
        if *older > 0 {
            writeln!(f, "and {older} older topics; `pact topics` lists them")?;
        }
        Ok(())
    }
}

impl State {
    fn talk(&self, f: &mut fmt::Formatter<'_>, member: &Member) -> fmt::Result {
        if member.unread > 0 {
            let held = if member.wake_limited { ", held back by the wake limit" } else { "" };
            writeln!(f, "  inbox  {} unread{held}", member.unread)?;
        }
        if member.compact_signal {
            writeln!(f, "  budget compact_signal: its context is over 70% full")?;
        }
        let steps = member.plan.iter().flat_map(|plan| &plan.steps);
        steps.take(self.listed).try_for_each(|step| writeln!(f, "  plan   {}", one_line(step)))
    }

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
        for held in self.leases.iter().filter(of) {
            let verb = if held.lease.kind == LeaseKind::Automatic { "writes" } else { "holds" };
            line(f, verb, held.lease.subject(), held)?;
        }
        let mut unlisted = self.unlisted.iter().filter(|(holder, _)| holder.id == agent.id);
        unlisted
            .try_for_each(|(_, more)| writeln!(f, "  and {} more; --all lists them", Holdings::count(*more)))
    }
}
