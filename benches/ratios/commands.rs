//! Every command that ends by itself, from the command line and through MCP.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use pact_testkit::{Agent, Checkout, program};
use serde_json::{Value, json};

use crate::hook::repository;
use crate::measure::{bin_true, compare, peak_memory, time};

/// On a new store, in 1,000 files.
pub fn new_store() {
    time_all(1_000, 0);
}

/// On a store with a year of use, in 1,000 files.
pub fn old_store() {
    time_all(1_000, 1);
}

/// On such a store, in 100,000 files.
pub fn large_repository() {
    time_all(100_000, 1);
}

/// Each command on a store with ten years of use, as a ratio to the same on one with a year.
pub fn ten_years() {
    let checkouts = [1, 10].map(|years| at_work(1_000, years));
    for (line, _) in commands() {
        let [mut usual, mut large] = checkouts.each_ref().map(|checkout| pact(checkout, line));
        let ratio = compare(15, || time(&mut usual, "", 0), |_| time(&mut large, "", 0));
        let memory = [&usual, &large].map(|command| peak_memory(command, ""));
        let output = [usual, large].map(|mut command| command.output().unwrap().stdout.len() as f64);
        let what = format!("pact {}, {}", name(line), memory.join(" to "));
        ratio.print(&what, &format!("a year's; output {:.1}", output[1] / output[0]), None);
    }
}

/// There are two agents at work, with twenty leases and five unread messages.
fn at_work(files: usize, years: usize) -> Checkout {
    let checkout = repository(files);
    checkout.write(".pact/policy.toml", "wakes_per_hour = 10000\n");
    checkout.commit_all("Add a policy");
    let (_, codex) = (checkout.claude("one").start(), checkout.codex("two").start());
    if years > 0 {
        crate::year::age(&checkout, years);
    }
    (0..20).for_each(|n| drop(codex.write(&format!("pkg/m0/f{n}.py"), "N = -1\n")));
    for n in 0..5 {
        codex
            .pact(&["say", &format!("[codex->claude][topic-{n}][QUESTION] Why?"), "answer_form=a line"])
            .ok();
    }
    checkout
}

/// The commands that can be repeated, each with its MCP tool's input if it has a tool.
fn commands() -> Vec<(&'static str, Value)> {
    vec![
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
    ]
}

fn name(line: &str) -> String {
    Vec::from_iter(line.split(' ').take(if line.starts_with("journal") { 2 } else { 1 })).join(" ")
}

fn pact(checkout: &Checkout, line: &str) -> Command {
    let mut command = checkout.claude("one").command(program("pact"));
    command.args(line.split(' '));
    command
}

fn time_all(files: usize, years: usize) {
    let checkout = at_work(files, years);
    let (claude, codex) = (checkout.claude("one"), checkout.codex("two"));
    let rounds = if years > 0 { 50 } else { 200 };
    let mut mcp = Mcp::start(&claude);
    for (line, input) in commands() {
        let (name, mut command) = (name(line), pact(&checkout, line));
        let target = (years == 0 && ["status", "why", "inbox"].contains(&&*name)).then_some(5.0);
        let ratio = compare(rounds, bin_true, |_| time(&mut command, "", 0));
        ratio.print(&format!("pact {name}, {}", peak_memory(&command, "")), "/bin/true", target);
        if input.is_object() {
            compare(rounds, bin_true, |_| mcp.call(&name, &input)).print("  through MCP", "/bin/true", None);
        }
    }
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
