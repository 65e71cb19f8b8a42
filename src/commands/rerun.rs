use std::fmt;

use pact_store::{Error, Result};
use pact_verify::{Grade, rerun};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;
use crate::progress;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact rerun fix-parser")]
pub struct Rerun {
    /// The proposal's topic
    topic: String,
}

#[derive(Serialize)]
pub struct Repeated {
    grade: Grade,
    #[serde(flatten)]
    rerun: rerun::Rerun,
}

impl Rerun {
    pub fn run(self, context: &Context) -> Result<Repeated> {
        let (store, _) = context.session()?;
        let rerun = progress::watched(|watch| rerun::rerun(&store, &self.topic, watch))?;
        Ok(Repeated { grade: rerun.receipt.grade, rerun })
    }
}

impl Report for Repeated {
    fn failure(&self) -> Option<Error> {
        let rerun::Rerun { topic, recorded, .. } = &self.rerun;
        (self.grade != *recorded).then(|| {
            Error::refused(
                format_args!("{topic} was proposed as {recorded}, and is now {}", self.grade),
                format_args!(
                    "unless the cause is this machine's, say so with `pact block {topic} --gate TEXT`"
                ),
            )
        })
    }
}

impl fmt::Display for Repeated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rerun::Rerun { receipt, sha256, .. } = &self.rerun;
        writeln!(f, "{receipt}{}", receipt.line(*sha256))
    }
}
