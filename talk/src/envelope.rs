//! `[from→to][topic][VERB] text`, its `key=value` lines and its body.

use std::fmt;
use std::str::FromStr;

use pact_store::{Error, Name, Result};
use strum::VariantNames;

use crate::Verb;

pact_store::stored_as_text!(Envelope, To, TopicName);

/// The most bytes that one message may have.
pub const MAX_BYTES: usize = 1 << 20;
const MAX_TOPIC: usize = 120;
const EXAMPLE: &str = "write it like this: [claude→codex][retry-limit][CHAT] your text";

/// Whom a message is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum To {
    /// Everyone who is here when it is sent.
    All,
    /// Whoever has this name, now or later.
    One(Name),
}

/// What a conversation is about: one line in lower case, without square brackets.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TopicName(String);

/// A message as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Envelope {
    /// The sender.
    pub from: Name,
    /// The recipient.
    pub to: To,
    /// The topic.
    pub topic: TopicName,
    /// What it does.
    pub verb: Verb,
    /// The rest of the first line.
    pub text: String,
    /// The `key=value` lines, in order. A key may repeat.
    pub fields: Vec<(String, String)>,
    /// What follows the blank line.
    pub body: String,
}

impl Envelope {
    /// An envelope with no fields. Lines of `text` after the first become its body.
    pub fn new(from: &Name, to: To, topic: &TopicName, verb: Verb, text: &str) -> Self {
        let (text, body) = text.split_once('\n').unwrap_or((text, ""));
        let (text, body) = (text.trim().into(), body.into());
        Self { from: from.clone(), to, topic: topic.clone(), verb, text, fields: Vec::new(), body }
    }

    /// Adds a field. Line breaks in `value` become spaces, so it cannot pass for further fields.
    pub fn with(mut self, key: &str, value: impl fmt::Display) -> Self {
        self.fields.push((key.into(), value.to_string().replace(['\r', '\n'], " ").trim().into()));
        self
    }

    /// Adds the field once for each of `values`.
    pub fn with_each(self, key: &str, values: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        values.into_iter().fold(self, |envelope, value| envelope.with(key, value))
    }

    /// Makes `value` the field's only one.
    pub(crate) fn with_only(mut self, key: &str, value: impl fmt::Display) -> Self {
        self.fields.retain(|(name, _)| name != key);
        self.with(key, value)
    }

    /// Adds a field that was typed as `key=value`.
    pub fn with_typed(self, typed: &str) -> Result<Self> {
        let (key, value) = field(typed).ok_or_else(|| {
            let cure = "quote the envelope and its text as one argument; each further one is a key=value";
            Error::usage(format_args!("{typed:?} is not a key=value field"), cure)
        })?;
        Ok(self.with(&key, value))
    }

    /// Every value of a field.
    pub fn values(&self, key: &str) -> impl Iterator<Item = &str> {
        self.fields.iter().filter(move |(name, _)| name == key).map(|(_, value)| &**value)
    }

    /// The first value of a field that is not empty.
    pub fn field(&self, key: &str) -> Option<&str> {
        self.values(key).find(|value| !value.is_empty())
    }

    /// The envelope and the rest of its line.
    pub fn first_line(&self) -> String {
        let Self { from, to, topic, verb, text, .. } = self;
        format!("[{from}→{to}][{topic}][{verb}] {text}").trim_end().into()
    }

    /// The id of the message that a field names.
    pub(crate) fn id_in(&self, key: &str) -> Option<i64> {
        self.field(key)?.trim_start_matches('#').parse().ok()
    }

    /// Refuses an envelope that lacks what its verb must carry, or gives a key a value it cannot have.
    pub(crate) fn check(&self) -> Result<()> {
        let needs = self.verb.needs();
        let has_text = !self.text.is_empty() || !self.body.trim().is_empty();
        let lacking =
            needs.iter().filter(|need| self.field(need.key).is_none() && !(need.or_text && has_text));
        let lacking: Vec<_> = lacking.map(|need| format!("{}= ({})", need.key, need.meaning)).collect();
        if !lacking.is_empty() {
            return Err(self.wrong(format_args!("{} must carry {}", self.verb, lacking.join(" and "))));
        }
        let choices: [(&str, &[&str]); 4] = [
            ("priority", &["P0", "P1", "P2", "P3"]),
            ("tier", &["2"]),
            ("ruling", &["pass"]),
            ("result", &["PASS", "FAIL", "NOT-REPRODUCED"]),
        ];
        for (key, allowed) in
            choices.into_iter().filter(|(key, _)| *key != "result" || self.verb == Verb::Verify)
        {
            let known = |value: &&str| allowed.iter().any(|choice| choice.eq_ignore_ascii_case(value));
            if let Some(value) = self.field(key).filter(|value| !known(value)) {
                return Err(self.wrong(format_args!("{key} is {value:?}, and can be {}", allowed.join(", "))));
            }
        }
        if self.field("basis").is_some() {
            return Err(self.wrong("only Pact sets basis=, which marks a ruling"));
        }
        if self.field("emergency").is_some() && (self.to != To::All || !self.verb.wakes()) {
            let cure = "run `pact budget --emergency 'what happened'`";
            return Err(Error::refused("an emergency goes to ALL, with a verb that wakes", cure));
        }
        Ok(())
    }

