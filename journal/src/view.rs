//! The findings and families that the entries add up to.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use pact_store::{AgentId, Error, Result, Store, Team, Timestamp, Tx};
use serde::Serialize;

use crate::chain;
use crate::entry::{Amendment, Class, Entry, Event, Finding, Status};
use crate::index::{self, Summary, Tally};

/// A family with this many findings is systemic.
const SYSTEMIC_AT: usize = 3;

/// A finding as it stands after its corrections.
#[derive(Clone, Debug, Serialize)]
pub struct Occurrence {
    /// The number of its entry.
    pub number: i64,
    /// When it was added.
    pub at: Timestamp,
    /// Who added it, by the name that it had then.
    pub actor: String,
    /// That agent, unless it was Pact.
    pub actor_id: Option<AgentId>,
    /// What it says now.
    #[serde(flatten)]
    pub finding: Finding,
    /// The family of its class.
    pub family: Class,
    /// Where it stands.
    pub status: Status,
    /// Its corrections, oldest first.
    pub corrections: Vec<Correction>,
}

/// A later entry about a finding.
#[derive(Clone, Debug, Serialize)]
pub struct Correction {
    /// When.
    pub at: Timestamp,
    /// Who.
    pub actor: String,
    /// The values that it replaced.
    pub was: Amendment,
}

/// Classes that name one kind of failure.
#[derive(Clone, Debug, Serialize)]
pub struct Family {
    /// What it is called.
    pub name: Class,
    /// The classes that its findings have.
    pub classes: BTreeSet<Class>,
    /// How many findings it has, not counting withdrawn ones.
    pub count: usize,
    /// How many of them are open.
    pub open: usize,
    /// Whether it has happened three times or more.
    pub systemic: bool,
    /// When it last happened.
    pub last: Timestamp,
}

/// The journal as it stands.
pub struct Journal<'a> {
    store: &'a Store,
    summary: Summary,
}

impl<'a> Journal<'a> {
    /// Looks at the store's journal. Call it outside any transaction.
    pub fn load(store: &'a Store) -> Result<Self> {
        Ok(Self { store, summary: Summary::load(store)? })
    }

    /// The newest `limit` findings in the family of `class` and with this status, oldest first, and
    /// how many older ones there are.
    pub fn newest(
        &self,
        class: Option<&Class>,
        status: Option<Status>,
        limit: usize,
    ) -> Result<(Vec<Occurrence>, usize)> {
        let tallies = self.tallies(class).filter(|(_, tally)| status.is_none_or(|status| tally.0 == status));
        let (classes, counts): (Vec<_>, Vec<_>) = tallies.map(|(class, tally)| (class, tally.1)).unzip();
        let total: usize = counts.iter().sum();
        self.store.team()?.read(|tx| {
            let numbers = self.summary.newest(tx, class.map(|_| &*classes), status, limit.min(total))?;
            let findings = numbers.iter().rev().map(|number| self.replay(tx, *number));
            Ok((findings.collect::<Result<_>>()?, total - numbers.len()))
        })
    }

    /// The finding with this number.
    pub fn finding(&self, number: i64) -> Result<Occurrence> {
        self.store.team()?.read(|tx| self.replay(tx, number))
    }

    fn replay(&self, tx: &Tx<Team>, number: i64) -> Result<Occurrence> {
        let Some(Entry { at, actor, actor_id, event: Event::Finding(finding), .. }) =
            chain::entry_at(tx, number)?
        else {
            return Err(Error::refused(
                format_args!("there is no finding {number}"),
                "`pact journal list` shows their numbers",
            ));
        };
        let (family, status, corrections) = (finding.class.clone(), Status::Open, Vec::new());
        let mut found = Occurrence { number, at, actor, actor_id, finding, family, status, corrections };
        for seq in index::amendments(tx, number)? {
            if let Some(Entry { at, actor, event: Event::Amendment { amendment, .. }, .. }) =
                chain::entry_at(tx, seq)?
            {
                let was = found.amend(amendment);
                found.corrections.push(Correction { at, actor, was });
            }
        }
        Ok(Occurrence { family: self.family_of(&found.finding.class).clone(), ..found })
    }

    /// The name of the family that `class` is in.
    pub fn family_of<'c>(&'c self, class: &'c Class) -> &'c Class {
        self.summary.family_of(class)
    }

    /// The tallies of the classes in the family of `class`, or of all.
    fn tallies(&self, class: Option<&Class>) -> impl Iterator<Item = (&Class, &Tally)> {
        let family = class.map(|class| self.family_of(class).clone());
        let is_in = move |class| family.as_ref().is_none_or(|family| self.family_of(class) == family);
        let classes = self.summary.classes.iter().filter(move |(class, _)| is_in(class));
        classes.flat_map(|(class, tallies)| tallies.iter().map(move |tally| (class, tally)))
    }

    pub(crate) fn knows(&self, class: &Class) -> bool {
        self.tallies(Some(class)).next().is_some()
    }

    /// Every family, the most frequent first.
    pub fn families(&self) -> Vec<Family> {
        let mut families = BTreeMap::new();
        for (class, &(status, count, last)) in
            self.tallies(None).filter(|(_, tally)| tally.0 != Status::Withdrawn)
        {
            let name = self.family_of(class);
            let family = families.entry(name).or_insert_with(|| Family {
                name: name.clone(),
                classes: BTreeSet::new(),
                count: 0,
                open: 0,
                systemic: false,
                last,
            });
            family.classes.insert(class.clone());
            family.count += count;
            family.open += if status == Status::Open { count } else { 0 };
            family.systemic = family.count >= SYSTEMIC_AT;
            family.last = family.last.max(last);
        }
        let mut families: Vec<_> = families.into_values().collect();
        families.sort_by_key(|family| Reverse((family.count, family.last)));
        families
    }

    /// The other families that `class` may belong to, the most frequent first.
    pub fn similar(&self, class: &Class) -> impl Iterator<Item = Family> {
        self.families().into_iter().filter(move |family| {
            family.name != *self.family_of(class)
                && family.classes.iter().chain([&family.name]).any(|other| class.resembles(other))
        })
    }
}

impl Occurrence {
    /// Applies `new`, and returns what it replaced.
    fn amend(&mut self, new: Amendment) -> Amendment {
        use std::mem::replace;
        let finding = &mut self.finding;
        Amendment {
            class: new.class.map(|class| replace(&mut finding.class, class)),
            text: new.text.map(|text| replace(&mut finding.text, text)),
            conditions: new.conditions.and_then(|text| finding.conditions.replace(text)),
            parts: new.parts.map(|parts| replace(&mut finding.parts, parts)),
            guess: new.guess.and_then(|text| finding.guess.replace(text)),
            status: new.status.map(|status| replace(&mut self.status, status)),
        }
    }
}
