//! What the journal holds.

use std::fmt;
use std::str::FromStr;

use pact_store::{Agent, AgentId, Error, Result, Sha256, Timestamp};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

pact_store::stored_as_text!(Class, Status);

/// An entry can never be removed, so a pasted log must not become one.
const MAX_ENTRY_BYTES: usize = 64 * 1024;
const MAX_CLASS_CHARS: usize = 64;

/// Who writes an entry.
#[derive(Clone, Copy, Debug)]
pub enum Actor<'a> {
    /// Pact itself, about something that it saw.
    Pact,
    /// An agent or the human.
    Agent(&'a Agent),
}

/// The kind of a failure, as lower-case words joined by `-`, however it was typed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Class(String);

impl Class {
    /// The class's text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the two might name one thing: a near spelling, or half of their words shared.
    pub(crate) fn resembles(&self, other: &Self) -> bool {
        let alike =
            |a: &str, b: &str| a == b || (a.len().min(b.len()) > 3 && strsim::jaro_winkler(a, b) > 0.88);
        let shared = self.0.split('-').filter(|a| other.0.split('-').any(|b| alike(a, b))).count();
        let most = self.0.split('-').count().max(other.0.split('-').count());
        shared * 2 >= most || strsim::normalized_damerau_levenshtein(&self.0, &other.0) > 0.75
    }
}

impl FromStr for Class {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_lowercase();
        let words: Vec<_> =
            lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let class = words.join("-");
        if (1..=MAX_CLASS_CHARS).contains(&class.chars().count()) {
            return Ok(Self(class));
        }
        Err(Error::usage(
            format_args!("a class has 1 to {MAX_CLASS_CHARS} letters and digits"),
            "name the kind of failure in a few words, such as stale-cache",
        ))
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// One failure that someone saw.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// Its kind.
    pub class: Class,
    /// What happened.
    pub text: String,
    /// When it happens.
    pub conditions: Option<String>,
    /// The files or components involved.
    pub parts: Vec<String>,
    /// The suspected cause.
    pub guess: Option<String>,
}

impl Finding {
    /// A finding with no conditions, parts or guess.
    pub fn new(class: &str, text: impl Into<String>) -> Result<Self> {
        Ok(Self {
            class: class.parse()?,
            text: text.into(),
            conditions: None,
            parts: Vec::new(),
            guess: None,
        })
    }
}

/// Where a finding stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Status {
    /// Nothing has been done.
    #[default]
    Open,
    /// Its cause is gone. It still counts in its family.
    Fixed,
    /// The team lives with it. It still counts in its family.
    WontFix,
    /// It did not happen, and does not count.
    Withdrawn,
}

/// The fields of a finding that a later entry replaces.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Amendment {
    pub class: Option<Class>,
    pub text: Option<String>,
    pub conditions: Option<String>,
    pub parts: Option<Vec<String>>,
    pub guess: Option<String>,
    pub status: Option<Status>,
}

impl Amendment {
    /// Whether it could make a failure vanish from the list or from its family's count.
    pub(crate) fn rewrites(&self) -> bool {
        self.class.is_some() || self.text.is_some() || self.status == Some(Status::Withdrawn)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Event {
    Finding(Finding),
    Amendment { finding: i64, amendment: Amendment },
    Merge { classes: Vec<Class>, into: Class },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub at: Timestamp,
    pub actor: String,
    pub actor_id: Option<AgentId>,
    /// For an imported entry, its hash in the journal where it was first written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Sha256>,
    pub event: Event,
}

impl Entry {
    pub fn new(at: Timestamp, actor: Actor, event: Event) -> Result<Self> {
        let text = match &event {
            Event::Finding(finding) => Some(&finding.text),
            Event::Amendment { amendment, .. } => amendment.text.as_ref(),
            Event::Merge { .. } => None,
        };
        if text.is_some_and(|text| text.trim().is_empty()) {
            return Err(Error::usage("the finding has no text", "say what happened"));
        }
        let (actor, actor_id) = match actor {
            Actor::Pact => ("pact".into(), None),
            Actor::Agent(agent) => (agent.name.to_string(), Some(agent.id)),
        };
        let entry = Self { at, actor, actor_id, origin: None, event };
        if actor_id.is_some() && entry.text().len() > MAX_ENTRY_BYTES {
            return Err(Error::refused(
                format_args!("an entry holds at most {} KB", MAX_ENTRY_BYTES / 1024),
                "put the long text in a file, and name that file with --part",
            ));
        }
        Ok(entry)
    }

    /// The text that is stored and hashed.
    pub fn text(&self) -> String {
        serde_json::to_string(self).expect("an entry has only string keys")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_that_may_mean_one_thing_resemble_each_other() {
        let resembles = |a: &str, b: &str| a.parse::<Class>().unwrap().resembles(&b.parse().unwrap());
        assert!(resembles("stale-cache", "Cache is stale"));
        assert!(resembles("flaky_tests", "flakey-test"));
        assert!(resembles("timeout", "time-out"));
        assert!(!resembles("stale-cache", "wrong-import"));
        assert!(!resembles("race", "trace-lost-in-ci"));
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]

        #[test]
        fn a_stored_class_reads_back_the_same(typed in "\\PC{0,40}") {
            if let Ok(class) = typed.parse::<Class>() {
                assert_eq!(class.as_str().parse(), Ok(class.clone()));
            }
        }
    }
}
