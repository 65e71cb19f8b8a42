use std::fmt;

use pact_store::Result;
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact relay")]
pub struct Relay {}

#[derive(Serialize)]
pub struct Ended {}

impl Relay {
    pub fn run(self, context: &Context) -> Result<Ended> {
        pact_relay::run(context.repo()?).map(|()| Ended {})
    }
}

impl Report for Ended {}

impl fmt::Display for Ended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "the relay is no longer needed")
    }
}
