use std::fs;
use std::io::Write;
use std::process::{Child, Stdio};

use pact_store::log;
use pact_testkit::{Checkout, Reply};
use serde_json::json;

use crate::leases;

/// A hook that has started and waits for the end of its payload, a write to `path`.
fn poised(repo: &Checkout, session: &str, path: &str) -> Child {
    let agent = repo.claude(session);
    let call =
        json!({"tool_name": "Write", "tool_input": {"file_path": repo.path(path)}, "tool_use_id": "1"});
    let mut hook = agent.hook();
    let child = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    write!(child.stdin.as_ref().unwrap(), "{}", agent.payload("PreToolUse", call)).unwrap();
    child
}

#[test]
fn of_32_hooks_that_race_for_a_file_in_a_new_store_one_wins() {
    let repo = Checkout::small();
    for round in 0..200 {
        fs::remove_dir_all(repo.path(".git/pact")).unwrap();
        fs::create_dir(repo.path(".git/pact")).unwrap();
        let mut hooks: Vec<_> = (0..32).map(|n| poised(&repo, &n.to_string(), "src/a.py")).collect();
        hooks.iter_mut().for_each(|hook| drop(hook.stdin.take()));
        let replies = hooks.into_iter().map(|hook| Reply(hook.wait_with_output().unwrap().into()));
        let (winners, losers): (Vec<_>, Vec<_>) = replies.partition(|reply| reply.0.code == Some(0));
        assert_eq!((winners.len(), leases(&repo).len()), (1, 1), "round {round}");
        for loser in losers {
            loser.denied("src/a.py is held by claude");
        }
    }
}

#[test]
fn under_several_agents_the_log_stays_small_and_the_store_whole() {
    let repo = Checkout::small();
    std::thread::scope(|threads| {
        for agent in 0..4 {
            let repo = &repo;
            threads.spawn(move || {
                for call in 0..500 {
                    repo.claude(&agent.to_string()).pre_write(&format!("{agent}/{call}")).reply.passed();
                    assert!(log_size(repo) < 2 << 20);
                }
            });
        }
    });
    repo.claude("alone").pre_bash("ls").reply.passed();
    assert!(log_size(&repo) <= 48 << 10);
    assert_eq!(leases(&repo).len(), 2_000);
    let store = rusqlite::Connection::open(repo.path(".git/pact/local.db")).unwrap();
    assert_eq!(store.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(), "ok");
}

fn log_size(repo: &Checkout) -> u64 {
    fs::metadata(repo.path(".git/pact/local.db-wal")).map_or(0, |log| log.len())
}

#[test]
fn the_log_is_bounded_while_a_connection_stays_open() {
    let repo = Checkout::small();
    let store = pact_store::Store::open(pact_store::Repo::find(repo.root()).unwrap()).unwrap();
    for _ in 0..2_000 {
        let name = pact_store::Name::human();
        store.local().write(|tx| log::add(tx, &name, log::Action::Joined, "", "")).unwrap();
        assert!(log_size(&repo) <= 768 << 10);
    }
}
