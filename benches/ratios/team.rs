//! A team on a PostgreSQL server that is far away, or out of reach.

use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use pact_testkit::postgres::Postgres;
use pact_testkit::program;

use crate::hook::{repository, time_usual_calls};
use crate::measure::compare;

const ROUND_TRIP: Duration = Duration::from_millis(100);

/// The hook in both cases, and how soon a message wakes an agent on another machine.
pub fn far_server() {
    let Some(server) = Postgres::new() else { return };
    let here = repository(1_000);
    let there = here.fresh_clone();
    let links = [&here, &there].map(|checkout| {
        let link = server.link();
        checkout.pact(&["connect", &link.url()]).ok();
        link.set_round_trip(ROUND_TRIP);
        link
    });

    let round = |_| {
        let mut wait = there.command(program("pact"));
        let waiting = wait.args(["wait", "--as", "waiter"]).stdout(Stdio::piped()).spawn().unwrap();
        thread::sleep(ROUND_TRIP * 8);
        let (mut say, began) = (here.command(program("pact")), Instant::now());
        say.args(["say", "--as", "asker", "[asker->waiter][bench][QUESTION] ready?", "answer_form=yes"]);
        let mut saying = say.stdout(Stdio::null()).spawn().unwrap();
        let (heard, took) = (waiting.wait_with_output().unwrap(), began.elapsed());
        assert!(saying.wait().unwrap().success());
        there.pact(&["read", "--as", "waiter", String::from_utf8_lossy(&heard.stdout).trim()]).ok();
        took
    };
    let allowed = || ROUND_TRIP * 2 + Duration::from_millis(20);
    compare(30, allowed, round).print(
        "from pact say until pact wait returns",
        "2 round trips + 20 ms",
        Some(1.0),
    );

    for is_silent in [false, true] {
        println!("with the server {}", if is_silent { "out of reach" } else { "100 ms away" });
        links[0].set_silent(is_silent);
        let (claude, codex) = (
            here.claude(&format!("one {is_silent}")).start(),
            here.codex(&format!("two {is_silent}")).start(),
        );
        codex.write("src/b.py", "B = 2\n");
        time_usual_calls(&here, &claude, &codex);
        [claude, codex].iter().for_each(|agent| agent.end());
    }
}
