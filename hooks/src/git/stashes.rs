//! Whose each stash entry is. All worktrees share one stack, and git records no owner.
//!
//! This is a small file beside the store and not a table, since every table slows every hook call.
//! It is read and written only under the store's write lock.

use std::collections::BTreeMap;
use std::fs;

use pact_store::{AgentId, Local, Replacement, Result, Tx, calls};
use serde::{Deserialize, Serialize};

use super::history::History;

const FILE: &str = "stashes.json";

#[derive(Default, Serialize, Deserialize)]
struct Stashes {
    /// Every entry that was there at the last look, with its owner if an agent made it.
    owners: BTreeMap<String, Option<AgentId>>,
    /// The agents with a call under way that stashes, oldest first.
    expected: Vec<AgentId>,
}

impl Stashes {
    /// A damaged file only loses the owners, and the next change writes a whole one.
    fn load(tx: &Tx<Local>) -> Self {
        let bytes = fs::read(tx.repo().state_dir().join(FILE)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// Gives the entries made since the last look to those who were stashing, in order.
    fn look(&mut self, tx: &Tx<Local>) {
        let (mut stashing, mut owners) = (self.expected.iter().copied(), BTreeMap::new());
        for entry in History(tx.repo()).stash().iter().rev() {
            let known = self.owners.get(entry.as_str()).copied();
            let owner = known.unwrap_or_else(|| stashing.next().or(self.expected.last().copied()));
            owners.insert(entry.as_str().into(), owner);
        }
        self.owners = owners;
    }

    fn save(&self, tx: &Tx<Local>) -> Result<()> {
        let json = serde_json::json!(self).to_string();
        Replacement::in_store(&tx.repo().state_dir().join(FILE), json.as_bytes())?.commit()
    }

    /// A call that the user refused has no post event, but the next prompt closes it.
    fn drop_abandoned(&mut self, tx: &Tx<Local>) {
        self.expected.retain(|agent| calls::open(tx, *agent).is_ok_and(|open| !open.is_empty()));
    }
}

/// Notes that `agent` is about to stash.
pub fn expect(tx: &Tx<Local>, agent: AgentId) -> Result<()> {
    let mut stashes = Stashes::load(tx);
    stashes.drop_abandoned(tx);
    stashes.look(tx);
    stashes.expected.push(agent);
    stashes.save(tx)
}

/// Gives `agent` the entries that its call has made, if it was expected to make any.
pub fn collect(tx: &Tx<Local>, agent: AgentId) -> Result<()> {
    let mut stashes = Stashes::load(tx);
    if !stashes.expected.contains(&agent) {
        return Ok(());
    }
    // Of several calls under way, the one that has ended is sure to have stashed.
    stashes.expected.sort_by_key(|other| *other != agent);
    stashes.look(tx);
    stashes.expected.retain(|other| *other != agent);
    stashes.save(tx)
}

/// The entries, newest first, each with its id and owner.
pub fn list(tx: &Tx<Local>) -> Vec<(String, Option<AgentId>)> {
    let mut stashes = Stashes::load(tx);
    stashes.drop_abandoned(tx);
    stashes.look(tx);
    let owned = |id: &str| (id.into(), stashes.owners.get(id).copied().flatten());
    History(tx.repo()).stash().iter().map(|entry| owned(entry.as_str())).collect()
}
