use std::fmt;

use pact_store::{RepoPath, Result};
use pact_verify::records;
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact record fix-parser && git add .pact/accepted")]
pub struct Record {
    /// The proposal's topic
    topic: String,
}

#[derive(Serialize)]
pub struct Written {
    records: Vec<RepoPath>,
}

impl Record {
    pub fn run(self, context: &Context) -> Result<Written> {
        let (store, _) = context.session()?;
        let records = records::for_topic(&store, &self.topic)?;
        records.iter().try_for_each(|record| record.write(store.repo()))?;
        Ok(Written { records: records.into_iter().map(|record| record.path).collect() })
    }
}

impl Report for Written {}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.records.iter().try_for_each(|path| writeln!(f, "{path}"))
    }
}
