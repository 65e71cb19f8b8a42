//! Rounds, the arbiter and tier 2. The state machine has its property test in the `talk` crate.

use super::*;

/// Three proposals by `claude`, each countered by `codex`.
pub fn disagree(claude: &Agent, codex: &Agent) {
    say(claude, "[claude->codex][cache][PROPOSE] cache it", &["criteria=faster"]);
    for round in 1..=3 {
        say(codex, "[codex->claude][cache][COUNTER] no", &["evidence=it goes stale"]);
        if round < 3 {
            say(claude, "[claude->codex][cache][REVISE]", &["changed=a shorter life"]);
        }
    }
}

pub fn arbiter(checkout: &Checkout) -> Agent<'_> {
    let third = working(checkout.claude("three"));
    third.pact(&["join", "judge"]).ok();
    checkout.pact_at_terminal(&["join", "judge", "--role", "arbiter"], "yes").ok();
    third
}

fn topic(checkout: &Checkout) -> Value {
    checkout.pact(&["topics", "--all", "--json"]).ok().json()["topics"][0].clone()
}

#[test]
fn an_idea_is_accepted_by_another_agent_only() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    say(&claude, "[claude->codex][cache][PROPOSE] cache it", &["criteria=faster"]);
    claude.pact(&["say", "[claude->codex][cache][ACCEPT] it"]).refused("nobody accepts their own");
    checkout.pact(&["status"]).exits(0, "topic cache: proposed, claude's idea, round 1/3");
    say(&codex, "[codex->claude][cache][ACCEPT] the cache", &[]);
    say(&claude, "[claude->codex][cache][CLOSE] cached", &[]);
    let topic = topic(&checkout);
    assert_eq!((&topic["phase"], &topic["basis"]), (&json!("closed"), &json!("consensus")));
}

#[test]
fn after_three_rounds_only_the_arbiter_moves_and_its_word_is_a_ruling() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    let judge = arbiter(&checkout);
    disagree(&claude, &codex);
    claude.pact(&["say", "[claude->codex][cache][REVISE]", "changed=again"]).refused("until judge rules");
    codex.pact(&["say", "[codex->claude][cache][ACCEPT] fine"]).refused("waits for a ruling");
    assert!(next_event(&judge).contains("you have mail") && humans_inbox(&checkout).is_empty());
    say(&judge, "[judge->claude][cache][ACCEPT] the third version", &[]);
    assert_eq!(topic(&checkout)["basis"], "ruling");
    assert_eq!(inbox(&codex).last().unwrap()["fields"]["basis"], "ruling");
}

#[test]
fn the_human_is_asked_when_there_is_no_arbiter_or_it_passes() {
    for (with_arbiter, why) in [(false, "no arbiter is here"), (true, "the arbiter passed")] {
        let checkout = Checkout::small();
        let (claude, codex) = pair(&checkout);
        let judge = with_arbiter.then(|| arbiter(&checkout));
        disagree(&claude, &codex);
        if let Some(judge) = &judge {
            say(judge, "[judge->ALL][cache][CHAT]", &["ruling=pass"]);
        }
        checkout.pact(&["inbox"]).exits(0, why);
        let ruling = ["say", "[human->claude][cache][BLOCK]", "gates=drop it"];
        checkout.pact(&ruling).refused("confirmation");
        checkout.pact_at_terminal(&ruling, "yes").exits(0, "rejected (ruling)");
    }
}

#[test]
fn only_the_human_accepts_tier_2() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    say(&claude, "[claude->codex][refund][PROPOSE] refund all", &["criteria=once"]);
    say(&codex, "[codex->claude][refund][CHAT] this is money", &["tier=2"]);
    codex.pact(&["say", "[codex->claude][refund][ACCEPT] it"]).refused("only the human");
    claude.pact(&["say", "[claude->codex][refund][CLOSE] done"]).refused("human's verdict");
    checkout.pact(&["status"]).exits(0, "human\n  inbox  1 unread");
    let accept = ["say", "[human->claude][refund][ACCEPT] the refund"];
    checkout.pact(&accept).refused("confirmation");
    checkout.pact_at_terminal(&accept, "yes").ok();
    say(&claude, "[claude->codex][refund][CLOSE] refunded", &[]);
}
