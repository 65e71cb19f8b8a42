//! Merging what a store held before it joined into the team's state. Doing it twice adds nothing.

use std::collections::HashMap;

use pact_store::link::copy;
use pact_store::{Error, Name, Result, Team, Tx};
use pact_talk::Envelope;
use serde_json::{Value, json};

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

/// Old ids of messages, and their ids in the team.
#[derive(Default)]
struct Numbers(HashMap<i64, i64>);

impl Numbers {
    fn update(&self, id: &mut Value) {
        if let Some(new) = id.as_i64().and_then(|old| self.0.get(&old)) {
            *id = json!(new);
        }
    }
}

fn parse(json: &str) -> Result<Value> {
    serde_json::from_str(json).map_err(|error| {
        Error::undecided(format_args!("a stored row cannot be read: {error}"), "run `pact doctor`")
    })
}

fn next(tx: &Tx<Team>, sql: &str) -> Result<i64> {
    Ok(tx.one(sql, [], |row| row.get::<_, Option<i64>>(0))?.flatten().unwrap_or_default() + 1)
}

/// Adds the inherited rows. Messages, artifacts and findings come after the team's own. Of two
/// states of one topic the newer stands, and of any other two rows with one key the team's.
/// What waits for an agent that was `renamed` goes to its new name.
pub fn inherited(tx: &Tx<Team>, renamed: &[(Name, Name)]) -> Result<()> {
    let first_new = next(tx, "SELECT max(id) FROM messages")?;
    let (add, numbers) = (copy::adder(tx)?, messages(tx)?);
    let (mut journal, mut verdicts) = (Vec::new(), Vec::new());
    copy::inherited(tx, |table, data| {
        let mut row = match table {
            "messages" => return Ok(()),
            "journal" => {
                journal.push(data.to_owned());
                return Ok(());
            }
            _ => parse(data)?,
        };
        for (_, column) in MESSAGE_IDS.iter().filter(|(name, _)| *name == table) {
            numbers.update(&mut row[column]);
        }
        if table == "verdicts" {
            verdicts.extend(row["verdict"].as_str().map(String::from));
            return Ok(());
        }
        let is_new = row.get("message").and_then(Value::as_i64).is_none_or(|id| id >= first_new);
        for (_, column) in NAMES.iter().filter(|(name, _)| is_new && *name == table) {
            if let Some((_, new)) = renamed.iter().find(|(old, _)| row[column] == old.as_str()) {
                row[column] = json!(new);
            }
        }
        if table == "artifacts" {
            row["position"] = json!(next(tx, "SELECT max(position) FROM artifacts")?);
        }
        if table == "topics" {
            let mut state = parse(row["state"].as_str().unwrap_or_default())?;
            numbers.update(&mut state["proposal"]);
            row["state"] = json!(state.to_string());
            tx.run(
                "DELETE FROM topics WHERE name=? AND changed<?",
                (row["name"].as_str(), row["changed"].as_i64()),
            )?;
        }
        add(table, &row.to_string())
    })?;
    verdicts.iter().try_for_each(|json| pact_verify::verdicts::adopt(tx, json))?;
    pact_journal::adopt(tx, &journal)
}

fn messages(tx: &Tx<Team>) -> Result<Numbers> {
    let (add, mut numbers) = (copy::adder(tx)?, Numbers::default());
    let mut known: HashMap<_, Vec<i64>> = HashMap::new();
    for (at, sender, id) in
        tx.all("SELECT at, sender_id, id FROM messages", [], |row| <(i64, i64, i64)>::try_from(row))?
    {
        known.entry((Some(at), Some(sender))).or_default().push(id);
    }
    copy::inherited(tx, |table, data| {
        if table != "messages" {
            return Ok(());
        }
        let mut row = parse(data)?;
        if let Some(mut envelope) = row["envelope"].as_str().and_then(|text| text.parse::<Envelope>().ok()) {
            let mut changed = false;
            for (_, value) in
                envelope.fields.iter_mut().filter(|(key, _)| key == "reply_to" || key == "withdraws")
            {
                if let Some(new) =
                    value.parse().ok().and_then(|old| numbers.0.get(&old).filter(|new| **new != old))
                {
                    (*value, changed) = (new.to_string(), true);
                }
            }
            if changed {
                row["envelope"] = json!(envelope.to_string());
            }
        }
        let mut same =
            tx.one("SELECT id FROM messages WHERE source=?", [row["source"].as_str()], |row| row.get(0))?;
        for id in known.get(&(row["at"].as_i64(), row["sender_id"].as_i64())).into_iter().flatten() {
            same = same.or(tx.one(
                "SELECT id FROM messages WHERE id=? AND envelope=?",
                (id, row["envelope"].as_str()),
                |row| row.get(0),
            )?);
        }
        let id = same.map_or_else(|| next(tx, "SELECT max(id) FROM messages"), Ok)?;
        numbers.0.extend(row["id"].as_i64().map(|old| (old, id)));
        row["id"] = json!(id);
        add("messages", &row.to_string())
    })?;
    Ok(numbers)
}
