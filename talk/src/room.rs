//! Sending: every message, from whatever source, is checked, stored and routed here.

use pact_store::{Agent, AgentId, Caller, Error, Name, Result, Role, Sha256, Store, Team, Tx, agents};

use crate::bridge::ping_pong::bare;
use crate::delivery::{self, Urgency};
use crate::topic::{self, Move, Party, Phase, Topic};
use crate::{Channel, Envelope, MAX_BYTES, Message, Origin, To, TopicName, Verb, presence, versions};

/// A body of more bytes carries its SHA-256, and crosses Telegram as a file.
pub const LONG_BODY: usize = 4000;

/// The workroom, with who is in it. The agents are read beforehand, since no transaction spans
/// both databases.
pub struct Room<'a> {
    pub(crate) store: &'a Store,
    pub(crate) agents: Vec<Agent>,
}

/// A message on its way in.
pub(crate) struct Draft {
    pub by: Party,
    pub envelope: Envelope,
    pub origin: Origin,
    pub step: Option<Move>,
    pub source: Option<String>,
    pub original: Option<String>,
    /// Whether it goes to no inbox, as a proposal without a reviewer does.
    pub unaddressed: bool,
}

impl Draft {
    pub fn new(by: Party, envelope: Envelope, origin: Origin) -> Self {
        Self { by, envelope, origin, step: None, source: None, original: None, unaddressed: false }
    }

    /// What someone typed, which must be theirs to send.
    pub fn typed(by: Party, envelope: Envelope, origin: Origin) -> Result<Self> {
        if envelope.from != by.name {
            let right = Envelope { from: by.name.clone(), ..envelope.clone() };
            return Err(right.wrong(format_args!("you are {}, not {}", by.name, envelope.from)));
        }
        if envelope.to == To::One(by.name.clone()) || envelope.to == To::One(pact()) {
            return Err(Error::refused(
                "nobody would read that message",
                "send it to another agent, or to ALL",
            ));
        }
        let own_command =
            |command| Error::refused(format_args!("{} is sent by its own command", envelope.verb), command);
        let step = match envelope.verb {
            Verb::ArtifactProposed => return Err(own_command("run `pact propose TOPIC`")),
            Verb::Handoff => return Err(own_command("run `pact handoff UNIT AGENT`")),
            Verb::Propose => Some(Move::Propose),
            Verb::Revise => Some(Move::Revise),
            Verb::Counter => Some(Move::Counter),
            Verb::Verify => {
                let passed =
                    envelope.field("result").is_some_and(|result| result.eq_ignore_ascii_case("pass"));
                Some(Move::Verify { passed })
            }
            Verb::Accept => Some(Move::Accept(None)),
            Verb::Block => Some(Move::Block(None)),
            Verb::Close => Some(Move::Close),
            _ => None,
        };
        envelope.check()?;
        Ok(Self { step, ..Self::new(by, envelope, origin) })
    }
}

/// The sender of Pact's own messages. No agent can take this name.
pub(crate) fn pact() -> Name {
    "pact".parse().expect("a valid name")
}

impl<'a> Room<'a> {
    /// Looks up who is here. Call it outside any transaction of the local database.
    pub fn open(store: &'a Store) -> Result<Self> {
        Ok(Self { store, agents: store.local().read(agents::live)? })
    }

    /// Sends what the caller wrote, and rings. A move that only the human may make is confirmed first.
    pub fn say(&self, caller: &Caller, envelope: Envelope) -> Result<Message> {
        let team = self.store.team()?;
        let mut draft = Draft::typed(Party::of(&caller.agent), envelope, Origin::Said)?;
        if let To::One(to) = &mut draft.envelope.to
            && *to != Name::human()
            && self.named(to).is_none()
            && let Some(peer) =
                team.read(presence::peers)?.into_iter().find(|peer| bare(peer) == Some(to.as_str()))
        {
            *to = peer;
        }
        if let Some(step) = draft.step.as_ref().filter(|_| caller.agent.is_human()) {
            let mut topic = team.read(|tx| topic::load(tx, &draft.envelope.topic))?;
            topic.tier2 |= draft.envelope.field("tier").is_some();
            let allowed = |by: &Party| topic.clone().apply(by, step).is_ok();
            if !allowed(&draft.by) && allowed(&Party::confirmed_human()) {
                let version =
                    topic.proposal.map(|id| format!(", whose proposal is message {id}")).unwrap_or_default();
                caller.require_human(&format!("send {} on {}{version}", draft.envelope.verb, topic.name))?;
                // The proposal may have been revised while the question was on the screen.
                if let Some(id) = topic.proposal.filter(|_| draft.envelope.id_in("reply_to").is_none()) {
                    draft.envelope = draft.envelope.with_only("reply_to", id);
                }
                draft.by = Party::confirmed_human();
            }
        }
        let message = team.write(|tx| self.post(tx, draft))?;
        self.ring();
        Ok(message)
    }

