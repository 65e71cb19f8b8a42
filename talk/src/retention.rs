//! Which old messages are removed, so that the store stays bounded.

use pact_store::{Result, Team, Tx};

use crate::{Verb, marks, message};

/// This many of the newest messages are always kept.
const KEPT: i64 = 100_000;
/// The older ones are looked at once in this many messages.
const PRUNE_EVERY: i64 = 500;

/// Old messages that nothing rests on: all have read them, nobody owes an answer, and their topic
/// has no standing proposal. A bridge knows by `source` that it has taken a message in.
const SPENT: &str = "SELECT id FROM messages WHERE id<=? AND source IS NULL
    AND NOT EXISTS (SELECT 1 FROM deliveries WHERE message=id AND state!='acknowledged')
    AND id NOT IN (SELECT message FROM debts)
    AND NOT EXISTS (SELECT 1 FROM topics WHERE name=topic AND active>0 AND state->>'proposal'<=id)";

/// Called with each new message's id. A verdict is never removed.
pub(crate) fn prune(tx: &Tx<Team>, newest: i64) -> Result<()> {
    if newest % PRUNE_EVERY != 0 {
        return Ok(());
    }
    for id in tx.all(SPENT, [newest - KEPT], |row| row.get::<_, i64>(0))? {
        if matches!(message::get(tx, id)?.envelope.verb, Verb::Accept | Verb::Block) {
            continue;
        }
        tx.run("DELETE FROM messages WHERE id=?", [id])?;
        tx.run("DELETE FROM deliveries WHERE message=?", [id])?;
        tx.run("DELETE FROM withdrawals WHERE message=?", [id])?;
        marks::remove_all(tx, &format!("answered {id} "))?;
    }
    Ok(())
}
