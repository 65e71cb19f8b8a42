//! Putting the hook into the harnesses' settings, and taking it out again.
//!
//! Every file is read and its new text worked out before any is written. So a file that cannot be
//! read stops the whole run, and `--check` is a [`Plan`] that is not applied.

mod claude;
mod codex;
mod codex_trust;
mod copilot;
mod cursor;
mod entries;
mod exclude;
mod gemini;
mod json;
mod opencode;
mod plan;
mod probe;
mod site;
mod toml;

use std::path::Path;

use pact_store::{Error, Harness, Repo, Result};
use serde_json::Value;

pub use claude::still_guards;
pub(crate) use codex::SANDBOX_OPENING;
pub(crate) use entries::hooks_named;
pub(crate) use plan::SKILL;
pub use plan::{Action, Change, Goal, Plan, Todo};
pub use probe::probe;
pub use site::Site;

/// How the hook gets into one harness.
struct Installer {
    harness: Harness,
    /// Programs on `PATH`, and folders in the project or the home, that show that it is in use.
    signs: &'static [&'static str],
    /// Whether it is set up even with no sign of it.
    always: bool,
    /// The files that it writes in a work tree. The first holds the hook.
    files: &'static [&'static str],
    /// Adds this harness's edits to the plan.
    plan: fn(&mut Plan) -> Result<()>,
    /// The event that it sends before a session writes a file, given the session and the file.
    write_event: fn(&str, &Path) -> Value,
}

const INSTALLERS: &[Installer] = &[
    claude::INSTALLER,
    codex::INSTALLER,
    gemini::INSTALLER,
    copilot::INSTALLER,
    opencode::INSTALLER,
    cursor::INSTALLER,
];

/// Every harness that `pact init` can set up.
pub fn harnesses() -> impl Iterator<Item = Harness> {
    INSTALLERS.iter().map(|installer| installer.harness)
}

/// Whether the settings of `harness` in the folder `root` name the hook.
pub fn is_set_up(root: &Path, harness: Harness) -> bool {
    installer(harness).is_some_and(|installer| Repo::names_hook(&root.join(installer.files[0])))
}

/// Whether `harness` is on this machine.
pub(crate) fn is_installed(site: &Site, harness: Harness) -> bool {
    installer(harness).is_some_and(|installer| site.has(installer.signs))
}

/// What `pact init` would change for `harness` alone.
pub(crate) fn plan_for(site: &Site, harness: Harness) -> Result<Plan<'_>> {
    let mut plan = Plan::new(site, Goal::Install { trust: false });
    installer(harness).map_or(Ok(()), |installer| (installer.plan)(&mut plan)).map(|()| plan)
}

fn installer(harness: Harness) -> Option<&'static Installer> {
    INSTALLERS.iter().find(|installer| installer.harness == harness)
}

/// Works out what reaching `goal` would change. It covers the harnesses that are in use or already
/// set up, and those in `also`.
pub fn plan<'a>(site: &'a Site, goal: Goal, also: &[Harness]) -> Result<Plan<'a>> {
    plan_without(site, goal, also, &[])
}

/// What `pact init` would change for the harnesses whose settings can be read.
pub(crate) fn repairs(site: &Site) -> Result<Plan<'_>> {
    let unreadable: Vec<_> = harnesses().filter(|harness| plan_for(site, *harness).is_err()).collect();
    plan_without(site, Goal::Install { trust: false }, &[], &unreadable)
}

fn plan_without<'a>(site: &'a Site, goal: Goal, also: &[Harness], skipped: &[Harness]) -> Result<Plan<'a>> {
    let mut plan = Plan::new(site, goal);
    if plan.installs() && site.is_home() {
        return Err(Error::usage(
            "the project would be your home folder, whose settings apply to all your projects",
            "go to the project's folder, run `git init` if it is no repository of its own, and run `pact init`",
        ));
    }
    let mut files = Vec::new();
    for installer in INSTALLERS {
        let set_up = is_set_up(site.repo.main_root(), installer.harness);
        let wanted = installer.always || also.contains(&installer.harness) || site.shows(installer.signs);
        if set_up || wanted {
            files.extend(installer.files);
            if !skipped.contains(&installer.harness) {
                plan.harnesses.push(installer.harness);
                (installer.plan)(&mut plan)?;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_that_holds_the_hook_is_protected() {
        let protected = [&Repo::HOOK_SETTINGS[..], &Repo::OTHER_HOOK_SETTINGS].concat();
        assert_eq!(Vec::from_iter(INSTALLERS.iter().map(|installer| installer.files[0])), protected);
    }
}
