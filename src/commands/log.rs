use std::fmt;
use std::path::PathBuf;

use pact_store::log::{self, Entry};
use pact_store::text::one_line;
use pact_store::{Name, Result};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact log src/a.py --agent codex")]
pub struct Log {
    /// Only entries about this file
    path: Option<PathBuf>,
    /// Only this agent's entries
    #[arg(long, value_name = "NAME")]
    agent: Option<Name>,
    /// How many of the newest entries to show
    #[arg(long, short = 'n', default_value_t = 50)]
    limit: u32,
}

#[derive(Serialize)]
pub struct Entries {
    entries: Vec<Entry>,
}

impl Log {
    pub fn run(self, context: &Context) -> Result<Entries> {
        let store = context.store()?;
        let path = self.path.map(|path| context.locate(&store, &path)).transpose()?;
        let subject = path.as_ref().map(|path| path.as_str());
        let entries = store.local().read(|tx| log::recent(tx, self.agent.as_ref(), subject, self.limit))?;
        Ok(Entries { entries })
    }
}

impl Report for Entries {}

impl fmt::Display for Entries {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Entry { at, agent, action, subject, detail } in &self.entries {
            let detail = if detail.is_empty() { String::new() } else { format!("({detail})") };
            let line = format!("{at}  {agent:<10} {action:<10} {subject} {detail}");
            writeln!(f, "{}", one_line(line.trim_end()))?;
        }
        Ok(())
    }
}
