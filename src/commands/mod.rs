//! The commands of `pact`, one file each.

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::context::Context;

mod init;
mod journal;
mod log;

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

            // The journal
            Command::Journal(command) => command.run(context),
        }
    }
}
