//! Topics in the team's database.

use pact_store::text::Json;
use pact_store::{Result, Team, Tx};
use rusqlite::params;

use super::{Phase, Topic};
use crate::TopicName;

/// The column `active`, by which topics are found without reading their state.
#[derive(Clone, Copy)]
enum Activity {
    Closed = 0,
    Undecided = 1,
    Decided = 2,
    Emergency = 3,
}

/// The topic with this name, if anything has moved it.
pub fn get(tx: &Tx<Team>, name: &TopicName) -> Result<Option<Topic>> {
    tx.one("SELECT state FROM topics WHERE name=?1", [name], Json::first)
}

/// The topics that are not closed, oldest change first.
pub fn active(tx: &Tx<Team>) -> Result<Vec<Topic>> {
    tx.all("SELECT state FROM topics WHERE active>0 ORDER BY changed, name", [], Json::first)
}

/// The topics with a standing emergency, oldest change first.
pub fn emergencies(tx: &Tx<Team>) -> Result<Vec<Topic>> {
    newest(tx, Activity::Emergency, u32::MAX)
}

/// The topics that are neither decided nor closed.
pub fn undecided(tx: &Tx<Team>) -> Result<Vec<Topic>> {
    Ok([newest(tx, Activity::Undecided, u32::MAX)?, emergencies(tx)?].concat())
}

/// Every emergency and up to `limit` other topics that are not closed, oldest change first, and how
/// many are left out. The decided ones are left out first.
pub(crate) fn foremost(tx: &Tx<Team>, limit: u32) -> Result<(Vec<Topic>, usize)> {
    let mut topics = newest(tx, Activity::Undecided, limit)?;
    topics.extend(newest(tx, Activity::Decided, limit - topics.len() as u32)?);
    let is_whole = topics.len() < limit as usize;
    topics.extend(emergencies(tx)?);
    topics.sort_by_cached_key(|topic| (topic.changed, topic.name.to_string()));
    let count = || tx.one("SELECT count(*) FROM topics WHERE active>0", [], |row| row.get::<_, u32>(0));
    let older = if is_whole { 0 } else { count()?.unwrap_or_default() as usize - topics.len() };
    Ok((topics, older))
}

fn newest(tx: &Tx<Team>, activity: Activity, limit: u32) -> Result<Vec<Topic>> {
    let sql = "SELECT state FROM topics WHERE active=? ORDER BY changed DESC LIMIT ?";
    Ok(tx.all(sql, [activity as u32, limit], Json::first)?.into_iter().rev().collect())
}

/// Every topic, oldest change first.
pub fn all(tx: &Tx<Team>) -> Result<Vec<Topic>> {
    tx.all("SELECT state FROM topics ORDER BY changed, name", [], Json::first)
}

pub(crate) fn load(tx: &Tx<Team>, name: &TopicName) -> Result<Topic> {
    Ok(get(tx, name)?.unwrap_or_else(|| Topic::new(name.clone(), tx.now())))
}

pub(crate) fn save(tx: &Tx<Team>, topic: &mut Topic) -> Result<()> {
    topic.changed = tx.now();
    let active = match topic.phase {
        Phase::Closed => Activity::Closed,
        _ if topic.emergency.is_some() => Activity::Emergency,
        Phase::Accepted | Phase::Rejected => Activity::Decided,
        _ => Activity::Undecided,
    } as u32;
    let sql = "INSERT INTO topics VALUES (?1,?2,?3,?4)
        ON CONFLICT (name) DO UPDATE SET active=?2, changed=?3, state=?4";
    tx.run(sql, params![topic.name, active, topic.changed, Json(&*topic)]).map(drop)
}
