//! The delivery gates: idle, busy, a duplicate, a restart, offline, and a loop.

use std::fs;
use std::path::PathBuf;

use super::*;

/// A Claude session and the file that it was told to watch.
struct Watching<'a> {
    agent: Agent<'a>,
    bell: PathBuf,
}

impl<'a> Watching<'a> {
    fn start(agent: Agent<'a>) -> Self {
        let output = agent.event("SessionStart", json!({"source": "startup"})).passed().0.json();
        Self { agent, bell: output["hookSpecificOutput"]["watchPaths"][0].as_str().unwrap().into() }
    }

    /// Does as Claude Code: sends the event if the bell was written, and gives the text that wakes.
    fn woken(&self) -> Option<String> {
        if fs::read(&self.bell).unwrap().is_empty() {
            return None;
        }
        fs::write(&self.bell, "").unwrap();
        self.file_changed()
    }

    fn file_changed(&self) -> Option<String> {
        let Reply(run) = self.agent.event("FileChanged", json!({"file_path": self.bell, "event": "change"}));
        (run.code == Some(2)).then(|| run.stderr.trim().into())
    }
}

fn resumed_with(reply: Reply) -> Option<String> {
    (!reply.passed().0.stdout.is_empty()).then(|| reply.0.json()["reason"].as_str().unwrap().into())
}

#[test]
fn an_idle_recipient_is_woken_with_ids_only_and_only_its_read_acknowledges() {
    let checkout = Checkout::small();
    let (claude, codex) = (Watching::start(checkout.claude("one")), working(checkout.codex("two")));
    let id = ask(&codex, "codex->claude");
    assert_eq!(stage(&checkout, id), "in-flight");
    assert_eq!(claude.woken(), Some(ring("1")));
    assert_eq!(stage(&checkout, id), "delivered");
    codex.pact(&["read", "1"]).ok();
    claude.agent.pact(&["inbox"]).ok();
    assert_eq!(stage(&checkout, id), "delivered");
    claude.agent.pact(&["read", "1"]).exits(0, INJECTION);
    assert_eq!(stage(&checkout, id), "acknowledged");
}

#[test]
fn a_busy_recipient_is_told_at_its_next_event_and_is_not_woken() {
    let checkout = Checkout::small();
    let (claude, codex) = (Watching::start(checkout.claude("one")), working(checkout.codex("two")));
    prompt(&claude.agent);
    ask(&codex, "codex->claude");
    assert_eq!(claude.woken(), None);
    assert_eq!(next_event(&claude.agent), ring("1"));

    let call = codex.pre_bash("make");
    ask(&claude.agent, "claude->codex");
    assert_eq!(call.post().context(), ring("2"));
}

#[test]
fn a_recipient_about_to_stop_goes_on_or_is_woken_at_once() {
    let checkout = Checkout::small();
    let (claude, codex) = (Watching::start(checkout.claude("one")), working(checkout.codex("two")));
    prompt(&claude.agent);
    ask(&codex, "codex->claude");
    assert_eq!(resumed_with(claude.agent.stop()), Some(ring("1")));
    ask(&codex, "codex->claude");
    assert_eq!(claude.woken(), None);
    assert_eq!(resumed_with(claude.agent.event("Stop", json!({"stop_hook_active": true}))), None);
    assert_eq!(claude.woken(), Some(ring("2")));
}

#[test]
fn a_duplicate_ring_wakes_once() {
    let checkout = Checkout::small();
    let (claude, codex) = (Watching::start(checkout.claude("one")), working(checkout.codex("two")));
    ask(&codex, "codex->claude");
    checkout.pact(&["status"]).ok();
    let wakes: Vec<_> = thread::scope(|scope| {
        let hooks: Vec<_> = (0..6).map(|_| scope.spawn(|| claude.file_changed())).collect();
        hooks.into_iter().filter_map(|hook| hook.join().unwrap()).collect()
    });
    assert_eq!(wakes, [ring("1")]);
    assert_eq!(prompt(&claude.agent).context() + &next_event(&claude.agent), "");
}

