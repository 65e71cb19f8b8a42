use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use pact_testkit::{Checkout, program};
use serde_json::json;

#[test]
fn a_kill_at_any_moment_loses_nothing_that_was_reported_done() {
    kill_at_random(400);
}

#[test]
#[ignore = "takes minutes"]
fn ten_thousand_kills_lose_nothing_that_was_reported_done() {
    kill_at_random(10_000);
}

/// Runs `command`, and kills it after `time` if given. Returns whether it had succeeded by then.
fn run(mut command: Command, input: &str, time: Option<Duration>) -> bool {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    if let Some(time) = time {
        std::thread::sleep(time);
        child.kill().unwrap();
    }
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.code().is_none_or(|code| code == 0),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.status.success()
}

fn kill_at_random(kills: usize) {
    let repo = Checkout::small();
    let agent = repo.claude("a").start();
    let pact = |args: &[&str]| {
        let mut command = agent.command(program("pact"));
        command.args(args);
        (command, String::new())
    };
    let event = |name, path: &str| {
        let call =
            json!({"tool_name": "Write", "tool_input": {"file_path": repo.path(path)}, "tool_use_id": "1"});
        (agent.hook(), agent.payload(name, call).to_string())
    };
    let (mut random, mut done, mut killed) = (fastrand::Rng::with_seed(1), Vec::new(), 0);
    let mut usual = [None; 5];
    for n in 0.. {
        let (kind, mark) = (n % 5, format!("mark{n}x"));
        let (command, input) = match kind {
            0 => event("PreToolUse", &mark),
            1 => {
                let (pre, input) = event("PreToolUse", "src/a.py");
                run(pre, &input, None);
                repo.write("src/a.py", &mark);
                event("PostToolUse", "src/a.py")
            }
            2 => pact(&["claim", &mark]),
            3 => pact(&["journal", "add", "kill", &mark]),
            _ => pact(&["say", &format!("[claude->codex][kill][CHAT] {mark}")]),
        };
        // Every seventh call is left alone: it must work, and it shows how long its kind takes.
        let (began, time) = (
            Instant::now(),
            usual[kind].filter(|_| n % 7 != 0).map(|usual: Duration| usual.mul_f64(random.f64() * 1.2)),
        );
        if !run(command, &input, time) {
            killed += 1;
        } else if kind != 1 {
            done.push(mark);
        } else {
            repo.write("src/a.py", "lost");
            agent.pact(&["restore", "src/a.py"]).ok();
            assert_eq!(repo.read("src/a.py"), mark);
        }
        usual[kind] = if time.is_none() { Some(began.elapsed()) } else { usual[kind] };
        if killed == kills {
            break;
        }
    }

    let listings = [&["status", "--all"][..], &["journal", "export"], &["topics", "kill", "--json"]];
    let stored = listings.map(|args| repo.pact(args).ok().stdout).concat();
    let lost: Vec<_> = done.iter().filter(|mark| !stored.contains(*mark)).collect();
    assert!(lost.is_empty() && done.len() > kills / 10, "{lost:?} of {}", done.len());
    repo.pact(&["journal", "verify"]).ok();
    for file in ["local.db", "team.db"] {
        let database = rusqlite::Connection::open(repo.path(".git/pact").join(file)).unwrap();
        assert_eq!(
            database.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(),
            "ok"
        );
    }
}
