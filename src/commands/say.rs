use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pact_store::{Error, IoContext, Name, Result};
use pact_talk::topic::{self, Topic};
use pact_talk::{Envelope, MAX_BYTES, Room, delivery};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pact say '[claude->codex][retry-limit][PROPOSE] Retry three times' criteria='no request is sent a fourth time'
  pact say '[codex->claude][retry-limit][ACCEPT] three retries'")]
pub struct Say {
    /// `[from->to][topic][VERB] text`, or - to read it from stdin
    envelope: String,
    /// Named fields, which can also be the lines after the first
    #[arg(value_name = "KEY=VALUE")]
    fields: Vec<String>,
    /// Send this file's text as the body
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Sent {
    id: i64,
    recipients: Vec<Name>,
    absent: Vec<Name>,
    topic: Option<Topic>,
}

impl Say {
    pub fn run(self, context: &Context) -> Result<Sent> {
        let typed =
            if self.envelope == "-" { text_of(io::stdin(), Path::new("stdin"))? } else { self.envelope };
        let mut envelope = self
            .fields
            .iter()
            .try_fold(typed.parse()?, |envelope: Envelope, field| envelope.with_typed(field))?;
        if let Some(path) = &self.file {
            if !envelope.body.is_empty() {
                return Err(Error::usage(
                    "the message has a body, and --file gives another",
                    "send one of them",
                ));
            }
            envelope.body = text_of(File::open(path).cannot("read", path)?, path)?;
        }
        let (store, caller) = context.session()?;
        let room = Room::open(&store)?;
        let message = room.say(&caller, envelope)?;
        store.team()?.read(|tx| {
            let mut sent = Sent {
                id: message.id,
                recipients: Vec::new(),
                absent: Vec::new(),
                topic: topic::get(tx, &message.envelope.topic)?,
            };
            for copy in delivery::of(tx, message.id)? {
                if !room.is_here(tx, &copy.recipient)? {
                    sent.absent.push(copy.recipient.clone());
                }
                sent.recipients.push(copy.recipient);
            }
            Ok(sent)
        })
    }
}

fn text_of(source: impl Read, name: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).cannot("read", name)?;
    let cure = "send the file's path and SHA-256 instead";
    if bytes.len() > MAX_BYTES {
        return Err(Error::refused(format_args!("{} has more than {MAX_BYTES} bytes", name.display()), cure));
    }
    String::from_utf8(bytes)
        .map_err(|_| Error::refused(format_args!("{} is not UTF-8 text", name.display()), cure))
}

impl Report for Sent {}

impl fmt::Display for Sent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.recipients.iter().map(Name::as_str).collect();
        match names[..] {
            [] => writeln!(f, "Stored message {}. Nobody else is here.", self.id)?,
            _ => writeln!(f, "Sent message {} to {}.", self.id, names.join(", "))?,
        }
        for name in &self.absent {
            writeln!(f, "No agent named {name} is here now, so it waits under that name.")?;
        }
        self.topic.iter().try_for_each(|topic| writeln!(f, "{topic}"))
    }
}
