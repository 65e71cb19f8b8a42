//! What Pact itself has to tell an agent, held until that agent's next hook event.
//!
//! A notice goes into a model's prompt, so it holds Pact's own words, names and quoted paths, and
//! never text that another agent wrote.

use rusqlite::params;

use crate::{Agent, AgentId, Local, Result, Tx};

/// Leaves `text` for an agent, unless the same text already waits.
pub fn post(tx: &Tx<Local>, to: AgentId, text: &str) -> Result<()> {
    let sql = "INSERT INTO notices SELECT ?1, ?2 WHERE NOT EXISTS (SELECT 1 FROM notices WHERE agent=?1 AND text=?2)";
    tx.run(sql, params![to, text])?;
    flag(tx, to)
}

/// Makes the agent's next hook event look for what waits, here and in the team's database.
pub fn flag(tx: &Tx<Local>, to: AgentId) -> Result<()> {
    tx.run("UPDATE agents SET notified=1 WHERE id=?", [to]).map(drop)
}

/// Removes and returns what waits for `agent`, oldest first. It costs no query when nothing does.
pub fn take(tx: &Tx<Local>, agent: &Agent) -> Result<Vec<String>> {
    if !agent.notified {
        return Ok(Vec::new());
    }
    let texts =
        tx.all("SELECT text FROM notices WHERE agent=? ORDER BY rowid", [agent.id], |row| row.get(0))?;
    tx.run("DELETE FROM notices WHERE agent=?", [agent.id])?;
    tx.run("UPDATE agents SET notified=0 WHERE id=?", [agent.id])?;
    Ok(texts)
}
