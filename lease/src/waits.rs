//! Telling whoever was denied a file when it comes free.

use std::time::Duration;

use pact_store::text::quoted;
use pact_store::{Agent, AgentId, Local, RepoPath, Result, Timestamp, Tx};
use pact_talk::bell;
use rusqlite::params;

use crate::holders::Survey;
use crate::{LeaseKind, lease};

/// After this long, the agent has surely moved on.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(4 * 3600);

pub(crate) fn add(tx: &Tx<Local>, agent: &Agent, path: &RepoPath) -> Result<()> {
    remove(tx, agent.id, path, tx.repo().tree())?;
    tx.run("INSERT INTO waits VALUES (?,?,?,?)", params![agent.id, path, tx.repo().tree(), tx.now()])
        .map(drop)
}

pub(crate) fn remove(tx: &Tx<Local>, agent: AgentId, path: &RepoPath, tree: &str) -> Result<()> {
    tx.run("DELETE FROM waits WHERE agent=? AND path=? AND tree=?", params![agent, path, tree]).map(drop)
}

/// Tells each waiting agent whose file nobody else holds any more.
pub fn ring(tx: &Tx<Local>) -> Result<()> {
    let waits: Vec<(AgentId, RepoPath, String, Timestamp)> =
        tx.all("SELECT * FROM waits", [], |row| row.try_into())?;
    let mut survey = Survey::new(tx);
    for (id, path, tree, since) in waits {
        let waiting = survey.live(id)?.filter(|_| tx.now().since(since) < FORGOTTEN_AFTER).cloned();
        if let Some(agent) = waiting {
            let mut leases = lease::around(tx, &path)?;
            leases.retain(|lease| {
                let in_the_way = lease.covers(tx, &path)
                    || lease.scope.as_ref().is_some_and(|scope| scope.path.is_within(&path));
                (lease.kind == LeaseKind::Claim || lease.tree == tree)
                    && !agent.may_use(lease.agent)
                    && in_the_way
            });
            if !survey.standing(leases)?.is_empty() {
                continue;
            }
            bell::ring_with(
                tx,
                &agent,
                &format!("{} is free now. Read it again before you change it.", quoted(&path)),
            )?;
        }
        remove(tx, id, &path, &tree)?;
    }
    Ok(())
}
