use pact_store::Result;
use pact_verify::verdicts;

use super::accept::Given;
use crate::context::Context;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  pact block fix-parser --gate 'a test for empty input' --gate 'no new dependency'"
)]
pub struct Block {
    /// The proposal's topic
    topic: String,
    /// What the next proposal must meet; give one or more
    #[arg(long = "gate", value_name = "TEXT", required = true, num_args = 1..)]
    gates: Vec<String>,
}

impl Block {
    pub fn run(self, context: &Context) -> Result<Given> {
        let (store, caller) = context.session()?;
        verdicts::block(&store, &caller, &self.topic, self.gates).map(Given)
    }
}
