//! Input far past its limit is refused by name, with less memory than it would fill.

use std::fs::File;
use std::process::Command;

use pact_testkit::projects::python;
use pact_testkit::{Checkout, Run};
use serde_json::json;

/// Makes a file of 4 GB that takes no room.
fn enormous(repo: &Checkout, path: &str) {
    repo.write(path, "");
    File::create(repo.path(path)).unwrap().set_len(4 << 30).unwrap();
}

/// Runs a shell command with 1 GB of address space.
fn capped(mut bash: Command, command: &str) -> Run {
    Run::of(bash.args(["-c", &format!("ulimit -v 1000000; {command}")]))
}

#[test]
fn each_file_that_a_user_or_an_agent_brings() {
    let repo = Checkout::small();
    let agent = repo.claude("a");
    let edit =
        json!({"tool_name": "Write", "tool_input": {"file_path": repo.path("src/a.py"), "content": ""}});
    repo.write("../edit", agent.payload("PreToolUse", edit).to_string());
    let commit = json!({"tool_name": "Bash", "tool_input": {"command": "git add -A && git commit -m x"}});
    repo.write("../commit", agent.payload("PreToolUse", commit).to_string());
    for (path, command, status, cause) in [
        (".pact/accepted/big.json", "pact-hook claude < ../commit", 2, "matches no verdict"),
        ("../payload", "pact-hook claude < ../payload", 2, "larger than 64 MB"),
        (
            ".pact/policy.toml",
            "pact-hook claude < ../edit",
            2,
            "policy.toml: it is larger than the limit of 1 MB",
        ),
        (".claude/settings.local.json", "pact init", 3, "larger than the limit of 16 MB"),
        ("../export", "pact journal import ../export", 3, "larger than the limit of 256 MB"),
        ("../body", "pact say '[claude->ALL][t][CHAT] x' --file ../body", 1, "more than 1048576 bytes"),
        ("docs/big", "pact propose big docs/big", 1, "larger than the 100 MiB"),
    ] {
        enormous(&repo, path);
        capped(agent.command("bash"), command).exits(status, cause);
        std::fs::remove_file(repo.path(path)).unwrap();
    }
    capped(agent.command("bash"), "pact-hook claude < ../edit").ok();
}

#[test]
fn a_test_runs_output_and_report() {
    for (file, cause) in
        [("/dev/stdout", "more than 256 MiB"), ("report.xml", "larger than the limit of 256 MB")]
    {
        let policy = format!(
            "[tests.suites.big]\ncommand = ['truncate', '-s', '4G', '{file}']\njunit = ['report.xml']\n"
        );
        let Some(repo) = python(&[(".pact/policy.toml", &policy)]) else { return };
        let agent = repo.claude("a");
        agent.fix_calc();
        capped(agent.command("bash"), "pact propose fix --suite big").refused(cause);
    }
}

#[test]
fn a_record_in_a_commit() {
    let repo = Checkout::small();
    repo.write(".pact/accepted/big.json", vec![b' '; (100 << 20) + 1]);
    repo.commit_all("A record");
    capped(repo.command("bash"), "pact gate --base HEAD~").exits(3, "larger than the limit of 100 MB");
}
