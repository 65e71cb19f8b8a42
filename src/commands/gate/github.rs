//! Annotations and a step summary, for a run in GitHub Actions.

use std::fs::OpenOptions;
use std::io::{self, Write};

use pact_store::text::one_line;
use pact_store::{Error, IoContext, Result};
use pact_verify::gate::Problem;

use super::{Outcome, Row};
use crate::output;

/// GitHub drops a summary larger than 1 MiB. The log has every line.
const SUMMARY_ROWS: usize = 200;

pub fn report(outcome: Result<&Outcome, &Error>, json: bool) -> Result<()> {
    let (annotations, summary) = match outcome {
        Ok(outcome) => (outcome.findings.problems.iter().map(annotation).collect(), summary(outcome)),
        Err(Error { message, next_step, .. }) => {
            let text = format!("{message}. To do: {next_step}");
            (
                format!("::error title=pact gate::{}\n", data(&text)),
                format!("## Pact: the gate could not decide\n\n{}\n", plain(&text)),
            )
        }
    };
    // The runner reads commands from both streams, and JSON must have stdout to itself.
    if json {
        io::stderr().write_all(annotations.as_bytes()).cannot("write", "the annotations")?;
    } else {
        output::print(annotations.as_bytes())?;
    }
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") else { return Ok(()) };
    let file = OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(summary.as_bytes())).cannot("write", path)
}

fn annotation(Problem { path, fault, message, next_step }: &Problem) -> String {
    let file = data(path.as_str()).replace(':', "%3A").replace(',', "%2C");
    format!(
        "::error file={file},title=pact gate ({fault})::{}\n",
        data(&format!("{path}: {message}. To do: {next_step}"))
    )
}

/// Text that cannot end the workflow command that holds it.
fn data(text: &str) -> String {
    one_line(text).replace('%', "%25")
}

fn summary(outcome: &Outcome) -> String {
    let problem =
        |Problem { path, message, next_step, .. }: &Problem| [path.as_str(), message, next_step].map(plain);
    let record = |Row { topic, sha256, grade, proposer, reviewer, independence, applies, repeated }: &Row| {
        let reviewer = format!("{reviewer} ({independence})");
        let applies = if *applies { "yes" } else { "no" };
        let grade = repeated
            .as_ref()
            .map_or(grade.to_string(), |again| format!("{grade}, repeated as {}", again.grade));
        [topic, &format!("{sha256:.12}"), &grade, proposer.as_str(), &reviewer, applies].map(plain)
    };
    format!(
        "## Pact: {}\n{}{}",
        outcome.headline(),
        table(["Path", "Problem", "To do"], outcome.findings.problems.iter().map(problem)),
        table(
            ["Topic", "SHA-256", "Grade", "Proposer", "Reviewer", "Applies"],
            outcome.records.iter().map(record)
        ),
    )
}

fn table<const N: usize>(header: [&str; N], rows: impl ExactSizeIterator<Item = [String; N]>) -> String {
    let more = match rows.len() {
        0 => return String::new(),
        1..=SUMMARY_ROWS => String::new(),
        all => format!("\nThe log has {} more.\n", all - SUMMARY_ROWS),
    };
    let rows: String = rows.take(SUMMARY_ROWS).map(|row| format!("| {} |\n", row.join(" | "))).collect();
    format!("\n| {} |\n{}|\n{rows}{more}", header.join(" | "), "|---".repeat(N))
}

/// Text that Markdown shows as it is.
fn plain(text: &str) -> String {
    let escaped = |c: char| "\\`*_[]<>|&~$!#@".contains(c).then_some('\\').into_iter().chain([c]);
    one_line(text).chars().flat_map(escaped).collect()
}
