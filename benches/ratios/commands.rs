//! Every command that ends by itself, from the command line and through MCP.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use pact_testkit::{Agent, Checkout, program};
use serde_json::{Value, json};

use crate::hook::repository;
use crate::measure::{bin_true, compare, peak_memory, time};

/// On a new store, in 1,000 files.
pub fn new_store() {
    time_all(1_000, false);
}

/// On a store with a year of use, in 1,000 files.
pub fn old_store() {
    time_all(1_000, true);
}

/// On such a store, in 100,000 files.
pub fn large_repository() {
    time_all(100_000, true);
}

/// There are two agents at work, with twenty leases and five unread messages.
fn time_all(files: usize, is_old: bool) {
    let checkout = repository(files);
    let (claude, codex) = (checkout.claude("one").start(), checkout.codex("two").start());
    if is_old {
        crate::year::age(&checkout);
    }
    (0..20).for_each(|n| drop(codex.write(&format!("pkg/m0/f{n}.py"), "N = -1\n")));
    for n in 0..5 {
        codex
            .pact(&["say", &format!("[codex->claude][topic-{n}][QUESTION] Why?"), "answer_form=a line"])
            .ok();
    }
    let rounds = if is_old { 30 } else { 200 };
    let mut mcp = Mcp::start(&claude);
    for (line, input) in [
        ("status", json!({})),
        ("why pkg/m0/f1.py", json!({"path": "pkg/m0/f1.py"})),
        ("inbox", json!({})),
        ("log", json!({})),
        ("join claude", json!({"name": "claude"})),
        ("lease src/a.py", json!({"paths": ["src/a.py"]})),
        ("release src/a.py", json!({"paths": ["src/a.py"]})),
        ("claim parser src/a.py", json!({"unit": "parser", "paths": ["src/a.py"]})),
        ("say [claude->codex][notes][CHAT]hello", Value::Null),
        ("read 2", json!({"ids": [2]})),
        ("wait", json!({})),
        ("topics", json!({})),
        ("budget", json!({})),
        ("journal add flaky-test once-more", json!({"class": "flaky-test", "text": "once more"})),
        ("journal list", json!({})),
        ("journal families", json!({})),
        ("journal amend 1 --status fixed", json!({"number": 1, "status": "fixed"})),
        ("journal verify", Value::Null),
        ("journal export", Value::Null),
        ("restore pkg/m0/f1.py --list", Value::Null),
        ("init", Value::Null),
    ] {
        let words: Vec<_> = line.split(' ').collect();
        let name = words[..if words[0] == "journal" { 2 } else { 1 }].join(" ");
        let mut command = claude.command(program("pact"));
        command.args(&words);
        checkout.write(".pact/policy.toml", "wakes_per_hour = 10000\n");
        let target = (!is_old && ["status", "why", "inbox"].contains(&words[0])).then_some(5.0);
        let ratio = compare(rounds, bin_true, |_| time(&mut command, "", 0));
        ratio.print(&format!("pact {name}, {}", peak_memory(&command, "")), "/bin/true", target);
        if input.is_object() {
            compare(rounds, bin_true, |_| mcp.call(&name, &input)).print("  through MCP", "/bin/true", None);
        }
    }
    std::fs::remove_file(checkout.path(".pact/policy.toml")).unwrap();
    time_a_review(&checkout, &claude, &codex);
}

/// The commands that follow each other, on a change that needs no test run.
fn time_a_review(checkout: &Checkout, author: &Agent, reviewer: &Agent) {
    const STEPS: [&str; 9] =
        ["propose", "review", "block", "propose", "verify-sha", "accept", "record", "commit", "gate"];
    let round = |n: usize| {
        let (topic, mut revision) = (format!("page-{n}"), 0);
        STEPS.map(|step| {
            let sha =
                || reviewer.pact(&["review", &topic, "--json"]).json()["sha256"].as_str().unwrap().to_owned();
            let (agent, args) = match step {
                "propose" => {
                    revision += 1;
                    author.write("docs/page.md", &format!("{n} {revision}"));
                    (author, format!("propose {topic}"))
                }
                "block" => (reviewer, format!("block {topic} --gate shorter")),
                "accept" => (reviewer, format!("accept {topic} {}", sha())),
                "verify-sha" => return time(reviewer.command(program(step)).arg(&topic), "", 0),
                "commit" => (author, "commit -m page".into()),
                "gate" => (author, "gate --base HEAD~".into()),
                _ => (reviewer, format!("{step} {topic}")),
            };
            time(agent.command(program("pact")).args(args.split(' ')), "", 0)
        })
    };
    let rounds: Vec<_> = (0..15).map(round).collect();
    for (index, step) in STEPS.iter().enumerate().filter(|(index, _)| *index != 3) {
        let status = || time(checkout.command("git").arg("status"), "", 0);
        compare(rounds.len(), status, |round| rounds[round][index]).print(step, "git status", None);
    }
}

/// A session with `pact mcp`.
struct Mcp {
    server: Child,
    answers: BufReader<ChildStdout>,
}

impl Mcp {
    fn start(agent: &Agent) -> Self {
        let mut server = agent
            .command(program("pact"))
            .arg("mcp")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut mcp = Self { answers: BufReader::new(server.stdout.take().unwrap()), server };
        let client = json!({"name": "benchmark", "version": "1"});
        mcp.ask(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        );
        mcp.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        mcp
    }

    fn send(&self, message: Value) {
        self.server.stdin.as_ref().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        serde_json::from_str(&(&mut self.answers).lines().next().unwrap().unwrap()).unwrap()
    }

    fn call(&mut self, command: &str, input: &Value) -> Duration {
        let began = Instant::now();
        let answer = self.ask(
            "tools/call",
            json!({"name": format!("pact_{}", command.replace(' ', "_")), "arguments": input}),
        );
        assert!(answer["result"].is_object() && answer["result"]["isError"] != true, "{answer}");
        began.elapsed()
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        self.server.wait().unwrap();
    }
}
