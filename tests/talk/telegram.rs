//! The Telegram bridge, against a Bot API on loopback.

use pact_store::Sha256;

use super::bot_api::{BotApi, Sent, TOKEN};
use super::*;

const WORKROOM: i64 = -1001;
const TELEMETRY: i64 = -1002;
const OWNER: i64 = 55;

fn command(checkout: &Checkout, api: &str) -> Command {
    let mut command = checkout.command(program("pact"));
    command.args([
        "bridge",
        "telegram",
        "--chat",
        "-1001",
        "--telemetry-chat",
        "-1002",
        "--user",
        "55",
        "--api",
        api,
    ]);
    command.env("PACT_TELEGRAM_TOKEN", TOKEN);
    command
}

/// Starts the bridge as the human does, and waits until it has noted where the mirror begins.
fn start(checkout: &Checkout, api: &BotApi) -> Running {
    let bridge = Running::at_terminal(&mut command(checkout, &api.url));
    let mark =
        |tx: &pact_store::Tx<_>| tx.one("SELECT 1 FROM marks WHERE name LIKE '%mirrored'", [], |_| Ok(()));
    eventually("it mirrors", || store(checkout).team().unwrap().read(mark).unwrap());
    bridge
}

/// The first message from the bot that holds `text`.
#[track_caller]
fn shown(api: &BotApi, text: &str) -> Sent {
    eventually(text, || api.state().sent.iter().find(|sent| sent.text.contains(text)).cloned())
}

fn write(api: &BotApi, text: &str) {
    api.post(WORKROOM, OWNER, json!({"text": text}));
}

fn all_taken(api: &BotApi) {
    eventually("every update is confirmed", || api.state().updates.is_empty().then_some(()));
}

#[test]
fn only_the_human_starts_it_and_the_token_is_never_shown_or_stored() {
    let (checkout, api) = (Checkout::small(), BotApi::start());
    Run::of(&mut command(&checkout, &api.url)).refused("confirmation");
    Run::of(command(&checkout, &api.url).env("CODEX_THREAD_ID", "two")).refused("only the human");
    Run::of(command(&checkout, &api.url).env_remove("PACT_TELEGRAM_TOKEN")).exits(2, "is not set");
    let wrong =
        Running::at_terminal(command(&checkout, &api.url).env("PACT_TELEGRAM_TOKEN", "123456:old-SECRET"));
    assert!(!wrong.finish().exits(3, "check the token").stderr.contains("SECRET"));

    let bridge = start(&checkout, &api);
    api.state().failures.push(502);
    write(&api, "[human->claude][t][CHAT] hello");
    say(&working(checkout.claude("one")), "[claude->human][t][CHAT] hi", &[]);
    shown(&api, "hi");
    let log = bridge.kill().stderr;
    assert!(log.contains("502") && !log.contains("SECRET"), "{log}");
    assert_eq!(
        Run::of(checkout.command("grep").args(["-r", "-D", "skip", "SECRET", ".git/pact"])).code,
        Some(1)
    );
}

#[test]
fn the_workroom_is_mirrored_in_order_through_a_flood_limit_with_long_messages_as_files() {
    if ping_pong::has_no_peer() {
        return;
    }
    let (checkout, api) = (Checkout::small(), BotApi::start());
    let (claude, _) = pair(&checkout);
    say(&claude, "[claude->codex][t][CHAT] before the bridge", &[]);
    let _bridge = start(&checkout, &api);
    api.state().failures.push(429);
    say(&claude, "[claude->codex][t][CHAT] first", &[]);
    // Each of these counts twice towards Telegram's limit.
    let long = "🦀".repeat(2_100);
    say(&claude, &format!("[claude->codex][t][CHAT]\n\n{long}"), &[]);
    let folder = ping_pong::Folder::beside(&checkout);
    folder.send(json!({}), "plain");
    folder.drain();
    say(&claude, "[claude->atlas][r145][CHAT] for the folder", &[]);
    say(&claude, "[claude->human][t][CHAT] last", &[]);
    shown(&api, "last");

    let sent = api.state().sent.clone();
    assert_eq!((sent.len(), api.state().too_early), (3, 0), "{sent:?}");
    assert_eq!((sent[0].chat, &*sent[0].text), (WORKROOM, "[claude→codex][t][CHAT] first\nid=2"));
    let file = sent[1].file.as_ref().unwrap();
    assert!(file.ends_with(&long) && sent[1].text.ends_with(&format!("file_sha256={}", Sha256::of(file))));
    assert_eq!(humans_inbox(&checkout).len(), 1, "being mirrored is not being read");
}

