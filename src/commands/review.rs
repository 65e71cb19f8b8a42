use std::fmt;

use pact_store::Result;
use pact_store::text::one_line;
use pact_verify::review::{FileState, Inspection};
use pact_verify::{Artifact, Author};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact review fix-parser")]
pub struct Review {
    /// The proposal's topic
    topic: String,
}

#[derive(Serialize)]
pub struct Shown {
    #[serde(flatten)]
    pub inspection: Inspection,
    diff: String,
}

impl Review {
    pub fn run(self, context: &Context) -> Result<Shown> {
        let (store, caller) = context.session()?;
        let inspection = Inspection::of(&store, &self.topic)?;
        inspection.credit(&store, &caller.agent)?;
        Ok(Shown::of(inspection))
    }
}

impl Shown {
    pub fn of(inspection: Inspection) -> Self {
        Self { diff: inspection.diff(), inspection }
    }
}

impl Report for Shown {}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Artifact { topic, sha256, proposed, proposer, authors, manifest, receipt, .. } =
            &self.inspection.artifact;
        let who = |Author { name, vendor, .. }: &Author| {
            vendor.as_ref().map_or(name.to_string(), |vendor| format!("{name} ({vendor})"))
        };
        writeln!(f, "{topic}: proposed by {} at {proposed}, on {:.12}", who(proposer), manifest.base)?;
        for author in authors.iter().filter(|author| author.id != proposer.id) {
            writeln!(f, "also written by {}", who(author))?;
        }
        manifest.stacked_on.iter().try_for_each(|below| writeln!(f, "stacked on {below}"))?;
        self.inspection.verdicts.iter().try_for_each(|verdict| super::accept::show(f, verdict))?;
        for FileState { path, working, .. } in self.inspection.moved_on() {
            writeln!(
                f,
                "note: the working file {} {working}; below is what was frozen",
                one_line(path.as_str())
            )?;
        }
        writeln!(f, "\n{}\n{receipt}{}\n", self.diff, receipt.line(*sha256))?;
        writeln!(f, "sha256, recomputed from the frozen bytes: {sha256}")?;
        writeln!(
            f,
            "next: `pact accept {topic} SHA256` or `pact block {topic} --gate TEXT`; `pact rerun {topic}` repeats the tests"
        )
    }
}
