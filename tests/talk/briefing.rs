//! What a session is told when it starts.

use super::*;

fn briefing(agent: &Agent) -> String {
    agent.event("SessionStart", json!({"source": "startup"})).passed().context()
}

#[test]
fn an_agent_that_works_alone_is_told_nothing_after_its_briefing() {
    for harness in [Checkout::claude, Checkout::codex] {
        let checkout = Checkout::small();
        let agent = harness(&checkout, "one");
        assert!(briefing(&agent).contains("(implementer). No other agent is here."));
        let replies =
            [prompt(&agent), agent.write("src/a.py", "A = 2\n"), agent.bash("make").1, agent.stop()];
        assert!(replies.iter().all(|reply| reply.0.stdout.is_empty()), "{replies:#?}");
        assert!(!checkout.path(".git/pact/team.db").exists(), "the hook opened the team's database");
    }
}

#[test]
fn it_names_the_others_and_their_files_but_repeats_none_of_their_words() {
    let checkout = Checkout::small();
    let claude = working(checkout.claude("one"));
    claude.write("src/a.py", "A = 2\n");
    claude.pact(&["claim", INJECTION, "--reason", INJECTION]).ok();
    let told = briefing(&checkout.codex("two"));
    assert!(told.starts_with("Pact: you are codex (implementer)."), "{told}");
    assert!(told.contains("claude (implementer) holds src/a.py, 1 claim."), "{told}");
    assert!(!told.contains(INJECTION), "{told}");
    checkout.pact(&["journal", "list", "--status", "open"]).ok();
}

#[test]
fn it_stays_short_however_many_are_here() {
    let checkout = Checkout::small();
    for n in 0..12 {
        let other = working(checkout.claude(&format!("s{n}")));
        for file in 0..4 {
            other.write(&format!("services/billing/invoices_{n}/render_{file}.py"), "x");
        }
    }
    let told = briefing(&checkout.codex("last"));
    // English prose has about four bytes to a token, and paths about three.
    assert!(told.len() <= 750 && told.contains(" more."), "{} bytes: {told}", told.len());
}
