//! The reasons for which the gate fails, each with what to do.

use pact_store::{Policy, RepoPath};
use serde::Serialize;
use strum::Display;

use super::chain::Chain;
use super::{Range, Record};

/// The kind of a [`Problem`], causes before their consequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, Serialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    /// A record of the base was changed.
    RecordEdited,
    /// A record of the base is gone.
    RecordRemoved,
    /// A new record is malformed, or disagrees with its own hash.
    BadRecord,
    /// The base's policy does not allow a new record's reviewer or grade.
    NotAllowed,
    /// A new record matches no verdict in the store.
    NoVerdict,
    /// The file is not what was accepted.
    ChangedAfterAccept,
    /// The file has the accepted bytes, and another mode.
    ModeChanged,
    /// The reviews do not start from the base's content, or one between them is missing.
    BrokenChain,
    /// A record has a change to this file that the head lacks.
    LeftOut,
    /// No new record names the file.
    Unreviewed,
    /// The file is as accepted, and another file of its record is not.
    Partial,
    /// A record's runs did not repeat.
    Rerun,
}

/// One reason for which the gate fails.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    /// The file or record.
    pub path: RepoPath,
    /// Its kind.
    pub fault: Fault,
    /// What is wrong.
    pub message: String,
    /// What to do.
    pub next_step: String,
}

impl Problem {
    pub(super) fn new(
        path: RepoPath,
        fault: Fault,
        message: impl Into<String>,
        next_step: impl Into<String>,
    ) -> Self {
        Self { path, fault, message: message.into(), next_step: next_step.into() }
    }

    /// Why the steps of `chain` do not lead from its base to its head.
    pub(super) fn uncovered(path: &RepoPath, chain: &Chain, records: &[Record], range: &Range) -> Self {
        let problem =
            |fault, message: String, next_step: String| Self::new(path.clone(), fault, message, next_step);
        let afresh = format!(
            "run `pact propose TOPIC --base {:.12}` with its files, have that accepted, and commit `pact record TOPIC`",
            range.merge_base
        );
        let newest = chain.steps.iter().max_by_key(|step| records[step.record].acceptance.accepted);
        let Some(newest) = newest else {
            let how = match (chain.base, chain.head) {
                (None, _) => "added",
                (_, None) => "deleted",
                (Some(base), Some(head)) if base.sha256 == head.sha256 => "given another mode",
                _ => "changed",
            };
            let next_step = match path.as_str() {
                Policy::PATH => format!(
                    "the human runs `pact propose policy {path} --base {:.12} --waive REASON`, then `pact review`, `pact accept` and `pact record`",
                    range.merge_base
                ),
                _ => format!("if it was accepted, commit `pact record TOPIC`; if not, {afresh}"),
            };
            return problem(
                Fault::Unreviewed,
                format!("{how}, and no record that this change adds covers it"),
                next_step,
            );
        };
        let topic = &records[newest.record].acceptance.topic;
        let undo = format!("put back what was accepted, or {afresh}");
        let starts = chain.steps.iter().any(|step| step.before == chain.base);
        let ends = chain.steps.iter().any(|step| step.after == chain.head);
        match (newest.after, chain.head) {
            _ if ends => problem(
                Fault::BrokenChain,
                format!("it ends as accepted in {topic}, but no reviews lead there from the base's content"),
                format!("commit the record of the proposal below {topic}, or {afresh}"),
            ),
            (Some(accepted), Some(head)) if accepted.sha256 == head.sha256 => problem(
                Fault::ModeChanged,
                format!("its mode is {}, and {topic} was accepted with {}", head.mode, accepted.mode),
                undo,
            ),
            (_, None) => {
                problem(Fault::ChangedAfterAccept, format!("deleted after the ACCEPT of {topic}"), undo)
            }
            _ if starts => {
                problem(Fault::ChangedAfterAccept, format!("changed after the ACCEPT of {topic}"), undo)
            }
            _ => problem(
                Fault::BrokenChain,
                format!(
                    "the base has changed it since the ACCEPT of {topic}, and it is not a clean merge of the two"
                ),
                afresh,
            ),
        }
    }

    pub(super) fn left_out(path: &RepoPath, record: &Record) -> Self {
        let topic = &record.acceptance.topic;
        let message = format!("{topic} was accepted with a change to this file, which the head lacks");
        Self::new(
            path.clone(),
            Fault::LeftOut,
            message,
            "commit the file as it was accepted: a proposal lands whole",
        )
    }

    pub(super) fn partner(path: &RepoPath, record: &Record, cause: &RepoPath) -> Self {
        let message =
            format!("accepted in {} together with {cause}, which is not covered", record.acceptance.topic);
        Self::new(path.clone(), Fault::Partial, message, "mend that file first")
    }
}
