use std::fmt;
use std::path::{Path, PathBuf};

use pact_store::text::one_line;
use pact_store::{Error, Links, Name, Result};
use pact_talk::TopicName;
use pact_verify::proposal::{self, Proof, Proposed, Request};
use pact_verify::{Artifact, Break, Entry, Grade};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;
use crate::progress;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pact propose fix-parser\n  \
    pact propose add-half --break src/calc.py 'x / 2' 'x * 2'\n  \
    pact propose fix-parser src/parser.py tests -- pytest tests/test_parser.py -k empty")]
pub struct Propose {
    /// A short name for the change. Proposing again replaces its open proposal
    topic: TopicName,
    /// The files or folders to freeze [default: your changed files]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The reviewer [default: an agent in that role]
    #[arg(long, value_name = "AGENT")]
    to: Option<Name>,
    /// Take all that changed since this commit, as for work that is already committed
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Test against this fault instead of the old code, for a new feature or a refactor
    #[arg(long = "break", num_args = 3, value_names = ["FILE", "OLD", "NEW"], allow_hyphen_values = true, action = clap::ArgAction::Set)]
    broken: Option<Vec<String>>,
    /// Run no test. Only the human can then accept
    #[arg(long, value_name = "REASON", conflicts_with_all = ["broken", "suite", "command"])]
    waive: Option<String>,
    /// Run this suite of the policy
    #[arg(long, value_name = "NAME", conflicts_with = "command")]
    suite: Option<String>,
    /// The test command [default: the tests that the change adds or alters]
    #[arg(last = true)]
    command: Vec<String>,
}

#[derive(Serialize)]
pub struct Graded(Proposed);

impl Propose {
    pub fn run(self, context: &Context) -> Result<Graded> {
        let (store, caller) = context.session()?;
        let cwd = context.cwd()?;
        let locate = |typed: &Path| store.repo().locate(&cwd, typed, Links::Keep);
        let broken = match self.broken.as_deref() {
            Some([file, old, new]) => {
                Some(Break { path: locate(file.as_ref())?, old: old.clone(), new: new.clone() })
            }
            _ => None,
        };
        let command = (!self.command.is_empty()).then_some(Proof::Command(self.command));
        let request = Request {
            topic: self.topic,
            folder: context.locate(&store, &cwd)?,
            files: self.files.iter().map(|typed| locate(typed)).collect::<Result<_>>()?,
            to: self.to,
            base: self.base,
            broken,
            proof: self
                .waive
                .map(Proof::Waived)
                .or(self.suite.map(Proof::Suite))
                .or(command)
                .unwrap_or(Proof::Found),
        };
        progress::watched(|watch| proposal::propose(&store, &caller.agent, &request, watch)).map(Graded)
    }
}

impl Report for Graded {
    fn failure(&self) -> Option<Error> {
        self.0.refusal.clone()
    }
}

impl fmt::Display for Graded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Proposed { artifact, replaces, displaced, refusal, .. } = &self.0;
        let Artifact { topic, sha256, manifest, receipt, reviewer, .. } = artifact;
        for Entry { path, before, after } in &manifest.entries {
            let how = match (before, after) {
                (None, _) => "added",
                (_, None) => "deleted",
                _ => "changed",
            };
            writeln!(f, "{how}: {}", one_line(path.as_str()))?;
        }
        manifest.stacked_on.iter().try_for_each(|below| writeln!(f, "stacked on {below:.12}"))?;
        writeln!(f, "{receipt}{}", receipt.line(*sha256))?;
        if refusal.is_some() {
            return Ok(());
        }
        replaces.iter().try_for_each(|open| writeln!(f, "it replaces {open:.12}"))?;
        for above in displaced {
            writeln!(
                f,
                "note: it now holds the edits that {above} made to the same files; propose {above} again"
            )?;
        }
        match reviewer {
            _ if receipt.grade == Grade::Waived => {
                writeln!(f, "proposed {topic}; next: the human runs `pact review {topic}` and `pact accept`")
            }
            Some(reviewer) => {
                writeln!(f, "proposed {topic} to {reviewer}; next: `pact wait` for the verdict")
            }
            None => writeln!(
                f,
                "proposed {topic}; next: another vendor's agent, or the human, runs `pact review {topic}`"
            ),
        }
    }
}
