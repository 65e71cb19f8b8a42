use std::fmt;

use pact_lease::claims::{self, Unit};
use pact_lease::roles;
use pact_store::{Name, Result, Role, agents};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pact handoff fix-parser codex\n  pact handoff implementer codex")]
pub struct Handoff {
    /// Your claim, or a role: implementer, reviewer or arbiter
    unit: Unit,
    /// Who gets it
    agent: Name,
}

#[derive(Serialize)]
pub struct HandedOff {
    unit: Unit,
    to: Name,
}

impl Handoff {
    pub fn run(self, context: &Context) -> Result<HandedOff> {
        let (store, caller) = context.session()?;
        let to = store.local().read(|tx| agents::named(tx, &self.agent))?;
        match self.unit.as_str().parse::<Role>() {
            Ok(role) => roles::grant(&store, &caller, &to, role)?,
            Err(_) => claims::hand_off(&store, &caller, &self.unit, &to)?,
        }
        Ok(HandedOff { unit: self.unit, to: to.name })
    }
}

impl Report for HandedOff {}

impl fmt::Display for HandedOff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "handed {} to {}", self.unit, self.to)
    }
}
