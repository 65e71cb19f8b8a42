//! From the folder to the store.

use std::collections::HashMap;
use std::time::Duration;

use pact_store::{Kind as Fault, Name, Result, Stamp, Team, Tx};
use rusqlite::params;
use serde_json::Value;

use super::file::{self, HEARTBEAT, Kind, Letter, route_and_order};
use super::{Bridge, PAGE};
use crate::bridge::outsider;
use crate::room::Draft;
use crate::topic::{self, Party};
use crate::{Envelope, Origin, Room, To, TopicName, Verb, budget, marks, message};

const DAY: Duration = Duration::from_secs(24 * 3600);

impl Bridge<'_> {
    pub(super) fn take_in(&mut self) -> Result<()> {
        let names = self.new_files()?;
        self.note_pongs(&names);
        for page in names.chunks(PAGE) {
            let read =
                |name: &String| (Stamp::of(&self.folder.join(name)), Letter::read(&self.folder.join(name)));
            let letters: Vec<_> = page.iter().map(read).collect();
            let room = Room::open(self.store)?;
            let faults: Vec<_> = self.store.team()?.write(|tx| {
                let store = |(name, (_, letter)): (&String, &(_, Result<Letter, String>))| {
                    let fault = match letter.as_ref().map(|letter| self.store_letter(tx, &room, name, letter))
                    {
                        Ok(Ok(())) => return Ok(None),
                        Ok(Err(error)) if error.kind == Fault::Undecided => return Err(error),
                        Ok(Err(error)) => error.message,
                        Err(cause) => cause.clone(),
                    };
                    let reported = marks::get::<bool>(tx, &self.key("reported", name))?.is_some();
                    marks::set(tx, &self.key("reported", name), true)?;
                    Ok(Some((fault, reported)))
                };
                page.iter().zip(&letters).map(store).collect()
            })?;
            room.ring();
            for ((name, (stamp, _)), fault) in page.iter().zip(letters).zip(faults) {
                let Some((cause, reported)) = fault else {
                    self.done.insert(name.clone());
                    continue;
                };
                self.unreadable.insert(name.clone(), stamp);
                if !reported {
                    (self.log)(&format!(
                        "cannot read {name}: {cause}. It stays, and is read again if it changes"
                    ));
                }
            }
        }
        Ok(())
    }

    /// A folder's history, or one whose store was lost, holds pings that have had their pong.
    fn note_pongs(&mut self, names: &[String]) {
        let letters = names.iter().filter_map(|name| Letter::read(&self.folder.join(name)).ok());
        let pongs = letters.filter(|letter| letter.kind == Kind::Pong);
        self.ponged = pongs.filter_map(|pong| Some((pong.in_reply_to?, pong.from.to_lowercase()))).collect();
    }

    /// The files to read, oldest first. A listing made while a peer writes can show a later file
    /// and miss an earlier one, so a first listing sets how far a second is trusted.
    fn new_files(&mut self) -> Result<Vec<String>> {
        let unchanged = |name: &String| {
            self.unreadable.get(name).is_some_and(|was| *was == Stamp::of(&self.folder.join(name)))
        };
        let list = || -> Result<Vec<_>> {
            Ok(file::names(&self.folder)?
                .filter(|name| !self.done.contains(name) && !unchanged(name))
                .collect())
        };
        let first = list()?;
        if first.is_empty() {
            return Ok(first);
        }
        let mut newest = HashMap::new();
        for (route, order) in first.iter().map(|name| route_and_order(name)) {
            newest.entry(route).and_modify(|newest| *newest = order.max(*newest)).or_insert(order);
        }
        let mut names = list()?;
        names.retain(|name| {
            let (route, order) = route_and_order(name);
            newest.get(route).is_some_and(|newest| order <= *newest)
        });
        names.sort_by(|a, b| (route_and_order(a).1, a).cmp(&(route_and_order(b).1, b)));
        let mut fresh = Vec::new();
        self.store.team()?.read(|tx| {
            for name in names {
                let ours = marks::get::<i64>(tx, &self.key("wrote", &name))?.is_some();
                if !ours && let Some((from, _)) = name.split_once("_to_") {
                    let newest = self.writers.entry(from.to_lowercase()).or_default();
                    *newest = file::time_of(&name).max(*newest);
                }
                if ours || message::is_stored(tx, &self.key("file", &name))? {
                    self.done.insert(name);
                } else {
                    fresh.push(name);
                }
            }
            Ok(())
        })?;
        Ok(fresh)
    }

    fn store_letter(&self, tx: &Tx<Team>, room: &Room, name: &str, letter: &Letter) -> Result<()> {
        let by = outsider(Name::PING_PONG, &letter.from)?;
        let sql = "INSERT INTO peers VALUES (?1,?2) ON CONFLICT (name) DO UPDATE SET folder=?2";
        tx.run(sql, params![by.name, self.key("", "")])?;
        self.latest_round(tx, letter.round_number())?;
        record_budget(tx, &by.name, letter)?;

        let answered =
            letter.in_reply_to.as_ref().map(|name| marks::get::<i64>(tx, &self.key("wrote", name)));
        let answered = answered.transpose()?.flatten().map_or(Ok(None), |id| message::find(tx, id))?;
        let emergency = self.new_emergency(tx, name, letter)?;
        let is_settled =
            letter.kind == Kind::Ping && self.ponged.contains(&(name.into(), letter.to.to_lowercase()));
        if is_settled && emergency.is_none() {
            return Ok(());
        }
        let to = if emergency.is_some() { To::All } else { letter.to.parse()? };
        if let To::One(to) = &to
            && answered.is_none()
            && (super::bare(to).is_some()
                || (self.writers.contains_key(to.as_str()) && room.named(to).is_none()))
        {
            return Ok(());
        }
        let topic = (emergency.map(budget::emergency_topic))
            .or_else(|| answered.as_ref().map(|message| message.envelope.topic.clone()))
            .unwrap_or_else(|| TopicName::fitting(&letter.round));
        let envelope = envelope(&by, to, &topic, letter, emergency)
            .with_each("reply_to", answered.map(|answered| answered.id));
        let draft = Draft {
            source: Some(self.key("file", name)),
            original: serde_json::to_string(letter).ok(),
            ..Draft::new(by, envelope.with("file", name), Origin::PingPong)
        };
        let message = room.post(tx, draft)?;
        let thread = format!("{} {}", message.envelope.from, message.envelope.topic);
        marks::set(tx, &self.key("thread", &thread), &letter.round)
    }

    /// The emergency that the file `name` raises. Every pong repeats a standing one, so a pong raises
    /// a closed one only if its writer has been calm since. One is history if its writer went on for a
    /// day: were it still standing, a later pong would say so.
    fn new_emergency<'a>(&self, tx: &Tx<Team>, name: &str, letter: &'a Letter) -> Result<Option<&'a str>> {
        let writer = letter.from.to_lowercase();
        let calm = self.key("calm", &writer);
        let headline = letter.body.lines().next().and_then(|line| line.strip_prefix("⚠️ EMERGENCY:"));
        if *letter.get("emergency_broadcast") != true && headline.is_none() {
            return marks::set(tx, &calm, tx.now().millis()).map(|()| None);
        }
        let newest = self.writers.get(&writer).copied().flatten();
        if file::time_of(name).zip(newest).is_some_and(|(written, newest)| written + DAY < newest) {
            return Ok(None);
        }
        let subject = letter.get("emergency_subject").as_str().or(headline).unwrap_or(&letter.subject).trim();
        let calm = marks::get::<i64>(tx, &calm)?;
        let is_new = topic::get(tx, &budget::emergency_topic(subject))?
            .is_none_or(|topic| topic.emergency.is_none() && calm > Some(topic.changed.millis()));
        Ok((is_new || letter.kind == Kind::Ping).then_some(subject))
    }
}

