//! Repeating a receipt's runs.

use pact_store::{Error, Policy, Result, Sha256, Store};
use serde::Serialize;

use crate::content::Files;
use crate::trial::{self, Change, Method, Place, Watch};
use crate::{Grade, Receipt, artifacts, review};

/// An artifact's runs, made again.
#[derive(Debug, Serialize)]
pub struct Rerun {
    /// What the artifact is about.
    pub topic: String,
    /// The artifact.
    pub sha256: Sha256,
    /// The grade that it was proposed with.
    pub recorded: Grade,
    /// What the runs showed this time.
    pub receipt: Receipt,
}

/// Repeats the runs of the newest artifact on `topic`, on its frozen bytes. Its receipt stays as it is.
pub fn rerun(store: &Store, topic: &str, watch: &Watch) -> Result<Rerun> {
    let (artifact, change) = store.team()?.read(|tx| {
        let artifact = artifacts::latest(tx, topic)?;
        let mut below = Files::new();
        for sha256 in &artifact.manifest.stacked_on {
            let lower = artifacts::by_hash(tx, *sha256)?.ok_or_else(|| {
                Error::undecided(
                    format_args!("the store has lost the artifact {sha256}"),
                    "propose the change again",
                )
            })?;
            below.extend(artifacts::side(tx, &lower.manifest, |entry| entry.after)?);
        }
        let [before, after] = review::frozen_sides(tx, &artifact)?;
        let change = Change { base: artifact.manifest.base.clone(), below, before, after };
        Ok((artifact, change))
    })?;
    let (repo, recorded) = (store.repo(), artifact.receipt.grade);
    if artifact.receipt.steps.is_empty() {
        return Err(Error::refused(
            format_args!("{} is {recorded}, so it has no runs to repeat", artifact.topic),
            format_args!("read it with `pact review {}`", artifact.topic),
        ));
    }
    let method = Method::of(&artifact.receipt);
    let receipt = trial::run(repo, &Policy::load(repo)?, &Place::of(repo), &change, method, watch)?;
    let (topic, sha256) = (artifact.topic, artifact.sha256);
    let (agrees, line) = (receipt.grade == recorded, receipt.line(sha256));
    store.team()?.write(|tx| pact_talk::telemetry(tx, &topic, agrees, &line, sha256))?;
    Ok(Rerun { topic, sha256, recorded, receipt })
}