    /// Whether `name` can be reached now: a live agent, the human, or a ping-pong peer.
    pub fn is_here(&self, tx: &Tx<Team>, name: &Name) -> Result<bool> {
        Ok(*name == Name::human() || self.named(name).is_some() || presence::peers(tx)?.contains(name))
    }

    pub(crate) fn named(&self, name: &Name) -> Option<&Agent> {
        self.agents.iter().find(|agent| agent.name == *name)
    }

    /// The name under which a party reads now: it may have been renamed, or been a subagent.
    pub(crate) fn address(&self, party: &Party) -> Name {
        self.agents.iter().find(|agent| agent.id == party.id).map_or(&party.name, |agent| &agent.name).clone()
    }

    /// The sessions with this role, the most recently seen first.
    pub(crate) fn in_role(&self, role: Role) -> Vec<&Agent> {
        let mut agents: Vec<_> =
            self.agents.iter().filter(|agent| agent.role == role && agent.parent.is_none()).collect();
        agents.sort_by_key(|agent| std::cmp::Reverse(agent.seen));
        agents
    }

    pub(crate) fn post(&self, tx: &Tx<Team>, mut draft: Draft) -> Result<Message> {
        let size = draft.envelope.to_string().len();
        if size > MAX_BYTES {
            let cause = format_args!("the message has {size} bytes, and the limit is {MAX_BYTES}");
            return Err(Error::refused(cause, "put the text in a file, and send its path and SHA-256"));
        }
        let before = topic::load(tx, &draft.envelope.topic)?;
        let mut topic = moved(before.clone(), &draft)?;
        versions::check_is_current(tx, &draft, &before)?;
        let passes = draft.envelope.field("ruling").is_some();
        if before.phase == Phase::Escalated && draft.step.is_some() {
            draft.envelope = draft.envelope.with("basis", topic::Basis::Ruling);
        }
        if draft.envelope.body.len() > LONG_BODY {
            let sha = Sha256::of(&draft.envelope.body);
            draft.envelope = draft.envelope.with_only("body_sha256", sha);
        }
        let recipients = self.recipients(tx, &draft, &before)?;
        let Draft { by, envelope, origin, step, source, original, .. } = draft;
        let (at, channel, sender) = (tx.now(), Channel::Workroom, by.id);
        let mut message =
            Message { id: 0, at, channel, origin, sender, envelope, original, withdrawn_by: None };
        message.insert(tx, source.as_deref())?;
        if message.envelope.verb == Verb::Correction {
            versions::withdraw(tx, &message)?;
        }
        for recipient in &recipients {
            let awaited = presence::is_answer(tx, &message, recipient)?;
            delivery::add(tx, message.id, recipient, urgency(&message, awaited))?;
        }
        presence::note(tx, &message, topic.phase != before.phase)?;
        if matches!(step, Some(Move::Propose | Move::Revise | Move::Artifact { .. })) {
            topic.proposal = Some(message.id);
        }
        if topic.phase == Phase::Escalated && (passes || topic.judge.is_none()) {
            self.escalate(tx, &mut topic, passes.then_some("the arbiter passed"))?;
        }
        let newly_due = !before.tier2 || topic.proposal != before.proposal;
        if topic.tier2 && topic.awaits_review() && newly_due && !recipients.contains(&Name::human()) {
            let id = topic.proposal.unwrap_or(message.id);
            let text =
                format!("This is tier 2, so only you can accept the proposal in message {id}. Do you?");
            let form = match topic.artifact {
                Some(_) => "`pact review`, then `pact accept` or `pact block`".into(),
                None => format!("ACCEPT or BLOCK, with reply_to={id}"),
            };
            self.ask(tx, &Name::human(), &topic.name, &text, &form)?;
        }
        if topic != before {
            topic::save(tx, &mut topic)?;
        }
        Ok(message)
    }

