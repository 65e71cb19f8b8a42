//! Putting the hook into the harnesses' settings, and taking it out again.
//!
//! Every file is read and its new text worked out before any is written. So a file that cannot be
//! read stops the whole run, and `--check` is a [`Plan`] that is not applied.

mod claude;
mod codex;
mod codex_trust;
mod entries;
mod exclude;
mod json;
mod plan;
mod probe;
mod site;
mod toml;

use std::path::Path;

use pact_store::{Harness, Result};
use serde_json::Value;

pub use claude::still_guards;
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

const INSTALLERS: &[Installer] = &[claude::INSTALLER, codex::INSTALLER];

/// Every harness that `pact init` can set up.
pub fn harnesses() -> impl Iterator<Item = Harness> {
    INSTALLERS.iter().map(|installer| installer.harness)
}

/// The files that `pact init` writes, from a work tree's root.
pub fn managed_files() -> impl Iterator<Item = &'static str> {
    INSTALLERS.iter().flat_map(|installer| installer.files).copied()
}

/// Works out what reaching `goal` would change. It covers the harnesses that are in use or already
/// set up, and those in `also`.
pub fn plan<'a>(site: &'a Site, goal: Goal, also: &[Harness]) -> Result<Plan<'a>> {
    let mut plan = Plan::new(site, goal);
    let mut files = Vec::new();
    for installer in INSTALLERS {
        let settings = std::fs::read(site.repo.main_root().join(installer.files[0])).unwrap_or_default();
        let set_up = String::from_utf8_lossy(&settings).contains(entries::PROGRAM);
        let wanted = installer.always || also.contains(&installer.harness) || site.shows(installer.signs);
        if set_up || wanted {
            plan.harnesses.push(installer.harness);
            (installer.plan)(&mut plan)?;
            files.extend(installer.files);
        }
    }
    exclude::plan(&mut plan, &files)?;
    if plan.installs() && site.on_path("pact").is_none() {
        let folder = site.hook.parent().unwrap_or(&site.hook).display();
        plan.notes.push(format!("Agents run `pact` by name, and it is not on PATH. Add {folder} to PATH."));
    }
    Ok(plan)
}
