use std::fmt;
use std::time::Duration;

use pact_store::{Error, Result, parse_duration};
use pact_talk::bell::{self, Ring};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact wait --as ci --timeout 10m")]
pub struct Wait {
    /// Give up after this long, with exit status 1
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
}

#[derive(Serialize)]
pub struct Woken(Ring);

impl Wait {
    pub fn run(self, context: &Context) -> Result<Woken> {
        let (store, caller) = context.session()?;
        bell::wait(&store, &caller.agent, self.timeout).map(Woken)
    }
}

impl Report for Woken {
    fn failure(&self) -> Option<Error> {
        self.0.is_empty().then(|| Error::refused("nothing came in time", "wait again, or take other work"))
    }
}

impl fmt::Display for Woken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.ids.iter().try_for_each(|id| writeln!(f, "{id}"))?;
        self.0.notices.iter().try_for_each(|notice| writeln!(f, "{notice}"))
    }
}
