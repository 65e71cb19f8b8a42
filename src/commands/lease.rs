use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use pact_lease::explicit::{self, Request};
use pact_store::text::one_line;
use pact_store::{Kind, Result, parse_duration, span};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

/// A lease can also end with no event, by its time or by a commit, so waiting means asking again.
const ASK_EVERY: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  pact lease src/parser 'tests/parser_*.rs' --for 1h --reason 'new grammar'"
)]
pub struct Lease {
    /// What to hold: all of it or none. Naming a file also takes over others' uncommitted work in it
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How long it lasts after your last sign of life
    #[arg(long = "for", default_value = "30m", value_parser = parse_duration, value_name = "TIME")]
    ttl: Duration,
    /// What it is for, which others see when they are denied
    #[arg(long, default_value = "", hide_default_value = true, value_name = "TEXT")]
    reason: String,
    /// Wait until it is free, for 10 minutes or the time given
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "10m", value_parser = parse_duration, value_name = "TIME")]
    wait: Option<Duration>,
}

#[derive(Serialize)]
pub struct Leased {
    leases: Vec<pact_lease::Lease>,
}

impl Lease {
    pub fn run(self, context: &Context) -> Result<Leased> {
        let (store, caller) = context.session()?;
        let request =
            Request { scopes: context.scopes(&store, &self.paths)?, ttl: self.ttl, reason: self.reason };
        let began = Instant::now();
        let may_wait =
            || self.wait.is_some_and(|limit| began.elapsed() < limit) && !caller.agent.role.is_read_only();
        loop {
            while may_wait() && !explicit::is_free(&store, &caller.agent, &request.scopes)? {
                thread::sleep(ASK_EVERY);
            }
            match explicit::take(&store, &caller.agent, &request) {
                // Another waiter was quicker.
                Err(error) if error.kind == Kind::Refused && may_wait() => {}
                taken => return taken.map(|leases| Leased { leases }),
            }
        }
    }
}

impl Report for Leased {}

impl fmt::Display for Leased {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.leases.iter().try_for_each(|lease| {
            writeln!(f, "leased {}, until you are silent for {}", one_line(&lease.subject()), span(lease.ttl))
        })
    }
}
