//! Git commands through the hook, and `pact commit`.

mod branches;
mod commit;
mod commit_hooks;
mod discards;
mod roles;
mod staging;
mod stash;

use pact_testkit::{Agent, Checkout};

/// What `claude` has written in `src/a.py`.
const WORK: &str = "A = 2\n";

/// `claude`, which holds `src/a.py` with an uncommitted change, and `codex`.
fn two_agents(checkout: &Checkout) -> (Agent<'_>, Agent<'_>) {
    let (holder, other) = (checkout.claude("a").start(), checkout.codex("b").start());
    holder.write("src/a.py", WORK);
    (holder, other)
}

/// Runs a command between its two events. It must succeed.
#[track_caller]
fn run(agent: &Agent, command: &str) -> String {
    agent.bash(command).0.ok().stdout
}

/// Runs the first git command that the denial of `command` offers, with `TEXT` as it stands.
#[track_caller]
fn follow_advice(agent: &Agent, command: &str) -> String {
    let reason = agent.pre_bash(command).reply.denied("").0.stderr.clone();
    let (_, advice) = reason.split_once("Next").expect(&reason);
    let offered = advice.split('`').nth(1).expect(&reason).to_owned();
    run(agent, &offered);
    offered
}

/// Adds the branch `name`, on which `path` holds `text`.
fn branch(checkout: &Checkout, name: &str, path: &str, text: &str) {
    checkout.git(&["switch", "-qc", name]);
    checkout.write(path, text);
    checkout.commit_all(name);
    checkout.git(&["switch", "-q", "-"]);
}

fn committed_files(checkout: &Checkout) -> String {
    checkout.git(&["show", "--name-only", "--format=", "HEAD"])
}
