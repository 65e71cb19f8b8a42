use std::fmt;
use std::time::Duration;

use pact_store::{Name, Result, parse_duration};
use pact_talk::Room;
use pact_talk::budget::{self, Limit};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pact budget
  pact budget --weekly 85 --weekly-resets 48h --plan max
  pact budget --request 200000 --reason 'the migration needs a second pass'")]
pub struct Budget {
    /// Record the tokens that you have spent, where no transcript tells
    #[arg(long, value_name = "N")]
    tokens: Option<u64>,
    /// Record how full your context is, where no transcript tells
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    context: Option<f64>,
    /// Record your use of the 5-hour limit
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    five_hour: Option<f64>,
    /// The time until that limit resets
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, requires = "five_hour")]
    five_hour_resets: Option<Duration>,
    /// Record your use of the weekly limit
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    weekly: Option<f64>,
    /// The time until that limit resets
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, requires = "weekly")]
    weekly_resets: Option<Duration>,
    /// Record your subscription's name
    #[arg(long, value_name = "NAME")]
    plan: Option<String>,
    /// Ask the budget manager for this many tokens
    #[arg(long, value_name = "TOKENS", group = "message")]
    request: Option<u64>,
    /// Grant this agent's request
    #[arg(long, value_name = "NAME", group = "message")]
    grant: Option<Name>,
    /// Refuse this agent's request
    #[arg(long, value_name = "NAME", group = "message")]
    refuse: Option<Name>,
    /// Wake everyone; it stands until its topic is closed
    #[arg(long, value_name = "SUBJECT", group = "message", conflicts_with = "reason")]
    emergency: Option<String>,
    /// Why you ask, grant or refuse
    #[arg(long, value_name = "TEXT", requires = "message")]
    reason: Option<String>,
}

#[derive(Serialize)]
pub struct Budgets {
    budgets: Vec<budget::Budget>,
    sent: Option<pact_talk::Message>,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("give a number from 0 to 100")
}

impl Budget {
    pub fn run(self, context: &Context) -> Result<Budgets> {
        let (store, caller) = context.session()?;
        let (room, me) = (Room::open(&store)?, &caller.agent);
        if self.tokens.is_some()
            || self.plan.is_some()
            || self.context.or(self.five_hour).or(self.weekly).is_some()
        {
            // This also drops what an earlier holder of the name left.
            room.budget(&me.name)?;
            let limit = |used: Option<f64>, resets: Option<Duration>| {
                Some(Limit { used_pct: used?, resets: resets.map(|left| store.now() + left) })
            };
            store.team()?.write(|tx| {
                budget::record(tx, &me.name, |figures| {
                    figures.tokens_spent = self.tokens.or(figures.tokens_spent);
                    figures.context_pct = self.context.or(figures.context_pct);
                    figures.five_hour = limit(self.five_hour, self.five_hour_resets).or(figures.five_hour);
                    figures.weekly = limit(self.weekly, self.weekly_resets).or(figures.weekly);
                    figures.plan = self.plan.or(figures.plan.take());
                })
            })?;
        }
        let reason = self.reason.as_deref().unwrap_or_default();
        let answer = |agent: Name, granted| room.answer_allowance(&caller, &agent, granted, reason);
        let sent = (self.request.map(|tokens| room.request_allowance(me, tokens, reason)))
            .or_else(|| self.grant.map(|agent| answer(agent, true)))
            .or_else(|| self.refuse.map(|agent| answer(agent, false)))
            .or_else(|| self.emergency.map(|subject| room.raise_emergency(me, &subject)))
            .transpose()?;
        Ok(Budgets { budgets: room.budgets()?, sent })
    }
}

impl Report for Budgets {}

impl fmt::Display for Budgets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.sent {
            Some(message) => writeln!(f, "Sent message {}: {}", message.id, message.envelope.first_line()),
            None if self.budgets.is_empty() => writeln!(f, "No agent is here."),
            None => self.budgets.iter().try_for_each(|budget| write!(f, "{}\n{budget}", budget.agent)),
        }
    }
}
