use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use pact_testkit::Checkout;
use pact_testkit::postgres::Postgres;

use crate::{connected, eventually, findings, inbox};

#[test]
fn without_the_server_leases_work_findings_wait_and_the_rest_says_why_it_fails() {
    for is_silent in [false, true] {
        let Some(server) = Postgres::new() else { return };
        let origin = Checkout::small();
        let [(one, link), (two, _)] = [(); 2].map(|()| connected(&origin, &server));
        two.codex("far").pact(&["claim", "docs", "README.md"]).ok();
        let (first, second) = (one.claude("a").start(), one.claude("b").start());
        first.pact(&["claim", "kept"]).ok();
        if is_silent {
            link.set_silent(true)
        } else {
            server.crash()
        }

        first.write("src/a.py", "A = 2\n");
        second.pre_edit("src/a.py").reply.denied("held by claude");
        second.pre_edit("README.md").reply.denied("held by codex");
        second.pact(&["lease", "src/b.py"]).ok();
        first.pact(&["claim", "parser"]).exits(3, "the team's server 127.0.0.1");
        first.pact(&["say", "[claude->codex][t][CHAT] lost"]).exits(3, "the team's server 127.0.0.1");
        first.pact(&["journal", "add", "outage", "by an agent"]).exits(0, "will be sent");
        let script = second.pre_bash("make");
        one.write("src/a.py", "overwritten");
        script.post().tells("belongs to claude");
        eventually(|| one.pact(&["status"]).ok().stdout.contains("stale"));
        assert!(one.pact(&["doctor", "--json"]).stdout.contains("stale-copy"));

        if is_silent {
            link.set_silent(false)
        } else {
            server.start()
        }
        eventually(|| findings(&two).len() == 2);
        two.codex("far").pact(&["claim", "kept"]).refused("claimed by claude");
        two.codex("far").pact(&["claim", "parser"]).ok();
        eventually(|| !one.pact(&["status"]).ok().stdout.contains("stale"));
    }
}

#[test]
fn a_grant_outlives_figures_that_were_counted_without_the_server() {
    let Some(server) = Postgres::new() else { return };
    let origin = Checkout::with(&[(".pact/policy.toml", "budget_manager = 'codex'\n")]);
    let [(one, link), (two, _)] = [(); 2].map(|()| connected(&origin, &server));
    let (claude, codex) = (one.claude("a").start(), two.codex("far").start());
    codex.pact(&["claim", "docs"]).ok();
    claude.pact(&["budget", "--request", "5000"]).ok();

    link.set_silent(true);
    spend(&one, "a");
    claude.pact(&["budget"]).exits(0, "tokens: 100");
    codex.pact(&["budget", "--grant", "claude"]).ok();
    link.set_silent(false);

    eventually(|| one.pact(&["budget"]).ok().stdout.contains("allowance: 5000"));
    eventually(|| two.pact(&["budget"]).ok().stdout.contains("tokens: 100"));
    two.pact(&["budget"]).exits(0, "allowance: 5000");
}

