//! The one state machine behind every proposal and verdict, whether of an idea or an artifact.

mod show;
mod table;
#[cfg(test)]
mod tests;

use pact_store::{Agent, AgentId, Error, Name, Result, Sha256, Timestamp};
use serde::{Deserialize, Serialize};
use strum::Display;

pub use table::{active, all, emergencies, get, undecided};
pub(crate) use table::{foremost, load, save};

use crate::{TopicName, Verb};

/// How many times work may be objected to before a third party rules.
pub const ROUNDS: u32 = 3;

/// Who makes a move.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Party {
    /// The session, which stands for its subagents too.
    pub id: AgentId,
    /// What it is called.
    pub name: Name,
    /// Whether this is the human, and has shown it.
    #[serde(skip)]
    pub confirmed: bool,
}

impl Party {
    /// An agent, or a human who has not confirmed and so has no more rights than one.
    pub fn of(agent: &Agent) -> Self {
        Self { id: agent.family(), name: agent.name.clone(), confirmed: false }
    }

    /// The human, after a confirmation at the terminal or from a listed Telegram account.
    pub fn confirmed_human() -> Self {
        Self { id: AgentId::HUMAN, name: Name::human(), confirmed: true }
    }
}

/// Where a topic stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Phase {
    /// Nothing has been proposed.
    Open,
    /// A proposal waits for its review.
    Proposed,
    /// Another agent's check of it passed.
    Verified,
    /// Evidence stands against it.
    Countered,
    /// It has gates to meet.
    Blocked,
    /// Three rounds brought no agreement, and a third party must rule.
    Escalated,
    /// It was accepted.
    Accepted,
    /// The ruling went against it.
    Rejected,
    /// It is over, until the next proposal.
    Closed,
}

/// How a topic was decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Basis {
    /// Its parties agreed.
    Consensus,
    /// The arbiter or the human ruled.
    Ruling,
}

/// A step that may change a topic's phase.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Move {
    Propose,
    Revise,
    Artifact {
        sha: Sha256,
        authors: Vec<AgentId>,
        waived: bool,
    },
    Counter,
    Verify {
        passed: bool,
    },
    /// With the hash that was reproduced, if the verdict is on an artifact.
    Accept(Option<Sha256>),
    Block(Option<Sha256>),
    Close,
}

/// A topic's state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Topic {
    /// Its name.
    pub name: TopicName,
    /// Where it stands.
    pub phase: Phase,
    /// The round, from 1. Only a proposal that answers an objection starts the next.
    pub round: u32,
    /// Whether this round's proposal has met an objection.
    pub objected: bool,
    /// Who made the current proposal.
    pub proposer: Option<Party>,
    /// Everyone whose work it is.
    pub authors: Vec<AgentId>,
    /// Everyone who has argued in these rounds, and so cannot arbitrate.
    pub parties: Vec<AgentId>,
    /// Who blocked the current proposal.
    pub blocker: Option<Party>,
    /// The artifact, if the proposal is one.
    pub artifact: Option<Sha256>,
    /// Whether that artifact's test was waived.
    pub waived: bool,
    /// The message that made the current proposal.
    pub proposal: Option<i64>,
    /// Who has been asked to rule.
    pub judge: Option<Party>,
    /// How it was decided.
    pub basis: Option<Basis>,
    /// Whether only the human may accept it.
    pub tier2: bool,
    /// Whether the human decided it.
    pub by_human: bool,
    /// What the emergency is, until the topic closes.
    pub emergency: Option<String>,
    /// When it last changed.
    pub changed: Timestamp,
}

impl Topic {
    pub(crate) fn new(name: TopicName, now: Timestamp) -> Self {
        Self {
            name,
            phase: Phase::Open,
            round: 0,
            objected: false,
            proposer: None,
            authors: Vec::new(),
            parties: Vec::new(),
            blocker: None,
            artifact: None,
            waived: false,
            proposal: None,
            judge: None,
            basis: None,
            tier2: false,
            by_human: false,
            emergency: None,
            changed: now,
        }
    }

