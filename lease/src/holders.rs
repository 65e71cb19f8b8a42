//! Which leases still stand: their holder is there, and has shown life in time.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use pact_store::{Agent, AgentId, Local, RepoPath, Result, Tx, agents};
use serde::Serialize;

use crate::Scope;
use crate::lease::{self, Lease, LeaseKind};
use crate::lifetime::{self, End};

/// A lease that stands, with its holder.
#[derive(Clone, Debug, Serialize)]
pub struct Held {
    /// The holder.
    #[serde(rename = "agent", serialize_with = "name")]
    pub holder: Agent,
    /// The lease.
    #[serde(flatten)]
    pub lease: Lease,
}

pub(crate) fn name<S: serde::Serializer>(agent: &Agent, to: S) -> Result<S::Ok, S::Error> {
    agent.name.serialize(to)
}

/// One look at the leases, which asks after each agent and each folder only once.
pub(crate) struct Survey<'a> {
    tx: &'a Tx<'a, Local>,
    agents: HashMap<AgentId, Option<Agent>>,
    folders: HashMap<String, Vec<Lease>>,
    lapsed: Vec<Lease>,
}

impl<'a> Survey<'a> {
    pub fn new(tx: &'a Tx<'a, Local>) -> Self {
        Self { tx, agents: HashMap::new(), folders: HashMap::new(), lapsed: Vec::new() }
    }

    /// The agent, unless its session is over.
    pub fn live(&mut self, id: AgentId) -> Result<Option<&Agent>> {
        let known = match self.agents.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(agents::get(self.tx, id)?.filter(|agent| !agent.has_ended(self.tx.now())))
            }
        };
        Ok(known.as_ref())
    }

    /// Those of `leases` that stand.
    pub fn standing(&mut self, leases: impl IntoIterator<Item = Lease>) -> Result<Vec<Held>> {
        let (tx, mut held) = (self.tx, Vec::new());
        for lease in leases {
            // A time that is yet to come is from before the clock was set back.
            let since = Some(lease.since).filter(|since| *since <= tx.now());
            let in_time = |holder: &Agent| {
                tx.now().since(since.map_or(holder.seen, |since| since.max(holder.seen))) < lease.ttl
            };
            match self.live(lease.agent)? {
                Some(holder) if in_time(holder) || lifetime::is_in_a_call(tx, holder.id)? => {
                    held.push(Held { holder: holder.clone(), lease });
                }
                _ => self.lapsed.push(lease),
            }
        }
        Ok(held)
    }

    /// The rows that cover `path` in this worktree, whether or not they stand.
    pub fn covering(&mut self, path: &RepoPath) -> Result<Vec<Lease>> {
        let (tx, key) = (self.tx, self.tx.repo().key(path));
        let binds = |lease: &Lease| lease.applies_here(tx) && lease.covers(tx, path);
        let mut leases = lease::at(tx, key.as_str())?;
        leases.retain(binds);
        for folder in key.ancestors().skip(1) {
            if !self.folders.contains_key(folder) {
                self.folders.insert(folder.into(), lease::at(tx, folder)?);
            }
            leases.extend(self.folders[folder].iter().filter(|lease| binds(lease)).cloned());
        }
        Ok(leases)
    }

    /// Ends the leases that were found lapsed, so that a holder who returns does not revive them.
    pub fn clear_lapsed(self) -> Result<()> {
        // After the clock was set back, a holder's silence counts from now.
        for holder in self.agents.values().flatten().filter(|holder| holder.seen > self.tx.now()) {
            agents::set_seen(self.tx, holder.id)?;
        }
        lifetime::end(self.tx, &self.lapsed, End::Lapsed)
    }
}

/// Who holds `path` in this worktree. It changes nothing, and does not ask git what was committed.
pub fn holders(tx: &Tx<Local>, path: &RepoPath) -> Result<Vec<Held>> {
    let mut survey = Survey::new(tx);
    let leases = survey.covering(path)?;
    survey.standing(leases)
}

/// What stands, in any worktree, with only so many of each agent's leases.
#[derive(Debug, Default)]
pub struct Holdings {
    /// Every claim and the listed leases, by path.
    pub held: Vec<Held>,
    /// The agents that hold more, and how many.
    pub unlisted: Vec<(Agent, usize)>,
}

impl Holdings {
    /// How many of an agent's unlisted leases are counted.
    const COUNTED: usize = 500;

    /// A number of unlisted leases, with a `+` if there may be more.
    pub fn count(unlisted: usize) -> String {
        format!("{unlisted}{}", if unlisted < Self::COUNTED { "" } else { "+" })
    }
    /// Ends what has lapsed, and lists up to `each` leases of every holder.
    pub fn list(tx: &Tx<Local>, each: u32) -> Result<Self> {
        lifetime::expire(tx)?;
        let mut all = Self::default();
        for id in lease::agents(tx)? {
            let Some(holder) = agents::get(tx, id)? else { continue };
            let (claims, (leases, more)) =
                (lease::held_as(tx, id, LeaseKind::Claim)?, lease::first_of(tx, id, each, Self::COUNTED)?);
            all.held
                .extend(claims.into_iter().chain(leases).map(|lease| Held { holder: holder.clone(), lease }));
            all.unlisted.extend((more > 0).then_some((holder, more)));
        }
        all.held.sort_by_cached_key(|held| held.lease.scope.as_ref().map(Scope::to_string));
        Ok(all)
    }
}

/// Every lease and claim that stands, in any worktree.
pub fn all_held(tx: &Tx<Local>) -> Result<Vec<Held>> {
    Ok(Holdings::list(tx, u32::MAX)?.held)
}
