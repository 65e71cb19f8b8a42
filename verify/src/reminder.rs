//! The reminder to propose, for an implementer that is about to end its turn.

use pact_lease::claims;
use pact_store::text::quoted;
use pact_store::{Agent, RepoPath, Result, Role, Store, agents};
use rusqlite::params;

use crate::content::{self, Content};
use crate::{Artifact, artifacts};

/// How many of the session's proposals can hold its uncommitted files.
const PROPOSALS: u32 = 200;
const FILES_NAMED: usize = 3;

/// What to tell `agent` if it has changes under a claim that no proposal holds, while a reviewer
/// is here. It is said once for each claim, and once more after each proposal. Without a claim and
/// a reviewer this costs two local queries. Call it outside any transaction.
pub fn unproposed(store: &Store, agent: &Agent) -> Result<Option<String>> {
    if agent.role != Role::Implementer || agent.parent.is_some() {
        return Ok(None);
    }
    let situation = store.local().read(|tx| {
        let Some(claim) = claims::of(tx, agent)?.into_iter().max_by_key(|claim| claim.since) else {
            return Ok(None);
        };
        let reviews = |other: &Agent| other.role == Role::Reviewer && other.family() != agent.id;
        Ok(agents::live(tx)?.into_iter().find(reviews).map(|reviewer| (claim, reviewer)))
    })?;
    let Some((claim, reviewer)) = situation else { return Ok(None) };

    let (proposals, last) = store.team()?.read(|tx| {
        let last = tx.one("SELECT occasion FROM reminders WHERE agent=?1", [agent.id], |row| row.get(0))?;
        Ok((artifacts::standing(tx, Some(agent.id), PROPOSALS)?, last))
    })?;
    let newest = proposals.last().map(|artifact| artifact.sha256.to_string()).unwrap_or_default();
    let occasion = format!("{} {newest}", claim.since.millis());
    if last.as_ref() == Some(&occasion) {
        return Ok(None);
    }
    let files = unfrozen(store, agent, &proposals)?;
    if files.is_empty() {
        return Ok(None);
    }
    let sql = "INSERT INTO reminders VALUES (?1, ?2) ON CONFLICT (agent) DO UPDATE SET occasion=?2";
    store.team()?.write_lazily(|tx| tx.run(sql, params![agent.id, occasion]))?;

    let mut named: Vec<_> = files.iter().take(FILES_NAMED).map(quoted).collect();
    named.extend((files.len() > FILES_NAMED).then(|| format!("{} more", files.len() - FILES_NAMED)));
    Ok(Some(format!(
        "your changes to {} are under a claim and in no proposal, and {} is here to review. If the work \
         is done, run `pact propose TOPIC`. If it is not, say so and end your turn; this is said only once.",
        named.join(", "),
        reviewer.name,
    )))
}

/// The agent's changed files within its claims whose present bytes are in none of `proposals`.
fn unfrozen(store: &Store, agent: &Agent, proposals: &[Artifact]) -> Result<Vec<RepoPath>> {
    let mut files = pact_lease::own_files(store, agent)?;
    let outside = store.local().read(|tx| claims::outside(tx, agent, files.clone()))?;
    files.retain(|path| !outside.contains(path));
    let entries = || proposals.iter().flat_map(|artifact| &artifact.manifest.entries);
    let mut proposed = files.clone();
    proposed.retain(|path| entries().any(|entry| entry.path == *path));
    if !proposed.is_empty() {
        for (path, now) in content::working(store.repo(), &proposed)? {
            let now = now.as_ref().map(Content::version);
            if entries().any(|entry| entry.path == path && entry.after == now) {
                files.retain(|file| *file != path);
            }
        }
    }
    Ok(files)
}