#[test]
fn looking_at_a_stale_copy_undoes_no_grant() {
    let Some(server) = Postgres::new() else { return };
    let origin = Checkout::small();
    let [(one, link), (two, _)] = [(); 2].map(|()| connected(&origin, &server));
    let codex = two.codex("far").start();
    codex.pact(&["claim", "docs"]).ok();
    eventually(|| members(&one) > 0);

    link.set_silent(true);
    one.pact(&["budget"]).exits(0, "codex");
    codex.pact(&["budget", "--request", "5000"]).ok();
    two.pact_at_terminal(&["budget", "--grant", "codex"], "yes").ok();
    spend(&two, "far");
    eventually(|| {
        codex.pact(&["budget"]).ok();
        server.sql("SELECT data FROM pact.rows").stdout.contains(r#"tokens_spent\":100"#)
    });
    link.set_silent(false);
    eventually(|| one.pact(&["budget"]).ok().stdout.contains("allowance: 5000"));
}

/// How many agents the store knows, without a command that would look at their budgets.
fn members(repo: &Checkout) -> usize {
    let store = pact_store::Store::open(pact_store::Repo::find(repo.root()).unwrap()).unwrap();
    store.local().read(pact_store::agents::live).unwrap().len()
}

/// Writes a transcript of 100 tokens.
fn spend(repo: &Checkout, session: &str) {
    let usage = r#"{"id": "a", "usage": {"input_tokens": 70, "output_tokens": 30}}"#;
    let line = format!("{{\"timestamp\": \"2020-01-01T00:00:00Z\", \"message\": {usage}}}\n");
    std::fs::write(repo.home().join(format!("{session}.jsonl")), line).unwrap();
}

#[test]
fn nothing_is_lost_or_doubled_while_the_server_crashes_and_links_break() {
    storm(200);
}

#[test]
#[ignore = "takes minutes"]
fn nothing_is_lost_or_doubled_in_ten_thousand() {
    storm(10_000);
}

/// Sends `count` messages and findings from three machines, under faults.
fn storm(count: usize) {
    let Some(server) = Postgres::new() else { return };
    let origin = Checkout::small();
    let machines = [(); 3].map(|()| connected(&origin, &server));
    let over = AtomicBool::new(false);
    let (done, faults) = thread::scope(|threads| {
        let faults = threads.spawn(|| {
            let (mut random, mut faults) = (fastrand::Rng::with_seed(7), 0);
            while !over.load(Relaxed) {
                thread::sleep(Duration::from_millis(random.u64(100..900)));
                let (repo, link) = &machines[random.usize(..3)];
                match faults % 4 {
                    0 => {
                        server.crash();
                        server.start();
                    }
                    1 => drop(repo.command("fuser").args(["-k", ".git/pact/relay/running"]).output()),
                    _ => link.reset(),
                }
                faults += 1;
            }
            faults
        });
        let send = |index: usize| {
            let (agent, mut done) = (machines[index].0.claude(&index.to_string()), Vec::new());
            eventually(|| agent.pact(&["join", &format!("agent{index}")]).code == Some(0));
            for attempt in 0.. {
                let text = format!("{index} {attempt}");
                let (is_message, envelope) =
                    (done.len() % 2 == 0, format!("[agent{index}->codex][storm][CHAT] {text}"));
                let run = if is_message {
                    agent.pact(&["say", &envelope])
                } else {
                    agent.pact(&["journal", "add", "storm", &text])
                };
                match run.code {
                    Some(0) => done.push((is_message, text)),
                    Some(3) if is_message => thread::sleep(Duration::from_millis(100)),
                    _ => panic!("{run:?}"),
                }
                if done.len() * 3 >= count {
                    break;
                }
            }
            done
        };
        let senders = [0, 1, 2].map(|index| threads.spawn(move || send(index))).map(|sender| sender.join());
        over.store(true, Relaxed);
        (senders.map(Result::unwrap).concat(), faults.join().unwrap())
    });

    let reported = |is_message| -> BTreeSet<_> {
        done.iter().filter(|done| done.0 == is_message).map(|done| done.1.clone()).collect()
    };
    for (repo, _) in &machines {
        eventually(|| findings(repo).len() >= reported(false).len());
    }
    let (fresh, _link) = connected(&origin, &server);
    let (messages, found) = (inbox(&fresh.codex("reader")), findings(&fresh));
    println!("{faults} faults, {} messages, {} findings", messages.len(), found.len());
    assert_eq!((found.len(), BTreeSet::from_iter(found)), (reported(false).len(), reported(false)));
    let distinct = BTreeSet::from_iter(messages.clone());
    assert!(faults > 0 && distinct.len() == messages.len() && distinct.is_superset(&reported(true)));
    for repo in machines.iter().map(|(repo, _)| repo).chain([&fresh]) {
        repo.pact(&["journal", "verify"]).ok();
    }
}