    fn recipients(&self, tx: &Tx<Team>, draft: &Draft, topic: &Topic) -> Result<Vec<Name>> {
        let emergency = draft.envelope.field("emergency").is_some();
        let mut names = match &draft.envelope.to {
            _ if draft.unaddressed => Vec::new(),
            To::One(name) => vec![name.clone()],
            To::All => {
                let others =
                    self.agents.iter().filter(|agent| agent.parent.is_none() && agent.id != draft.by.id);
                others.map(|agent| agent.name.clone()).collect()
            }
        };
        if draft.envelope.to == To::All && draft.origin == Origin::Said {
            names.extend(presence::peers(tx)?);
        }
        names.extend(emergency.then(Name::human));
        // Whoever the envelope names, an author hears of a move on their work, and both sides of a ruling.
        if draft.step.is_some()
            && !draft.unaddressed
            && !matches!(topic.phase, Phase::Closed | Phase::Accepted)
        {
            names.extend(
                topic
                    .proposer
                    .iter()
                    .filter(|party| party.id != draft.by.id)
                    .map(|party| self.address(party)),
            );
        }
        if draft.step.is_some() && topic.phase == Phase::Escalated {
            names.extend(
                self.agents
                    .iter()
                    .filter(|agent| topic.parties.contains(&agent.id))
                    .map(|agent| agent.name.clone()),
            );
        }
        names.retain(|name| *name != draft.envelope.from);
        Ok(names)
    }

    /// Asks an arbiter to rule, or the human if there is a reason not to.
    pub(crate) fn escalate(&self, tx: &Tx<Team>, topic: &mut Topic, to_human: Option<&str>) -> Result<()> {
        let third = |agent: &&Agent| !topic.parties.contains(&agent.id) && !topic.authors.contains(&agent.id);
        let arbiter = self.in_role(Role::Arbiter).into_iter().find(third);
        let (judge, why) = match (to_human.or(topic.tier2.then_some("the topic is tier 2")), arbiter) {
            (None, Some(arbiter)) => (Party::of(arbiter), "you are the arbiter"),
            (why, _) => (Party::confirmed_human(), why.unwrap_or("no arbiter is here")),
        };
        let text = format!("Three rounds brought no agreement, and {why}. What is your ruling?");
        let form =
            if judge.confirmed { "ACCEPT or BLOCK" } else { "ACCEPT, BLOCK, or CHAT with ruling=pass" };
        self.ask(tx, &judge.name, &topic.name, &text, form)?;
        topic.judge = Some(judge);
        Ok(())
    }

    /// Sends a REQUEST of Pact's own.
    pub(crate) fn ask(
        &self,
        tx: &Tx<Team>,
        to: &Name,
        topic: &TopicName,
        text: &str,
        form: &str,
    ) -> Result<()> {
        let envelope =
            Envelope::new(&pact(), To::One(to.clone()), topic, Verb::Request, text).with("answer_form", form);
        let message = store_own(tx, Channel::Workroom, envelope)?;
        delivery::add(tx, message.id, to, Urgency::Waking)?;
        presence::note(tx, &message, false)
    }
}

/// Stores a message of Pact's own, which moves no topic.
pub(crate) fn store_own(tx: &Tx<Team>, channel: Channel, envelope: Envelope) -> Result<Message> {
    let (at, origin, sender) = (tx.now(), Origin::Pact, AgentId::of(pact_store::Harness::Script, "pact"));
    let mut message =
        Message { id: 0, at, channel, origin, sender, envelope, original: None, withdrawn_by: None };
    message.insert(tx, None)?;
    Ok(message)
}

fn moved(mut topic: Topic, Draft { by, envelope, step, .. }: &Draft) -> Result<Topic> {
    if envelope.field("ruling").is_some() && topic.judge.as_ref().is_none_or(|judge| judge.id != by.id) {
        return Err(Error::refused(
            "only the arbiter of a stuck topic can pass",
            "send it without ruling=pass",
        ));
    }
    if envelope.field("tier").is_some() {
        topic.mark_tier2();
    }
    if let Some(subject) = envelope.field("emergency") {
        if topic.phase == Phase::Closed {
            topic.phase = Phase::Open;
        }
        topic.emergency = Some(subject.into());
    }
    step.iter().try_for_each(|step| topic.apply(by, step))?;
    Ok(topic)
}

fn urgency(message: &Message, awaited: bool) -> Urgency {
    match &message.envelope {
        envelope if !envelope.verb.wakes() && !awaited => Urgency::Quiet,
        _ if message.sender == AgentId::HUMAN => Urgency::Human,
        envelope if envelope.field("emergency").is_some() => Urgency::Emergency,
        _ => Urgency::Waking,
    }
}