fn envelope(by: &Party, to: To, topic: &TopicName, letter: &Letter, emergency: Option<&str>) -> Envelope {
    let verb = match letter.kind {
        _ if emergency.is_some() => Verb::Request,
        Kind::Ping => Verb::Request,
        Kind::Pong if letter.subject.starts_with(HEARTBEAT) => Verb::Status,
        Kind::Pong => Verb::Chat,
    };
    let mut envelope = Envelope::new(&by.name, to, topic, verb, &letter.subject.replace(['\r', '\n'], " "));
    envelope.body = letter.body.replace("\r\n", "\n");
    envelope = envelope.with("corr_id", &letter.round);
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let questions = letter.get("questions_for_other").as_array().into_iter().flatten();
    envelope = envelope.with_each("question", questions.map(text));
    // Only these become fields, so a file cannot set `tier` or another key that Pact acts on.
    for key in [
        "priority",
        "decisions",
        "request",
        "context",
        "refs",
        "blocking",
        "next_action_proposed",
        "team_solve_proposals",
    ] {
        if let Some(value) =
            Some(text(letter.get(key))).filter(|value| !["null", "{}", "[]", ""].contains(&&**value))
        {
            envelope = envelope.with(key, value);
        }
    }
    if verb == Verb::Request {
        envelope = envelope.with("answer_form", "a message on this topic, which is sent as the pong");
    }
    envelope.with_each("emergency", emergency)
}

fn record_budget(tx: &Tx<Team>, peer: &Name, letter: &Letter) -> Result<()> {
    let count = |key| letter.get(key).as_f64().map(|count| count as u64);
    let request = letter.body.split_once("BUDGET_REQUEST").filter(|_| letter.kind == Kind::Ping);
    let request = request.map(|(_, rest)| first_number(rest).unwrap_or(0));
    budget::record(tx, peer, |figures| {
        figures.tokens_spent = count("tokens_spent_estimate");
        figures.tokens_per_hour = count("actual_consumption_rate_tok_per_h");
        figures.tokens_5h = count("token_used_5h");
        figures.context_pct = letter.get("context_pct").as_f64();
        let limits = figures.tokens_5h.zip(count("token_limit_5h").filter(|limit| *limit > 0));
        figures.five_hour = limits.map(|(used, limit)| budget::Limit {
            used_pct: 100.0 * used as f64 / limit as f64,
            resets: None,
        });
        figures.requested = request.or(figures.requested);
    })
}

/// The first word that is a number, such as `200,000`, `50k` or `1.5M`.
fn first_number(text: &str) -> Option<u64> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !",._".contains(c));
    words.filter(|word| word.starts_with(|c: char| c.is_ascii_digit())).find_map(|word| {
        let word = word.trim_end_matches('.').replace([',', '_'], "");
        let number: f64 = word.to_lowercase().replace('k', "e3").replace('m', "e6").parse().ok()?;
        Some(number.round() as u64)
    })
}