/// Each case puts the store as a process killed after that step leaves it.
#[test]
fn a_restart_between_any_two_steps_loses_nothing() {
    let steps = [("pending", 0), ("pending", 1), ("in-flight", 1), ("in-flight", 0), ("delivered", 0)];
    for ((state, flag), idle) in steps.into_iter().flat_map(|step| [(step, false), (step, true)]) {
        let checkout = Checkout::small();
        let (claude, codex) = (Watching::start(checkout.claude("one")), working(checkout.codex("two")));
        if !idle {
            prompt(&claude.agent);
        }
        ask(&codex, "codex->claude");
        let store = store(&checkout);
        store.team().unwrap().write(|tx| tx.run("UPDATE deliveries SET state=?1", [state])).unwrap();
        store.local().write(|tx| tx.run("UPDATE agents SET notified=?1", [flag])).unwrap();
        fs::write(&claude.bell, "").unwrap();

        let told = match (idle, state) {
            (false, _) => resumed_with(claude.agent.stop()),
            // The harness died with the ring in its hands.
            (true, "delivered") => {
                let resumed = claude.agent.event("SessionStart", json!({"source": "resume"}));
                resumed.context().lines().last().map(Into::into)
            }
            (true, _) => {
                assert_eq!(resumed_with(codex.stop()), None);
                claude.woken()
            }
        };
        assert_eq!(told, Some(ring("1")), "{state}, flag {flag}, idle {idle}");
        assert_eq!(inbox(&claude.agent).len(), 1);
    }
}

#[test]
fn an_offline_recipient_gets_its_messages_when_its_name_is_back() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    codex.end();
    let question = ["say", "[claude->codex][t][QUESTION] why?", "answer_form=a line"];
    claude.pact(&question).exits(0, "waits under that name");
    ask(&claude, "claude->codex");
    assert_eq!(stage(&checkout, 1), "pending");
    checkout.codex("later").event("SessionStart", json!({"source": "startup"})).tells(&ring("1 2"));

    ask(&claude, "claude->tester");
    let tester = working(checkout.codex("third"));
    tester.pact(&["join", "tester"]).ok();
    assert_eq!(next_event(&tester), ring("3"));
}

#[test]
fn quiet_verbs_never_wake_and_a_question_is_answered_once() {
    let checkout = Checkout::small();
    let (claude, codex) = (Watching::start(checkout.claude("one")), working(checkout.codex("two")));
    ask(&claude.agent, "claude->codex");
    for (verb, field) in [("ACK", "reply_to=1"), ("STATUS", "reply_to=1"), ("CHAT", "priority=P0")] {
        say(&codex, &format!("[codex->claude][t][{verb}] x"), &[field]);
    }
    assert_eq!((claude.woken(), next_event(&claude.agent)), (None, String::new()));
    assert_eq!(resumed_with(claude.agent.stop()), None);
    for expected in [Some(ring("5")), None] {
        say(&codex, "[codex->claude][t][CHAT] yes", &["reply_to=1"]);
        assert_eq!(claude.woken(), expected);
    }
}

#[test]
fn a_loop_ends_at_the_wake_limit_and_the_human_is_told_once() {
    let checkout = Checkout::with(&[(".pact/policy.toml", "wakes_per_hour = 4\n")]);
    let both = [Watching::start(checkout.claude("one")), Watching::start(checkout.claude("two"))];
    let routes = ["claude->claude-2", "claude-2->claude"];
    let asks_and_wakes = |turn: &usize| {
        ask(&both[turn % 2].agent, routes[turn % 2]);
        both[1 - turn % 2].woken().is_some()
    };
    assert_eq!((0..30).take_while(asks_and_wakes).count(), 8);
    ask(&both[0].agent, routes[0]);
    let told = humans_inbox(&checkout);
    assert!(
        told.len() == 1 && told[0]["text"].as_str().unwrap().starts_with("claude-2 has reached"),
        "{told:?}"
    );
    checkout.pact(&["status"]).exits(0, "6 unread, held back by the wake limit");

    checkout.pact(&["say", "[human->claude-2][t][REQUEST] stop", "answer_form=none"]).ok();
    assert_eq!(both[1].woken(), Some(ring("12")));
}

#[test]
fn an_agent_that_does_not_read_is_reminded_once() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    ask(&claude, "claude->codex");
    assert_eq!(next_event(&codex), ring("1"));
    assert_eq!([resumed_with(codex.stop()), resumed_with(codex.stop())], [Some(ring("1")), None]);
}

#[test]
fn whoever_was_denied_a_file_is_woken_when_it_comes_free() {
    let checkout = Checkout::small();
    let (claude, codex) = (Watching::start(checkout.claude("one")), working(checkout.codex("two")));
    codex.write("src/a.py", "A = 2\n");
    claude.agent.pre_edit("src/a.py").reply.denied("codex");
    claude.agent.stop();
    assert_eq!(claude.woken(), None);
    codex.stop();
    assert!(claude.woken().unwrap().starts_with("Pact: src/a.py is free now."));
}

