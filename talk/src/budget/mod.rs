//! What each agent has spent, and what it has left.

mod allowance;
mod transcript;

use std::fmt;
use std::time::Duration;

use pact_store::text::{Json, one_line};
use pact_store::{Agent, AgentId, Name, Result, Team, Timestamp, Tx, span};
use rusqlite::params;
use serde::{Deserialize, Serialize};

pub(crate) use allowance::emergency_topic;

use crate::{Room, presence};

const HOUR: Duration = Duration::from_secs(3600);

/// The use of one of a plan's limits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    /// How much is used, in percent.
    pub used_pct: f64,
    /// When it starts afresh.
    pub resets: Option<Timestamp>,
}

/// One agent's figures. What nobody has measured or reported is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    /// Input, cached and output tokens, over the whole session.
    pub tokens_spent: Option<u64>,
    /// Those of the last hour.
    pub tokens_per_hour: Option<u64>,
    /// Those of the last five hours.
    pub tokens_5h: Option<u64>,
    /// How full the context window is, in percent.
    pub context_pct: Option<f64>,
    /// The 5-hour limit.
    pub five_hour: Option<Limit>,
    /// The weekly limit.
    pub weekly: Option<Limit>,
    /// The subscription's name.
    pub plan: Option<String>,
    /// The tokens that the budget manager has granted.
    pub allowance: Option<u64>,
    /// The tokens that it has asked for, until the manager answers.
    pub requested: Option<u64>,
}

/// An agent's figures, and what follows from them.
#[derive(Clone, Debug, Serialize)]
pub struct Budget {
    /// Whose they are.
    pub agent: Name,
    /// The figures.
    #[serde(flatten)]
    pub figures: Figures,
    /// Whether its context is over 70% full.
    pub compact_signal: bool,
    /// Which work it should put off.
    pub advice: Option<&'static str>,
    #[serde(skip)]
    now: Timestamp,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Account {
    /// Figures belong to a session, and do not pass on with its name.
    session: Option<AgentId>,
    figures: Figures,
    reader: transcript::Reader,
}

fn load(tx: &Tx<Team>, name: &Name) -> Result<Account> {
    Ok(tx.one("SELECT figures FROM budgets WHERE agent=?1", [name], Json::first)?.unwrap_or_default())
}

fn save(tx: &Tx<Team>, name: &Name, account: &Account) -> Result<()> {
    let sql = "INSERT INTO budgets VALUES (?1,?2) ON CONFLICT (agent) DO UPDATE SET figures=?2";
    tx.run(sql, params![name, Json(account)]).map(drop)
}

/// Changes the figures recorded under `name`.
pub fn record(tx: &Tx<Team>, name: &Name, change: impl FnOnce(&mut Figures)) -> Result<()> {
    let mut account = load(tx, name)?;
    change(&mut account.figures);
    save(tx, name, &account)
}

impl Room<'_> {
    /// The budget of every live agent and ping-pong peer.
    pub fn budgets(&self) -> Result<Vec<Budget>> {
        let peers = self.store.team()?.read(presence::peers)?;
        self.agents.iter().map(|agent| &agent.name).chain(&peers).map(|name| self.budget(name)).collect()
    }

    /// The budget of `name`, brought up to date from its transcript if it has one.
    pub fn budget(&self, name: &Name) -> Result<Budget> {
        let mut account = self.store.team()?.read(|tx| load(tx, name))?;
        if let Some(agent) = self.named(name) {
            account = self.refreshed(agent, account)?;
        }
        let (Account { mut figures, reader, .. }, now) = (account, self.store.now());
        figures.tokens_per_hour = reader.since(now - HOUR).or(figures.tokens_per_hour);
        figures.tokens_5h = reader.since(now - transcript::FIVE_HOURS).or(figures.tokens_5h);
        for limit in [&mut figures.five_hour, &mut figures.weekly] {
            limit.take_if(|limit| limit.resets.is_some_and(|resets| resets <= now));
        }
        let advice = match figures.weekly.map_or(0.0, |weekly| weekly.used_pct) {
            used if used > 90.0 => Some("do only P0 and P1 work"),
            used if used > 80.0 => Some("defer P2 and P3 work"),
            _ => None,
        };
        let compact_signal = figures.context_pct.is_some_and(|used| used > 70.0);
        Ok(Budget { agent: name.clone(), figures, compact_signal, advice, now })
    }

    /// The file is read outside the transaction, and the result kept only if nobody was quicker.
    fn refreshed(&self, agent: &Agent, stored: Account) -> Result<Account> {
        let mut account =
            if stored.session.is_some_and(|id| id != agent.id) { Account::default() } else { stored.clone() };
        account.session = Some(agent.id);
        // A subagent's events may name its parent's transcript, which says nothing of its own spending.
        let parent = self.agents.iter().find(|other| Some(other.id) == agent.parent);
        if let Some(path) = &agent.transcript
            && parent.is_none_or(|parent| parent.transcript != agent.transcript)
        {
            // Until a harness has written its transcript, the figures stay unknown.
            let _ = account.reader.catch_up(path, agent.context_window.map(Into::into), &mut account.figures);
        }
        // Only the agent's own machine writes its row without the team's lock.
        if account != stored && agent.host.is_none() {
            let keep = |tx: &Tx<Team>| {
                if load(tx, &agent.name)? == stored { save(tx, &agent.name, &account) } else { Ok(()) }
            };
            self.store.team()?.write_lazily(keep)?;
        }
        Ok(account)
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn known(value: Option<impl ToString>) -> String {
            value.map_or("unknown".into(), |value| value.to_string())
        }
        let limit = |limit: Limit| match limit.resets {
            Some(resets) => format!("{:.0}% (resets in {})", limit.used_pct, span(resets.since(self.now))),
            None => format!("{:.0}%", limit.used_pct),
        };
        let figures = &self.figures;
        writeln!(
            f,
            "- tokens: {}, per hour: {}",
            known(figures.tokens_spent),
            known(figures.tokens_per_hour)
        )?;
        let signal = if self.compact_signal { ", compact_signal" } else { "" };
        writeln!(f, "- context: {}{signal}", known(figures.context_pct.map(|used| format!("{used:.0}%"))))?;
        let (five_hour, weekly) = (known(figures.five_hour.map(limit)), known(figures.weekly.map(limit)));
        writeln!(
            f,
            "- 5-hour limit: {five_hour}, weekly: {weekly}, plan: {}",
            known(figures.plan.as_deref().map(one_line))
        )?;
        figures.allowance.iter().try_for_each(|tokens| writeln!(f, "- allowance: {tokens}"))?;
        figures.requested.iter().try_for_each(|tokens| writeln!(f, "- asks for: {tokens}"))?;
        self.advice.iter().try_for_each(|advice| writeln!(f, "- advice: {advice}"))
    }
}
