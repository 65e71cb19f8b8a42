use std::fs;
use std::path::PathBuf;

use clap::CommandFactory;
use clap_complete::Shell;
use pact_store::{IoContext, Policy, Result};

use super::Pact;
use super::verify_sha::VerifySha;
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact generate completions zsh")]
pub struct Generate {
    #[command(subcommand)]
    what: What,
}

#[derive(clap::Subcommand)]
enum What {
    /// Print the script that completes pact's commands and options
    #[command(
        after_help = "Example:\n  pact generate completions fish > ~/.config/fish/completions/pact.fish"
    )]
    Completions {
        /// The shell that reads it
        shell: Shell,
    },
    /// Write a man page for each command
    #[command(after_help = "Example:\n  pact generate man ~/.local/share/man/man1")]
    Man {
        /// Where they go. It is created if need be
        folder: PathBuf,
    },
    /// Print the JSON Schema of .pact/policy.toml, for editors
    #[command(after_help = "Example:\n  pact generate schema > policy.schema.json")]
    Schema,
}

impl Generate {
    pub fn run(self) -> Result<()> {
        match self.what {
            What::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Pact::command(), "pact", &mut script);
                output::print(&script)
            }
            What::Man { folder } => {
                fs::create_dir_all(&folder).cannot("create", &folder)?;
                let write = |program| clap_mangen::generate_to(program, &folder).cannot("write in", &folder);
                [Pact::command(), VerifySha::command()].into_iter().try_for_each(write)
            }
            What::Schema => {
                output::print(format!("{:#}\n", schemars::schema_for!(Policy).as_value()).as_bytes())
            }
        }
    }
}
