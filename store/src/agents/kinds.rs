//! The small values that describe an agent.

use std::fmt;
use std::str::FromStr;

use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::{Error, Harness, Sha256};

crate::stored_as_text!(Name, Role, Vendor, Presence);

/// An agent's identity. It comes from the harness's session id, so it is the same in every store,
/// and unlike a name it never passes to another agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct AgentId(i64);

impl AgentId {
    /// The person at the terminal.
    pub const HUMAN: Self = Self(0);

    /// The id of a session or of a subagent. It has 53 bits, so any JSON reader keeps it exact.
    pub fn of(harness: Harness, session: &str) -> Self {
        let digest = Sha256::of(format!("{harness} {session}"));
        Self(digest.bytes()[..7].iter().fold(0, |id, byte| id << 8 | i64::from(*byte)) >> 3)
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl ToSql for AgentId {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        to.assign_int(self.0)
    }
}

impl FromSql for AgentId {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self)
    }
}

/// What an agent is called, in lower case. Its letters are safe in a shell, a file name or a prompt.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, schemars::JsonSchema)]
#[schemars(inline)]
pub struct Name(pub(super) String);

impl Name {
    /// How the name of an instance in a ping-pong folder begins.
    pub const PING_PONG: &str = "pp.";
    /// How the name of an agent in the Telegram chat begins.
    pub const TELEGRAM: &str = "tg.";

    /// The name of the person at the terminal.
    pub fn human() -> Self {
        Self("human".into())
    }

    /// The name's text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether no agent may take this name: the human's, everyone's, Pact's own, or an outsider's.
    pub fn is_reserved(&self) -> bool {
        matches!(self.as_str(), "human" | "all" | "pact")
            || [Self::PING_PONG, Self::TELEGRAM].iter().any(|prefix| self.0.starts_with(prefix))
    }
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        word(text, "name").map(Self)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

fn word(text: &str, what: &str) -> Result<String, Error> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    if text.len() <= 64 && text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.chars().all(allowed)
    {
        return Ok(text.to_ascii_lowercase());
    }
    Err(Error::usage(
        format_args!("{text:?} is not a {what}: use up to 64 letters, digits, `.`, `_` and `-`"),
        "start with a letter or a digit",
    ))
}

/// What an agent may do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Role {
    /// Writes files.
    #[default]
    Implementer,
    /// Reads, runs tests and gives verdicts.
    Reviewer,
    /// Reads, and rules on topics that are stuck.
    Arbiter,
}

impl Role {
    /// Whether the hook denies this role's writes to the project.
    pub fn is_read_only(self) -> bool {
        self != Self::Implementer
    }
}

/// Whether an agent's session is still there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Presence {
    /// In a turn.
    Working,
    /// Between turns.
    Idle,
    /// Between the two events of a `/clear`, after which it has a new session id.
    Clearing,
    /// Its session is over. A resumed session comes back.
    Ended,
}

/// The company that made a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vendor(String);

/// Vendors, and how the words in their models' names begin.
const MODELS: &[(&str, &[&str])] = &[
    ("anthropic", &["claude", "opus", "sonnet", "haiku"]),
    ("deepseek", &["deepseek"]),
    ("openai", &["gpt", "codex", "o1", "o3", "o4"]),
    ("google", &["gemini", "gemma"]),
    ("xai", &["grok"]),
    ("alibaba", &["qwen"]),
    ("moonshot", &["kimi"]),
    ("zhipu", &["glm"]),
    ("mistral", &["mistral", "codestral", "devstral"]),
    ("meta", &["llama"]),
];

impl Vendor {
    /// The vendor of `model`, or of the harness when no model is named. A model that Pact does
    /// not know has no vendor: a harness can be pointed at anyone's.
    pub fn of(harness: Harness, model: Option<&str>) -> Option<Self> {
        let model = match (model, harness) {
            (Some(model), _) => model.to_ascii_lowercase(),
            (None, Harness::Claude | Harness::Codex | Harness::Gemini) => harness.to_string(),
            (None, _) => return None,
        };
        let named = |start: &&str| {
            model.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word.starts_with(start))
        };
        MODELS.iter().find(|(_, starts)| starts.iter().any(named)).map(|(vendor, _)| Self((*vendor).into()))
    }
}

impl FromStr for Vendor {
    type Err = Error;

    /// A model's name stands for its vendor, so that `claude` cannot pass as other than `anthropic`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let text = word(text, "vendor")?;
        if MODELS.iter().any(|(vendor, _)| *vendor == text) {
            return Ok(Self(text));
        }
        Ok(Self::of(Harness::Script, Some(&text)).unwrap_or(Self(text)))
    }
}

impl fmt::Display for Vendor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_decides_the_vendor() {
        for (harness, model, vendor) in [
            (Harness::Claude, None, Some("anthropic")),
            (Harness::Codex, None, Some("openai")),
            (Harness::Codex, Some("us.anthropic.claude-opus-5-v1:0"), Some("anthropic")),
            (Harness::Claude, Some("openrouter/GPT-5.5"), Some("openai")),
            (Harness::Codex, Some("house-model"), None),
            (Harness::Script, None, None),
        ] {
            assert_eq!(Vendor::of(harness, model).map(|v| v.0).as_deref(), vendor, "{model:?}");
        }
    }
}
