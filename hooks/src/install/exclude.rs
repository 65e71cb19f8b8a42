//! Keeping the settings, which hold this machine's paths, out of git.

use pact_store::Result;
use pact_store::git::{Git, fields};

use super::{Action, Plan};

const BEGIN: &str = "# Added by pact init";
const END: &str = "# End of pact init";

/// Lists `files` in `info/exclude`, and looks after those that git tracks all the same.
pub fn plan(plan: &mut Plan, files: &[&str]) -> Result<()> {
    let repo = &plan.site.repo;
    let Some(common) = repo.common_dir() else { return Ok(()) };
    let installs = plan.installs();
    for root in plan.work_trees() {
        let tracked = Git::new(&root, "ls-files").args(["-z", "--"]).args(files).bytes()?;
        for file in fields(&tracked).map(String::from_utf8_lossy) {
            let path = root.join(&*file);
            let Some(change) = plan.changes.iter_mut().find(|change| change.path == path) else { continue };
            if change.action == Action::Delete {
                change.leave_blank();
            } else if installs {
                plan.notes.push(format!(
                    "Git tracks {file}, and Pact's part of it is for this machine only. Leave that part out \
                     of your commits."
                ));
            }
        }
    }
    let files = if installs { files } else { &[] };
    plan.edit(&common.join("info/exclude"), "git ignores these settings", |text| Ok(with_block(text, files)))
}

fn with_block(text: &str, files: &[&str]) -> String {
    let patterns: String = files.iter().map(|file| format!("/{file}\n")).collect();
    let block = if files.is_empty() { String::new() } else { format!("{BEGIN}\n{patterns}{END}\n") };
    let around = text.split_once(BEGIN).and_then(|(above, rest)| Some((above, rest.split_once(END)?.1)));
    match around {
        Some((above, below)) => format!("{above}{block}{}", below.split_once('\n').unwrap_or_default().1),
        None if block.is_empty() || text.is_empty() || text.ends_with('\n') => format!("{text}{block}"),
        None => format!("{text}\n{block}"),
    }
}
