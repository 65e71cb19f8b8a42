//! Messages: how soon a waiting process hears, and what a long history costs the hook.

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use pact_store::{Repo, Store};
use pact_testkit::{Checkout, program};

use crate::hook::{repository, time_usual_calls};
use crate::measure::{bin_true, compare};

const ROUNDS: usize = 200;
const HISTORY: u32 = 100_000;

/// From the start of `pact say` until `pact wait` has exited, and what waiting costs.
pub fn say_to_wait() {
    let checkout = repository(0);
    time_say_to_wait(&checkout, "from pact say until pact wait returns");

    let mut waiting = asleep(&checkout);
    // The first field is the time on a processor, in nanoseconds. See the kernel's sched-stats.
    let used = || {
        let stats = fs::read_to_string(format!("/proc/{}/schedstat", waiting.id())).ok()?;
        stats.split(' ').next()?.parse::<u64>().ok()
    };
    let before = used();
    thread::sleep(Duration::from_secs(5));
    match used().zip(before) {
        Some((after, before)) => {
            println!("{:<52} {:>7} ns on a processor", "pact wait, for 5 s", after - before)
        }
        None => println!("a waiting process's time on a processor needs /proc/PID/schedstat"),
    }
    waiting.kill().and_then(|()| waiting.wait()).unwrap();
}

/// The hook's usual calls, and the same wait, with 100,000 messages stored.
pub fn long_history() {
    let checkout = repository(1_000);
    let (claude, codex) = (checkout.claude("one").start(), checkout.codex("two").start());
    codex.write("src/b.py", "B = 2\n");
    codex.pact(&["say", "[codex->claude][history][STATUS] [~] one of many"]).ok();
    let copy = "WITH RECURSIVE ids(n) AS (SELECT 2 UNION ALL SELECT n+1 FROM ids WHERE n<?1)
        INSERT INTO messages SELECT n, at, channel, origin, NULL, sender, sender_id, topic, envelope, NULL
        FROM ids, messages WHERE id=1";
    // Half were questions that have been read, and half are quiet and unread.
    let deliver = "INSERT INTO deliveries
        SELECT 'claude', id, CASE id%2 WHEN 0 THEN 'pending' ELSE 'acknowledged' END, id%2 FROM messages WHERE id>1";
    let store = Store::open(Repo::find(checkout.root()).unwrap()).unwrap();
    store.team().unwrap().write(|tx| tx.run(copy, [HISTORY]).and_then(|_| tx.run(deliver, []))).unwrap();
    drop(store);
    time_usual_calls(&checkout, &claude, &codex);
    time_say_to_wait(&checkout, "from pact say until pact wait returns");
}

fn time_say_to_wait(checkout: &Checkout, what: &str) {
    checkout.write(".pact/policy.toml", format!("wakes_per_hour = {}\n", 2 * ROUNDS));
    let mut say = checkout.command(program("pact"));
    say.args(["say", "--as", "asker", "[asker->waiter][bench][QUESTION] ready?", "answer_form=yes"]);
    let round = |_| {
        let waiting = asleep(checkout);
        let began = Instant::now();
        let mut saying = say.stdout(Stdio::null()).spawn().unwrap();
        let heard = waiting.wait_with_output().unwrap();
        let took = began.elapsed();
        assert!(saying.wait().unwrap().success() && heard.status.success());
        checkout.pact(&["read", "--as", "waiter", String::from_utf8_lossy(&heard.stdout).trim()]).ok();
        took
    };
    compare(ROUNDS, bin_true, round).print(what, "/bin/true", Some(15.0));
}

/// A `pact wait` that has had the time to fall asleep.
fn asleep(checkout: &Checkout) -> Child {
    let mut wait = checkout.command(program("pact"));
    let waiting = wait.args(["wait", "--as", "waiter"]).stdout(Stdio::piped()).spawn().unwrap();
    thread::sleep(Duration::from_millis(100));
    waiting
}
