//! Stored messages. None is ever changed.

use pact_store::{AgentId, Error, Name, Result, Team, Timestamp, Tx};
use rusqlite::{Row, params};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use strum::{Display, EnumString};

use crate::{Envelope, To, TopicName, Verb};

pact_store::stored_as_text!(Channel, Origin);

const SELECT: &str = "SELECT id, at, channel, origin, sender_id, envelope, original, correction
    FROM messages LEFT JOIN withdrawals ON withdrawals.message=id";

/// Where a message belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Channel {
    /// The dialogue.
    Workroom,
    /// Machine verdicts, which are in nobody's inbox.
    Telemetry,
}

/// How a message came in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Origin {
    /// Its sender wrote it, with `pact say`.
    Said,
    /// A command or Pact itself wrote it.
    Pact,
    /// It was a file in a ping-pong folder.
    PingPong,
    /// It was a message in the Telegram chat.
    Telegram,
}

/// A message in the store.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Its place in the order of all messages, from 1.
    pub id: i64,
    /// When it was stored.
    pub at: Timestamp,
    /// Its channel.
    pub channel: Channel,
    /// How it came in.
    pub origin: Origin,
    /// The session that sent it.
    pub sender: AgentId,
    /// What it says.
    pub envelope: Envelope,
    /// A ping-pong file's JSON, with every field that it had.
    pub original: Option<String>,
    /// The CORRECTION that withdrew it.
    pub withdrawn_by: Option<i64>,
}

impl Message {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            at: row.get(1)?,
            channel: row.get(2)?,
            origin: row.get(3)?,
            sender: row.get(4)?,
            envelope: row.get(5)?,
            original: row.get(6)?,
            withdrawn_by: row.get(7)?,
        })
    }

    /// Stores the message under the next id.
    pub(crate) fn insert(&mut self, tx: &Tx<Team>, source: Option<&str>) -> Result<()> {
        self.id = last_id(tx)? + 1;
        let Self { id, at, channel, origin, sender, envelope, original, .. } = &*self;
        let values = params![
            id,
            at,
            channel,
            origin,
            source,
            envelope.from,
            sender,
            envelope.topic,
            envelope,
            original
        ];
        tx.run("INSERT INTO messages VALUES (?1,?2,?3,?4,?5,?6,?7,?8,?9,?10)", values)?;
        crate::retention::prune(tx, *id)
    }
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Envelope { from, to: recipient, topic, verb, text, fields, body } = &self.envelope;
        let mut values = serde_json::Map::new();
        for (key, value) in fields {
            let earlier = values.get(key).and_then(|earlier| earlier.as_str());
            let value = earlier.map_or(value.clone(), |earlier| format!("{earlier}\n{value}"));
            values.insert(key.clone(), value.into());
        }
        let original = self.original.as_deref().and_then(|text| text.parse::<serde_json::Value>().ok());
        let mut map = to.serialize_map(None)?;
        map.serialize_entry("id", &self.id)?;
        map.serialize_entry("at", &self.at)?;
        map.serialize_entry("channel", &self.channel)?;
        map.serialize_entry("origin", &self.origin)?;
        map.serialize_entry("from", from)?;
        map.serialize_entry("to", recipient)?;
        map.serialize_entry("topic", topic)?;
        map.serialize_entry("verb", verb)?;
        map.serialize_entry("text", text)?;
        map.serialize_entry("fields", &values)?;
        map.serialize_entry("body", body)?;
        map.serialize_entry("withdrawn_by", &self.withdrawn_by)?;
        map.serialize_entry("original", &original)?;
        map.end()
    }
}

/// The message with this id, unless it is old and has been removed.
pub(crate) fn find(tx: &Tx<Team>, id: i64) -> Result<Option<Message>> {
    tx.one(&format!("{SELECT} WHERE id=?1"), [id], Message::from_row)
}

/// The message with this id.
pub fn get(tx: &Tx<Team>, id: i64) -> Result<Message> {
    find(tx, id)?
        .ok_or_else(|| Error::refused(format_args!("there is no message {id}"), "`pact inbox` lists yours"))
}

/// A topic's messages in both channels, oldest first.
pub fn of_topic(tx: &Tx<Team>, topic: &TopicName) -> Result<Vec<Message>> {
    tx.all(&format!("{SELECT} WHERE topic=?1 ORDER BY id"), [topic], Message::from_row)
}

/// What `asker` has lately asked the sender of `reply` on its topic, newest first.
pub(crate) fn questions_before(tx: &Tx<Team>, reply: &Message, asker: &Name) -> Result<Vec<Message>> {
    let sql = format!(
        "{SELECT} WHERE sender=?3 AND id IN
        (SELECT id FROM messages WHERE topic=?1 AND id<?2 ORDER BY id DESC LIMIT 100) ORDER BY id DESC"
    );
    let mut asked = tx.all(&sql, params![reply.envelope.topic, reply.id, asker], Message::from_row)?;
    asked.retain(|Message { envelope, withdrawn_by, .. }| {
        matches!(envelope.verb, Verb::Request | Verb::Question)
            && withdrawn_by.is_none()
            && [To::All, To::One(reply.envelope.from.clone())].contains(&envelope.to)
    });
    Ok(asked)
}

/// The newest `limit` messages of a channel, oldest first.
pub fn recent(tx: &Tx<Team>, channel: Channel, limit: u32) -> Result<Vec<Message>> {
    let sql = format!("{SELECT} WHERE channel=?1 ORDER BY id DESC LIMIT ?2");
    Ok(tx.all(&sql, params![channel, limit], Message::from_row)?.into_iter().rev().collect())
}

/// The next `limit` messages after `id`, oldest first.
pub fn after(tx: &Tx<Team>, id: i64, limit: u32) -> Result<Vec<Message>> {
    tx.all(&format!("{SELECT} WHERE id>?1 ORDER BY id LIMIT ?2"), params![id, limit], Message::from_row)
}

/// Whether the message that a bridge knows as `source` is stored.
pub(crate) fn is_stored(tx: &Tx<Team>, source: &str) -> Result<bool> {
    Ok(tx.one("SELECT id FROM messages WHERE source=?1", [source], |_| Ok(()))?.is_some())
}

pub(crate) fn last_id(tx: &Tx<Team>) -> Result<i64> {
    Ok(tx.one("SELECT COALESCE(MAX(id), 0) FROM messages", [], |row| row.get(0))?.unwrap_or_default())
}

pub(crate) fn withdraw(tx: &Tx<Team>, id: i64, correction: i64) -> Result<()> {
    tx.run("DELETE FROM debts WHERE message=?1", [id])?;
    tx.run("INSERT INTO withdrawals VALUES (?1,?2) ON CONFLICT (message) DO NOTHING", [id, correction])
        .map(drop)
}
