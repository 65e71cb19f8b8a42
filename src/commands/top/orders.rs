//! What the human can do from `pact top`, through the functions that the commands call.

use pact_lease::{Held, claims, explicit};
use pact_store::text::{one_line, printable};
use pact_store::{Caller, Error, Result, Store};
use pact_talk::topic::{self, Topic};
use pact_talk::{Envelope, Room, To, Verb, message};
use pact_verify::review::Inspection;
use pact_verify::verdicts;

use super::board::Subject;
use crate::commands::review::Shown;

/// One row, opened.
pub struct Page {
    pub lines: Vec<String>,
    /// The topic as it was when the page was opened.
    pub topic: Option<Box<Topic>>,
    pub top: usize,
}

impl Page {
    pub fn of(store: &Store, caller: &Caller, subject: &Subject) -> Result<Self> {
        let (text, topic) = match subject {
            Subject::Text(text) => (text.clone(), None),
            Subject::Lease(held) => {
                (format!("{}, since {}\n{}", whose(held), held.lease.since, held.lease.reason), None)
            }
            Subject::Topic(name) => {
                let (topic, messages) =
                    store.team()?.read(|tx| Ok((topic::get(tx, name)?, message::of_topic(tx, name)?)))?;
                let mut text = String::new();
                if topic.as_ref().is_some_and(|topic| topic.artifact.is_some()) {
                    let inspection = Inspection::of(store, name.as_str())?;
                    inspection.credit(store, &caller.agent)?;
                    text = format!("{}\n", Shown::of(inspection));
                }
                text.extend(
                    messages.iter().map(|message| format!("{}\n\n", message.envelope.to_string().trim_end())),
                );
                (text, topic.map(Box::new))
            }
        };
        let lines = printable(&text).lines().map(|line| line.replace('\t', "    ")).collect();
        Ok(Self { lines, topic, top: 0 })
    }
}

pub enum Order {
    Accept(Box<Topic>),
    Block(Box<Topic>),
    Free(Box<Held>),
}

impl Order {
    pub fn question(&self) -> String {
        match self {
            Self::Accept(topic) => format!("Type yes to accept {}: ", topic.name),
            Self::Block(topic) => format!("Block {} until: ", topic.name),
            Self::Free(held) => format!("Type yes to end {}: ", whose(held)),
        }
    }

    /// Carries it out, given the answer to its question, and says what was done.
    pub fn carry_out(&self, store: &Store, caller: &Caller, answer: &str) -> Result<String> {
        match self {
            Self::Accept(_) | Self::Free(_) if !answer.eq_ignore_ascii_case("yes") => {
                Err(Error::refused("not confirmed, so nothing changed", "type yes to confirm"))
            }
            Self::Accept(topic) => {
                rule(store, caller, topic, None).map(|()| format!("Accepted {}.", topic.name))
            }
            Self::Block(topic) => {
                rule(store, caller, topic, Some(answer)).map(|()| format!("Blocked {}.", topic.name))
            }
            Self::Free(held) => free(store, caller, held).map(|()| format!("Ended {}.", whose(held))),
        }
    }
}

fn whose(Held { holder, lease }: &Held) -> String {
    let what = match &lease.unit {
        Some(unit) => format!("claim {}", unit.as_str()),
        None => format!("lease on {}", lease.subject()),
    };
    format!("{}'s {}", holder.name, one_line(&what))
}

/// Blocks what was read until `gate` is met, or else accepts it.
fn rule(store: &Store, caller: &Caller, read: &Topic, gate: Option<&str>) -> Result<()> {
    let now = store.team()?.read(|tx| topic::get(tx, &read.name))?;
    if now.is_none_or(|now| (now.proposal, now.artifact) != (read.proposal, read.artifact)) {
        return Err(Error::refused(
            "there is a newer proposal than the one on this page",
            "open the topic again",
        ));
    }
    let say = |verb, text| {
        let to = read.proposer.as_ref().map_or(To::All, |proposer| To::One(proposer.name.clone()));
        let envelope = Envelope::new(&caller.agent.name, to, &read.name, verb, text);
        Room::open(store)?.say(caller, envelope.with_each("reply_to", read.proposal).with_each("gates", gate))
    };
    match (read.artifact, gate) {
        (Some(sha256), None) => {
            verdicts::accept(store, caller, read.name.as_str(), &sha256.to_string()).map(drop)
        }
        (Some(_), Some(gate)) => {
            verdicts::block(store, caller, read.name.as_str(), vec![gate.into()]).map(drop)
        }
        (None, None) => say(Verb::Accept, "the current proposal").map(drop),
        (None, Some(_)) => say(Verb::Block, "not as it stands").map(drop),
    }
}

fn free(store: &Store, caller: &Caller, held: &Held) -> Result<()> {
    let Held { lease, .. } = held;
    let standing = store.local().write(pact_lease::all_held)?;
    if !standing.iter().any(|other| whose(other) == whose(held)) {
        return Err(Error::refused(
            format_args!("{} has already ended", whose(held)),
            "look at the list again",
        ));
    }
    match (&lease.unit, &lease.scope) {
        (Some(unit), _) => claims::unclaim(store, caller, unit),
        (None, Some(scope)) if lease.tree == store.repo().tree() => {
            explicit::force_release(store, caller, std::slice::from_ref(scope)).map(drop)
        }
        (None, _) => Err(Error::refused("that lease is in another worktree", "run `pact top` there")),
    }
}
