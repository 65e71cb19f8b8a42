//! Fitting the conversation of a store that joins a team into the team's.

use std::collections::HashMap;

use pact_store::link::copy;
use pact_store::{Name, Result, Team, Tx};
use serde_json::{Value, json};

use crate::Envelope;
use crate::message::last_id;

/// The columns that hold a message's id.
const MESSAGE_IDS: [(&str, &str); 4] = [
    ("deliveries", "message"),
    ("debts", "message"),
    ("withdrawals", "message"),
    ("withdrawals", "correction"),
];

/// The columns that hold an agent's name.
const NAMES: [(&str, &str); 5] = [
    ("deliveries", "recipient"),
    ("debts", "debtor"),
    ("debts", "creditor"),
    ("plans", "agent"),
    ("budgets", "agent"),
];

/// The inherited messages, once they are in the team's table.
pub struct Adoption<'a> {
    /// Their old ids, and their ids in the team.
    ids: HashMap<i64, i64>,
    /// The id of the team's last message before them.
    last_known: i64,
    renamed: &'a [(Name, Name)],
}

impl<'a> Adoption<'a> {
    /// Adds the inherited messages that the team lacks, after its own. `renamed` pairs the names that
    /// had to change with the new ones.
    pub fn of_messages(tx: &Tx<Team>, renamed: &'a [(Name, Name)]) -> Result<Self> {
        let add = copy::adder(tx)?;
        let mut adoption = Self { ids: HashMap::new(), last_known: last_id(tx)?, renamed };
        let mut known: HashMap<_, Vec<i64>> = HashMap::new();
        let sql = "SELECT at, sender_id, id FROM messages";
        for (at, sender, id) in tx.all(sql, [], |row| <(i64, i64, i64)>::try_from(row))? {
            known.entry((Some(at), Some(sender))).or_default().push(id);
        }
        let adopt = |table: &str, mut row: Value| {
            adoption.renumber_references(&mut row["envelope"]);
            let sql = "SELECT id FROM messages WHERE source=?";
            let mut same = tx.one(sql, [row["source"].as_str()], |row| row.get(0))?;
            for id in known.get(&(row["at"].as_i64(), row["sender_id"].as_i64())).into_iter().flatten() {
                let sql = "SELECT id FROM messages WHERE id=? AND envelope=?";
                same = same.or(tx.one(sql, (id, row["envelope"].as_str()), |row| row.get(0))?);
            }
            let id = same.map_or_else(|| last_id(tx).map(|last| last + 1), Ok)?;
            adoption.ids.extend(row["id"].as_i64().map(|old| (old, id)));
            row["id"] = json!(id);
            add(table, &row)
        };
        copy::inherited(tx, |table| table == "messages", adopt)?;
        Ok(adoption)
    }

    /// Readies an inherited row of any other table to be added. What waits for a renamed agent goes
    /// to its new name, and of two states of one topic the newer stands.
    pub fn fit(&self, tx: &Tx<Team>, table: &str, row: &mut Value) -> Result<()> {
        for (_, column) in MESSAGE_IDS.iter().filter(|(name, _)| *name == table) {
            self.renumber(&mut row[column]);
        }
        let is_new = row.get("message").and_then(Value::as_i64).is_none_or(|id| id > self.last_known);
        for (_, column) in NAMES.iter().filter(|(name, _)| is_new && *name == table) {
            if let Some((_, new)) = self.renamed.iter().find(|(old, _)| row[column] == old.as_str()) {
                row[column] = json!(new);
            }
        }
        if table == "topics" {
            let mut state = copy::parse(row["state"].as_str().unwrap_or_default())?;
            self.renumber(&mut state["proposal"]);
            row["state"] = json!(state.to_string());
            let sql = "DELETE FROM topics WHERE name=? AND changed<?";
            tx.run(sql, (row["name"].as_str(), row["changed"].as_i64()))?;
        }
        Ok(())
    }

    fn renumber(&self, id: &mut Value) {
        if let Some(new) = id.as_i64().and_then(|old| self.ids.get(&old)) {
            *id = json!(new);
        }
    }

    fn renumber_references(&self, text: &mut Value) {
        let Some(mut envelope) = text.as_str().and_then(|text| text.parse::<Envelope>().ok()) else { return };
        let mut changed = false;
        for (_, id) in envelope.fields.iter_mut().filter(|(key, _)| key == "reply_to" || key == "withdraws") {
            if let Some(new) = id.parse().ok().and_then(|old| self.ids.get(&old).filter(|new| **new != old)) {
                (*id, changed) = (new.to_string(), true);
            }
        }
        if changed {
            *text = json!(envelope.to_string());
        }
    }
}
