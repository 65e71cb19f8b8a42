//! Topics in the team's database.

use pact_store::{Result, Team, Tx};
use rusqlite::params;

use super::{Phase, Topic};
use crate::TopicName;
use crate::json::Json;

/// The topic with this name, if anything has moved it.
pub fn get(tx: &Tx<Team>, name: &TopicName) -> Result<Option<Topic>> {
    tx.one("SELECT state FROM topics WHERE name=?1", [name], Json::first)
}

/// The topics that are not closed, oldest change first.
pub fn active(tx: &Tx<Team>) -> Result<Vec<Topic>> {
    tx.all("SELECT state FROM topics WHERE active=1 ORDER BY changed, name", [], Json::first)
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
    let active = i64::from(topic.phase != Phase::Closed);
    let sql = "INSERT INTO topics VALUES (?1,?2,?3,?4)
        ON CONFLICT (name) DO UPDATE SET active=?2, changed=?3, state=?4";
    tx.run(sql, params![topic.name, active, topic.changed, Json(&*topic)]).map(drop)
}
