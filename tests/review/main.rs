//! Proposals, their receipts and their verdicts, with the real test runners.

mod cargo;
mod demo;
mod grades;
mod isolation;
#[cfg(unix)]
mod javascript;
mod others;
mod reminder;
mod stacks;
mod verdicts;
mod verify_sha;

use serde_json::Value;

/// What a refused proposal tells its author to do.
fn next_step(proposal: &Value) -> &str {
    proposal["error"]["next_step"].as_str().unwrap()
}

/// The receipt's tests, each as `name new old again`.
fn results(proposal: &Value) -> Vec<String> {
    let line =
        |test: &Value| ["name", "new", "old", "again"].map(|field| test[field].as_str().unwrap()).join(" ");
    proposal["receipt"]["tests"].as_array().unwrap().iter().map(line).collect()
}

/// The paths in a proposal's manifest.
fn paths(proposal: &Value) -> Vec<&str> {
    proposal["manifest"].as_str().unwrap().lines().filter_map(|line| line.splitn(5, ' ').nth(4)).collect()
}

fn sha(proposal: &Value) -> &str {
    proposal["sha256"].as_str().unwrap()
}

/// Runs the `pact propose … --break …` that a refusal shows, as its reader would.
#[track_caller]
fn follow_break(agent: &pact_testkit::Agent, refused: &Value) -> pact_testkit::Run {
    let command = next_step(refused).split('`').find(|part| part.contains("--break")).unwrap();
    agent.bash(command).0
}