    /// Whether its proposal waits for a verdict.
    pub fn awaits_review(&self) -> bool {
        matches!(self.phase, Phase::Proposed | Phase::Verified)
    }

    /// Leaves acceptance to the human. An agent's earlier acceptance no longer counts.
    pub(crate) fn mark_tier2(&mut self) {
        self.tier2 = true;
        self.judge.take_if(|judge| judge.id != AgentId::HUMAN);
        if self.phase == Phase::Accepted && !self.by_human {
            let ruled = self.basis.take() == Some(Basis::Ruling);
            self.phase = if ruled { Phase::Escalated } else { Phase::Verified };
        }
    }

    /// Makes the move, or says why not and which moves are open.
    pub(crate) fn apply(&mut self, by: &Party, step: &Move) -> Result<()> {
        let phase = self.next(by, step).map_err(|cause| self.refusal(by, cause))?;
        let ruling = self.phase == Phase::Escalated;
        match step {
            Move::Propose | Move::Revise => self.offer(by, None),
            Move::Artifact { sha, authors, waived } => {
                self.offer(by, Some(*sha));
                self.authors = authors.iter().copied().filter(|id| *id != by.id).chain([by.id]).collect();
                self.waived = *waived;
            }
            Move::Block(_) => self.blocker = Some(by.clone()),
            Move::Close => self.emergency = None,
            Move::Counter | Move::Verify { .. } | Move::Accept(_) => {}
        }
        if ruling || phase == Phase::Accepted {
            self.basis = Some(if ruling { Basis::Ruling } else { Basis::Consensus });
            (self.by_human, self.judge) = (by.confirmed, None);
        } else if matches!(phase, Phase::Countered | Phase::Blocked | Phase::Escalated) {
            (self.objected, self.basis, self.by_human) = (true, None, false);
        }
        if !ruling && *step != Move::Close {
            add(&mut self.parties, by.id);
        }
        self.phase = phase;
        Ok(())
    }

    /// Withdrawing and proposing again keeps the count: only a decision starts it afresh.
    fn offer(&mut self, by: &Party, artifact: Option<Sha256>) {
        if self.basis.take().is_some() {
            (self.round, self.authors, self.parties) = (0, Vec::new(), Vec::new());
        }
        if self.objected || self.round == 0 {
            self.round += 1;
        }
        add(&mut self.authors, by.id);
        (self.proposer, self.artifact, self.blocker) = (Some(by.clone()), artifact, None);
        (self.objected, self.waived, self.by_human) = (false, false, false);
    }

