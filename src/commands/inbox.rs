use std::fmt;

use pact_store::Result;
use pact_store::text::one_line;
use pact_talk::{Channel, Message, Room, delivery, message};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

/// How much of a message's first line a list shows.
const WIDTH: usize = 160;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pact inbox\n  pact inbox --channel telemetry")]
pub struct Inbox {
    /// List everyone's newest messages instead: workroom or telemetry
    #[arg(long)]
    channel: Option<Channel>,
    /// How many to list
    #[arg(long, short = 'n', default_value_t = 50)]
    limit: u32,
}

#[derive(Serialize)]
pub struct Listing {
    messages: Vec<Message>,
    unread: i64,
}

impl Inbox {
    pub fn run(self, context: &Context) -> Result<Listing> {
        let (store, caller) = context.session()?;
        Room::open(&store)?.settle()?;
        let name = &caller.agent.name;
        store.team()?.read(|tx| {
            let messages = match self.channel {
                Some(channel) => message::recent(tx, channel, self.limit)?,
                None => delivery::unread(tx, name, self.limit)?,
            };
            Ok(Listing { messages, unread: delivery::count_unread(tx, name)? })
        })
    }
}

/// A message's line in a list.
pub fn summary(message: &Message) -> String {
    let line = message.envelope.first_line();
    let shown: String = line.chars().take(WIDTH).collect();
    let more = if shown.len() < message.envelope.to_string().len() { " …" } else { "" };
    let withdrawn = if message.withdrawn_by.is_some() { "(withdrawn) " } else { "" };
    format!("{:>5}  {}  {withdrawn}{}{more}", message.id, message.at, one_line(&shown))
}

impl Report for Listing {}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.messages.iter().try_for_each(|message| writeln!(f, "{}", summary(message)))?;
        match self.unread {
            0 => writeln!(f, "You have no unread messages."),
            unread => writeln!(f, "You have {unread} unread. `pact read ID` shows one whole."),
        }
    }
}
