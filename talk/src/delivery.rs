//! How far each message has got with each of its recipients.

use pact_store::{Agent, Name, Result, Team, Tx};
use rusqlite::params;
use serde::Serialize;
use strum::{Display, EnumString};

use crate::{Message, Room, message};

pact_store::stored_as_text!(State);

const ADD: &str =
    "INSERT INTO deliveries VALUES (?1,?2,'pending',?3) ON CONFLICT (message, recipient) DO NOTHING";

/// A delivery's stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum State {
    /// It is stored.
    Pending,
    /// The recipient's bell has been rung.
    InFlight,
    /// The recipient's harness, script or folder has been told of it.
    Delivered,
    /// The recipient has read it.
    Acknowledged,
}

/// How hard a message rings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Urgency {
    Quiet = 0,
    Waking = 1,
    Emergency = 2,
    /// The wake limit is there for agents, and never holds up the human.
    Human = 3,
}

/// One recipient's copy of a message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Delivery {
    /// Whose it is.
    pub recipient: Name,
    /// How far it has got.
    pub state: State,
}

pub(crate) fn add(tx: &Tx<Team>, id: i64, recipient: &Name, urgency: Urgency) -> Result<()> {
    tx.run(ADD, params![recipient, id, urgency as i64]).map(drop)
}

/// Moves a delivery to `state`, unless its recipient has read it.
pub(crate) fn mark(tx: &Tx<Team>, id: i64, recipient: &Name, state: State) -> Result<()> {
    let sql = "UPDATE deliveries SET state=?3 WHERE message=?1 AND recipient=?2 AND state!='acknowledged'";
    tx.run(sql, params![id, recipient, state]).map(drop)
}

/// The ids of the oldest `limit` messages for `recipient` that are at least this urgent and have
/// not reached `state`.
pub(crate) fn short_of(
    tx: &Tx<Team>,
    recipient: &Name,
    state: State,
    least: Urgency,
    limit: u32,
) -> Result<Vec<i64>> {
    // One ordered range of the index per stage and urgency, so a long backlog is never sorted.
    let sql = "SELECT message FROM deliveries WHERE recipient=?1 AND state=?2 AND urgency=?3 ORDER BY message LIMIT ?4";
    let mut ids = Vec::new();
    for earlier in
        [State::Pending, State::InFlight, State::Delivered].into_iter().filter(|earlier| *earlier < state)
    {
        for urgency in least as i64..=Urgency::Human as i64 {
            ids.extend(tx.all(sql, params![recipient, earlier, urgency, limit], |row| row.get::<_, i64>(0))?);
        }
    }
    ids.sort_unstable();
    ids.truncate(limit as usize);
    Ok(ids)
}

/// Moves all of a recipient's waking messages that are short of `state` to it.
pub(crate) fn advance(tx: &Tx<Team>, recipient: &Name, state: State, least: Urgency) -> Result<()> {
    let sql = "UPDATE deliveries SET state=?2 WHERE recipient=?1 AND state=?3 AND urgency>=?4";
    for earlier in [State::Pending, State::InFlight].into_iter().filter(|earlier| *earlier < state) {
        tx.run(sql, params![recipient, state, earlier, least as i64])?;
    }
    Ok(())
}

/// A message's deliveries.
pub fn of(tx: &Tx<Team>, id: i64) -> Result<Vec<Delivery>> {
    let sql = "SELECT recipient, state FROM deliveries WHERE message=?1 ORDER BY recipient";
    tx.all(sql, [id], |row| Ok(Delivery { recipient: row.get(0)?, state: row.get(1)? }))
}

/// The oldest `limit` messages that `recipient` has not read. Listing them acknowledges none.
pub fn unread(tx: &Tx<Team>, recipient: &Name, limit: u32) -> Result<Vec<Message>> {
    let ids = short_of(tx, recipient, State::Acknowledged, Urgency::Quiet, limit)?;
    ids.into_iter().map(|id| message::get(tx, id)).collect()
}

/// How many messages `recipient` has not read.
pub fn count_unread(tx: &Tx<Team>, recipient: &Name) -> Result<i64> {
    let sql =
        "SELECT COUNT(*) FROM deliveries WHERE recipient=?1 AND state IN ('pending','in-flight','delivered')";
    Ok(tx.one(sql, [recipient], |row| row.get(0))?.unwrap_or_default())
}

/// Returns a message whole, and acknowledges the copy of `reader` and of nobody else.
pub fn read(tx: &Tx<Team>, reader: &Name, id: i64) -> Result<Message> {
    mark(tx, id, reader, State::Acknowledged)?;
    message::get(tx, id)
}

/// Makes a message ring once more, even if it has been read.
pub(crate) fn ring_again(tx: &Tx<Team>, id: i64, recipient: &Name) -> Result<()> {
    tx.run("UPDATE deliveries SET state='pending' WHERE message=?1 AND recipient=?2", params![id, recipient])
        .map(drop)
}

/// The oldest `limit` deliveries that a ping-pong bridge still has to write: those for any peer
/// that is not known to be in another folder.
pub(crate) fn for_peers(tx: &Tx<Team>, folder: &str, limit: u32) -> Result<Vec<(i64, Name)>> {
    let sql = "SELECT message, recipient FROM deliveries
        WHERE recipient>='pp.' AND recipient<'pp/' AND state IN ('pending','in-flight')
        AND recipient NOT IN (SELECT name FROM peers WHERE folder!=?1) ORDER BY message, recipient LIMIT ?2";
    tx.all(sql, params![folder, limit], |row| row.try_into())
}

impl Room<'_> {
    /// Moves what was sent to `agent`, and is unread, to the name that it has just
    /// taken. What waited before its session began stays under the old name.
    pub fn forward(&self, agent: &Agent, new: &Name) -> Result<()> {
        let (team, old) = (self.store.team()?, &agent.name);
        let waiting = |tx: &Tx<Team>| -> Result<Vec<(i64, i64)>> {
            let sql = "SELECT message, urgency FROM deliveries JOIN messages ON id=message
                WHERE recipient=?1 AND state!='acknowledged' AND at>=?2";
            tx.all(sql, params![old, agent.started], |row| row.try_into())
        };
        if old == new || team.read(waiting)?.is_empty() {
            return Ok(());
        }
        team.write(|tx| {
            for (id, urgency) in waiting(tx)? {
                tx.run(ADD, params![new, id, urgency])?;
                tx.run("DELETE FROM deliveries WHERE recipient=?1 AND message=?2", params![old, id])?;
                let sql = "INSERT INTO debts SELECT topic, CAST(?1 AS TEXT), creditor, message, since, reminded
                    FROM debts WHERE debtor=?2 AND message=?3 ON CONFLICT (topic, debtor, creditor) DO NOTHING";
                tx.run(sql, params![new, old, id])?;
                tx.run("DELETE FROM debts WHERE debtor=?1 AND message=?2", params![old, id])?;
            }
            Ok(())
        })
    }
}
