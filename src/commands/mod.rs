//! The commands of `pact`, one file each.

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::context::Context;
use crate::output;

mod accept;
mod block;
mod bridge;
mod budget;
mod claim;
mod commit;
mod connect;
mod demo;
mod disconnect;
mod doctor;
mod gate;
mod generate;
mod handoff;
mod inbox;
mod init;
mod join;
mod journal;
mod lease;
mod log;
mod mcp;
mod propose;
mod read;
mod record;
mod relay;
mod release;
mod rerun;
mod restore;
mod review;
mod say;
mod status;
mod top;
mod topics;
mod unclaim;
pub mod verify_sha;
mod wait;
mod why;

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
    Demo(demo::Demo),
    Doctor(doctor::Doctor),
    Mcp(mcp::Mcp),
    Generate(generate::Generate),

    // Agents, leases and claims
    Status(status::Status),
    Top(top::Top),
    Why(why::Why),
    Join(join::Join),
    Lease(lease::Lease),
    Release(release::Release),
    Claim(claim::Claim),
    Unclaim(unclaim::Unclaim),
    Handoff(handoff::Handoff),
    Commit(commit::Commit),
    Restore(restore::Restore),
    Log(log::Log),

    // Proposals
    Propose(propose::Propose),

    // Verdicts
    Review(review::Review),
    Rerun(rerun::Rerun),
    Accept(accept::Accept),
    Block(block::Block),
    Record(record::Record),
    Gate(gate::Gate),

    // Messages
    Say(say::Say),
    Inbox(inbox::Inbox),
    Read(read::Read),
    Wait(wait::Wait),
    Topics(topics::Topics),
    Budget(budget::Budget),
    Bridge(bridge::Bridge),

    // The journal
    Journal(journal::Journal),

    // Several machines
    Connect(connect::Connect),
    Disconnect(disconnect::Disconnect),
    Relay(relay::Relay),
}

impl Pact {
    /// Runs the command and prints its report.
    pub fn run(self) -> ExitCode {
        let context = &self.context;
        match self.command {
            // Setting up
            Command::Demo(command) => context.finish(command.run(context)),
            Command::Init(command) => context.finish(command.run(context)),
            Command::Doctor(command) => context.finish(command.run(context)),
            Command::Mcp(command) => output::end(command.run(context)),
            Command::Generate(command) => output::end(command.run()),

            // Agents, leases and claims
            Command::Status(command) => context.finish(command.run(context)),
            Command::Top(command) => output::end(command.run(context)),
            Command::Why(command) => context.finish(command.run(context)),
            Command::Join(command) => context.finish(command.run(context)),
            Command::Lease(command) => context.finish(command.run(context)),
            Command::Release(command) => context.finish(command.run(context)),
            Command::Claim(command) => context.finish(command.run(context)),
            Command::Unclaim(command) => context.finish(command.run(context)),
            Command::Handoff(command) => context.finish(command.run(context)),
            Command::Commit(command) => context.finish(command.run(context)),
            Command::Restore(command) => context.finish(command.run(context)),
            Command::Log(command) => context.finish(command.run(context)),

            // Proposals
            Command::Propose(command) => context.finish(command.run(context)),

            // Verdicts
            Command::Review(command) => context.finish(command.run(context)),
            Command::Rerun(command) => context.finish(command.run(context)),
            Command::Accept(command) => context.finish(command.run(context)),
            Command::Block(command) => context.finish(command.run(context)),
            Command::Record(command) => context.finish(command.run(context)),
            Command::Gate(command) => context.finish(command.run(context)),

            // Messages
            Command::Say(command) => context.finish(command.run(context)),
            Command::Inbox(command) => context.finish(command.run(context)),
            Command::Read(command) => context.finish(command.run(context)),
            Command::Wait(command) => context.finish(command.run(context)),
            Command::Topics(command) => context.finish(command.run(context)),
            Command::Budget(command) => context.finish(command.run(context)),
            Command::Bridge(command) => context.finish(command.run(context)),

            // The journal
            Command::Journal(command) => command.run(context),

            // Several machines
            Command::Connect(command) => context.finish(command.run(context)),
            Command::Disconnect(command) => context.finish(command.run(context)),
            Command::Relay(command) => context.finish(command.run(context)),
        }
    }
}
