use std::process::Stdio;
use std::time::{Duration, Instant};

use pact_testkit::Checkout;
use serde_json::json;

/// Known writes are denied with `cause`, and reads pass.
#[track_caller]
fn assert_fails_safe(repo: &Checkout, cause: &str) {
    let agent = repo.claude("z");
    agent.pre_edit("src/a.py").reply.denied(cause).denied("Next: ");
    agent.pre_bash("echo x > src/a.py").reply.denied(cause);
    agent.pre("Read", json!({"file_path": repo.path("src/a.py")})).reply.passed();
    agent.pre_bash("cat src/a.py; pact doctor").reply.passed();
    agent.stop().passed();
}

#[test]
fn a_broken_payload_is_denied_with_the_cause() {
    let repo = Checkout::small();
    for agent in [repo.claude("a"), repo.codex("b")] {
        let whole = agent
            .payload("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "ls"}}))
            .to_string();
        let no_command =
            agent.payload("PreToolUse", json!({"tool_name": "Bash", "tool_input": {}})).to_string();
        for bytes in [&whole.as_bytes()[..whole.len() - 9], b"", b"[]", b"\xff\xfe", no_command.as_bytes()] {
            agent.send(bytes).denied("payload cannot be read");
        }
        agent.send(format!("\u{feff}{whole}\r\n")).passed();
        agent.event("SomethingNew", json!({})).passed();
    }
}

#[test]
fn a_payload_past_the_limit_is_refused() {
    Checkout::small().claude("a").send(vec![b' '; (64 << 20) + 1]).denied("larger than 64 MB");
}

#[test]
fn a_damaged_store_stops_writes_and_is_left_as_it_is() {
    let repo = Checkout::small();
    let rubbish = "not a database ".repeat(200);
    repo.write(".git/pact/local.db", &rubbish);
    assert_fails_safe(&repo, "the store cannot be used");
    repo.pact(&["status"]).exits(3, "local.db");
    assert_eq!(repo.read(".git/pact/local.db"), rubbish);
}

#[test]
fn a_store_from_a_newer_release_stops_writes() {
    let repo = Checkout::small();
    repo.pact(&["status"]).ok();
    let store = rusqlite::Connection::open(repo.path(".git/pact/local.db")).unwrap();
    store.pragma_update(None, "user_version", 999).unwrap();
    assert_fails_safe(&repo, "newer Pact");
}

#[test]
fn a_wrong_policy_gives_its_line_and_an_empty_one_the_defaults() {
    let repo = Checkout::small();
    repo.write(".pact/policy.toml", "\nrequire_claims = true\n");
    assert_fails_safe(&repo, "policy.toml line 2");
    repo.write(".pact/policy.toml", "");
    repo.claude("a").pre_edit("src/a.py").reply.passed();
}

#[test]
fn a_held_lock_is_a_denial_before_the_harness_gives_up() {
    let repo = Checkout::small();
    repo.pact(&["status"]).ok();
    let store = rusqlite::Connection::open(repo.path(".git/pact/local.db")).unwrap();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    let began = Instant::now();
    repo.claude("a").pre_edit("src/a.py").reply.denied("another program holds");
    assert!(began.elapsed() < Duration::from_secs(30), "`pact init` sets this timeout");
    drop(store);
    repo.claude("a").pre_edit("src/a.py").reply.passed();
}

#[test]
fn a_git_that_hangs_or_an_abort_is_a_denial() {
    for stub in ["exec sleep 40", "kill -ABRT $PPID"] {
        let repo = Checkout::small();
        repo.claude("a").write("src/a.py", "A = 2\n");
        repo.write("../git", format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{stub}\n"));
        pact_testkit::Run::of(repo.command("chmod").args(["+x", "../git"])).ok();
        let agent = repo.claude("b");
        let call = json!({"tool_name": "Bash", "tool_input": {"command": "git reset --hard"}});
        let mut hook = assert_cmd::Command::from_std(agent.hook());
        hook.env("PATH", repo.root().parent().unwrap())
            .write_stdin(agent.payload("PreToolUse", call).to_string());
        pact_testkit::Reply(hook.output().unwrap().into()).denied("ran out of time or memory");
    }
}

#[test]
fn a_payload_that_never_ends_is_a_denial() {
    let repo = Checkout::small();
    let mut hook = repo.claude("a").hook();
    let mut running =
        hook.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let open = running.stdin.take();
    // Without the hook's deadline, this ends the wait.
    std::thread::spawn(move || (std::thread::sleep(Duration::from_secs(60)), open));
    pact_testkit::Reply(running.wait_with_output().unwrap().into()).denied("ran out of time");
}
