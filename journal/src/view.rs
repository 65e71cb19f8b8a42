//! The findings and families that the entries add up to.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use pact_store::{AgentId, Error, Result, Store, Team, Timestamp, Tx};
use serde::Serialize;

use crate::chain;
use crate::entry::{Amendment, Class, Entry, Event, Finding, Status};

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

/// The whole journal, replayed.
#[derive(Debug, Default)]
pub struct Journal {
    findings: BTreeMap<i64, Occurrence>,
    /// Each merged class's family. A family's own name is never a key.
    merged: BTreeMap<Class, Class>,
}

impl Journal {
    /// Replays the store's journal.
    pub fn load(store: &Store) -> Result<Self> {
        store.team()?.read(Self::read)
    }

    pub(crate) fn read(tx: &Tx<Team>) -> Result<Self> {
        let mut journal = Self::default();
        for row in chain::rows(tx)? {
            journal.apply(row.seq, row.parse()?);
        }
        for found in journal.findings.values_mut() {
            found.family = journal.merged.get(&found.finding.class).unwrap_or(&found.finding.class).clone();
        }
        Ok(journal)
    }

    fn apply(&mut self, number: i64, Entry { at, actor, actor_id, event, .. }: Entry) {
        match event {
            Event::Finding(finding) => {
                let (family, status, corrections) = (finding.class.clone(), Status::Open, Vec::new());
                let found = Occurrence { number, at, actor, actor_id, finding, family, status, corrections };
                self.findings.insert(number, found);
            }
            Event::Amendment { finding, amendment } => {
                if let Some(found) = self.findings.get_mut(&finding) {
                    let was = found.amend(amendment);
                    found.corrections.push(Correction { at, actor, was });
                }
            }
            Event::Merge { classes, into } => {
                let into = self.family_of(&into).clone();
                let mut joining: BTreeSet<_> =
                    classes.iter().map(|class| self.family_of(class).clone()).collect();
                joining.remove(&into);
                for family in self.merged.values_mut().filter(|family| joining.contains(family)) {
                    *family = into.clone();
                }
                self.merged.extend(joining.into_iter().map(|family| (family, into.clone())));
            }
        }
    }

    /// Every finding, oldest first.
    pub fn findings(&self) -> impl DoubleEndedIterator<Item = &Occurrence> {
        self.findings.values()
    }

    /// The finding with this number.
    pub fn finding(&self, number: i64) -> Result<&Occurrence> {
        self.findings.get(&number).ok_or_else(|| {
            Error::refused(
                format_args!("there is no finding {number}"),
                "`pact journal list` shows their numbers",
            )
        })
    }

    /// The name of the family that `class` is in.
    pub fn family_of<'a>(&'a self, class: &'a Class) -> &'a Class {
        self.merged.get(class).unwrap_or(class)
    }

    pub(crate) fn knows(&self, class: &Class) -> bool {
        self.findings().any(|found| found.family == *self.family_of(class))
    }

    /// Every family, the most frequent first.
    pub fn families(&self) -> Vec<Family> {
        let mut families = BTreeMap::new();
        for found in self.findings().filter(|found| found.status != Status::Withdrawn) {
            let family = families.entry(&found.family).or_insert_with(|| Family {
                name: found.family.clone(),
                classes: BTreeSet::new(),
                count: 0,
                open: 0,
                systemic: false,
                last: found.at,
            });
            family.classes.insert(found.finding.class.clone());
            family.count += 1;
            family.open += usize::from(found.status == Status::Open);
            family.systemic = family.count >= SYSTEMIC_AT;
            family.last = family.last.max(found.at);
        }
        let mut families: Vec<_> = families.into_values().collect();
        families.sort_by_key(|family| Reverse((family.count, family.last)));
        families
    }

    /// The other families that `class` may belong to, the most frequent first.
    pub fn similar(&self, class: &Class) -> Vec<Family> {
        let mut families = self.families();
        families.retain(|family| {
            family.name != *self.family_of(class)
                && family.classes.iter().chain([&family.name]).any(|other| class.resembles(other))
        });
        families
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
