use std::fmt;
use std::path::PathBuf;

use pact_store::text::one_line;
use pact_store::{Caller, Error, Name, Result, Store, Timestamp};
use pact_talk::bridge::{ping_pong, telegram};
use pact_talk::{Envelope, Verb};
use pact_verify::artifacts;
use pact_verify::review::Inspection;
use pact_verify::verdicts::{self, Decision};
use serde::Serialize;

use super::review::Shown;
use crate::context::Context;
use crate::output::Report;

const TOKEN: &str = "PACT_TELEGRAM_TOKEN";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact bridge ping-pong /mnt/team/ping-pong")]
pub struct Bridge {
    #[command(subcommand)]
    to: To,
}

#[derive(clap::Subcommand)]
enum To {
    /// Talk with the instances that share a folder of JSON files
    #[command(after_help = "Example:\n  pact bridge ping-pong /mnt/team/ping-pong --coordinator atlas")]
    PingPong {
        /// The shared folder
        dir: PathBuf,
        /// Send this instance each local agent's heartbeat, every 15 minutes
        #[arg(long, value_name = "NAME")]
        coordinator: Option<Name>,
        /// List this GitHub issue's new comments in every pong, through `gh`
        #[arg(long, value_name = "NUMBER")]
        issue: Option<u32>,
        /// Carry over what waits, then exit
        #[arg(long)]
        once: bool,
    },
    /// Mirror the messages to Telegram, and take the human's answers from there
    #[command(after_help = "The bot's token comes from PACT_TELEGRAM_TOKEN.\n
Example:\n  pact bridge telegram --chat -1001234567890 --user 5550001")]
    Telegram {
        /// The chat that shows the workroom, and the only one that is listened to
        #[arg(long, value_name = "ID", allow_negative_numbers = true)]
        chat: i64,
        /// The chat that shows telemetry
        #[arg(long, value_name = "ID", allow_negative_numbers = true)]
        telemetry_chat: Option<i64>,
        /// An account whose envelopes are taken, and which may speak as the human; give one or more
        #[arg(long = "user", value_name = "ID", required = true)]
        users: Vec<i64>,
        /// The Bot API's address, for a server of your own
        #[arg(long, value_name = "URL", default_value = "https://api.telegram.org")]
        api: String,
    },
}

#[derive(Serialize)]
pub struct Ended {}

impl Bridge {
    pub fn run(self, context: &Context) -> Result<Ended> {
        let (store, caller) = context.session()?;
        match self.to {
            To::PingPong { dir, coordinator, issue, once } => {
                let settings = ping_pong::Settings { coordinator, issue };
                let mut bridge = ping_pong::Bridge::open(&store, &dir, settings, &log)?;
                if once {
                    bridge.drain()?;
                } else {
                    log(&format!("serving {}; stop with Ctrl-C", dir.display()));
                    bridge.run()?;
                }
            }
            To::Telegram { chat: workroom, telemetry_chat: telemetry, users, api } => {
                let token = std::env::var(TOKEN).map_err(|_| {
                    Error::usage(
                        format_args!("{TOKEN} is not set"),
                        "set it to the token that BotFather gave",
                    )
                })?;
                let bot = telegram::Bot::new(&api, &token)?;
                telegram::Bridge { bot, workroom, telemetry, users, review, verdict, log }
                    .run(&store, &caller)?;
            }
        }
        Ok(Ended {})
    }
}

fn log(line: &str) {
    anstream::eprintln!("{} {}", Timestamp::now(), one_line(line));
}

/// What `pact review` prints, which counts as the human having seen the artifact once `show` succeeds.
fn review(store: &Store, human: &Caller, topic: &str, show: &dyn Fn(&str) -> Result<()>) -> Result<()> {
    let shown = Shown::of(Inspection::of(store, topic)?);
    show(&shown.to_string())?;
    shown.inspection.credit(store, &human.agent)
}

/// The human's ACCEPT or BLOCK on an artifact.
fn verdict(store: &Store, human: &Caller, envelope: &Envelope) -> Result<()> {
    let topic = envelope.topic.as_str();
    if envelope.verb == Verb::Block {
        let gates: Vec<_> = envelope.values("gates").map(String::from).collect();
        // After a restart, Telegram may repeat a BLOCK, and a second one could count as a ruling.
        let last =
            store.team()?.read(|tx| Ok(verdicts::on(tx, artifacts::latest(tx, topic)?.sha256)?.pop()))?;
        let again = Decision::Block { gates: gates.clone() };
        if last.is_some_and(|last| last.reviewer.id == human.agent.id && last.decision == again) {
            return Ok(());
        }
        return verdicts::block(store, human, topic, gates).map(drop);
    }
    verdicts::accept(store, human, topic, envelope.field("sha").unwrap_or(&envelope.text)).map(drop)
}

impl Report for Ended {}

impl fmt::Display for Ended {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}