#[test]
fn a_damaged_team_database_holds_up_no_call_and_no_turn() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    ask(&claude, "claude->codex");
    for file in ["team.db", "team.db-wal"] {
        checkout.write(&format!(".git/pact/{file}"), "not a database ".repeat(400));
    }
    codex.write("src/a.py", "A = 2\n");
    assert_eq!(resumed_with(codex.stop()), None);
    claude.pre_edit("src/a.py").reply.passed();
    codex.pact(&["inbox"]).exits(3, "team.db");
}

#[test]
#[cfg(target_os = "linux")]
fn wait_sleeps_without_using_the_processor_until_a_message_wakes() {
    let checkout = Checkout::small();
    let claude = working(checkout.claude("one"));
    checkout.pact(&["wait", "--as", "ci", "--timeout", "50ms"]).refused("nothing came");
    say(&claude, "[claude->ci][t][STATUS] quiet", &[]);
    let waiting = Running::start(checkout.command(program("pact")).args(["wait", "--as", "ci"]));
    let switches = || {
        let status = fs::read_to_string(format!("/proc/{}/status", waiting.0.id())).unwrap();
        let lines = status.lines().filter(|line| line.contains("ctxt_switches") || line.starts_with("State"));
        lines.collect::<String>()
    };
    eventually("it is not run for a whole second", || {
        let before = switches();
        thread::sleep(Duration::from_secs(1));
        (before.contains("sleeping") && before == switches()).then_some(())
    });
    ask(&claude, "claude->ci");
    assert_eq!(waiting.finish().ok().stdout, "2\n");
}

/// A copy of bash named `codex` stands for the harness, so `codex queue …` runs the script `queue`.
#[test]
#[cfg(target_os = "linux")]
fn a_wake_that_fails_is_not_a_delivery_and_the_watcher_ends_with_its_session() {
    let checkout = Checkout::small();
    let (claude, codex) = (working(checkout.claude("one")), checkout.codex("two"));
    checkout.write("queue", r#"printf '%s|' "$@" > asked.tmp; mv asked.tmp asked; exit 1"#);
    checkout.write("stop.json", codex.payload("Stop", json!({})).to_string());
    Run::of(checkout.command("cp").arg("/bin/bash").arg(checkout.outside("codex"))).ok();
    let session = "pact-hook codex < stop.json; pact-hook codex < stop.json; touch idle; read";
    let _harness = Running::start(
        checkout.command(checkout.outside("codex")).args(["-c", session]).stdin(Stdio::piped()),
    );
    let listeners = || fs::read_dir(checkout.path(".git/pact/bells/listeners")).map_or(0, Iterator::count);
    eventually("one watcher listens", || (checkout.path("idle").exists() && listeners() == 1).then_some(()));

    ask(&claude, "claude->codex");
    let asked = eventually("codex queue runs", || fs::read_to_string(checkout.path("asked")).ok());
    assert_eq!(asked, format!("--thread|two|--message|{}|", ring("1")));
    eventually("it is put back", || (stage(&checkout, 1) == "in-flight").then_some(()));
    assert_eq!(prompt(&codex).context(), ring("1"));
    codex.end();
    eventually("the watcher ends", || (listeners() == 0).then_some(()));
}

#[test]
fn an_answer_without_reply_to_wakes_whoever_asked_and_cannot_loop() {
    let checkout = Checkout::small();
    let (claude, codex) = (Watching::start(checkout.claude("one")), working(checkout.codex("two")));
    say(&claude.agent, "[claude->codex][port][QUESTION] which?", &["answer_form=a number"]);
    let named = &["reply_to=1"][..];
    for (fields, expected) in
        [(&[][..], Some(ring("2"))), (&[], None), (named, Some(ring("4"))), (named, None)]
    {
        say(&codex, "[codex->claude][port][CHAT] 8080", fields);
        assert_eq!(claude.woken(), expected);
    }
}

#[test]
fn unread_mail_follows_an_agent_to_its_new_name() {
    let checkout = Checkout::small();
    let claude = working(checkout.claude("one"));
    ask(&claude, "claude->codex");
    let codex = working(checkout.codex("two"));
    ask(&claude, "claude->codex");
    codex.pact(&["join", "checker"]).ok();
    assert_eq!(next_event(&codex), ring("2"));
    // The first was sent before that session began, and so was meant for the name.
    checkout.codex("three").event("SessionStart", json!({"source": "startup"})).tells(&ring("1"));
}

#[test]
fn joining_under_the_same_name_keeps_unread_mail() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    ask(&claude, "claude->codex");
    codex.pact(&["join", "codex"]).ok();
    assert_eq!(inbox(&codex).len(), 1);
}
