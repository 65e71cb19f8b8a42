use std::fmt;

use pact_hooks::doctor::{self, Diagnosis, Problem, Standing};
use pact_hooks::install::Site;
use pact_store::heard::Kind;
use pact_store::text::one_line;
use pact_store::{Error, Invocation, Result, Timestamp, span};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact doctor --fix")]
pub struct Doctor {
    /// First repair the settings, and set a damaged database aside. It grants no trust and deletes nothing
    #[arg(long)]
    fix: bool,
}

#[derive(Serialize)]
pub struct Checkup {
    fixed: Vec<String>,
    #[serde(flatten)]
    diagnosis: Diagnosis,
}

impl Doctor {
    pub fn run(self, context: &Context) -> Result<Checkup> {
        let site = Site::new(context.repo()?)?;
        let for_human = Invocation::current(None).sessions.is_empty();
        let fixed = if self.fix { doctor::fix(&site, for_human)? } else { Vec::new() };
        Ok(Checkup { fixed, diagnosis: doctor::examine(&site) })
    }
}

impl Report for Checkup {
    fn failure(&self) -> Option<Error> {
        let first = self.diagnosis.problems.iter().find(|problem| problem.serious)?;
        Some(Error::refused("agents here are not fully guarded", &first.next_step))
    }
}

impl fmt::Display for Checkup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for done in &self.fixed {
            writeln!(f, "fixed: {}", one_line(done))?;
        }
        let row = |f: &mut fmt::Formatter<'_>, [name, state, turns, reads, files, shell]: [&str; 6]| {
            writeln!(f, "{name:<10}{state:<14}{turns:<12}{reads:<12}{files:<12}{shell}")
        };
        row(f, ["harness", "state", "turns", "reads", "file tools", "shell"])?;
        let now = Timestamp::now();
        for standing in &self.diagnosis.harnesses {
            let ago = |at: &Timestamp| format!("{} ago", span(now.since(*at)));
            let [turns, reads, files, shell] = [Kind::Turn, Kind::Read, Kind::File, Kind::Shell]
                .map(|kind| standing.seen.get(&kind).map_or("not seen".into(), ago));
            row(f, [standing.harness.into(), self.state(standing), &turns, &reads, &files, &shell])?;
        }
        for Problem { fault, harness, serious, problem, next_step } in &self.diagnosis.problems {
            let level = if *serious { "error" } else { "warning" };
            let whose = harness.map(|harness| format!("{harness}: ")).unwrap_or_default();
            writeln!(f, "\n{level} [{fault}] {whose}{}\n  next: {}", one_line(problem), one_line(next_step))?;
        }
        Ok(())
    }
}

impl Checkup {
    fn state(&self, standing: &Standing) -> &'static str {
        let concerns =
            |problem: &Problem| problem.serious && problem.harness.is_none_or(|of| of == standing.harness);
        match standing {
            Standing { in_use: false, .. } => "not in use",
            Standing { configured: false, .. } => "UNGUARDED",
            _ if self.diagnosis.problems.iter().any(concerns) => "FAULTY",
            Standing { seen, .. } if seen.keys().any(|kind| *kind != Kind::Turn) => "seen working",
            _ => "configured",
        }
    }
}
