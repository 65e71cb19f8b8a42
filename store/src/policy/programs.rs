//! `[[programs]]`: a team's own rows in the table of what shell commands write.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

/// What one program writes. Each list of options is kept as one text, separated by spaces.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Program {
    /// The program or script, followed by its subcommand if it has one.
    pub name: String,
    /// Which of its operands it writes.
    pub writes: Writes,
    /// It writes them only with one of these options.
    #[serde(default, deserialize_with = "options")]
    #[schemars(with = "Vec<String>", default = "Vec::<String>::new")]
    pub when: String,
    /// It does not write them with one of these options.
    #[serde(default, deserialize_with = "options")]
    #[schemars(with = "Vec<String>", default = "Vec::<String>::new")]
    pub unless: String,
    /// Options that take a value, which is therefore no operand.
    #[serde(default, deserialize_with = "options")]
    #[schemars(with = "Vec<String>", default = "Vec::<String>::new")]
    pub values: String,
    /// Options whose value is a file that it overwrites.
    #[serde(default, deserialize_with = "options")]
    #[schemars(with = "Vec<String>", default = "Vec::<String>::new")]
    pub outputs: String,
}

/// Which of a program's operands it writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Writes {
    /// None, and no other file.
    Nothing,
    /// It edits each file that is named, as a formatter does.
    Operands,
    /// It overwrites the first.
    First,
    /// It overwrites the last.
    Last,
    /// Files that its command line does not name.
    Unknown,
}

fn options<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let options = Vec::<String>::deserialize(deserializer)?;
    match options.iter().find(|option| !option.starts_with('-') || option.contains([' ', '='])) {
        Some(wrong) => {
            Err(de::Error::custom(format!("{wrong:?} is not one option, such as \"-w\" or \"--fix\"")))
        }
        None => Ok(options.join(" ")),
    }
}
