//! The envelopes that other commands send themselves, inside their own transactions.

use pact_store::{Agent, AgentId, Error, Name, Policy, RepoPath, Result, Role, Sha256, Team, Tx};

use crate::room::{Draft, pact, store_own};
use crate::topic::{self, Move, Party, Topic};
use crate::{Channel, Envelope, Message, Origin, Room, To, TopicName, Verb};

/// An artifact that `pact propose` puts up for review.
pub struct Proposal<'a> {
    /// Who proposes it.
    pub by: &'a Agent,
    /// Its topic.
    pub topic: &'a str,
    /// The reviewer. Without one it goes to an agent in that role, or waits.
    pub to: Option<&'a Name>,
    /// Its hash.
    pub sha: Sha256,
    /// The receipt's line.
    pub receipt: &'a str,
    /// The sessions whose work it holds.
    pub authors: &'a [AgentId],
    /// Its files, which policy may list as tier 2.
    pub paths: &'a [RepoPath],
    /// Whether its test was waived, which sends it to the human.
    pub waived: bool,
    /// Whether any test was run. Without one, no machine has a verdict to give.
    pub tested: bool,
}

/// A verdict that `pact accept` or `pact block` gives.
pub struct Verdict<'a> {
    /// Who gives it.
    pub by: &'a Agent,
    /// Whether this is the human, who has confirmed it.
    pub confirmed: bool,
    /// The topic.
    pub topic: &'a str,
    /// The artifact's hash.
    pub sha: Sha256,
    /// The gates to meet. With none, the artifact is accepted.
    pub gates: &'a [String],
}

/// What a HANDOFF passes on.
pub enum Handed<'a> {
    /// The claim on this unit of work.
    Claim(&'a str),
    /// This role.
    Role(Role),
}

impl Room<'_> {
    /// Refuses now what [`Self::propose`] would refuse, before any test is run.
    pub fn may_propose(&self, by: &Agent, topic: &str) -> Result<()> {
        let mut topic = self.store.team()?.read(|tx| topic::load(tx, &topic.parse()?))?;
        topic.apply(
            &Party::of(by),
            &Move::Artifact { sha: Sha256::of(""), authors: Vec::new(), waived: false },
        )
    }

    /// Sends ARTIFACT.PROPOSED as a move of its topic, and the receipt to telemetry.
    pub fn propose(&self, tx: &Tx<Team>, proposal: &Proposal) -> Result<Message> {
        let Proposal { by, sha, receipt, authors, waived, .. } = *proposal;
        let topic = topic::load(tx, &proposal.topic.parse()?)?;
        let mut reviewers = self.in_role(Role::Reviewer);
        reviewers.retain(|agent| agent.id != by.family() && !authors.contains(&agent.id));
        reviewers.sort_by_key(|agent| agent.vendor.is_none() || agent.vendor == by.vendor);
        let to = (proposal.to.cloned())
            .or(waived.then(Name::human))
            .or_else(|| topic.blocker.as_ref().map(|blocker| self.address(blocker)))
            .or_else(|| reviewers.first().map(|agent| agent.name.clone()));
        let mut envelope = Envelope::new(
            &by.name,
            to.clone().map_or(To::All, To::One),
            &topic.name,
            Verb::ArtifactProposed,
            "",
        );
        envelope = linked(envelope, by, sha, &topic).with("receipt", receipt);
        envelope = envelope.with(
            "next_action",
            "`pact review TOPIC`, then `pact accept TOPIC SHA256` or `pact block TOPIC --gate TEXT`",
        );
        let tier2 = Policy::load(tx.repo())?.tier2;
        if proposal.paths.iter().any(|path| tier2.matches(path)) {
            envelope = envelope.with("tier", 2);
        }
        if proposal.tested {
            telemetry(tx, proposal.topic, true, receipt, sha)?;
        }
        let step = Some(Move::Artifact { sha, authors: authors.into(), waived });
        self.post(
            tx,
            Draft { step, unaddressed: to.is_none(), ..Draft::new(Party::of(by), envelope, Origin::Pact) },
        )
    }

    /// Sends ACCEPT or BLOCK as a move of its topic, and returns the topic as it then stands.
    pub fn judge(&self, tx: &Tx<Team>, verdict: &Verdict) -> Result<Topic> {
        let Verdict { by, sha, gates, .. } = *verdict;
        let topic = topic::load(tx, &verdict.topic.parse()?)?;
        let proposer = topic.proposer.as_ref().ok_or_else(|| {
            Error::refused(
                format_args!("nothing is proposed on {}", topic.name),
                "`pact topics` lists what is",
            )
        })?;
        let (verb, step, text, next) = match gates {
            [] => (
                Verb::Accept,
                Move::Accept(Some(sha)),
                "the artifact, by its reproduced hash",
                "`pact commit -m TEXT`, then CLOSE the topic",
            ),
            _ => (Verb::Block, Move::Block(Some(sha)), "", "meet the gates, then `pact propose TOPIC` again"),
        };
        let envelope = Envelope::new(&by.name, To::One(self.address(proposer)), &topic.name, verb, text);
        let envelope = linked(envelope, by, sha, &topic).with_each("gates", gates);
        let party = Party { confirmed: verdict.confirmed && by.is_human(), ..Party::of(by) };
        self.post(
            tx,
            Draft { step: Some(step), ..Draft::new(party, envelope.with("next_action", next), Origin::Pact) },
        )?;
        topic::load(tx, &topic.name)
    }

    /// Tells everyone that `by` has given `agent` a role.
    pub fn role_changed(&self, tx: &Tx<Team>, by: &Agent, agent: &Name, role: Role) -> Result<Message> {
        let text = format!("{agent} is now {role}");
        let envelope = Envelope::new(&by.name, To::All, &TopicName::fitting("roles"), Verb::Status, &text);
        self.post(tx, Draft::new(Party::of(by), envelope.with("role", role), Origin::Pact))
    }

    /// Sends a HANDOFF.
    pub fn handoff(&self, tx: &Tx<Team>, by: &Agent, to: &Name, what: Handed) -> Result<Message> {
        let new = |topic: &str| {
            Envelope::new(&by.name, To::One(to.clone()), &TopicName::fitting(topic), Verb::Handoff, "")
                .with("corr_id", topic)
        };
        let envelope = match what {
            Handed::Claim(unit) => new(unit)
                .with("claim", unit)
                .with("role", by.role)
                .with("next_action", "carry on with the claim"),
            Handed::Role(role) => {
                new("roles").with("role", role).with("next_action", format_args!("act as {role}"))
            }
        };
        self.post(tx, Draft::new(Party::of(by), envelope, Origin::Pact))
    }
}

/// Adds a machine's verdict on an artifact to telemetry, which wakes nobody.
pub fn telemetry(tx: &Tx<Team>, topic: &str, passed: bool, how: &str, on: Sha256) -> Result<Message> {
    let envelope = Envelope::new(&pact(), To::All, &TopicName::fitting(topic), Verb::Verify, "");
    let result = if passed { "PASS" } else { "FAIL" };
    store_own(tx, Channel::Telemetry, envelope.with("result", result).with("how", how).with("on", on))
}

fn linked(envelope: Envelope, by: &Agent, sha: Sha256, topic: &Topic) -> Envelope {
    envelope
        .with("corr_id", &topic.name)
        .with_each("reply_to", topic.proposal)
        .with("role", by.role)
        .with("sha", sha)
}
