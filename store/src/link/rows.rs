//! The rows of any shared table as JSON, which is how the server holds them.

use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Team, Tx};

/// One row of a shared table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    /// The table's name.
    pub table: String,
    /// The primary key, as a JSON array.
    pub key: String,
    /// The columns as a JSON object, with bytes in hex. A deleted row has none.
    pub data: Option<String>,
}

/// A table with a primary key. Its names come from the schema, so they are safe in SQL.
pub(super) struct Table {
    pub name: String,
    columns: Vec<Column>,
}

struct Column {
    name: String,
    is_blob: bool,
    in_key: bool,
}

pub(super) struct Tables(pub Vec<Table>);

impl Tables {
    pub fn shared<S>(tx: &Tx<S>) -> Result<Self> {
        let sql =
            "SELECT t.name, c.name, c.type='BLOB', c.pk>0 FROM sqlite_schema t, pragma_table_info(t.name) c
            WHERE t.type='table' ORDER BY t.name, c.cid";
        let mut tables: Vec<Table> = Vec::new();
        for (name, column) in tx.all(sql, [], |row| {
            Ok((
                row.get::<_, String>(0)?,
                Column { name: row.get(1)?, is_blob: row.get(2)?, in_key: row.get(3)? },
            ))
        })? {
            match tables.last_mut().filter(|last| last.name == name) {
                Some(table) => table.columns.push(column),
                None => tables.push(Table { name, columns: vec![column] }),
            }
        }
        tables.retain(|table| table.key().next().is_some());
        Ok(Self(tables))
    }

    pub fn named(&self, name: &str) -> Result<&Table> {
        self.0.iter().find(|table| table.name == name).ok_or_else(|| {
            Error::undecided(
                format_args!("the team has a table {name:?} that this Pact lacks"),
                "install the newer release",
            )
        })
    }
}

fn joined(parts: impl Iterator<Item = String>, by: &str) -> String {
    parts.collect::<Vec<_>>().join(by)
}

impl Table {
    fn key(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(|column| column.in_key).map(|column| &*column.name)
    }

    fn has_key(&self) -> String {
        joined(self.key().enumerate().map(|(index, name)| format!("{name}=?1->>{index}")), " AND ")
    }

    /// The SQL that gives a row's JSON.
    pub fn as_json(&self) -> String {
        let pair = |Column { name, is_blob, .. }: &Column| match is_blob {
            true => format!("'{name}',hex({name})"),
            false => format!("'{name}',{name}"),
        };
        format!("json_object({})", joined(self.columns.iter().map(pair), ","))
    }

    pub fn get<S>(&self, tx: &Tx<S>, key: String) -> Result<Row> {
        let sql = format!("SELECT {} FROM {} WHERE {}", self.as_json(), self.name, self.has_key());
        Ok(Row { table: self.name.clone(), data: tx.one(&sql, [&key], |row| row.get(0))?, key })
    }

    /// Inserts the row with this JSON. `on_conflict` is SQLite's `REPLACE` or `IGNORE`.
    pub fn insert(&self, tx: &Tx<Team>, data: &str, on_conflict: &str) -> Result<()> {
        let value = |Column { name, is_blob, .. }: &Column| match is_blob {
            true => format!("unhex(?1->>'{name}')"),
            false => format!("?1->>'{name}'"),
        };
        let values = joined(self.columns.iter().map(value), ",");
        tx.run(&format!("INSERT OR {on_conflict} INTO {} VALUES ({values})", self.name), [data]).map(drop)
    }

    pub fn delete(&self, tx: &Tx<Team>, key: &str) -> Result<()> {
        tx.run(&format!("DELETE FROM {} WHERE {}", self.name, self.has_key()), params![key]).map(drop)
    }

    /// Starts or stops noting in `unsent_rows` the key of each row that changes.
    pub fn track(&self, tx: &Tx<Team>, on: bool) -> Result<()> {
        let name = &self.name;
        for (event, sides) in [("insert", &["NEW"][..]), ("update", &["OLD", "NEW"]), ("delete", &["OLD"])] {
            let key = |side: &&str| {
                format!(
                    "('{name}', json_array({}))",
                    joined(self.key().map(|column| format!("{side}.{column}")), ",")
                )
            };
            let keys = joined(sides.iter().map(key), ",");
            let trigger = format!("track_{name}_{event}");
            tx.execute_batch(&match on {
                true => format!("CREATE TRIGGER IF NOT EXISTS {trigger} AFTER {event} ON {name} BEGIN INSERT INTO unsent_rows VALUES {keys}; END"),
                false => format!("DROP TRIGGER IF EXISTS {trigger}"),
            })?;
        }
        Ok(())
    }
}
