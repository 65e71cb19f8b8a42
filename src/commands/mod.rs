//! The commands of `pact`, one file each.

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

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

// Building every command's options would take a tenth of a run.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    // Setting up
    /// Put Pact's hook into the settings of the harnesses that you use here
    Init(init::Init),
    /// Watch two scripted agents collide, propose and review, in a scratch repository
    Demo(demo::Demo),
    /// Check that each harness is guarded, from its settings and from the events that arrived
    Doctor(doctor::Doctor),
    /// Serve the agents' commands as MCP tools, over stdin and stdout
    Mcp(mcp::Mcp),
    /// Make shell completions, man pages or the policy's JSON Schema
    Generate(generate::Generate),

    // Agents, leases and claims
    /// Show who is here, what they hold, and what waits for a verdict
    Status(status::Status),
    /// Watch agents, topics, leases, denials and findings live; read a diff, rule on it, free a lease
    Top(top::Top),
    /// Explain who holds a file, who has written it, and whether you may
    Why(why::Why),
    /// Take a name or a role; as the human, set an agent's role or vendor
    Join(join::Join),
    /// Hold files, folders or globs, so that no other agent writes them
    Lease(lease::Lease),
    /// Give up leases
    Release(release::Release),
    /// Claim a unit of work, and hold its paths in every worktree
    Claim(claim::Claim),
    /// Give up a claim
    Unclaim(unclaim::Unclaim),
    /// Hand a claim, with the work in its paths, or a role to another agent
    Handoff(handoff::Handoff),
    /// Commit only your own files, with the records of their accepted reviews
    ///
    /// Git's commit hooks run on your files alone. What others have changed or staged stays as it is.
    Commit(commit::Commit),
    /// Bring back what an agent wrote in a file, and keep what that replaces
    Restore(restore::Restore),
    /// Show who took, freed and was denied what
    Log(log::Log),

    // Proposals
    /// Freeze your change, see its test fail without it, and put it up for review
    Propose(propose::Propose),

    // Verdicts
    /// Show a proposal's frozen diff and receipt, and recompute its hash
    Review(review::Review),
    /// Repeat a proposal's test runs on its frozen bytes
    Rerun(rerun::Rerun),
    /// Accept another's proposal, after `pact review` or `verify-sha`
    Accept(accept::Accept),
    /// Turn a proposal down, and say what would change that
    Block(block::Block),
    /// Write an accepted proposal's record under .pact/accepted/, without committing it
    Record(record::Record),
    /// Check that accepted reviews cover every file that a branch changes
    Gate(gate::Gate),

    // Messages
    /// Send a message to another agent, the human or ALL
    Say(say::Say),
    /// List your unread messages, oldest first
    Inbox(inbox::Inbox),
    /// Show messages whole, and acknowledge your own copies
    Read(read::Read),
    /// Block until you have an unread message that wakes, and print its id
    Wait(wait::Wait),
    /// Show where each topic stands, and the moves open to you
    Topics(topics::Topics),
    /// Show what each agent has spent, record your own figures, or ask for an allowance
    Budget(budget::Budget),
    /// Carry messages to and from a ping-pong folder or Telegram, in the foreground
    Bridge(bridge::Bridge),

    // The journal
    /// Record failures, and see which keep coming back
    Journal(journal::Journal),

    // Several machines
    /// Keep the team's claims, messages, reviews and journal in PostgreSQL, for several machines
    Connect(connect::Connect),
    /// Leave the team's server, and go on with a copy of its state
    Disconnect(disconnect::Disconnect),
    /// Talk to the team's server for this checkout. It starts on demand and ends when idle
    Relay(relay::Relay),
}

impl Pact {
    /// Every command with its options, for reading and not for parsing.
    pub fn described() -> clap::Command {
        let mut pact = Self::command().disable_help_flag(true).disable_help_subcommand(true);
        pact.build();
        pact
    }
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
