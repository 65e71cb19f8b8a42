use std::fmt;
use std::io::stdin;

use pact_store::{Error, IoContext, Result};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact connect postgresql://pact@db.example.com/pact")]
pub struct Connect {
    /// The server's URL, or - to read it from standard input and keep it out of the shell's history
    url: String,
    // The usual error for a stray argument would show it, and it may be the URL.
    #[arg(hide = true)]
    stray: Vec<String>,
}

#[derive(Serialize)]
pub struct Connected {
    server: String,
    team: String,
}

impl Connect {
    pub fn run(self, context: &Context) -> Result<Connected> {
        if !self.stray.is_empty() {
            return Err(Error::usage("connect takes one URL", "put it in quotes"));
        }
        let (store, caller) = context.session()?;
        let url = match self.url.as_str() {
            "-" => stdin().lines().next().transpose().cannot("read", "standard input")?.unwrap_or_default(),
            _ => self.url,
        };
        pact_relay::connect(&store, &caller, &url).map(|(server, team)| Connected { server, team })
    }
}

impl Report for Connected {}

impl fmt::Display for Connected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "connected to {}, team {}", self.server, self.team)
    }
}
