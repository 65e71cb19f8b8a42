//! From the store to the folder. A letter is composed and named in the store before it is written,
//! so a restart writes the same file and never a second one.

use std::time::Duration;

use pact_store::{Name, Result, Team, Timestamp, Tx};
use serde_json::json;

use super::file::{self, HEARTBEAT, Kind, Letter};
use super::sections::{self, Digest};
use super::{Bridge, PAGE, bare};
use crate::budget::Budget;
use crate::delivery::{self, State};
use crate::presence::{self, SILENT_AFTER};
use crate::{Message, Origin, Room, Verb, marks, message, topic};

impl Bridge<'_> {
    pub(super) fn send_waiting(&mut self, room: &Room) -> Result<()> {
        let team = self.store.team()?;
        loop {
            let waiting = team.read(|tx| delivery::for_peers(tx, &self.key("", ""), PAGE as u32))?;
            if waiting.is_empty() {
                return Ok(());
            }
            for (id, peer) in waiting {
                let message = team.read(|tx| message::get(tx, id))?;
                let budget = room.budget(&message.envelope.from)?;
                let is_pong = !message.envelope.verb.wakes()
                    || team.read(|tx| self.ping_answered_by(tx, &message, &peer))?.is_some();
                let digest = if is_pong { self.digest() } else { None };
                let slot = self.key("letter", format_args!("{id} {peer}"));
                self.deliver(&slot, id, |tx| {
                    delivery::mark(tx, id, &peer, State::InFlight)?;
                    self.compose(tx, &message, &peer, &budget, digest.as_ref())
                })?;
                team.write_lazily(|tx| {
                    marks::remove(tx, &slot)?;
                    delivery::mark(tx, id, &peer, State::Delivered)
                })?;
            }
        }
    }

    pub(super) fn send_heartbeats(&mut self, room: &Room) -> Result<()> {
        let Some(coordinator) = self.settings.coordinator.clone() else { return Ok(()) };
        let (team, now) = (self.store.team()?, self.store.now());
        for agent in room.agents.iter().filter(|agent| agent.parent.is_none()) {
            let (last, slot) = (self.key("heartbeat", &agent.name), self.key("letter", &agent.name));
            if team
                .read(|tx| marks::get::<i64>(tx, &last))?
                .is_some_and(|at| at > (now - SILENT_AFTER).millis())
            {
                continue;
            }
            let budget = room.budget(&agent.name)?;
            self.deliver(&slot, 0, |tx| {
                let plan = presence::plan(tx, &agent.name)?;
                let running =
                    plan.iter().flat_map(|plan| &plan.steps).find_map(|step| step.strip_prefix("[~]"));
                let doing = match running {
                    _ if presence::is_silent(agent, now) => "silent".into(),
                    Some(step) => step.trim().into(),
                    None => agent.presence.to_string(),
                };
                let to = bare(&coordinator).unwrap_or(coordinator.as_str());
                let mut letter = blank(tx, &budget, to, Kind::Pong, self.new_round(tx)?)?;
                letter.subject = format!("{HEARTBEAT} {} {} — {doing}", agent.name, &now.to_string()[11..16]);
                letter.body = sections::closing(&budget, plan.as_ref());
                Ok(letter)
            })?;
            team.write(|tx| {
                marks::remove(tx, &slot)?;
                marks::set(tx, &last, now.millis())
            })?;
        }
        Ok(())
    }

    /// Writes the letter that waits in `slot`, composing it first if there is none.
    fn deliver(&self, slot: &str, id: i64, compose: impl FnOnce(&Tx<Team>) -> Result<Letter>) -> Result<()> {
        let team = self.store.team()?;
        let stored =
            team.read(|tx| marks::get::<String>(tx, slot))?.and_then(|text| serde_json::from_str(&text).ok());
        let resumed = stored.is_some();
        let mut letter = match stored {
            Some(letter) => letter,
            None => team.write(|tx| self.reserve(tx, slot, id, compose(tx)?))?,
        };
        while !letter.write(&self.folder)? {
            if Letter::read(&self.folder.join(letter.name())).is_ok_and(|there| json!(there) == json!(letter))
            {
                break;
            }
            letter = team.write(|tx| {
                marks::remove(tx, &self.key("wrote", letter.name()))?;
                self.reserve(tx, slot, id, letter)
            })?;
        }
        if let Err(error) = letter.account(&self.folder, resumed) {
            (self.log)(&format!("{error}; {} was sent all the same", letter.name()));
        }
        Ok(())
    }

    /// Names the letter. A second one within a second takes the next, which keeps both the names'
    /// form and their order.
    fn reserve(&self, tx: &Tx<Team>, slot: &str, id: i64, mut letter: Letter) -> Result<Letter> {
        let clock = self.key("clock", format_args!("{} {}", letter.from, letter.to));
        let last = marks::get(tx, &clock)?.and_then(Timestamp::from_millis);
        let at = last.map_or(tx.now(), |last| tx.now().max(last + Duration::from_secs(1)));
        letter.ts = file::ts(at);
        marks::set(tx, &clock, at.millis() / 1000 * 1000)?;
        marks::set(tx, &self.key("wrote", letter.name()), id)?;
        marks::set(tx, slot, json!(letter))?;
        Ok(letter)
    }

    /// The ping that `message` is the one pong to: the one it names, or its sender's latest open one.
    fn ping_answered_by(&self, tx: &Tx<Team>, message: &Message, peer: &Name) -> Result<Option<Message>> {
        if message.envelope.verb == Verb::Ack || message.origin == Origin::Pact {
            return Ok(None);
        }
        let pings = match message.envelope.id_in("reply_to").filter(|id| (1..message.id).contains(id)) {
            Some(id) => Vec::from_iter(message::find(tx, id)?),
            None => message::questions_before(tx, message, peer)?,
        };
        for ping in pings {
            let is_ping = ping.envelope.verb == Verb::Request && ping.envelope.from == *peer;
            if is_ping && marks::get::<i64>(tx, &self.key("ponged", ping.id))?.is_none() {
                return Ok(Some(ping));
            }
        }
        Ok(None)
    }

    fn compose(
        &self,
        tx: &Tx<Team>,
        message: &Message,
        peer: &Name,
        budget: &Budget,
        digest: Option<&Digest>,
    ) -> Result<Letter> {
        let envelope = &message.envelope;
        let ping = self.ping_answered_by(tx, message, peer)?;
        let kind = if ping.is_none() && envelope.verb.wakes() { Kind::Ping } else { Kind::Pong };
        let thread = self.key("thread", format_args!("{peer} {}", envelope.topic));
        // A pong that answers nothing gets a round of its own, so that no two pongs share both.
        let round = match &ping {
            Some(ping) => ping.envelope.field("corr_id").map(Into::into),
            None => marks::get::<String>(tx, &thread)?.filter(|_| kind == Kind::Ping),
        };
        let round = round.map_or_else(|| self.new_round(tx), Ok)?;
        if kind == Kind::Ping {
            marks::set(tx, &thread, &round)?;
        }
        let mut letter = blank(tx, budget, bare(peer).unwrap_or_default(), kind, round)?;
        letter.subject = Some(envelope.text.clone())
            .filter(|text| !text.is_empty())
            .unwrap_or_else(|| envelope.topic.to_string());
        letter.body = envelope.to_string();
        letter.rest["questions_for_other"] = envelope.values("question").collect();
        letter.rest["priority"] = envelope.field("priority").unwrap_or("P2").to_uppercase().into();
        if let Some(subject) = envelope.field("emergency") {
            (letter.rest["emergency_broadcast"], letter.rest["emergency_subject"]) =
                (true.into(), subject.into());
        }
        if let Some(subject) = letter.get("emergency_subject").as_str() {
            letter.body = format!("⚠️ EMERGENCY: {subject}\n\n{}", letter.body);
        }
        if let Some(ping) = ping {
            marks::set(tx, &self.key("ponged", ping.id), message.id)?;
            letter.in_reply_to = ping.envelope.field("file").map(Into::into);
        }
        if kind == Kind::Pong {
            let digest = digest
                .map(|digest| digest.section(tx, &self.key("digest", peer)))
                .transpose()?
                .unwrap_or_default();
            letter.body += &format!(
                "\n\n{digest}{}",
                sections::closing(budget, presence::plan(tx, &envelope.from)?.as_ref())
            );
        }
        Ok(letter)
    }

    fn new_round(&self, tx: &Tx<Team>) -> Result<String> {
        Ok(format!("R{}", self.latest_round(tx, self.latest_round(tx, 0)? + 1)?))
    }

    fn digest(&self) -> Option<Digest> {
        self.settings.issue.map(|issue| Digest::fetch(self.store.repo().root(), issue))
    }
}

