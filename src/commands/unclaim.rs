use std::fmt;

use pact_lease::claims::{self, Unit};
use pact_store::Result;
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact unclaim fix-parser")]
pub struct Unclaim {
    /// The unit of work
    unit: Unit,
}

#[derive(Serialize)]
pub struct Unclaimed {
    unit: Unit,
}

impl Unclaim {
    pub fn run(self, context: &Context) -> Result<Unclaimed> {
        let (store, caller) = context.session()?;
        claims::unclaim(&store, &caller, &self.unit).map(|()| Unclaimed { unit: self.unit })
    }
}

impl Report for Unclaimed {}

impl fmt::Display for Unclaimed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "unclaimed {}", self.unit)
    }
}