    /// A refusal that shows a right envelope for this verb.
    pub(crate) fn wrong(&self, cause: impl fmt::Display) -> Error {
        let (mut text, mut fields) = ("your text", String::new());
        for need in self.verb.needs() {
            if need.or_text {
                text = need.meaning;
            } else {
                fields += &format!(" {}='…'", need.key);
            }
        }
        let line = Self::new(&self.from, self.to.clone(), &self.topic, self.verb, text).first_line();
        Error::refused(cause, format_args!("pact say '{line}'{fields}"))
    }
}

impl FromStr for Envelope {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let wrong = |cause: &dyn fmt::Display| Error::refused(cause, EXAMPLE);
        let typed = typed.strip_prefix('\u{feff}').unwrap_or(typed);
        let (line, mut rest) = typed.split_once('\n').unwrap_or((typed, ""));
        let parts = bracket(line).and_then(|(route, line)| {
            let (topic, line) = bracket(line.trim_start())?;
            Some((route, topic, bracket(line.trim_start())?))
        });
        let (route, topic, (verb, text)) =
            parts.ok_or_else(|| wrong(&"a message has [from→to][topic][VERB] from its first character"))?;
        let (from, to) = (route.split_once('→').or_else(|| route.split_once("->")))
            .ok_or_else(|| wrong(&"the first bracket needs a sender, → or ->, and a recipient"))?;
        let explained = |error: Error| wrong(&error.message);
        let mut envelope = Self::new(
            &from.trim().parse().map_err(explained)?,
            to.trim().parse().map_err(explained)?,
            &topic.parse().map_err(explained)?,
            one_verb(verb, text).map_err(|cause| wrong(&cause))?,
            text,
        );
        while !rest.is_empty() {
            let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
            if line.trim().is_empty() {
                rest = after;
                break;
            }
            let Some((key, value)) = field(line) else { break };
            envelope = envelope.with(&key, value);
            rest = after;
        }
        envelope.body = rest.into();
        Ok(envelope)
    }
}

fn bracket(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix('[')?.split_once(']')
}

fn field(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once('=')?;
    let word = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.then(|| (key.to_ascii_lowercase(), value))
}

/// Words after the verb, as in `PROPOSE round 1/3`, are ignored unless one of them is a verb too.
fn one_verb(inside: &str, after: &str) -> Result<Verb, String> {
    let mut words = inside.split(|c: char| !c.is_alphanumeric() && c != '.').filter(|word| !word.is_empty());
    let first = words.next().unwrap_or_default();
    let verb = first.parse().map_err(|_| format!("{first:?} is not one of {}", Verb::VARIANTS.join(", ")))?;
    match words.chain(bracket(after).map(|(next, _)| next)).find_map(|word| word.parse::<Verb>().ok()) {
        Some(second) => Err(format!("an envelope has one verb: send {verb} and {second} as two messages")),
        None => Ok(verb),
    }
}

impl fmt::Display for Envelope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.first_line())?;
        self.fields.iter().try_for_each(|(key, value)| write!(f, "\n{key}={value}"))?;
        if self.body.is_empty() { Ok(()) } else { write!(f, "\n\n{}", self.body) }
    }
}

impl FromStr for To {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.eq_ignore_ascii_case("all") { Ok(Self::All) } else { text.parse().map(Self::One) }
    }
}

impl fmt::Display for To {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.pad("ALL"),
            Self::One(name) => name.fmt(f),
        }
    }
}

impl TopicName {
    /// The nearest topic to `text`, for one that Pact makes up from a claim or a subject.
    pub fn fitting(text: &str) -> Self {
        let fitted: String =
            text.to_lowercase().chars().map(|c| if unfit(c) { ' ' } else { c }).take(MAX_TOPIC).collect();
        fitted.parse().unwrap_or_else(|_| Self("untitled".into()))
    }

    /// The name's text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn unfit(c: char) -> bool {
    c.is_control() || matches!(c, '[' | ']')
}

impl FromStr for TopicName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().to_lowercase();
        if text.is_empty() || text.chars().count() > MAX_TOPIC || text.contains(unfit) {
            let cause = format_args!("a topic is one line of 1 to {MAX_TOPIC} characters, without [ or ]");
            return Err(Error::usage(cause, "choose a short name, such as retry-limit"));
        }
        Ok(Self(text))
    }
}

impl fmt::Display for TopicName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests;
