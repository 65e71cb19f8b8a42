//! ACCEPT and BLOCK.

use pact_store::{Agent, AgentId, Caller, Error, Policy, Result, Sha256, Store, Team, Timestamp, Tx};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::artifacts::{self, from_json};
use crate::{Acceptance, Artifact, Author, Independence, records, review};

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

/// The verdicts on an artifact, oldest first. An ACCEPT is always the last.
pub fn on(tx: &Tx<Team>, sha256: Sha256) -> Result<Vec<Verdict>> {
    tx.all("SELECT verdict FROM verdicts WHERE sha256=?1 ORDER BY position", [sha256], |row| {
        from_json(row, 0)
    })
}

/// The verdict that holds now. Proposing the same bytes again, perhaps with another receipt,
/// answers a BLOCK.
pub fn standing(tx: &Tx<Team>, artifact: &Artifact) -> Result<Option<Verdict>> {
    let holds =
        |last: &Verdict| matches!(last.decision, Decision::Accept { .. }) || last.at >= artifact.proposed;
    Ok(on(tx, artifact.sha256)?.pop().filter(holds))
}

/// Whether the artifact has an ACCEPT.
pub fn is_accepted(tx: &Tx<Team>, sha256: Sha256) -> Result<bool> {
    Ok(tx.one("SELECT 1 FROM records WHERE sha256=?1", [sha256], |_| Ok(()))?.is_some())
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
    store.team()?.write(|tx| {
        let (artifact, acceptance) = admit(tx)?;
        match standing(tx, &artifact)? {
            Some(verdict @ Verdict { decision: Decision::Accept { .. }, .. }) => return Ok(verdict),
            Some(Verdict { reviewer, .. })
                if !(caller.agent.is_human() || reviewer.id == caller.agent.id) =>
            {
                return Err(Error::refused(
                    format_args!("{} has blocked {}", reviewer.name, artifact.topic),
                    "the author meets the gates that `pact review` shows, and proposes again",
                ));
            }
            _ => {}
        }
        let decision = Decision::Accept { independence: acceptance.independence };
        records::add(tx, acceptance)?;
        give(tx, &caller.agent, &artifact, decision)
    })
}

/// Every condition of an ACCEPT but the state of earlier verdicts.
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

/// Blocks the newest artifact on `topic` until `gates` are met.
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
    store.team()?.write(|tx| {
        let artifact = artifacts::latest(tx, topic)?;
        if artifact.is_by(&caller.agent) && caller.agent.id != AgentId::HUMAN {
            return Err(Error::refused(
                format_args!(
                    "{} is an author of {}, and verdicts come from others",
                    caller.agent.name, artifact.topic
                ),
                format_args!("change the files and run `pact propose {}`, which replaces it", artifact.topic),
            ));
        }
        if is_accepted(tx, artifact.sha256)? {
            return Err(Error::refused(
                format_args!(
                    "{} is already accepted, and its record may have been committed",
                    artifact.topic
                ),
                "ask the author for a further proposal, and record the fault with `pact journal add`",
            ));
        }
        give(tx, &caller.agent, &artifact, Decision::Block { gates })
    })
}

fn give(tx: &Tx<Team>, agent: &Agent, artifact: &Artifact, decision: Decision) -> Result<Verdict> {
    let Artifact { topic, sha256, .. } = artifact.clone();
    let verdict = Verdict { topic, sha256, reviewer: agent.into(), at: tx.now(), decision };
    let sql = "INSERT INTO verdicts VALUES (?1, (SELECT COUNT(*) FROM verdicts WHERE sha256=?1), ?2)";
    tx.run(sql, params![sha256, json!(verdict).to_string()])?;
    Ok(verdict)
}