    /// The phase that a move leads to, or why it cannot be made.
    fn next(&self, by: &Party, step: &Move) -> Result<Phase, &'static str> {
        use Phase::*;
        // A session that takes over the proposer's name takes over its idea. Who may judge an artifact is policy's.
        let named = self.proposer.as_ref().is_some_and(|proposer| proposer.name == by.name);
        let own =
            self.authors.contains(&by.id) || (named && (self.artifact.is_none() || *step == Move::Close));
        let may_rule = by.confirmed
            || self.judge.as_ref().is_some_and(|judge| judge.id == by.id && judge.id != AgentId::HUMAN);
        let pending = matches!(self.phase, Proposed | Verified | Countered | Blocked);
        let objection = |phase| if self.round >= ROUNDS { Escalated } else { phase };
        let only = |allowed: bool, phase| if allowed { Ok(phase) } else { Err("that move is out of order") };
        if let Move::Accept(sha) | Move::Block(sha) = step
            && (pending || matches!(self.phase, Escalated | Accepted))
            && *sha != self.artifact
        {
            return Err(match sha {
                None => "a verdict on an artifact is given with `pact accept` or `pact block`",
                Some(_) => "that artifact is not the topic's current proposal",
            });
        }
        match step {
            _ if self.phase == Escalated && !may_rule => {
                Err("three rounds brought no agreement, so it waits for a ruling")
            }
            Move::Propose => only(matches!(self.phase, Open | Accepted | Rejected | Closed), Proposed),
            Move::Artifact { .. } => only(self.phase != Escalated, Proposed),
            Move::Revise if pending && self.artifact.is_some() => {
                Err("an artifact is revised with `pact propose`")
            }
            Move::Revise => only(pending && own, Proposed),
            Move::Counter if own || self.phase == Blocked => {
                only(matches!(self.phase, Countered | Blocked), self.phase)
            }
            Move::Counter => only(pending, objection(Countered)),
            Move::Verify { .. } if own && pending => Err("nobody verifies their own proposal"),
            Move::Verify { .. } if matches!(self.phase, Countered | Blocked) => Ok(self.phase),
            Move::Verify { passed } => only(pending, if *passed { Verified } else { objection(Countered) }),
            Move::Accept(_) if !pending && self.phase != Escalated => only(false, Accepted),
            Move::Accept(_) if own && !(self.waived && by.confirmed) => {
                Err("nobody accepts their own proposal")
            }
            Move::Accept(_) if self.tier2 && !by.confirmed => Err("only the human accepts a tier 2 topic"),
            Move::Accept(_) => match &self.blocker {
                Some(blocker) if blocker.id != by.id && !may_rule => {
                    Err("another agent's block stands until the next revision")
                }
                _ => Ok(Accepted),
            },
            Move::Block(_) if self.phase == Escalated => Ok(Rejected),
            Move::Block(_) if own => Err("nobody blocks their own proposal"),
            Move::Block(_) => {
                let final_word = self.basis == Some(Basis::Ruling) || self.by_human;
                only(pending || (self.phase == Accepted && (by.confirmed || !final_word)), objection(Blocked))
            }
            Move::Close if self.phase == Closed => only(false, Closed),
            Move::Close if own && self.artifact.is_some() && self.phase == Proposed => {
                Err("nobody closes their own unreviewed artifact")
            }
            Move::Close if self.tier2 && !by.confirmed && !self.by_human => {
                Err("a tier 2 topic closes only after the human's verdict")
            }
            Move::Close => only(!pending || own || by.confirmed, Closed),
        }
    }

    /// The verbs with which `by` can move the topic now.
    pub fn open_to(&self, by: &Party) -> Vec<Verb> {
        let artifact = Move::Artifact { sha: Sha256::of(""), authors: Vec::new(), waived: false };
        let moves = [
            (Verb::Propose, Move::Propose),
            (Verb::Counter, Move::Counter),
            (Verb::Revise, Move::Revise),
            (Verb::ArtifactProposed, artifact),
            (Verb::Verify, Move::Verify { passed: true }),
            (Verb::Accept, Move::Accept(self.artifact)),
            (Verb::Block, Move::Block(self.artifact)),
            (Verb::Close, Move::Close),
        ];
        moves.into_iter().filter(|(_, step)| self.next(by, step).is_ok()).map(|(verb, _)| verb).collect()
    }

    fn refusal(&self, by: &Party, cause: &str) -> Error {
        let spelled = |verb: Verb| match verb {
            Verb::ArtifactProposed => "`pact propose`".into(),
            Verb::Accept if self.artifact.is_some() => "`pact accept`".into(),
            Verb::Block if self.artifact.is_some() => "`pact block`".into(),
            _ => verb.to_string(),
        };
        let open: Vec<_> = self.open_to(by).into_iter().map(spelled).collect();
        let next = match &self.judge {
            Some(judge) if open.is_empty() => {
                format!("no move is open to you until {} rules; take other work", judge.name)
            }
            _ => format!("the moves open to you: {}", open.join(", ")),
        };
        Error::refused(format_args!("topic {} is {}: {cause}", self.name, self.phase), next)
    }
}

fn add(ids: &mut Vec<AgentId>, id: AgentId) {
    if !ids.contains(&id) {
        ids.push(id);
    }
}
