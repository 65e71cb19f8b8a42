//! The sections that end a pong's body.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use pact_store::text::one_line;
use pact_store::{Result, Team, Timestamp, Tx, output_within};
use serde::Deserialize;

use crate::budget::Budget;
use crate::marks;
use crate::presence::Plan;

/// How much of a comment its line shows.
const WIDTH: usize = 200;
/// The whole bridge waits for `gh`. Comments that it misses are listed in a later pong.
const PATIENCE: Duration = Duration::from_secs(10);

pub fn closing(budget: &Budget, plan: Option<&Plan>) -> String {
    let steps = plan.map_or("No plan has been sent.".into(), |plan| format!("- {}", plan.steps.join("\n- ")));
    format!(
        "### Budget state\n{budget}\n## PLAN STATUS — {}\n{steps}\n",
        budget.agent.as_str().to_uppercase()
    )
}

/// An issue's comments, or why there are none to show.
pub struct Digest {
    issue: u32,
    comments: Result<Vec<Comment>, String>,
}

/// As `gh issue view --json comments` prints it.
#[derive(Deserialize)]
struct Issue {
    comments: Vec<Comment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Comment {
    author: Option<Author>,
    body: String,
    created_at: Timestamp,
}

#[derive(Deserialize)]
struct Author {
    login: String,
}

impl Digest {
    pub fn fetch(repo: &Path, issue: u32) -> Self {
        let mut gh = Command::new("gh");
        gh.args(["issue", "view", &issue.to_string(), "--json", "comments"]).current_dir(repo);
        let comments = match output_within(&mut gh, PATIENCE) {
            Ok((status, json)) if status.success() => serde_json::from_slice(&json)
                .map(|issue: Issue| issue.comments)
                .map_err(|error| error.to_string()),
            Ok((status, _)) => Err(status.to_string()),
            Err(error) => Err(error.to_string()),
        };
        Self { issue, comments }
    }

    /// Lists the comments that are newer than the mark `cursor`, and moves it.
    pub fn section(&self, tx: &Tx<Team>, cursor: &str) -> Result<String> {
        let seen = marks::get::<i64>(tx, cursor)?.unwrap_or(0);
        let mut lines = String::new();
        for comment in self.comments.iter().flatten().filter(|comment| comment.created_at.millis() > seen) {
            let text = comment.body.split_whitespace().collect::<Vec<_>>().join(" ");
            let more = if text.chars().count() > WIDTH { " …" } else { "" };
            let author = comment.author.as_ref().map_or("ghost", |author| &author.login);
            lines += &format!("- {}: {:.WIDTH$}{more}\n", one_line(author), one_line(&text));
            marks::set(tx, cursor, comment.created_at.millis())?;
        }
        match &self.comments {
            Err(cause) => lines = format!("gh could not read the comments: {cause}\n"),
            Ok(_) if lines.is_empty() => lines = "No new comments.\n".into(),
            Ok(_) => {}
        }
        Ok(format!("### Issue #{} digest\n{lines}\n", self.issue))
    }
}
