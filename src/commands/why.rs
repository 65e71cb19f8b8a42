use std::fmt;
use std::path::PathBuf;

use pact_lease::protected::Protected;
use pact_lease::{Access, Held, Touch, work};
use pact_store::log::{self, Entry};
use pact_store::text::{one_line, quoted};
use pact_store::{Name, RepoPath, Result, Timestamp, agents, span};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact why src/a.py")]
pub struct Why {
    /// The file
    path: PathBuf,
}

#[derive(Serialize)]
pub struct Explanation {
    path: RepoPath,
    /// What stands against the caller overwriting it.
    objection: Option<String>,
    holders: Vec<Held>,
    uncommitted: Vec<Writer>,
    history: Vec<Entry>,
    #[serde(skip)]
    now: Timestamp,
}

#[derive(Serialize)]
struct Writer {
    agent: Name,
    at: Timestamp,
    ended: bool,
}

impl Why {
    pub fn run(self, context: &Context) -> Result<Explanation> {
        let (store, caller) = context.session()?;
        let (path, repo, agent) = (context.locate(&store, &self.path)?, store.repo(), &caller.agent);
        let file = repo.absolute(&path);
        store.local().write(|tx| {
            let now = tx.now();
            let objections =
                pact_lease::objections(tx, agent, &[Touch { path: path.clone(), access: Access::Replace }])?;
            let objection = match Protected::of(repo, &file) {
                Some(kind) => Some(kind.refusal(repo, &file).message),
                None if agent.role.is_read_only() => {
                    Some(pact_lease::roles::read_only(agent, "write it").message)
                }
                None => objections.first().map(|objection| objection.describe(now)),
            };
            if objections.is_empty() {
                work::settle(tx, std::slice::from_ref(&path))?;
            }
            let mut uncommitted = Vec::new();
            for work in work::on(tx, &path)? {
                let writer = |author: pact_store::Agent| Writer {
                    at: work.at,
                    ended: author.has_ended(now),
                    agent: author.name,
                };
                uncommitted.extend(agents::get(tx, work.agent)?.map(writer));
            }
            let (holders, history) =
                (pact_lease::holders(tx, &path)?, log::recent(tx, None, Some(path.as_str()), 5)?);
            Ok(Explanation { path, objection, holders, uncommitted, history, now })
        })
    }
}

impl Report for Explanation {}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, ago) = (quoted(&self.path), |at| span(self.now.since(at)));
        match (&self.objection, self.holders.first()) {
            (Some(objection), _) => writeln!(f, "{objection}")?,
            (None, Some(held)) => {
                writeln!(f, "{path} is held by {}, and you may write it", held.holder.name)?
            }
            (None, None) => writeln!(f, "{path} is free")?,
        }
        for Writer { agent, at, ended } in &self.uncommitted {
            let ended = if *ended { ", whose session is over," } else { "" };
            writeln!(f, "  {agent}{ended} wrote it {} ago, and that is not committed", ago(*at))?;
        }
        for Entry { at, agent, action, detail, .. } in &self.history {
            let detail = if detail.is_empty() { String::new() } else { format!(" ({})", one_line(detail)) };
            writeln!(f, "  {} ago: {agent} {action}{detail}", ago(*at))?;
        }
        Ok(())
    }
}
