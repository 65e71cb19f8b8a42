use std::fmt;
use std::path::PathBuf;

use pact_lease::Scope;
use pact_lease::claims::{self, Unit};
use pact_store::Result;
use pact_store::text::one_line;
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact claim fix-parser src/parser --reason 'nested lists'")]
pub struct Claim {
    /// A name for the work
    unit: Unit,
    /// The files, folders or globs that it covers
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What it is for, which others see when they are denied
    #[arg(long, default_value = "", hide_default_value = true, value_name = "TEXT")]
    reason: String,
}

#[derive(Serialize)]
pub struct Claimed {
    unit: Unit,
    paths: Vec<Scope>,
}

impl Claim {
    pub fn run(self, context: &Context) -> Result<Claimed> {
        let (store, caller) = context.session()?;
        let paths = context.scopes(&store, &self.paths)?;
        claims::claim(&store, &caller.agent, &self.unit, &paths, &self.reason)?;
        Ok(Claimed { unit: self.unit, paths })
    }
}

impl Report for Claimed {}

impl fmt::Display for Claimed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "claimed {}", self.unit)?;
        self.paths.iter().try_for_each(|path| writeln!(f, "  {}", one_line(&path.to_string())))
    }
}
