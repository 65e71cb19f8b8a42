use std::fmt;

use pact_store::Result;
use pact_store::text::one_line;
use pact_verify::verdicts::{self, Decision, Verdict};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  pact review fix-parser\n  pact accept fix-parser <the 64 hex digits that it printed>"
)]
pub struct Accept {
    /// The proposal's topic
    topic: String,
    /// Its whole hash
    sha256: String,
}

#[derive(Serialize)]
pub struct Given(pub Verdict);

impl Accept {
    pub fn run(self, context: &Context) -> Result<Given> {
        let (store, caller) = context.session()?;
        verdicts::accept(&store, &caller, &self.topic, &self.sha256).map(Given)
    }
}

impl Report for Given {}

impl fmt::Display for Given {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show(f, &self.0)?;
        match self.0.decision {
            Decision::Accept { .. } => {
                writeln!(f, "next: the author runs `pact commit`, which adds the record")
            }
            Decision::Block { .. } => writeln!(f, "next: the author meets the gates and proposes again"),
        }
    }
}

pub fn show(f: &mut fmt::Formatter<'_>, verdict: &Verdict) -> fmt::Result {
    let Verdict { topic, sha256, reviewer, decision, .. } = verdict;
    match decision {
        Decision::Accept { independence } => {
            writeln!(f, "ACCEPT {topic} {sha256} by {} ({independence})", reviewer.name)
        }
        Decision::Block { gates } => {
            writeln!(f, "BLOCK {topic} {sha256} by {}", reviewer.name)?;
            gates.iter().try_for_each(|gate| writeln!(f, "  gate: {}", one_line(gate)))
        }
    }
}
