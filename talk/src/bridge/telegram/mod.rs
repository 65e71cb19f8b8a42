//! A mirror of both channels in Telegram, from which a person can answer.

mod api;
mod inbound;

use std::sync::{Arc, mpsc};
use std::thread;

use pact_store::{Caller, Name, Result, Sha256, Store};

pub use api::Bot;

use super::{Log, ping_pong};
use crate::bell::{self, Listener};
use crate::delivery::{self, State, Urgency};
use crate::{Channel, Envelope, Message, Origin, Room, To, marks, message};

/// A caption holds 1,024 UTF-16 units, and a character takes at most two.
const CAPTION_CHARS: usize = 400;

/// Takes the store, the human, a topic, and the way to show its review.
pub type Review = fn(&Store, &Caller, &str, &dyn Fn(&str) -> Result<()>) -> Result<()>;

/// A bridge to one bot.
pub struct Bridge {
    /// The bot.
    pub bot: Bot,
    /// The chat that shows the workroom, and the only one that is listened to.
    pub workroom: i64,
    /// The chat that shows telemetry, if any does.
    pub telemetry: Option<i64>,
    /// The accounts whose envelopes are taken.
    pub users: Vec<i64>,
    /// Shows the human a topic's artifact, as `pact review` does.
    pub review: Review,
    /// Gives the human's ACCEPT or BLOCK on an artifact, with the checks of `pact accept`.
    pub verdict: fn(&Store, &Caller, &Envelope) -> Result<()>,
    /// Tells the person who started it what happens.
    pub log: fn(&str),
}

impl Bridge {
    /// Runs until it is killed, or until Telegram refuses the bot for good.
    pub fn run(self, store: &Store, caller: &Caller) -> Result<()> {
        let _owned = super::own(store, &format!("the bot {}", self.bot.id()))?;
        caller.require_human("let these Telegram accounts speak as you, and show the messages there")?;
        let (bridge, (end, ended)) = (Arc::new(self), mpsc::channel());
        for work in [Self::mirror, Self::listen] {
            let (bridge, repo, end) = (bridge.clone(), store.repo().clone(), end.clone());
            thread::spawn(move || end.send(Store::open(repo).and_then(|store| work(&bridge, &store))));
        }
        drop(end);
        ended.recv().unwrap_or(Ok(()))
    }

    fn log(&self) -> Log<'_> {
        &self.log
    }

    /// Telegram cannot say whether it got a message, so one that is cut off mid-send is sent again,
    /// with the same `id=`.
    fn mirror(&self, store: &Store) -> Result<()> {
        let (team, listener) = (store.team()?, Listener::new(&bell::folder(store.repo()))?);
        let cursor = format!("telegram {} mirrored", self.bot.id());
        let mut done = team.write(|tx| {
            // A first run leaves history out, except from where the human is still wanted.
            let wanted = delivery::short_of(tx, &Name::human(), State::Acknowledged, Urgency::Waking, 1)?;
            let start =
                marks::get(tx, &cursor)?.or(wanted.first().map(|id| id - 1)).unwrap_or(message::last_id(tx)?);
            marks::set(tx, &cursor, start)?;
            Ok(start)
        })?;
        (self.log)("mirroring to Telegram; stop with Ctrl-C");
        loop {
            let page = team.read(|tx| message::after(tx, done, 100))?;
            for message in &page {
                let shown = self.show(message)?;
                done = message.id;
                team.write_lazily(|tx| {
                    let in_chat =
                        |name: &Name| *name == Name::human() || name.as_str().starts_with(Name::TELEGRAM);
                    for copy in
                        delivery::of(tx, done)?.iter().filter(|copy| shown && in_chat(&copy.recipient))
                    {
                        delivery::mark(tx, done, &copy.recipient, State::Delivered)?;
                    }
                    marks::set(tx, &cursor, done)
                })?;
            }
            if page.is_empty() && !listener.wait(bell::TICK) {
                Room::open(store)?.ring();
            }
        }
    }

    /// Sends a message to its channel's chat, and says whether it belongs in one.
    fn show(&self, message: &Message) -> Result<bool> {
        let to_peer = matches!(&message.envelope.to, To::One(to) if ping_pong::bare(to).is_some());
        let chat = if message.channel == Channel::Workroom { Some(self.workroom) } else { self.telemetry };
        let Some(chat) = chat.filter(|_| !to_peer && matches!(message.origin, Origin::Said | Origin::Pact))
        else {
            return Ok(false);
        };
        let text = message.envelope.clone().with("id", message.id).to_string();
        if text.encode_utf16().count() <= api::TEXT_LIMIT {
            return self.bot.send_text(chat, &text, self.log()).map(|()| true);
        }
        let Envelope { from, to, topic, verb, .. } = &message.envelope;
        let head = Envelope::new(from, to.clone(), topic, *verb, "The whole message is in the file.");
        let caption = format!(
            "{:.CAPTION_CHARS$}\nid={}\nfile_sha256={}",
            head.first_line(),
            message.id,
            Sha256::of(&text)
        );
        self.bot
            .send_file(chat, &format!("message-{}.txt", message.id), &text, &caption, self.log())
            .map(|()| true)
    }
}
