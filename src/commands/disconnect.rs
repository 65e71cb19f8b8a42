use std::fmt;

use pact_store::Result;
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact disconnect")]
pub struct Disconnect {}

#[derive(Serialize)]
pub struct Disconnected {
    /// Why the copy may lack the newest changes.
    stale: Option<String>,
}

impl Disconnect {
    pub fn run(self, context: &Context) -> Result<Disconnected> {
        let (store, caller) = context.session()?;
        Ok(Disconnected { stale: pact_relay::disconnect(&store, &caller)?.map(|fault| fault.message) })
    }
}

impl Report for Disconnected {}

impl fmt::Display for Disconnected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "disconnected; this checkout keeps a copy of the team's state")?;
        self.stale
            .iter()
            .try_for_each(|cause| writeln!(f, "the copy may lack the newest changes, since {cause}"))
    }
}
