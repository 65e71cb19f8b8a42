//! The `verify-sha` program's command line.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use pact_store::text::one_line;
use pact_store::{Error, Result, Sha256, Store};
use pact_verify::checksum::{self, FileCheck};
use pact_verify::review::{FileState, Inspection};
use pact_verify::{Manifest, artifacts};
use serde::Serialize;

use crate::context::Context;
use crate::output::{self, Report};

/// Recomputes the SHA-256 of a proposal or of a file, and says why it differs from the one given.
#[derive(clap::Parser)]
#[command(
    name = "verify-sha",
    version,
    after_help = "Examples:\n  verify-sha fix-parser\n  verify-sha fix-parser --manifest | sha256sum\n  verify-sha ./plan.md \"$(cat plan.md.sha256)\""
)]
pub struct VerifySha {
    /// A proposal's topic, or a file. Write ./NAME for a file that has a topic's name
    #[arg(value_name = "TOPIC|FILE")]
    subject: PathBuf,
    /// The hash to compare with, in either case, bare or as sha256sum prints it
    #[arg(value_name = "SHA256")]
    hash: Vec<String>,
    /// Print only the manifest, the text whose SHA-256 is the proposal's
    #[arg(long)]
    manifest: bool,
    #[command(flatten)]
    context: Context,
}

#[derive(Serialize)]
#[serde(tag = "hashed", rename_all = "kebab-case")]
enum Checked {
    File {
        file: String,
        #[serde(flatten)]
        check: FileCheck,
    },
    Artifact {
        topic: String,
        sha256: Sha256,
        manifest: Manifest,
        files: Vec<FileState>,
        #[serde(skip)]
        failure: Option<Error>,
    },
}

impl VerifySha {
    /// Runs the check and prints its report.
    pub fn run(self) -> ExitCode {
        self.check().transpose().map_or(ExitCode::SUCCESS, |checked| self.context.finish(checked))
    }

    fn check(&self) -> Result<Option<Checked>> {
        let name = self.subject.to_string_lossy().into_owned();
        let typed = (!self.hash.is_empty()).then(|| self.hash.join(" "));
        if !self.manifest && !self.is_topic(&name)? {
            let is_file = self.subject.exists() && !self.subject.is_dir();
            match &typed {
                Some(typed) if is_file => {
                    return Ok(Some(Checked::File {
                        check: checksum::check_file(&self.subject, typed)?,
                        file: name,
                    }));
                }
                None if is_file => {
                    return Err(Error::usage(
                        format_args!("{name:?} is a file, and no hash was given to compare it with"),
                        "run `verify-sha FILE SHA256`",
                    ));
                }
                _ => {
                    return Err(Error::refused(
                        format_args!("{name:?} is neither a file nor a proposal's topic"),
                        "check the path; `pact status` lists the proposals that wait for review",
                    ));
                }
            }
        }
        let (store, caller) = self.context.session()?;
        let mut inspection = Inspection::of(&store, &name)?;
        if self.manifest {
            inspection.files.clear();
        }
        let failure = inspection.mismatch(&store, typed.as_deref())?;
        if failure.is_none() {
            inspection.credit(&store, &caller.agent)?;
        }
        let Inspection { artifact, files, .. } = inspection;
        if self.manifest && !self.context.json {
            return failure
                .map_or_else(|| output::print(artifact.manifest.to_string().as_bytes()), Err)
                .map(|()| None);
        }
        let (topic, sha256, manifest) = (artifact.topic, artifact.sha256, artifact.manifest);
        Ok(Some(Checked::Artifact { topic, sha256, manifest, files, failure }))
    }

    /// Checking a file creates no store, and a path needs none.
    fn is_topic(&self, name: &str) -> Result<bool> {
        let is_path = Path::new(name).is_absolute() || name.starts_with('.');
        let repo = self.context.repo().ok().filter(|repo| !is_path && Store::has_team(repo));
        let Some(repo) = repo else { return Ok(false) };
        Store::open(repo)?.team()?.read(|tx| Ok(!artifacts::on_topic(tx, name)?.is_empty()))
    }
}

impl Report for Checked {
    fn failure(&self) -> Option<Error> {
        match self {
            Self::File { check: FileCheck { failure, .. }, .. } | Self::Artifact { failure, .. } => {
                failure.clone()
            }
        }
    }
}

impl fmt::Display for Checked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let result = if self.failure().is_none() { "OK" } else { "MISMATCH" };
        match self {
            Self::File { file, check: FileCheck { sha256, bytes, .. } } => {
                writeln!(f, "{result} {sha256}")?;
                writeln!(f, "hashed: the {bytes} bytes of the file {}, as they are on disk", one_line(file))
            }
            Self::Artifact { topic, sha256, files, .. } => {
                writeln!(f, "{result} {sha256}")?;
                writeln!(
                    f,
                    "hashed: the manifest of {topic}, which lists each frozen file's SHA-256 as git would store it"
                )?;
                files.iter().try_for_each(|FileState { path, sha256, working }| {
                    let frozen = sha256.map_or("deleted".into(), |sha256| format!("{sha256:.12}"));
                    writeln!(f, "  {frozen:<12}  {}  (working file: {working})", one_line(path.as_str()))
                })
            }
        }
    }
}