/// A letter with every required field. Where a number is required and none is known, it is estimated as 0.
fn blank(tx: &Tx<Team>, budget: &Budget, to: &str, kind: Kind, round: String) -> Result<Letter> {
    let standing = if kind == Kind::Pong { topic::emergencies(tx)? } else { Vec::new() };
    let emergency = standing.into_iter().rev().find_map(|topic| topic.emergency);
    let figures = &budget.figures;
    let rest = [
        ("decisions", json!({})),
        ("questions_for_other", json!([])),
        ("tokens_spent_estimate", json!(figures.tokens_spent.unwrap_or(0))),
        ("context_pct", json!(figures.context_pct.unwrap_or(0.0).round() as u8)),
        ("compact_signal", json!(budget.compact_signal)),
        ("priority", json!("P3")),
        ("actual_consumption_rate_tok_per_h", json!(figures.tokens_per_hour)),
        ("token_limit_5h", json!(null)),
        ("token_used_5h", json!(figures.tokens_5h)),
        ("emergency_broadcast", json!(emergency.is_some())),
        ("emergency_subject", json!(emergency)),
    ];
    let (ts, subject, body, in_reply_to) = Default::default();
    let rest = rest.into_iter().map(|(key, value)| (key.into(), value)).collect();
    Ok(Letter {
        from: budget.agent.to_string(),
        to: to.into(),
        ts,
        round,
        kind,
        subject,
        body,
        in_reply_to,
        rest,
    })
}
