use std::fmt;
use std::path::PathBuf;

use pact_lease::restore::{self, Restored};
use pact_lease::versions::Version;
use pact_store::text::quoted;
use pact_store::{Links, RepoPath, Result, resolve};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  pact restore src/a.py\n  pact restore src/a.py --version 3 --to /tmp/a.py"
)]
pub struct Restore {
    /// The file
    path: PathBuf,
    /// List its kept versions, and change nothing
    #[arg(long, conflicts_with_all = ["version", "to"])]
    list: bool,
    /// This version, instead of the one before an overwrite or the last that an agent wrote
    #[arg(long, value_name = "N")]
    version: Option<u32>,
    /// Write it to this new file instead
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Outcome {
    path: RepoPath,
    #[serde(skip_serializing_if = "Option::is_none")]
    versions: Option<Vec<Version>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<PathBuf>,
    #[serde(flatten)]
    done: Option<Restored>,
}

impl Restore {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let (store, caller) = context.session()?;
        // A script may have put a link in the file's place.
        let named = store.repo().locate(&context.cwd()?, &self.path, Links::Keep)?;
        let versions = store.local().read(|tx| restore::list(tx, &named))?;
        let path = if versions.is_empty() { context.locate(&store, &self.path)? } else { named };
        if self.list {
            let versions = Some(store.local().read(|tx| restore::list(tx, &path))?);
            return Ok(Outcome { path, versions, to: None, done: None });
        }
        let done = match &self.to {
            Some(to) => {
                let to = resolve(&context.cwd()?.join(to), Links::Follow);
                restore::copy(&store, &caller.agent, &path, self.version, &to)?
            }
            None => restore::in_place(&store, &caller.agent, &path, self.version)?,
        };
        Ok(Outcome { path, versions: None, to: self.to, done: Some(done) })
    }
}

impl Report for Outcome {}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = quoted(&self.path);
        let by = |version: &Version| {
            version.agent.as_ref().map(|agent| format!(" by {agent}")).unwrap_or_default()
        };
        let Some(Restored { restored, replaced, changed }) = &self.done else {
            let versions = self.versions.as_deref().unwrap_or_default();
            if versions.is_empty() {
                writeln!(f, "no version of {path} is kept")?;
            }
            return versions.iter().try_for_each(|version| {
                let Version { number, at, origin, stamp, .. } = version;
                writeln!(f, "{number:>3}  {at}  {:>8} bytes  {origin}{}", stamp.size, by(version))
            });
        };
        let which = format!("version {}{}", restored.number, by(restored));
        match (&self.to, changed) {
            (Some(to), _) => writeln!(f, "wrote {which} of {path} to {}", quoted(to.display()))?,
            (None, true) => writeln!(f, "restored {path} to {which}")?,
            (None, false) => {
                writeln!(f, "{path} already holds {which}; `pact restore {path} --list` shows the others")?
            }
        }
        replaced.iter().try_for_each(|old| writeln!(f, "what it held is kept as version {}", old.number))
    }
}
