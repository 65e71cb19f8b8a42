//! The files in a ping-pong folder.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::Path;

use pact_store::{IoContext, Result, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::MAX_BYTES;

pub const HEARTBEAT: &str = "[HEARTBEAT]";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Ping,
    Pong,
}

/// One message. Only what routing needs is required, since older writers leave fields out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Letter {
    pub from: String,
    pub to: String,
    pub ts: String,
    pub round: String,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub subject: String,
    pub body: String,
    pub in_reply_to: Option<String>,
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

impl Letter {
    /// The letter at `path`, or why it cannot be read.
    pub fn read(path: &Path) -> Result<Self, String> {
        let read = || {
            if !fs::symlink_metadata(path)?.is_file() {
                return Err(io::Error::other("it is not a plain file"));
            }
            let mut text = String::new();
            match File::open(path)?.take(MAX_BYTES as u64 / 2 + 1).read_to_string(&mut text)? {
                size if size > MAX_BYTES / 2 => {
                    Err(io::Error::other(format!("it has over {} bytes", MAX_BYTES / 2)))
                }
                _ => Ok(serde_json::from_str(without_bom(&text))?),
            }
        };
        read().map_err(|error| error.to_string())
    }

    pub fn name(&self) -> String {
        format!("{}_to_{}_{}.json", self.from, self.to, self.ts)
    }

    pub fn round_number(&self) -> u64 {
        self.round.trim_start_matches(['R', 'r']).parse::<u32>().unwrap_or(0).into()
    }

    pub fn get(&self, key: &str) -> &Value {
        self.rest.get(key).unwrap_or(&Value::Null)
    }

    /// Writes the letter under its name, and says whether that name was free.
    pub fn write(&self, folder: &Path) -> Result<bool> {
        let path = folder.join(self.name());
        match staged(folder, &self.name(), &json!(self))?.persist_noclobber(&path) {
            Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            result => result.map(|()| true).map_err(io::Error::from).cannot("write", path),
        }
    }

    /// Adds the letter to `_log.jsonl` and `_budget.json`. After a crash, `maybe_done` makes it look first.
    pub fn account(&self, folder: &Path, maybe_done: bool) -> Result<()> {
        let Self { ts, from, to, round, subject, .. } = self;
        // The usual four bytes to a token: nothing measures a single message.
        let tokens = self.body.len().div_ceil(4) as u64;
        let line =
            json!({"ts": ts, "from": from, "to": to, "round": round, "subject": subject, "tokens": tokens});
        let (line, log) = (format!("{line}\n"), folder.join("_log.jsonl"));
        if maybe_done && String::from_utf8_lossy(&fs::read(&log).unwrap_or_default()).contains(&line) {
            return Ok(());
        }
        let file = OpenOptions::new().append(true).create(true).open(&log);
        file.and_then(|mut file| file.write_all(line.as_bytes())).cannot("write", log)?;

        let path = folder.join("_budget.json");
        let mut budget: Map<String, Value> = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Map::new(),
            // Replacing a file that cannot be read would lose the others' figures.
            read => {
                read.and_then(|text| Ok(serde_json::from_str(without_bom(&text))?)).cannot("read", &path)?
            }
        };
        let number = |key: &str| budget.get(key).and_then(Value::as_u64).unwrap_or(0);
        let (total, rounds) = (
            number("total_tokens_session").saturating_add(tokens),
            number("rounds_count").max(self.round_number()),
        );
        budget
            .extend([("total_tokens_session".into(), total.into()), ("rounds_count".into(), rounds.into())]);
        let own = json!({"context_pct": self.get("context_pct"), "last_ping_ts": ts, "should_compact": self.get("compact_signal")});
        match (budget.entry(from).or_insert(json!({})), own) {
            (Value::Object(entry), Value::Object(own)) => entry.extend(own),
            (entry, own) => *entry = own,
        }
        staged(folder, "_budget.json", &budget.into())?
            .persist(&path)
            .map_err(io::Error::from)
            .cannot("write", path)
    }
}

/// Python on Windows often writes a byte-order mark.
fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

fn staged(folder: &Path, name: &str, value: &Value) -> Result<tempfile::TempPath> {
    let path = folder.join(format!(".{name}.tmp"));
    let write = || {
        // What a killed run left here may be a second link to the finished file.
        let _ = fs::remove_file(&path);
        let mut file = File::create_new(&path)?;
        file.write_all(format!("{value:#}\n").as_bytes())?;
        file.sync_data()?;
        tempfile::TempPath::try_from_path(&path)
    };
    write().cannot("write", &path)
}

/// An instant as in a file's name, where a colon is not allowed.
pub fn ts(at: Timestamp) -> String {
    at.to_string().replace(':', "")
}

/// The instant in a file's name.
pub fn time_of(name: &str) -> Option<Timestamp> {
    let (_, (time, ..)) = route_and_order(name);
    serde_json::from_value(format!("{}Z", time.strip_prefix('_')?).into()).ok()
}

/// The messages' file names in `folder`.
pub fn names(folder: &Path) -> Result<impl Iterator<Item = String>> {
    let entries =
        fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>).cannot("read", folder)?;
    let names = entries.into_iter().filter_map(|entry| entry.file_name().into_string().ok());
    Ok(names.filter(|name| name.ends_with(".json") && name.contains("_to_") && !name.starts_with(['.', '_'])))
}

/// A name's `<from>_to_<to>`, and what orders it: its time, then any counter that follows.
pub fn route_and_order(name: &str) -> (&str, (&str, usize, &str)) {
    let is_date = |at: &usize| {
        name.get(at + 1..at + 12).is_some_and(|date| date.starts_with('2') && date.ends_with('T'))
    };
    let at = name.match_indices('_').map(|(at, _)| at).find(is_date).unwrap_or(0);
    let (time, counter) = name[at..].split_once('Z').unwrap_or((&name[at..], ""));
    (&name[..at], (time, counter.len(), counter))
}
