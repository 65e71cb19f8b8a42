use std::fmt;
use std::path::PathBuf;

use pact_hooks::git::commit;
use pact_store::text::quoted;
use pact_store::{Links, Result};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact commit -m 'Fix the parser'")]
pub struct Commit {
    /// The commit message. Each further -m adds a paragraph
    #[arg(long, short, required = true, value_name = "TEXT", allow_hyphen_values = true)]
    message: Vec<String>,
    /// Only your files at or below these paths
    paths: Vec<PathBuf>,
}

#[derive(Serialize)]
#[serde(transparent)]
pub struct Committed(commit::Commit);

impl Commit {
    pub fn run(self, context: &Context) -> Result<Committed> {
        let ((store, caller), cwd) = (context.session()?, context.cwd()?);
        let within = self.paths.iter().map(|path| store.repo().locate(&cwd, path, Links::Keep));
        let within = within.collect::<Result<Vec<_>>>()?;
        commit::commit(&store, &caller.agent, &self.message.join("\n\n"), &within).map(Committed)
    }
}

impl Report for Committed {}

impl fmt::Display for Committed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let commit::Commit { commit, files, records, output } = &self.0;
        if !output.is_empty() {
            writeln!(f, "{output}")?;
        }
        writeln!(f, "Committed {commit:.12}")?;
        files.iter().chain(records).try_for_each(|path| writeln!(f, "  {}", quoted(path)))
    }
}
