//! What every command starts from: the global options, the store and the caller.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use pact_lease::Scope;
use pact_store::text::one_line;
use pact_store::{
    Caller, Error, Invocation, IoContext, Links, Name, Repo, RepoPath, Result, Store, ToolUse, agents, link,
};

use crate::output::{self, Report};

/// The options that every command takes.
#[derive(clap::Args)]
pub struct Context {
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Act as this script, or agent without hooks
    #[arg(long = "as", global = true, value_name = "NAME")]
    pub alias: Option<Name>,
    /// The MCP call that this command serves
    #[arg(long, global = true, hide = true, value_parser = |json: &str| serde_json::from_str::<ToolUse>(json))]
    tool_use: Option<ToolUse>,
}

impl Context {
    /// The folder that the command runs in.
    pub fn cwd(&self) -> Result<PathBuf> {
        std::env::current_dir().cannot("read", "the current folder")
    }

    /// The work tree. Finding it creates nothing.
    pub fn repo(&self) -> Result<Repo> {
        Repo::find(&self.cwd()?)
    }

    /// The store, for a command that is the same whoever runs it.
    pub fn store(&self) -> Result<Store> {
        Store::open(self.repo()?)
    }

    /// The store and the caller, for whom this command is a sign of life.
    pub fn session(&self) -> Result<(Store, Caller)> {
        let store = self.store()?;
        let invocation =
            Invocation { tool_use: self.tool_use.clone(), ..Invocation::current(self.alias.clone()) };
        let mut agent = store.local().write(|tx| {
            let agent = invocation.identify(tx)?;
            pact_lease::lifetime::resume(tx, &agent).map(|()| agent)
        })?;
        if link::is_on(store.repo()) {
            link::start_relay(store.repo());
            // Without the server the agent keeps its name, and what needs the server says why it fails.
            let _ = pact_lease::team::enrol(&store);
            agent = store.local().read(|tx| agents::current(tx, &agent))?;
        }
        Ok((store, Caller { agent, confirm }))
    }

    /// The file that a write to the `typed` path would reach.
    pub fn locate(&self, store: &Store, typed: &Path) -> Result<RepoPath> {
        store.repo().locate(&self.cwd()?, typed, Links::Follow)
    }

    /// The files, folders and globs that the user typed.
    pub fn scopes(&self, store: &Store, typed: &[PathBuf]) -> Result<Vec<Scope>> {
        let cwd = self.cwd()?;
        typed.iter().map(|typed| Scope::typed(store.repo(), &cwd, typed)).collect()
    }

    /// Prints a command's result, and gives its exit status.
    pub fn finish(&self, result: Result<impl Report>) -> ExitCode {
        output::finish(result, self.json)
    }
}

fn confirm(action: &str) -> Result<()> {
    if !io::stdin().is_terminal() {
        return Err(Error::refused(
            format_args!("only the human may {action}, and that needs a confirmation typed at a terminal"),
            "run this command yourself, in a terminal",
        ));
    }
    anstream::eprint!("Type yes to {}: ", one_line(action));
    let answer = io::stdin().lines().next().transpose().cannot("read", "the terminal")?;
    match answer {
        Some(answer) if answer.trim().eq_ignore_ascii_case("yes") => Ok(()),
        _ => Err(Error::refused("not confirmed, so nothing changed", "run it again and type yes")),
    }
}
