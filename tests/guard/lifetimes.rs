use std::process::Command;

use pact_testkit::Checkout;
use serde_json::json;

use crate::{leases, next_event};

#[test]
fn the_end_of_a_turn_frees_the_file_but_not_the_work_in_it() {
    let repo = Checkout::small();
    let (author, other) = (repo.claude("a"), repo.codex("b"));
    author.write("src/a.py", "A = 2\n");
    author.stop().passed();
    assert_eq!(leases(&repo), [""; 0]);
    other.pre_write("src/a.py").reply.denied("uncommitted work by claude").denied("pact lease src/a.py");
    other.pre_edit("src/a.py").reply.passed().tells("src/a.py holds uncommitted work by claude");
    other.pact(&["lease", "src/a.py"]).ok();
    other.pre_write("src/a.py").reply.passed();
    next_event(&author).tells("codex took over src/a.py");
}

#[test]
fn background_work_keeps_the_lease_past_the_turn() {
    let repo = Checkout::small();
    let author = repo.claude("a");
    author.write("src/a.py", "A = 2\n");
    author.event("Stop", json!({"background_tasks": [{"id": "1"}]})).passed();
    repo.codex("b").pre_edit("src/a.py").reply.denied("held by claude");
}

#[test]
fn a_commit_frees_the_file() {
    let repo = Checkout::small();
    repo.claude("a").write("src/a.py", "A = 2\n");
    repo.commit_all("Change a");
    repo.codex("b").pre_write("src/a.py").reply.passed();
    assert_eq!(leases(&repo), ["codex src/a.py"]);
}

#[test]
fn a_write_that_waits_for_permission_outlasts_a_commit_and_a_refused_one_is_given_back() {
    let repo = Checkout::small();
    let (asking, other) = (repo.claude("a"), repo.codex("b"));
    asking.pre_edit("src/a.py").reply.passed();
    repo.write("README.md", "more");
    repo.commit_all("Say more");
    other.pre_edit("src/a.py").reply.denied("held by claude");

    let call =
        json!({"tool_name": "Write", "tool_input": {"file_path": repo.path("new.py")}, "tool_use_id": "x"});
    asking.event("PreToolUse", call.clone()).passed();
    asking.event("PostToolBatch", json!({"tool_calls": [call]})).passed();
    other.pre_write("new.py").reply.passed();
}

#[test]
fn the_end_of_a_session_ends_all_that_it_holds() {
    let repo = Checkout::small();
    let author = repo.claude("a");
    author.write("src/a.py", "A = 2\n");
    author.pact(&["lease", "src/b.py"]).ok();
    author.pact(&["claim", "docs", "README.md"]).ok();
    author.end();
    let other = repo.codex("b");
    other.pre_bash("rm src/b.py README.md").reply.passed();
    other.pre_write("src/a.py").reply.passed().tells("pact restore src/a.py");
}

#[test]
fn a_dead_process_holds_nothing() {
    let repo = Checkout::small();
    let mut harness = Command::new("sleep").arg("600").spawn().unwrap();
    repo.claude("a").with_pid(harness.id()).start().write("src/a.py", "A = 2\n");
    let other = repo.codex("b");
    let while_alive = other.pre_edit("src/a.py").reply;
    harness.kill().unwrap();
    harness.wait().unwrap();
    while_alive.denied("held by claude");
    other.pre_edit("src/a.py").reply.passed();
}

#[test]
fn subagents_share_with_their_parent_and_not_with_each_other() {
    let repo = Checkout::small();
    let parent = repo.claude("a");
    let (first, second) = (parent.subagent("1"), parent.subagent("2"));
    parent.write("src/a.py", "A = 2\n");
    first.write("src/a.py", "A = 3\n");
    first.write("src/b.py", "B = 2\n");
    second.pre_edit("src/b.py").reply.denied("held by claude.sub");
    first.stop().passed();
    assert_eq!(leases(&repo), ["claude src/a.py", "claude src/b.py"]);
    second.pre_edit("src/b.py").reply.passed();
}

#[test]
fn clear_continues_the_agent() {
    let repo = Checkout::small();
    let before = repo.claude("a").with_pid(std::process::id()).start();
    before.pact(&["claim", "parser", "src/a.py"]).ok();
    before.event("SessionEnd", json!({"reason": "clear"})).passed();
    let after = repo.claude("b").with_pid(std::process::id());
    after.event("SessionStart", json!({"source": "clear"})).passed();
    after.write("src/a.py", "A = 2\n");
    assert_eq!(leases(&repo), ["claude src/a.py"]);
    repo.codex("c").pre_edit("src/a.py").reply.denied("parser");
}

#[test]
fn lockfiles_and_generated_files_are_held_only_while_the_call_runs() {
    let repo = Checkout::with(&[
        (".gitattributes", "api.ts linguist-generated\n"),
        ("api.ts", ""),
        ("Cargo.lock", ""),
    ]);
    let (first, second) = (repo.claude("a"), repo.codex("b"));
    for path in ["Cargo.lock", "api.ts"] {
        let call = first.pre_write(path);
        second.pre_write(path).reply.denied("held by claude");
        repo.write(path, "new");
        call.post();
        second.pre_write(path).reply.passed();
    }
}

#[test]
fn what_a_subagent_leaves_running_is_watched_as_its_parents() {
    let repo = Checkout::small();
    repo.codex("b").write("src/a.py", "A = 2\n");
    let (parent, subagent) = (repo.claude("a"), repo.claude("a").subagent("1"));
    let call = subagent.pre("Bash", json!({"command": "make watch", "run_in_background": true}));
    call.post_with("PostToolUse", json!({"tool_response": {"backgroundTaskId": "1"}}));
    subagent.stop().passed();
    crate::next_tick();
    repo.write("src/a.py", "lost");
    parent.bash("true").1.tells("src/a.py, which belongs to codex");
}

#[test]
fn a_lockfile_that_is_held_by_name_stays_held() {
    let repo = Checkout::with(&[("Cargo.lock", "")]);
    repo.claude("a").pact(&["lease", "Cargo.lock"]).ok();
    repo.codex("b").pre_write("Cargo.lock").reply.denied("held by claude");
}
