use std::fmt;

use pact_store::{Error, Result};
use pact_talk::topic::{self, Party, Topic};
use pact_talk::{Message, Room, TopicName, Verb, message};
use serde::Serialize;

use super::inbox::summary;
use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pact topics\n  pact topics retry-limit")]
pub struct Topics {
    /// Show this topic, with its messages
    topic: Option<TopicName>,
    /// Include closed topics
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
pub struct Board {
    topics: Vec<Row>,
    messages: Vec<Message>,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    topic: Topic,
    open_moves: Vec<Verb>,
}

impl Topics {
    pub fn run(self, context: &Context) -> Result<Board> {
        let (store, caller) = context.session()?;
        Room::open(&store)?.settle()?;
        let (topics, messages) = store.team()?.read(|tx| match &self.topic {
            Some(name) => Ok((Vec::from_iter(topic::get(tx, name)?), message::of_topic(tx, name)?)),
            None => Ok((if self.all { topic::all(tx)? } else { topic::active(tx)? }, Vec::new())),
        })?;
        if let Some(name) = self.topic.filter(|_| messages.is_empty()) {
            return Err(Error::refused(
                format_args!("there is no topic {name}"),
                "`pact topics --all` lists them",
            ));
        }
        let me = Party { confirmed: caller.agent.is_human(), ..Party::of(&caller.agent) };
        let topics = topics.into_iter().map(|topic| Row { open_moves: topic.open_to(&me), topic }).collect();
        Ok(Board { topics, messages })
    }
}

impl Report for Board {}

impl fmt::Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.topics.is_empty() && self.messages.is_empty() {
            writeln!(f, "No topic is open.")?;
        }
        for Row { topic, open_moves } in &self.topics {
            let moves: Vec<_> = open_moves.iter().map(Verb::to_string).collect();
            let moves = if moves.is_empty() { "nothing".into() } else { moves.join(", ") };
            writeln!(f, "{topic}\n  open to you: {moves}")?;
        }
        self.messages.iter().try_for_each(|message| writeln!(f, "{}", summary(message)))
    }
}
