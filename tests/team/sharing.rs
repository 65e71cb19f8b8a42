use std::process::Stdio;

use pact_testkit::postgres::Postgres;
use pact_testkit::{Checkout, Run, program};

use crate::{connected, eventually, findings, inbox};

#[test]
fn a_claim_binds_every_machine_and_a_lease_only_its_own() {
    let Some(server) = Postgres::new() else { return };
    let origin = Checkout::small();
    let [(one, _), (two, _)] = [(); 2].map(|()| connected(&origin, &server));
    let (first, second) = (one.claude("a"), two.codex("b").start());
    first.write("README.md", "mine");
    first.pact(&["claim", "parser", "src", "--reason", "nested lists"]).ok();
    second.pact(&["claim", "parser"]).refused("claimed by claude").refused("nested lists");
    second.pre_edit("src/a.py").reply.denied("held by claude");
    second.pre_edit("README.md").reply.passed();

    first.pact(&["handoff", "parser", "codex"]).ok();
    first.pre_edit("src/b.py").reply.denied("held by codex");
    eventually(|| second.pre_edit("src/b.py").reply.0.code == Some(0));
    // The hook ends it, with no network.
    second.end();
    eventually(|| first.pre_edit("src/b.py").reply.0.code == Some(0));
    first.pact(&["claim", "parser"]).ok();
}

#[test]
fn a_subagents_claim_passes_to_its_parent_and_the_humans_holds_everywhere() {
    let Some(server) = Postgres::new() else { return };
    let origin = Checkout::small();
    let [(one, _), (two, _)] = [(); 2].map(|()| connected(&origin, &server));
    let (helper, other) = (one.claude("a").start().subagent("1"), two.codex("b"));
    helper.bash("pact claim parser src").0.ok();
    helper.stop().passed();
    eventually(|| other.pre_edit("src/a.py").reply.0.stderr.contains("held by claude (taken"));
    one.pact(&["claim", "docs", "README.md"]).ok();
    other.pact(&["claim", "docs"]).refused("claimed by human");
    two.pact_at_terminal(&["unclaim", "parser"], "yes").ok();
    other.pact(&["claim", "parser"]).ok();
}

#[test]
fn names_are_unique_across_the_team() {
    let Some(server) = Postgres::new() else { return };
    let origin = Checkout::small();
    let [(one, _), (two, link)] = [(); 2].map(|()| connected(&origin, &server));
    link.set_silent(true);
    let (first, second) = (one.claude("a").start(), two.claude("b").start());
    let name = |agent: &pact_testkit::Agent| agent.pact(&["status", "--json"]).ok().json()["you"].clone();
    assert_eq!(name(&first), "claude");
    link.set_silent(false);
    eventually(|| name(&second) == "claude-2");
    second.pre_bash("ls").reply.passed().tells("your name is now claude-2");
    second.pact(&["join", "claude"]).refused("taken");
}

#[test]
fn a_message_arrives_whole_and_rings_on_another_machine() {
    let Some(server) = Postgres::new() else { return };
    let origin = Checkout::small();
    let [(one, _), (two, _)] = [(); 2].map(|()| connected(&origin, &server));
    let (sender, reader) = (one.claude("a"), two.codex("b").start());
    let waiting = reader
        .command(program("pact"))
        .args(["wait", "--timeout", "90s"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let body = format!("'); DROP TABLE pact.rows; -- \\ \u{0} \u{1F600} {}", "long ".repeat(3_000).trim());
    let mut say = assert_cmd::Command::from_std(sender.command(program("pact")));
    say.arg("say")
        .arg("-")
        .write_stdin(format!("[claude->codex][t][QUESTION] why?\nanswer_form=a line\n\n{body}"))
        .assert()
        .success();
    Run::from(waiting.wait_with_output().unwrap()).exits(0, "1");
    assert_eq!(reader.pact(&["read", "1", "--json"]).ok().json()["messages"][0]["body"], body);

    sender.pact(&["say", "[claude->codex][t][QUESTION] and then?\nanswer_form=a line"]).ok();
    eventually(|| reader.pre_bash("ls").reply.context().contains("pact read 2"));
    assert_eq!(inbox(&reader), ["and then?"]);
    let acknowledged =
        r#"SELECT count(*) FROM pact.rows WHERE "table"='deliveries' AND data->>'state'='acknowledged'"#;
    eventually(|| server.sql(acknowledged).stdout.trim() == "1");
}

#[test]
fn a_command_in_a_sandbox_goes_through_the_relay_that_the_hook_starts() {
    let Some(server) = Postgres::new() else { return };
    let origin = Checkout::small();
    let (repo, _link) = connected(&origin, &server);
    Run::of(repo.command("fuser").args(["-k", ".git/pact/relay/running"])).ok();
    let agent = repo.codex("a");
    let sandboxed = "CODEX_SANDBOX_NETWORK_DISABLED=1 pact claim parser";
    Run::of(agent.command("sh").args(["-c", sandboxed])).exits(3, "relay");
    agent.bash(sandboxed).0.ok();
}

#[test]
fn the_server_keeps_teams_apart_and_the_journal_unchanged() {
    let Some(server) = Postgres::new() else { return };
    let origins = [Checkout::small(), Checkout::with(&[("other", "")])];
    let [(one, _), (two, _)] = origins.each_ref().map(|origin| connected(origin, &server));
    for (repo, text) in [(&one, "ours"), (&two, "theirs")] {
        repo.pact(&["journal", "add", "flaky", text]).exits(0, "finding 1");
        repo.pact(&["claim", "parser"]).ok();
    }
    assert_eq!((findings(&one), findings(&two)), (vec!["ours".to_owned()], vec!["theirs".to_owned()]));
    for sql in ["UPDATE pact.rows SET data=NULL", "DELETE FROM pact.rows", "TRUNCATE pact.rows"] {
        server.sql(sql).exits(1, "append-only");
    }
    let forged = r#"ALTER TABLE pact.rows DISABLE TRIGGER ALL; UPDATE pact.rows SET data=replace(data::text, 'ours', 'none')::json"#;
    server.sql(forged).ok();
    one.pact(&["journal", "verify"]).refused("the server and this machine differ");
    connected(&origins[0], &server).0.pact(&["journal", "verify"]).refused("entry 1 was edited");
}

#[test]
fn the_human_and_a_script_have_one_name_everywhere_and_one_machine_for_each_claim() {
    let Some(server) = Postgres::new() else { return };
    let origin = Checkout::small();
    let [(one, _), (two, _)] = [(); 2].map(|()| connected(&origin, &server));
    for claim in [&["claim", "docs"][..], &["--as", "ci", "claim", "deploy"]] {
        one.pact(claim).ok();
        two.pact(claim).refused("is claimed by");
        one.pact(claim).ok();
    }
    assert_eq!(two.pact(&["--as", "ci", "status", "--json"]).ok().json()["you"], "ci");
}

#[test]
fn the_human_frees_a_claimed_path_from_any_machine() {
    let Some(server) = Postgres::new() else { return };
    let origin = Checkout::small();
    let [(one, _), (two, _)] = [(); 2].map(|()| connected(&origin, &server));
    one.claude("a").pact(&["claim", "parser", "src"]).ok();
    two.pact(&["status"]).ok();
    two.pact_at_terminal(&["release", "--force", "src/a.py"], "yes").exits(0, "released src");
    two.codex("b").pact(&["claim", "lexer", "src/a.py"]).ok();
}
