//! One harness: its settings, and the events that it has sent.

use std::collections::BTreeMap;

use pact_store::heard::{Heard, Kind, PRECISION};
use pact_store::{Harness, Timestamp};
use serde::Serialize;

use super::storage::Evidence;
use super::{FIX, Fault, Problem, programs};
use crate::harnesses::{Adapter, SANDBOX_OPENING};
use crate::install::{self, Site, entries};

/// How far one harness is guarded.
#[derive(Clone, Debug, Serialize)]
pub struct Standing {
    /// The harness.
    pub harness: Harness,
    /// Whether it is on this machine, or has worked here.
    pub in_use: bool,
    /// Whether its settings start the hook, and nothing known keeps them from it.
    pub configured: bool,
    /// When the hook last saw each kind of tool.
    pub seen: BTreeMap<Kind, Timestamp>,
}

pub fn examine(site: &Site, adapter: &Adapter, evidence: &Evidence) -> Option<(Standing, Vec<Problem>)> {
    let harness = adapter.harness;
    let heard: Vec<_> = evidence.heard.iter().filter(|heard| heard.harness == harness).collect();
    let has_worked = !heard.is_empty() || evidence.agents.iter().any(|agent| agent.harness == harness);
    let in_use = has_worked || site.has(adapter.signs);
    let set_up = adapter.is_set_up(site.repo.main_root());
    if !in_use && !set_up {
        return None;
    }
    let mut problems = settings(site, adapter, set_up);
    // In a read-only sandbox there is no room for the scratch project.
    if problems.is_empty() && site.hook.is_file() && tempfile::tempdir().is_ok() {
        problems
            .extend(install::probe(site, harness).err().map(|error| Problem::of(Fault::BrokenHook, error)));
    }
    let configured = problems.iter().all(|problem| matches!(problem.fault, Fault::Sandbox | Fault::OldSkill));
    problems.extend(silence(harness, &heard, evidence).filter(|_| configured));
    problems.extend(programs::too_old(site, adapter));
    problems.extend(unknown_tools(&heard));
    for problem in &mut problems {
        problem.harness = Some(harness);
        problem.serious &= in_use;
    }
    let seen = heard.iter().map(|heard| (heard.kind, heard.at)).collect();
    Some((Standing { harness, in_use, configured, seen }, problems))
}

fn settings(site: &Site, adapter: &Adapter, set_up: bool) -> Vec<Problem> {
    let plan = match install::plan_for(site, adapter) {
        Ok(plan) => plan,
        Err(error) => {
            let cure = format!("correct that file, then {FIX}");
            return vec![Problem::new(Fault::UnreadableSettings, error.message, cure)];
        }
    };
    if !set_up {
        let cure = format!("run `pact init --trust --harness {}`", adapter.harness);
        return vec![Problem::new(Fault::NotSetUp, "its settings do not have Pact's hook", cure)];
    }
    let drift = plan.changes.iter().map(|change| {
        let file = site.short(&change.path);
        // The other program is never run to ask its version: a clone's settings could name anything.
        match entries::hooks_named(&change.path).into_iter().find(|named| *named != site.hook) {
            Some(named) => {
                let state = if named.exists() { "another copy than the one beside pact" } else { "gone" };
                Problem::new(
                    Fault::MovedHook,
                    format_args!("{file} runs {}, which is {state}", named.display()),
                    FIX,
                )
            }
            None if change.what == install::SKILL => {
                Problem::new(Fault::OldSkill, format_args!("{file} is missing or out of date"), FIX)
            }
            None if change.what == SANDBOX_OPENING => Problem::new(
                Fault::Sandbox,
                format_args!("{file} does not let its sandbox write the store"),
                FIX,
            ),
            None => Problem::new(
                Fault::ChangedHooks,
                format_args!("Pact's entries in {file} are not as `pact init` writes them"),
                FIX,
            ),
        }
    });
    let todo = plan.todo.iter().map(|todo| Problem::new(todo.fault, &todo.problem, &todo.next_step));
    drift.chain(todo).collect()
}

/// The hook registers every agent that it sees, so one that it has not seen came by a command.
fn silence(harness: Harness, heard: &[&Heard], evidence: &Evidence) -> Option<Problem> {
    let unheard = |started: Timestamp| heard.last().is_none_or(|last| started.since(last.at) > PRECISION);
    let agent = evidence.agents.iter().find(|agent| agent.harness == harness && unheard(agent.started))?;
    Some(Problem::new(
        Fault::Silent,
        format_args!("{} runs pact commands here, but none of its events has reached the hook", agent.name),
        "restart it in a folder that it trusts, with no option or managed setting that switches hooks off",
    ))
}

fn unknown_tools(heard: &[&Heard]) -> Option<Problem> {
    let names: Vec<_> =
        heard.iter().filter(|heard| heard.kind == Kind::Unknown).map(|heard| &*heard.tool).collect();
    (!names.is_empty()).then(|| {
        Problem::new(
            Fault::UnknownTools,
            format_args!("Pact does not know {}, so a write may be caught only afterwards", names.join(", ")),
            "update Pact, or report these tools' names",
        )
    })
}
