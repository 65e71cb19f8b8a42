//! Text at Pact's edges: values stored as text, and outside text made safe to print.

use std::borrow::Cow;

use rusqlite::Row;
use rusqlite::types::{Assign, FromSqlError, ToSql};
use serde::Serialize;
use serde::de::DeserializeOwned;
#[doc(hidden)]
pub use {rusqlite, serde};

/// Stores a type with `Display` and `FromStr` as text, in SQLite and in JSON.
#[macro_export]
macro_rules! stored_as_text {
    ($($type:ty),+) => {$(const _: () = {
        use $crate::text::rusqlite::{self, types};
        use $crate::text::serde;

        impl types::ToSql for $type {
            fn to_sql(&self, to: types::Assign) -> rusqlite::Result<()> {
                to.assign_transient_text(self.to_string())
            }
        }

        impl types::FromSql for $type {
            fn column_result(value: types::ValueRef<'_>) -> types::FromSqlResult<Self> {
                value.as_str()?.parse().map_err(types::FromSqlError::other)
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, to: S) -> ::std::result::Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> ::std::result::Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(from)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };)+};
}

/// A value that a column holds as JSON.
pub struct Json<T>(pub T);

impl<T: DeserializeOwned> Json<T> {
    /// Reads a row's first column.
    pub fn first(row: &Row) -> rusqlite::Result<T> {
        Self::at(row, 0)
    }

    /// Reads this `column` of a row.
    pub fn at(row: &Row, column: usize) -> rusqlite::Result<T> {
        Ok(serde_json::from_str(&row.get::<_, String>(column)?).map_err(FromSqlError::other)?)
    }
}

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        to.assign_transient_text(text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?)
    }
}

/// Spells out whatever could steer a terminal or reorder its text. Newlines and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, |c| steers(c) && !matches!(c, '\n' | '\t'))
}

/// Like [`printable`], for a value that must not pass for further lines of output.
pub fn one_line(text: &str) -> Cow<'_, str> {
    escape(text, steers)
}

/// A path or name as one word of a shell command, on one line.
pub fn quoted(word: impl std::fmt::Display) -> String {
    let word = word.to_string();
    let word = one_line(&word);
    let dot = if word.starts_with('-') { "./" } else { "" };
    format!("{dot}{}", shlex::try_quote(&word).unwrap_or_default())
}

fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, unsafe_char: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&unsafe_char) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if unsafe_char(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_escapes_are_spelled_out() {
        assert_eq!(printable("é\x1b[2J\r\u{202e}\n"), "é\\u{1b}[2J\\r\\u{202e}\n");
        assert_eq!(one_line("a\nb"), "a\\nb");
    }
}