#[test]
fn envelopes_come_only_from_the_pinned_chat_and_listed_users_and_are_stored_once() {
    let (checkout, api) = (Checkout::small(), BotApi::start());
    let (claude, _) = pair(&checkout);
    let _bridge = start(&checkout, &api);
    api.state().repeats = true;
    let envelope = json!({"text": "[human->claude][t][CHAT] not this"});
    api.post(WORKROOM, 56, envelope.clone());
    api.post(TELEMETRY, OWNER, envelope.clone());
    api.post(WORKROOM, OWNER, json!({"text": envelope["text"], "forward_origin": {"type": "user"}}));
    write(&api, "just words");
    write(&api, "[Human->Claude][t][request] stop\nanswer_form=ACK");
    all_taken(&api);
    write(&api, "[codex->claude][t][CHAT] from an agent that shares the account");
    let caption = |sha| format!("[human->claude][t][CHAT]\nbody_sha256={sha}");
    for sha in [Sha256::of("other"), Sha256::of("a\r\nb")] {
        api.post(WORKROOM, OWNER, json!({"caption": caption(sha), "document": api.upload("a\r\nb")}));
    }
    all_taken(&api);

    let got = inbox(&claude);
    assert_eq!(Vec::from_iter(got.iter().map(|message| &message["from"])), ["human", "tg.codex", "human"]);
    assert_eq!((next_event(&claude), &got[2]["body"]), (ring("1"), &json!("a\r\nb")));
    for refusal in ["forwarded", "first character", "not the one named"] {
        shown(&api, refusal);
    }
    assert_eq!(api.state().sent.len(), 3);
}

#[test]
fn the_humans_verdict_meets_the_checks_of_pact_accept() {
    let (checkout, api) = (Checkout::small(), BotApi::start());
    let (claude, _bridge) = (working(checkout.claude("one")), start(&checkout, &api));
    let propose = |text: &str| {
        claude.write("README.md", text);
        claude.pact(&["propose", "docs", "--to", "human", "--json"]).ok().json()["sha256"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let first = propose("# One\n");
    assert_eq!(shown(&api, "ARTIFACT.PROPOSED").chat, WORKROOM);
    // The second is what a restart makes of a verdict whose update was not confirmed.
    for _ in 0..2 {
        write(&api, "[human->claude][docs][BLOCK]\ngates=a longer title");
    }
    all_taken(&api);
    assert_eq!(inbox(&claude).len(), 1);

    let second = propose("# One and two\n");
    write(&api, &format!("[human->claude][docs][ACCEPT] {second}"));
    shown(&api, "send /review docs");
    write(&api, "/review@pact_bot docs");
    assert!(shown(&api, "The frozen change").file.unwrap().contains("+# One and two"));
    write(&api, &format!("[human->claude][docs][ACCEPT] {first}"));
    write(&api, &format!("[codex->claude][docs][ACCEPT] {second}"));
    all_taken(&api);
    checkout.pact(&["topics"]).exits(0, "docs: proposed");
    write(&api, &format!("[human->claude][docs][ACCEPT] {second}"));
    shown(&api, "[human→claude][docs][ACCEPT]");
    claude.pact(&["record", "docs"]).ok();
    assert!(checkout.path(&format!(".pact/accepted/{second}.json")).exists());

    claude.write("src/a.py", "A = 2\n");
    claude.proposes(&["code"], "untested");
    say(&claude, "[claude->human][code][CHAT] it needs a test", &[]);
    assert_eq!(shown(&api, "result=FAIL").chat, TELEMETRY);
}

#[test]
fn a_second_bridge_is_refused_and_the_first_goes_on() {
    let (checkout, elsewhere, api) = (Checkout::small(), Checkout::small(), BotApi::start());
    let _bridge = start(&checkout, &api);
    write(&api, "[human->claude][t][CHAT] one");
    all_taken(&api);
    Run::of(&mut command(&checkout, &api.url)).refused("another bridge");
    eventually("it polls", || api.state().polling.then_some(()));
    Running::at_terminal(&mut command(&elsewhere, &api.url)).finish().refused("409");
    write(&api, "[human->claude][t][CHAT] two");
    all_taken(&api);
    assert_eq!(stored(&checkout), 2);
}

#[test]
fn a_backlog_of_many_pages_survives_a_bridge_that_is_killed_at_random() {
    let (checkout, api) = (Checkout::small(), BotApi::start());
    let claude = working(checkout.claude("one"));
    for n in 0..1_000 {
        write(&api, &format!("[sender{}->claude][t][CHAT] {n}", n % 8));
    }
    let kills = kill_at_random(&mut command(&checkout, &api.url), 1_000, || stored(&checkout));
    let numbers =
        inbox(&claude).into_iter().map(|message| message["text"].as_str().unwrap().parse::<u32>().unwrap());
    assert!(numbers.eq(0..1_000) && kills >= 3, "{kills} kills");
}
