mod github;

use std::fmt;

use pact_store::text::one_line;
use pact_store::{Error, Name, Result, Sha256, Store};
use pact_verify::gate::{self, Findings, Problem, Record};
use pact_verify::{Grade, Independence, Receipt};
use serde::Serialize;

use crate::context::Context;
use crate::output::Report;
use crate::progress;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pact gate --base origin/main")]
pub struct Gate {
    /// The commit that the change is to land on
    #[arg(long, value_name = "REV")]
    base: String,
    /// The commit to check; under pre-commit's pre-push stage, the one being pushed [default: HEAD]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// Do not compare records with this clone's verdicts, as for a teammate's branch
    #[arg(long)]
    no_store: bool,
    /// Also repeat each record's red-first runs, which executes the branch's code
    #[arg(long)]
    rerun: bool,
}

#[derive(Serialize)]
pub struct Outcome {
    passed: bool,
    #[serde(flatten)]
    findings: Findings,
    records: Vec<Row>,
}

/// A record, in brief.
#[derive(Serialize)]
struct Row {
    topic: String,
    sha256: Sha256,
    grade: Grade,
    proposer: Name,
    reviewer: Name,
    independence: Independence,
    applies: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    repeated: Option<Receipt>,
}

impl Gate {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let outcome = self.check(context);
        if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            github::report(outcome.as_ref(), context.json)?;
        }
        outcome
    }

    fn check(self, context: &Context) -> Result<Outcome> {
        let repo = context.repo()?;
        let store = (!self.no_store && Store::has_team(&repo)).then(|| context.store()).transpose()?;
        let head = self.head.or_else(|| std::env::var("PRE_COMMIT_TO_REF").ok());
        let mut findings = gate::check(&repo, store.as_ref(), &self.base, head.as_deref().unwrap_or("HEAD"))?;
        if self.rerun {
            progress::watched(|watch| gate::repeat(&repo, &mut findings, watch))?;
        }
        let mut records: Vec<_> = findings.records.iter().collect();
        records.sort_by_key(|record| record.acceptance.accepted);
        let records = records.into_iter().map(Row::of).collect();
        Ok(Outcome { passed: findings.problems.is_empty(), findings, records })
    }
}

impl Row {
    fn of(Record { acceptance, applies, repeated, .. }: &Record) -> Self {
        Self {
            topic: acceptance.topic.clone(),
            sha256: acceptance.manifest.sha256(),
            grade: acceptance.receipt.grade,
            proposer: acceptance.proposer.name.clone(),
            reviewer: acceptance.reviewer.name.clone(),
            independence: acceptance.independence,
            applies: *applies,
            repeated: repeated.clone(),
        }
    }
}

impl Outcome {
    fn headline(&self) -> String {
        let Findings { range, covered, exempt, problems, .. } = &self.findings;
        let span = format!("{:.12}..{:.12}", range.merge_base, range.head);
        let count =
            |number: usize, noun: &str| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
        let exempt = if *exempt > 0 { format!(", {exempt} exempt") } else { String::new() };
        match problems.len() {
            0 if *covered == 0 && exempt.is_empty() => {
                format!("gate passed: {span} changes no file (only commits are checked)")
            }
            0 => format!("gate passed: {} covered{exempt} in {span}", count(*covered, "changed file")),
            failed => format!("gate failed: {} in {span}", count(failed, "problem")),
        }
    }
}

impl Report for Outcome {
    fn failure(&self) -> Option<Error> {
        let first = self.findings.problems.first()?;
        Some(Error::refused(self.headline(), one_line(&first.next_step)))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Row { topic, sha256, grade, proposer, reviewer, independence, applies, repeated } in &self.records
        {
            let unused = if *applies { "" } else { "; it does not apply" };
            let people = format!("by {proposer}, accepted by {reviewer} ({independence})");
            writeln!(f, "record {sha256:.12} {}: {grade}, {people}{unused}", one_line(topic))?;
            if let Some(receipt) = repeated {
                writeln!(f, "  repeated: {} ({})", receipt.grade, one_line(&receipt.reason))?;
                if receipt.grade != *grade {
                    receipt.to_string().lines().skip(1).try_for_each(|line| writeln!(f, "  {line}"))?;
                }
            }
        }
        for alike in self.findings.problems.chunk_by(|a, b| a.next_step == b.next_step) {
            for Problem { path, fault, message, .. } in alike {
                writeln!(f, "{}", one_line(&format!("{fault}: {path}: {message}")))?;
            }
            writeln!(f, "  to do: {}", one_line(&alike[0].next_step))?;
        }
        if self.passed { writeln!(f, "{}", self.headline()) } else { Ok(()) }
    }
}
