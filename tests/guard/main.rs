//! One writer per file, through the hook and the commands.

mod afterwards;
mod claims;
mod day;
mod leases;
mod lifetimes;
mod payloads;
mod protected;
mod race;
mod restore;
mod roles;
mod undecided;
mod work;

use pact_testkit::{Agent, Checkout, Reply};

/// Every lease that stands, as `holder path`, in order.
fn leases(repo: &Checkout) -> Vec<String> {
    let status = repo.pact(&["status", "--json"]).ok().json();
    let line = |lease: &serde_json::Value| {
        format!("{} {}", lease["agent"].as_str().unwrap(), lease["path"].as_str().unwrap())
    };
    let mut lines: Vec<_> = status["leases"].as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

/// A command that runs `script` where no analysis can see it.
fn opaque(repo: &Checkout, script: &str) -> String {
    let file = repo.outside(&pact_store::Sha256::of(script).to_string());
    std::fs::write(&file, script).unwrap();
    format!("sh -c \"$(fold -w 9999 {})\"", file.display())
}

/// The answer to the agent's next harmless call.
fn next_event(agent: &Agent) -> Reply {
    let call = agent.pre_bash("true");
    call.reply.passed();
    call.post();
    call.reply
}

/// The journal, as text.
fn findings(repo: &Checkout) -> String {
    repo.pact(&["journal", "list"]).ok().stdout
}

/// File systems keep time in ticks, and two changes in one tick have no order.
fn next_tick() {
    std::thread::sleep(std::time::Duration::from_millis(30));
}
