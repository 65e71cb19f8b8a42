//! Putting the hook into the harnesses' settings, and taking it out again.
//!
//! Every file is read and its new text worked out before any is written. So a file that cannot be
//! read stops the whole run, and `--check` is a [`Plan`] that is not applied.

pub(crate) mod entries;
mod exclude;
pub(crate) mod json;
mod plan;
mod probe;
pub(crate) mod site;
pub(crate) mod toml;

use pact_store::{Error, Harness, Result, Traces};

pub(crate) use plan::SKILL;
pub use plan::{Action, Change, Goal, Plan, Todo};
pub use probe::probe;
pub use site::Site;

use crate::{ADAPTERS, Adapter};

/// Works out what reaching `goal` would change. It covers the harnesses that are in use or already
/// set up, and those in `also`.
pub fn plan<'a>(site: &'a Site, goal: Goal, also: &[Harness]) -> Result<Plan<'a>> {
    plan_where(site, goal, also, |_| true)
}

/// What `pact init` would change for one harness alone.
pub(crate) fn plan_for<'a>(site: &'a Site, adapter: &Adapter) -> Result<Plan<'a>> {
    let mut plan = Plan::new(site, Goal::Install { trust: false });
    (adapter.plan)(&mut plan).map(|()| plan)
}

/// What `pact init` would change for the harnesses whose settings can be read.
pub(crate) fn repairs(site: &Site) -> Result<Plan<'_>> {
    plan_where(site, Goal::Install { trust: false }, &[], |adapter| plan_for(site, adapter).is_ok())
}

fn plan_where<'a>(
    site: &'a Site,
    goal: Goal,
    also: &[Harness],
    is_usable: impl Fn(&Adapter) -> bool,
) -> Result<Plan<'a>> {
    let mut plan = Plan::new(site, goal);
    if plan.installs() && site.is_home() {
        return Err(Error::usage(
            "the project would be your home folder, whose settings apply to all your projects",
            "go to the project's folder, run `git init` if it is no repository of its own, and run `pact init`",
        ));
    }
    let mut files = Vec::new();
    for adapter in ADAPTERS {
        let always = Traces::of(adapter.harness).is_some_and(|traces| traces.always);
        let wanted = always || also.contains(&adapter.harness) || site.shows(adapter.signs);
        if wanted || adapter.is_set_up(site.repo.main_root()) {
            files.extend(adapter.files);
            if is_usable(adapter) {
                plan.harnesses.push(adapter.harness);
                (adapter.plan)(&mut plan)?;
            }
        }
    }
    exclude::plan(&mut plan, &files)?;
    if plan.installs() && site.on_path("pact").is_none() {
        let folder = site.hook.parent().unwrap_or(&site.hook).display();
        plan.notes.push(format!("Agents run `pact` by name, and it is not on PATH. Add {folder} to PATH."));
    }
    Ok(plan)
}
