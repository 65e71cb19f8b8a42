//! The workroom at a glance, for `pact status`.

use pact_store::{Name, Result, Store};
use serde::Serialize;

use crate::presence::{self, Plan};
use crate::topic::{self, Topic};
use crate::{Room, bell, delivery};

/// What the workroom knows of an agent, a ping-pong peer or the human.
#[derive(Clone, Debug, Serialize)]
pub struct Member {
    /// Its name.
    pub name: Name,
    /// Whether a local agent has given no sign of life for 15 minutes.
    pub silent: bool,
    /// How many messages it has not read.
    pub unread: i64,
    /// Whether the wake limit holds its messages back.
    pub wake_limited: bool,
    /// Whether its context is over 70% full.
    pub compact_signal: bool,
    /// Its last plan.
    pub plan: Option<Plan>,
}

/// Who is in the workroom, and what is under discussion.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Overview {
    /// The live agents, then the peers, then the human.
    pub members: Vec<Member>,
    /// Topics that are not closed, which include every standing emergency.
    pub topics: Vec<Topic>,
    /// How many more there are.
    #[serde(skip)]
    pub older: usize,
}

impl Overview {
    /// Does what has come due, and looks at up to `limit` topics.
    pub fn of(store: &Store, limit: u32) -> Result<Self> {
        let room = Room::open(store)?;
        room.settle()?;
        let budgets = room.budgets()?;
        let signals = budgets.into_iter().map(|budget| (budget.agent, budget.compact_signal));
        store.team()?.read(|tx| {
            let member = |(name, compact_signal): (Name, bool)| {
                Ok(Member {
                    silent: room.named(&name).is_some_and(|agent| presence::is_silent(agent, tx.now())),
                    unread: delivery::count_unread(tx, &name)?,
                    wake_limited: bell::is_limited(tx, &name)?,
                    plan: presence::plan(tx, &name)?,
                    compact_signal,
                    name,
                })
            };
            let members = signals.chain([(Name::human(), false)]).map(member).collect::<Result<_>>()?;
            let (topics, older) = topic::foremost(tx, limit)?;
            Ok(Self { members, topics, older })
        })
    }
}
