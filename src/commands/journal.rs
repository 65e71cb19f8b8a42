use std::fmt;
use std::path::PathBuf;
use std::process::ExitCode;

use pact_journal::{Actor, Amendment, Check, Class, Family, Finding, Imported, Occurrence, Status};
use pact_store::text::one_line;
use pact_store::{Error, IoContext, Result, Store, input};
use serde::Serialize;

use crate::context::Context;
use crate::output::{self, Report};

/// About 700,000 entries.
const MAX_IMPORT_BYTES: u64 = 256 << 20;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact journal add stale-cache 'tests read a .pyc from before the fix'")]
pub struct Journal {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Record a finding
    #[command(
        after_help = "Example:\n  pact journal add stale-cache 'tests read an old .pyc' --part src/a.py"
    )]
    Add {
        /// The kind of failure, in a few words
        class: String,
        /// What happened
        text: String,
        #[command(flatten)]
        details: Details,
    },
    /// Show findings, oldest first
    #[command(after_help = "Example:\n  pact journal list stale-cache --status open")]
    List {
        /// Only this class's family
        class: Option<Class>,
        /// Only findings that are open, fixed, wont-fix or withdrawn
        #[arg(long, value_parser = status)]
        status: Option<Status>,
        /// How many of the newest findings to show
        #[arg(long, short = 'n', default_value_t = 50)]
        limit: usize,
    },
    /// Count findings by family
    #[command(after_help = "Example:\n  pact journal families --json")]
    Families,
    /// Correct a finding or change its status, by a further entry
    #[command(after_help = "Example:\n  pact journal amend 4 --status fixed")]
    Amend {
        /// The finding's number
        number: i64,
        /// What really happened
        text: Option<String>,
        /// Its right class
        #[arg(long)]
        class: Option<Class>,
        /// One of open, fixed, wont-fix and withdrawn
        #[arg(long, value_parser = status)]
        status: Option<Status>,
        #[command(flatten)]
        details: Details,
    },
    /// Count several classes as one family
    #[command(after_help = "Example:\n  pact journal merge old-pyc cache-is-stale --into stale-cache")]
    Merge {
        /// The classes that join the family
        #[arg(required = true)]
        classes: Vec<Class>,
        /// The family: a class, or a new name
        #[arg(long, value_name = "FAMILY")]
        into: Class,
    },
    /// Check that no entry was edited or removed
    #[command(after_help = "Example:\n  pact journal verify")]
    Verify {
        /// After a loss that no export can mend, record it and trust what is left (the human's)
        #[arg(long)]
        reset_head: bool,
    },
    /// Print every entry as JSON Lines
    #[command(after_help = "Example:\n  pact journal export > journal.jsonl")]
    Export,
    /// Append the entries of an export that are missing here (the human's)
    #[command(after_help = "Example:\n  pact journal import journal.jsonl")]
    Import {
        /// What `pact journal export` printed
        file: PathBuf,
    },
}

#[derive(clap::Args)]
struct Details {
    /// When it happens
    #[arg(long, value_name = "TEXT")]
    conditions: Option<String>,
    /// A file or component involved; repeat for more
    #[arg(long = "part", alias = "parts", value_name = "NAME")]
    parts: Vec<String>,
    /// The suspected cause
    #[arg(long, value_name = "TEXT")]
    guess: Option<String>,
}

fn status(text: &str) -> Result<Status, &'static str> {
    text.parse().map_err(|_| "use open, fixed, wont-fix or withdrawn")
}

#[derive(Serialize)]
#[serde(untagged)]
enum Shown {
    Added { number: i64, family: Family, similar: Vec<Family> },
    Kept { unsent: i64 },
    Findings { findings: Vec<Occurrence>, older: usize },
    Families { families: Vec<Family> },
    Checked(Check),
    Imported(Imported),
}

impl Journal {
    pub fn run(self, context: &Context) -> ExitCode {
        self.action.run(context).transpose().map_or(ExitCode::SUCCESS, |shown| context.finish(shown))
    }
}

impl Action {
    fn run(self, context: &Context) -> Result<Option<Shown>> {
        let (store, caller) = context.session()?;
        // What the hook has just found may not have been sent to the team's server yet.
        let _ = pact_journal::send(&store);
        let actor = Actor::Agent(&caller.agent);
        let load = || pact_journal::Journal::load(&store);
        Ok(Some(match self {
            Self::Add { class, text, details: Details { conditions, parts, guess } } => {
                let finding = Finding { conditions, parts, guess, ..Finding::new(&class, text)? };
                match pact_journal::add(&store, actor, finding)? {
                    Some(number) => added(&store, number)?,
                    None => Shown::Kept { unsent: store.team()?.read_copy(pact_journal::unsent)? },
                }
            }
            Self::List { class, status, limit } => {
                let (findings, older) = load()?.newest(class.as_ref(), status, limit)?;
                Shown::Findings { findings, older }
            }
            Self::Families => Shown::Families { families: load()?.families() },
            Self::Amend { number, text, class, status, details: Details { conditions, parts, guess } } => {
                let parts = (!parts.is_empty()).then_some(parts);
                let amendment = Amendment { class, text, conditions, parts, guess, status };
                pact_journal::amend(&store, &caller, number, amendment)?;
                Shown::Findings { findings: vec![load()?.finding(number)?], older: 0 }
            }
            Self::Merge { classes, into } => {
                pact_journal::merge(&store, actor, classes, into.clone())?;
                let journal = load()?;
                let mut families = journal.families();
                families.retain(|family| family.name == *journal.family_of(&into));
                Shown::Families { families }
            }
            Self::Verify { reset_head } => {
                if reset_head {
                    pact_journal::reset_head(&store, &caller)?;
                }
                Shown::Checked(pact_journal::verify(&store)?)
            }
            Self::Export => return output::print(pact_journal::export(&store)?.as_bytes()).map(|()| None),
            Self::Import { file } => Shown::Imported(pact_journal::import(
                &store,
                &caller,
                &input::read(&file, MAX_IMPORT_BYTES).cannot("read", &file)?,
            )?),
        }))
    }
}

