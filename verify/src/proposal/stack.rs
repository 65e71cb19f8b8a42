//! The proposer's other uncommitted proposals, which a new one lies on.

use std::collections::BTreeSet;

use pact_store::{Agent, RepoPath, Result, Sha256, Store, Team, Tx};
use pact_talk::TopicName;
use pact_talk::topic::{self, Phase};

use crate::content::{self, Content, Files};
use crate::{Artifact, Entry, Manifest, Version, artifacts, records, verdicts};

/// How many of the newest proposals are looked through for uncommitted ones.
pub const DEPTH: u32 = 200;

#[derive(Default)]
pub struct Stack {
    /// The proposals under the new one, lowest first.
    below: Vec<Artifact>,
    /// The files as those leave them.
    pub files: Files,
    /// Those of the files that the work tree has put back as they are committed.
    pub undone: Vec<RepoPath>,
    /// The open proposal on the topic, which the new one replaces.
    open: Option<Artifact>,
    /// The proposals that were stacked on that one, and so lie above the new one.
    above: Vec<Artifact>,
}

/// The proposal on `topic` that no ACCEPT has settled.
pub fn open_on(tx: &Tx<Team>, topic: &str) -> Result<Option<Artifact>> {
    let Some(newest) = artifacts::on_topic(tx, topic)?.pop() else { return Ok(None) };
    Ok((!verdicts::is_accepted(tx, newest.sha256)?).then_some(newest))
}

/// Whether its topic ended without accepting it.
pub fn is_withdrawn(tx: &Tx<Team>, artifact: &Artifact) -> Result<bool> {
    let state = topic::get(tx, &artifact.topic.parse()?)?;
    let ended = state.is_some_and(|topic| matches!(topic.phase, Phase::Closed | Phase::Rejected));
    Ok(ended && !verdicts::is_accepted(tx, artifact.sha256)?)
}

impl Stack {
    /// What lies between the commit `head` and `agent`'s next proposal on `topic`.
    pub fn find(store: &Store, agent: &Agent, topic: &TopicName, head: &str) -> Result<Self> {
        let (mut stack, others) = store.team()?.read(|tx| Self::sort(tx, agent, &topic.to_string()))?;
        if others.is_empty() {
            return Ok(stack);
        }
        let paths: BTreeSet<_> = others.iter().flat_map(|other| other.manifest.paths()).collect();
        let paths = Vec::from_iter(paths);
        let dirty = pact_store::git::status(store.repo(), &paths)?;
        let dirty: BTreeSet<_> = dirty.into_iter().map(|change| change.path).collect();
        let is_in_work_tree =
            |other: &Artifact| other.manifest.entries.iter().any(|e| dirty.contains(&e.path));
        let others: Vec<_> = others.into_iter().filter(is_in_work_tree).collect();
        let named =
            |other: &Artifact| other.manifest.paths().into_iter().chain([records::path_of(other.sha256)]);
        let committed =
            content::committed(store.repo(), head, &Vec::from_iter(others.iter().flat_map(named)))?;
        for other in others {
            let now = |path| stack.files.get(path).unwrap_or(&committed[path]).as_ref().map(Content::version);
            let fits = other.manifest.entries.iter().all(|entry| entry.before == now(&entry.path));
            if fits && committed[&records::path_of(other.sha256)].is_none() {
                stack
                    .files
                    .extend(store.team()?.read(|tx| artifacts::side(tx, &other.manifest, |e| e.after))?);
                stack.below.push(other);
            }
        }
        stack.undone = stack.files.keys().filter(|path| !dirty.contains(*path)).cloned().collect();
        Ok(stack)
    }

    /// A stack with nothing below yet, and the proposals that may go there.
    fn sort(tx: &Tx<Team>, agent: &Agent, topic: &str) -> Result<(Self, Vec<Artifact>)> {
        let open = open_on(tx, topic)?;
        let replaced =
            artifacts::on_topic(tx, topic)?.into_iter().filter(|earlier| earlier.replaced_by.is_some());
        let revised: Vec<_> = replaced.chain(open.clone()).map(|earlier| earlier.sha256).collect();
        let (mut above, mut others) = (Vec::new(), Vec::new());
        for other in artifacts::standing(tx, Some(agent.family()), DEPTH)? {
            let is_stale = tx.now().since(other.proposed) > artifacts::BYTES_KEPT
                && verdicts::is_accepted(tx, other.sha256)?;
            if is_stale || revised.contains(&other.sha256) || is_withdrawn(tx, &other)? {
                continue;
            }
            let is_above =
                open.is_some() && other.manifest.stacked_on.iter().any(|below| revised.contains(below));
            if is_above { above.push(other) } else { others.push(other) }
        }
        Ok((Self { open, above, ..Self::default() }, others))
    }

    pub fn hashes(&self) -> Vec<Sha256> {
        self.below.iter().map(|below| below.sha256).collect()
    }

    pub fn topics(&self) -> Vec<&str> {
        self.below.iter().map(|below| below.topic.as_str()).collect()
    }

    /// Whether this version of `path` is a higher proposal's, and no part of the one being revised.
    pub fn is_anothers(&self, path: &RepoPath, version: Option<Version>) -> bool {
        fn entries(artifact: &Artifact) -> &[Entry] {
            &artifact.manifest.entries
        }
        self.above.iter().flat_map(entries).any(|entry| entry.path == *path && entry.after == version)
            && !self.open.iter().flat_map(entries).any(|entry| entry.path == *path)
    }

    /// The topics of the higher proposals that no longer follow from `manifest`.
    pub fn displaced_by(&self, manifest: &Manifest) -> Vec<String> {
        let clashes = |entry: &Entry| {
            manifest.entries.iter().any(|own| own.path == entry.path && own.after != entry.before)
        };
        let displaced = self.above.iter().filter(|above| above.manifest.entries.iter().any(clashes));
        displaced.map(|above| above.topic.clone()).collect()
    }
}
