//! Budgets, allowances and emergencies. `live.rs` compares the figures with each harness's own.

use std::fs::File;
use std::io::Write;

use super::*;

pub fn budget_of(checkout: &Checkout, name: &str) -> Value {
    let all = checkout.pact(&["budget", "--json"]).ok().json();
    all["budgets"].as_array().unwrap().iter().find(|budget| budget["agent"] == name).unwrap().clone()
}

#[test]
fn what_nobody_measured_is_unknown_and_recorded_limits_give_advice() {
    let checkout = Checkout::small();
    let (claude, _) = pair(&checkout);
    checkout.pact(&["budget"]).exits(0, "claude\n- tokens: unknown, per hour: unknown\n- context: unknown\n");
    for (used, advice) in
        [("80", Value::Null), ("81", json!("defer P2 and P3 work")), ("91", json!("do only P0 and P1 work"))]
    {
        claude
            .pact(&["budget", "--weekly", used, "--weekly-resets", "30h30m", "--plan", "max"])
            .exits(0, "(resets in 30h), plan: max");
        assert_eq!(budget_of(&checkout, "claude")["advice"], advice);
    }
    for (used, signal) in [("70", false), ("71", true)] {
        claude.pact(&["budget", "--context", used]).ok();
        assert_eq!(checkout.pact(&["status"]).ok().stdout.contains("compact_signal"), signal);
    }
    claude.pact(&["budget", "--context", "101"]).exits(2, "0 to 100");
    claude.end();
    working(checkout.claude("next"));
    assert_eq!(budget_of(&checkout, "claude")["weekly"], Value::Null);
}

#[test]
fn a_growing_transcript_counts_each_response_once() {
    let checkout = Checkout::small();
    let claude = checkout.claude("one").start();
    claude.event("Stop", json!({"context_window": {"context_window_size": 1000}})).passed();
    let line = |id: &str, at: &str, input: u32| {
        let usage = json!({"input_tokens": input, "cache_read_input_tokens": 50, "output_tokens": 50});
        format!("{}\n", json!({"type": "assistant", "timestamp": at, "message": {"id": id, "usage": usage}}))
    };
    let now = pact_store::Timestamp::now().to_string();
    let (old, new) = (line("a", "2020-01-01T00:00:00Z", 100), line("b", &now, 700));
    let mut transcript = File::create(checkout.home().join("one.jsonl")).unwrap();
    let mut figures_after = |text: &str| {
        transcript.write_all(text.as_bytes()).unwrap();
        let budget = budget_of(&checkout, "claude");
        ["tokens_spent", "tokens_per_hour", "context_pct"].map(|key| budget[key].as_f64().unwrap())
    };
    assert_eq!(figures_after(&format!("{old}{old}not \"usage\"\n{}", &new[..90])), [200.0, 0.0, 20.0]);
    assert_eq!(figures_after(&new[90..]), [1000.0, 800.0, 80.0]);
    assert_eq!(figures_after(&new), [1000.0, 800.0, 80.0]);
}

#[test]
fn only_the_manager_answers_a_request_for_an_allowance() {
    let checkout = Checkout::with(&[(".pact/policy.toml", "budget_manager = 'codex'\n")]);
    let (claude, codex) = pair(&checkout);
    codex.pact(&["budget", "--grant", "claude"]).refused("has not asked");
    for (answer, id) in [("--grant", 1), ("--refuse", 3)] {
        claude
            .pact(&["budget", "--request", "5000", "--reason", "a second pass"])
            .exits(0, "BUDGET_REQUEST 5000");
        assert_eq!(next_event(&codex), ring(&id.to_string()));
        claude.pact(&["budget", "--grant", "claude"]).refused("only the human");
        codex.pact(&["budget", answer, "claude"]).ok();
        assert_eq!(next_event(&claude), ring(&(id + 1).to_string()));
        assert_eq!(budget_of(&checkout, "claude")["allowance"], 5000);
    }
}

#[test]
fn an_emergency_wakes_everyone_and_heads_the_status_until_its_topic_closes() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    claude.pact(&["budget", "--emergency", "out of tokens"]).ok();
    assert_eq!((next_event(&codex), humans_inbox(&checkout).len()), (ring("1"), 1));
    assert!(codex.pact(&["status"]).ok().stdout.starts_with("EMERGENCY: out of tokens\n"));
    say(&codex, "[codex->ALL][emergency: out of tokens][CLOSE] topped up", &[]);
    assert!(!codex.pact(&["status"]).ok().stdout.contains("EMERGENCY"));
}

#[test]
fn a_subagent_is_not_charged_with_its_parents_transcript() {
    let checkout = Checkout::small();
    let claude = working(checkout.claude("one"));
    next_event(&claude.subagent("helper"));
    let message = json!({"id": "a", "usage": {"input_tokens": 70, "output_tokens": 30}});
    let line = json!({"timestamp": "2020-01-01T00:00:00Z", "message": message});
    std::fs::write(checkout.home().join("one.jsonl"), format!("{line}\n")).unwrap();
    let all = checkout.pact(&["budget", "--json"]).ok().json();
    let spent = all["budgets"].as_array().unwrap().iter().map(|budget| budget["tokens_spent"].as_u64());
    assert_eq!(Vec::from_iter(spent), [Some(100), None]);
}

#[test]
fn an_emergency_passes_the_wake_limit_and_reopens_its_topic() {
    let checkout = Checkout::with(&[(".pact/policy.toml", "wakes_per_hour = 1\n")]);
    let (claude, codex) = pair(&checkout);
    claude.pact(&["budget", "--emergency", "no tokens"]).ok();
    assert_eq!(next_event(&codex), ring("1"));
    say(&claude, "[claude->human][emergency: no tokens][CLOSE] topped up", &[]);
    claude.pact(&["budget", "--emergency", "no tokens"]).ok();
    assert_eq!(next_event(&codex), ring("3"));
    checkout.pact(&["status"]).exits(0, "EMERGENCY: no tokens");
}
