//! Values that the database holds as JSON text.

use rusqlite::types::{Assign, FromSqlError, ToSql};
use rusqlite::{Error, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) struct Json<T>(pub T);

impl<T: DeserializeOwned> Json<T> {
    /// Reads a row's first column.
    pub fn first(row: &Row) -> rusqlite::Result<T> {
        Ok(serde_json::from_str(&row.get::<_, String>(0)?).map_err(FromSqlError::other)?)
    }
}

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        let text =
            serde_json::to_string(&self.0).map_err(|error| Error::ToSqlConversionFailure(error.into()))?;
        to.assign_transient_text(text)
    }
}
