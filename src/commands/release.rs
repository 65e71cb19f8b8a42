use std::fmt;
use std::path::PathBuf;

use pact_lease::{Held, explicit};
use pact_store::Result;
use pact_store::text::one_line;
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact release src/a.py")]
pub struct Release {
    /// End the leases on or inside these paths. With none, end all of yours
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// End other agents' leases. Only the human may
    #[arg(long)]
    force: bool,
}

#[derive(Serialize)]
pub struct Released {
    released: Vec<Held>,
}

impl Release {
    pub fn run(self, context: &Context) -> Result<Released> {
        let (store, caller) = context.session()?;
        let scopes = context.scopes(&store, &self.paths)?;
        let released = if self.force {
            explicit::force_release(&store, &caller, &scopes)?
        } else {
            explicit::release(&store, &caller.agent, &scopes)?
        };
        Ok(Released { released })
    }
}

impl Report for Released {}

impl fmt::Display for Released {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.released.is_empty() {
            return writeln!(f, "there was no lease to release");
        }
        self.released.iter().try_for_each(|Held { holder, lease }| {
            writeln!(f, "released {} ({})", one_line(&lease.subject()), holder.name)
        })
    }
}
