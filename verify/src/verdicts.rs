//! ACCEPT and BLOCK.

use pact_store::text::Json;
use pact_store::{Agent, Caller, Error, Policy, Result, Sha256, Store, Team, Timestamp, Tx};
use pact_talk::Room;
use pact_talk::topic::{self, Basis, Topic};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::{Acceptance, Artifact, Author, Independence, artifacts, content, records, review};

/// A gate is a sentence or a paragraph. More belongs in a message.
const MAX_GATES_BYTES: usize = 16 * 1024;

/// What a reviewer decided.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Decision {
    /// The artifact may land.
    Accept { independence: Independence },
    /// It may not, until these gates are met.
    Block { gates: Vec<String> },
}

/// One reviewer's decision on one artifact.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    /// What the artifact is about.
    pub topic: String,
    /// The artifact.
    pub sha256: Sha256,
    /// Who decided.
    pub reviewer: Author,
    /// When.
    pub at: Timestamp,
    /// What.
    #[serde(flatten)]
    pub decision: Decision,
}

/// The verdicts on an artifact, oldest first.
pub fn on(tx: &Tx<Team>, sha256: Sha256) -> Result<Vec<Verdict>> {
    tx.all("SELECT verdict FROM verdicts WHERE sha256=?1 ORDER BY position", [sha256], Json::first)
}

/// Whether the artifact has an ACCEPT that still holds.
pub fn is_accepted(tx: &Tx<Team>, sha256: Sha256) -> Result<bool> {
    Ok(records::stored(tx, sha256)?.is_some())
}

/// Accepts the newest artifact on `topic`, whose hash the caller gives as `typed`. Accepting it
/// again changes nothing. Only the store is written to.
pub fn accept(store: &Store, caller: &Caller, topic: &str, typed: &str) -> Result<Verdict> {
    let policy = Policy::load(store.repo())?;
    let admit = |tx: &Tx<Team>| admit(tx, &policy, &caller.agent, topic, typed);
    if caller.agent.is_human() {
        let (artifact, _) = store.team()?.read(admit)?;
        caller.require_human(&format!(
            "accept {} ({}) {}",
            artifact.topic, artifact.receipt.grade, artifact.sha256
        ))?;
    }
    let room = Room::open(store)?;
    let verdict = store.team()?.write(|tx| {
        let (artifact, acceptance) = admit(tx)?;
        let open = topic::get(tx, &artifact.topic.parse()?)?.is_some_and(|topic| topic.awaits_review());
        let own = on(tx, artifact.sha256)?.pop().filter(|last| last.reviewer.id == caller.agent.id);
        if let Some(own) = own.filter(|last| !open && matches!(last.decision, Decision::Accept { .. })) {
            return Ok(own);
        }
        let decision = Decision::Accept { independence: acceptance.independence };
        let (verdict, topic) = give(tx, &room, &caller.agent, caller.agent.is_human(), artifact, decision)?;
        records::add(tx, Acceptance { ruling: topic.basis == Some(Basis::Ruling), ..acceptance })?;
        Ok(verdict)
    })?;
    room.ring();
    Ok(verdict)
}

/// Every condition of an ACCEPT but the topic's own rules.
fn admit(
    tx: &Tx<Team>,
    policy: &Policy,
    agent: &Agent,
    topic: &str,
    typed: &str,
) -> Result<(Artifact, Acceptance)> {
    let artifact = artifacts::latest(tx, topic)?;
    let Artifact { topic, proposer, authors, manifest, receipt, .. } = artifact.clone();
    let reviewer = Author::from(agent);
    let independence = Independence::of(&reviewer, &proposer, &authors);
    let receipt = receipt.for_record();
    let acceptance = Acceptance {
        topic,
        accepted: tx.now(),
        reviewer,
        independence,
        ruling: false,
        proposer,
        authors,
        manifest,
        receipt,
    };
    acceptance.check(policy)?;
    review::compare_hash(tx, &artifact, typed)?;
    if !review::has_checked(tx, artifact.sha256, agent.id)? {
        return Err(Error::refused(
            format_args!("{} has not checked this artifact's bytes", agent.name),
            format_args!("run `pact review {0}` or `verify-sha {0}`, then accept", artifact.topic),
        ));
    }
    review::frozen_sides(tx, &artifact)?;
    Ok((artifact, acceptance))
}

/// Blocks the newest artifact on `topic` until `gates` are met. That withdraws an ACCEPT whose
/// record is not committed yet.
pub fn block(store: &Store, caller: &Caller, topic: &str, gates: Vec<String>) -> Result<Verdict> {
    if gates.is_empty() || gates.iter().any(|gate| gate.trim().is_empty()) {
        return Err(Error::usage("a BLOCK needs the gates to meet", "say what must change with --gate TEXT"));
    }
    if gates.iter().map(String::len).sum::<usize>() > MAX_GATES_BYTES {
        return Err(Error::refused(
            format_args!("the gates are longer than {} KB", MAX_GATES_BYTES / 1024),
            "state each in a sentence, and send the detail with `pact say`",
        ));
    }
    let artifact = store.team()?.read(|tx| artifacts::latest(tx, topic))?;
    let record = [records::path_of(artifact.sha256)];
    if content::committed(store.repo(), "HEAD", &record)?[&record[0]].is_some() {
        return Err(Error::refused(
            format_args!("{} is accepted, and its record is committed", artifact.topic),
            "ask the author for a further proposal, and record the fault with `pact journal add`",
        ));
    }
    // Anyone may block an open proposal. Ruling, or undoing a decision, can be the human's alone.
    let state = store.team()?.read(|tx| topic::get(tx, &artifact.topic.parse()?))?;
    let confirmed = caller.agent.is_human() && !state.is_some_and(|topic| topic.awaits_review());
    if confirmed {
        caller.require_human(&format!("block {}", artifact.topic))?;
    }
    let room = Room::open(store)?;
    let (verdict, _) = store.team()?.write(|tx| {
        records::withdraw(tx, artifact.sha256)?;
        give(tx, &room, &caller.agent, confirmed, artifact, Decision::Block { gates })
    })?;
    room.ring();
    Ok(verdict)
}

/// Stores the verdict as a move of its topic, which refuses one that is out of order.
fn give(
    tx: &Tx<Team>,
    room: &Room,
    by: &Agent,
    confirmed: bool,
    artifact: Artifact,
    decision: Decision,
) -> Result<(Verdict, Topic)> {
    let Artifact { topic, sha256, .. } = artifact;
    let gates = match &decision {
        Decision::Accept { .. } => &[][..],
        Decision::Block { gates } => gates,
    };
    let moved = room.judge(tx, &pact_talk::Verdict { by, confirmed, topic: &topic, sha: sha256, gates })?;
    let verdict = Verdict { topic, sha256, reviewer: by.into(), at: tx.now(), decision };
    let sql = "INSERT INTO verdicts VALUES (?1, (SELECT COUNT(*) FROM verdicts WHERE sha256=?1), ?2)";
    tx.run(sql, params![sha256, Json(&verdict)])?;
    Ok((verdict, moved))
}
