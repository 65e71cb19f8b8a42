//! From the chat to the store.

use pact_store::{Caller, Error, Kind, Name, Result, Sha256, Store, agents};

use super::Bridge;
use super::api::ChatMessage;
use crate::bridge::outsider;
use crate::room::Draft;
use crate::topic::{self, Party};
use crate::{Envelope, Origin, Room, Verb, marks, message};

/// How many polls in a row another process may end before a bridge that was first gives up.
const CONFLICTS: u32 = 3;

impl Bridge {
    /// Telegram keeps an update until a later one is asked for, which happens only after it is stored.
    pub(super) fn listen(&self, store: &Store) -> Result<()> {
        let (mut offset, mut retries) = (0, 0);
        loop {
            let updates = match self.bot.updates(offset, self.log()) {
                // A second poller ends the first one's poll. By asking again, the first ends the second's.
                Err(conflict) if conflict.kind == Kind::Refused && retries > 0 => {
                    (self.log)(&conflict.message);
                    retries -= 1;
                    continue;
                }
                updates => updates?,
            };
            retries = CONFLICTS;
            for update in updates {
                update.message.iter().try_for_each(|said| self.hear(store, said))?;
                offset = update.update_id + 1;
            }
        }
    }

    fn hear(&self, store: &Store, said: &ChatMessage) -> Result<()> {
        let user = said.from.as_ref().map_or(0, |user| user.id);
        if said.chat.id != self.workroom || !self.users.contains(&user) {
            (self.log)(&format!("ignored a message from user {user} in chat {}", said.chat.id));
            return Ok(());
        }
        let source = format!("telegram {} {} {}", self.bot.id(), said.chat.id, said.message_id);
        let team = store.team()?;
        if team
            .read(|tx| Ok(message::is_stored(tx, &source)? || marks::get::<bool>(tx, &source)?.is_some()))?
        {
            return Ok(());
        }
        let taken = match said.text.as_deref().and_then(|text| text.strip_prefix("/review")) {
            // In a group, a command may carry the bot's name: `/review@pact_bot TOPIC`.
            Some(rest) => self.review(store, rest.split_once(' ').unwrap_or_default().1.trim()),
            None => self.envelope(said).and_then(|envelope| self.take(store, envelope, &source)),
        };
        match taken {
            Err(error) if error.kind != Kind::Undecided => {
                let answer = format!("Not sent: {:.1000}\nNext: {:.900}", error.message, error.next_step);
                self.bot.send_text(self.workroom, &answer, self.log())?;
                team.write(|tx| marks::set(tx, &source, false))
            }
            result => result,
        }
    }

    fn review(&self, store: &Store, topic: &str) -> Result<()> {
        let send = |text: &str| {
            let caption = format!("The frozen change on {topic}\nfile_sha256={}", Sha256::of(text));
            self.bot.send_file(self.workroom, "review.diff", text, &caption, self.log())
        };
        (self.review)(store, &human(store)?, topic, &send)
    }

    fn envelope(&self, said: &ChatMessage) -> Result<Envelope> {
        if said.forward_origin.is_some() {
            return Err(Error::refused(
                "a forwarded message is someone else's words",
                "type the envelope yourself",
            ));
        }
        let mut envelope: Envelope = said.text.as_deref().unwrap_or_default().parse()?;
        let Some(document) = &said.document else { return Ok(envelope) };
        let bytes = self.bot.download(document, self.log())?;
        let sha = Sha256::of(&bytes);
        if envelope
            .field("body_sha256")
            .map(str::parse::<Sha256>)
            .transpose()?
            .is_some_and(|named| named != sha)
        {
            return Err(Error::refused(
                format_args!("the file's SHA-256 is {sha}, not the one named"),
                "send the right file",
            ));
        }
        if !envelope.body.is_empty() {
            return Err(Error::refused(
                "the caption has a body, and the file is another",
                "send one of them",
            ));
        }
        envelope.body = String::from_utf8(bytes)
            .map_err(|_| Error::refused("the file is not UTF-8 text", "send a text file"))?;
        Ok(envelope.with_only("body_sha256", sha))
    }

    /// The envelope says who speaks, since agents elsewhere may share a listed account.
    fn take(&self, store: &Store, mut envelope: Envelope, source: &str) -> Result<()> {
        let (team, room) = (store.team()?, Room::open(store)?);
        let name = envelope.from.as_str();
        let by = match name {
            "human" => Party::confirmed_human(),
            _ => outsider(Name::TELEGRAM, name.strip_prefix(Name::TELEGRAM).unwrap_or(name))?,
        };
        envelope.from = by.name.clone();
        let on_artifact = team.read(|tx| topic::load(tx, &envelope.topic))?.artifact.is_some();
        if by.confirmed && on_artifact && matches!(envelope.verb, Verb::Accept | Verb::Block) {
            (self.verdict)(store, &human(store)?, &envelope).map_err(|mut error| {
                if error.next_step.contains("`pact review") {
                    error.next_step =
                        format!("send /review {}, then ACCEPT with the hash that it shows", envelope.topic);
                }
                error
            })?;
            return team.write(|tx| marks::set(tx, source, true));
        }
        let draft = Draft { source: Some(source.into()), ..Draft::typed(by, envelope, Origin::Telegram)? };
        team.write(|tx| room.post(tx, draft))?;
        room.ring();
        Ok(())
    }
}

/// The human, who confirmed the listed accounts when starting the bridge.
fn human(store: &Store) -> Result<Caller> {
    Ok(Caller { agent: store.local().write(agents::human)?, confirm: |_| Ok(()) })
}
