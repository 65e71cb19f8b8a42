//! The manual and the help are true: their commands run, and what is generated is up to date.
//!
//! `PACT_BLESS=1 cargo test --test manual` writes the generated files again.

mod generated;
mod help;
mod pages;

use std::path::{Path, PathBuf};

use clap::{Command, CommandFactory};
use llm_pact::commands::Pact;
use llm_pact::commands::verify_sha::VerifySha;
use pact_testkit::{Checkout, Run};

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn programs() -> [Command; 2] {
    [Pact::command(), VerifySha::command()]
}

/// Every command and subcommand, with the words that run it.
fn commands() -> Vec<(String, Command)> {
    fn walk(name: String, command: &Command) -> Vec<(String, Command)> {
        let below = command.get_subcommands().filter(|sub| !sub.is_hide_set());
        let below = below.flat_map(|sub| walk(format!("{name} {}", sub.get_name()), sub));
        [(name.clone(), command.clone())].into_iter().chain(below).collect()
    }
    [Pact::described(), VerifySha::command()]
        .iter()
        .flat_map(|program| walk(program.get_name().into(), program))
        .collect()
}

/// What is wrong with the arguments of `line`, if it starts with one of Pact's programs.
fn usage_error(line: &str) -> Option<clap::Error> {
    let words = shlex::split(line)?;
    let words = Vec::from_iter(words.into_iter().take_while(|word| !word.starts_with(['|', '>', '<', '&'])));
    let program = programs()
        .into_iter()
        .find(|program| words.first().is_some_and(|name| name == program.get_name()))?;
    program.try_get_matches_from(words).err().filter(clap::Error::use_stderr)
}
