//! Whether the guard really runs: what the settings say, and what has arrived at the hook.

mod harness;
mod mounts;
mod programs;
mod storage;

use pact_store::{Error, Harness, Policy, Result};
use serde::Serialize;

use crate::ADAPTERS;
use crate::install::{self, Site};
pub use harness::Standing;

/// The kinds of fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Fault {
    NotSetUp,
    UnreadableSettings,
    MovedHook,
    OtherVersion,
    BrokenHook,
    ChangedHooks,
    Disabled,
    Untrusted,
    Sandbox,
    OldHarness,
    OldSkill,
    Silent,
    UnknownTools,
    NotOnPath,
    BadPolicy,
    NetworkStore,
    DamagedStore,
    UnusableStore,
    StaleCopy,
}

/// One fault that was found.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    /// Its kind.
    pub fault: Fault,
    /// The harness, unless it concerns them all.
    pub harness: Option<Harness>,
    /// Whether it leaves agents that work here unguarded, or unable to work.
    pub serious: bool,
    /// What is wrong.
    pub problem: String,
    /// The cure.
    pub next_step: String,
}

impl Problem {
    pub(crate) fn new(fault: Fault, problem: impl ToString, next_step: impl ToString) -> Self {
        Self {
            fault,
            harness: None,
            serious: !matches!(
                fault,
                Fault::OldHarness
                    | Fault::OldSkill
                    | Fault::UnknownTools
                    | Fault::NotOnPath
                    | Fault::StaleCopy
            ),
            problem: problem.to_string(),
            next_step: next_step.to_string(),
        }
    }

    fn of(fault: Fault, error: Error) -> Self {
        Self::new(fault, error.message, error.next_step)
    }
}

/// All that was found.
#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    /// The harnesses that are set up or in use.
    pub harnesses: Vec<Standing>,
    /// The faults, the serious ones first.
    pub problems: Vec<Problem>,
}

const FIX: &str = "run `pact doctor --fix`";

/// Looks at everything, and changes no settings.
pub fn examine(site: &Site) -> Diagnosis {
    let (mut problems, evidence) = storage::examine(&site.repo);
    problems.extend(Policy::load(&site.repo).err().map(|error| Problem::of(Fault::BadPolicy, error)));
    problems.extend(programs::own(site));
    let mut harnesses = Vec::new();
    for (standing, found) in ADAPTERS.iter().filter_map(|adapter| harness::examine(site, adapter, &evidence))
    {
        harnesses.push(standing);
        problems.extend(found);
    }
    if harnesses.is_empty() {
        problems.push(Problem::new(
            Fault::NotSetUp,
            "no harness has Pact's hook here",
            "run `pact init --trust`",
        ));
    }
    problems.sort_by_key(|problem| !problem.serious);
    Diagnosis { harnesses, problems }
}

/// Applies the cures that lose nothing and grant no trust, and says what it did. The team's
/// database holds the journal, so it is set aside only `for_human`.
pub fn fix(site: &Site, for_human: bool) -> Result<Vec<String>> {
    let mut done = storage::set_damage_aside(&site.repo, for_human)?;

    // What cannot be planned is left for the examination to report.
    if let Ok(plan) = install::repairs(site)
        && site.hook.is_file()
    {
        plan.apply()?;
        done.extend(
            plan.changes.iter().map(|change| format!("{}d {}", change.action, site.short(&change.path))),
        );
    }
    Ok(done)
}
