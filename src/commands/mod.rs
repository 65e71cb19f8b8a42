//! The commands of `pact`, one file each.

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::context::Context;

mod inbox;
mod init;
mod journal;
mod log;
mod read;
mod say;
mod topics;
mod wait;

/// Lets several coding agents share one checkout: one writer per file, work accepted by another
/// vendor's agent, and a journal that cannot be edited.
#[derive(Parser)]
#[command(name = "pact", version, after_help = "Example:\n  pact init --trust")]
pub struct Pact {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: Context,
}

#[derive(Subcommand)]
enum Command {
    // Setting up
    Init(init::Init),

    // Agents, leases and claims
    Log(log::Log),
    // Proposals

    // Verdicts

    // Messages
    Say(say::Say),
    Inbox(inbox::Inbox),
    Read(read::Read),
    Wait(wait::Wait),
    Topics(topics::Topics),

    // The journal
    Journal(journal::Journal),
}

impl Pact {
    /// Runs the command and prints its report.
    pub fn run(self) -> ExitCode {
        let context = &self.context;
        match self.command {
            // Setting up
            Command::Init(command) => context.finish(command.run(context)),

            // Agents, leases and claims
            Command::Log(command) => context.finish(command.run(context)),
            // Proposals

            // Verdicts

            // Messages
            Command::Say(command) => context.finish(command.run(context)),
            Command::Inbox(command) => context.finish(command.run(context)),
            Command::Read(command) => context.finish(command.run(context)),
            Command::Wait(command) => context.finish(command.run(context)),
            Command::Topics(command) => context.finish(command.run(context)),

            // The journal
            Command::Journal(command) => command.run(context),
        }
    }
}