fn added(store: &Store, number: i64) -> Result<Shown> {
    let journal = pact_journal::Journal::load(store)?;
    let found = journal.finding(number)?;
    let Some(family) = journal.families().into_iter().find(|family| family.name == found.family) else {
        return Ok(Shown::Findings { findings: vec![found], older: 0 });
    };
    Ok(Shown::Added { number, family, similar: journal.similar(&found.finding.class).take(3).collect() })
}

impl Report for Shown {
    fn failure(&self) -> Option<Error> {
        let Self::Checked(Check { faults, .. }) = self else { return None };
        let next_step = if faults.iter().all(pact_journal::Fault::is_of_head) {
            "tell the human, who can `pact journal import` an export, or run `pact journal verify --reset-head`"
        } else if faults == &[pact_journal::Fault::Index] {
            "tell the human; no entry is harmed"
        } else {
            "tell the human: the entries named above cannot be trusted"
        };
        (!faults.is_empty()).then(|| Error::refused("the journal was changed outside Pact", next_step))
    }
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kept { unsent } => writeln!(
                f,
                "the finding is kept, and will be sent when the team's server can be reached ({unsent} waiting)"
            ),
            Self::Added { number, family: Family { name, count, systemic, .. }, similar } => {
                writeln!(f, "finding {number} added: occurrence {count} of {name}")?;
                if *systemic {
                    writeln!(
                        f,
                        "systemic: fix the cause, not this case; `pact journal list {name}` shows them all"
                    )?;
                }
                similar.iter().try_for_each(|Family { name: other, count, .. }| {
                    writeln!(f, "similar: {other} ({count}); if it is the same, run `pact journal merge {name} --into {other}`")
                })
            }
            Self::Findings { findings, older: 0 } if findings.is_empty() => writeln!(f, "no findings"),
            Self::Findings { findings, older } => {
                if *older > 0 {
                    writeln!(f, "({older} older; --limit shows more)")?;
                }
                findings.iter().try_for_each(|found| show_finding(f, found))
            }
            Self::Families { families } if families.is_empty() => writeln!(f, "no findings"),
            Self::Families { families } => families.iter().try_for_each(|family| show_family(f, family)),
            Self::Checked(Check { entries, head, faults }) if faults.is_empty() => {
                writeln!(f, "the journal is whole: {entries} entries, head {head}")
            }
            Self::Checked(Check { faults, .. }) => faults.iter().try_for_each(|fault| writeln!(f, "{fault}")),
            Self::Imported(Imported { added, known }) => {
                writeln!(f, "imported {added} entries; {known} were here already")
            }
        }
    }
}

fn show_finding(f: &mut fmt::Formatter<'_>, found: &Occurrence) -> fmt::Result {
    let Occurrence { number, at, actor, finding, family, status, corrections, .. } = found;
    let Finding { class, text, conditions, parts, guess } = finding;
    let family = if family == class { String::new() } else { format!(" (family {family})") };
    writeln!(f, "{number}  {at}  {}  {class}{family}  {status}", one_line(actor))?;
    text.lines().try_for_each(|line| writeln!(f, "    {line}"))?;
    let parts = (!parts.is_empty()).then(|| parts.join(", "));
    for (label, value) in [("conditions", conditions), ("parts", &parts), ("guess", guess)] {
        if let Some(value) = value {
            writeln!(f, "    {label}: {}", one_line(value))?;
        }
    }
    corrections.iter().try_for_each(|correction| {
        let was = correction.was.text.as_ref().map(|text| format!("; it said: {text}")).unwrap_or_default();
        writeln!(f, "    {}", one_line(&format!("amended {} by {}{was}", correction.at, correction.actor)))
    })
}

fn show_family(f: &mut fmt::Formatter<'_>, family: &Family) -> fmt::Result {
    let Family { name, classes, count, open, systemic, last } = family;
    write!(f, "{count:>4}  {name}  {open} open, last {last}{}", if *systemic { "  systemic" } else { "" })?;
    let others: Vec<_> = classes.iter().filter(|class| *class != name).map(Class::as_str).collect();
    if others.is_empty() { writeln!(f) } else { writeln!(f, "  (with {})", others.join(", ")) }
}
