use std::fmt;

use pact_store::Result;
use pact_talk::delivery::{self, Delivery};
use pact_talk::{Message, Origin};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact read 12 14")]
pub struct Read {
    /// The messages' ids
    #[arg(value_name = "ID", required = true)]
    ids: Vec<i64>,
}

#[derive(Serialize)]
pub struct Messages {
    messages: Vec<Shown>,
}

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    message: Message,
    deliveries: Vec<Delivery>,
}

impl Read {
    pub fn run(self, context: &Context) -> Result<Messages> {
        let (store, caller) = context.session()?;
        store.team()?.catch_up();
        let messages = store.team()?.write_durably(|tx| {
            let read = |id: &i64| {
                Ok(Shown {
                    message: delivery::read(tx, &caller.agent.name, *id)?,
                    deliveries: delivery::of(tx, *id)?,
                })
            };
            self.ids.iter().map(read).collect()
        })?;
        Ok(Messages { messages })
    }
}

impl Report for Messages {}

impl fmt::Display for Messages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Shown { message, .. } in &self.messages {
            write!(f, "Message {} from {}, {}", message.id, message.envelope.from, message.at)?;
            if matches!(message.origin, Origin::PingPong | Origin::Telegram) {
                write!(f, ", by {}", message.origin)?;
            }
            if let Some(correction) = message.withdrawn_by {
                write!(f, ", withdrawn by message {correction}")?;
            }
            writeln!(f, ":")?;
            // The margin keeps a body from passing for the heading of another message.
            message.envelope.to_string().lines().try_for_each(|line| writeln!(f, "| {line}"))?;
        }
        Ok(())
    }
}
