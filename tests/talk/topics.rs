//! Rounds, the arbiter and tier 2. The state machine has its property test in the `talk` crate.

use pact_store::Caller;
use pact_talk::Room;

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

#[test]
fn a_verdict_on_one_version_never_accepts_the_next() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    say(&claude, "[claude->codex][cache][PROPOSE] cache it", &["criteria=faster"]);
    codex.pact(&["read", "1"]).ok();
    say(&claude, "[claude->codex][cache][REVISE]", &["changed=for ever"]);
    let accept = "[codex->claude][cache][ACCEPT] it";
    codex.pact(&["say", accept]).refused("pact read 2");
    codex
        .pact(&["say", "[codex->claude][cache][VERIFY]", "result=PASS", "how=run", "on=x"])
        .refused("pact read 2");
    codex.pact(&["read", "2"]).ok();
    codex.pact(&["say", accept, "reply_to=1"]).refused("pact read 2");
    codex.pact(&["say", accept, "reply_to=2"]).exits(0, "accepted (consensus)");
}

#[test]
fn the_human_confirms_one_version_of_a_tier_2_idea() {
    let checkout = Checkout::small();
    let (claude, _) = pair(&checkout);
    say(&claude, "[claude->codex][refund][PROPOSE] refund one", &["criteria=once", "tier=2"]);
    let store = store(&checkout);
    let human = store.local().write(pact_store::agents::human).unwrap();
    // The author revises while the question is on the screen.
    static ROOT: std::sync::OnceLock<std::path::PathBuf> = std::sync::OnceLock::new();
    ROOT.set(checkout.root().into()).unwrap();
    let confirm = |_: &str| {
        let store = Store::open(Repo::find(ROOT.get().unwrap())?)?;
        let agent = store.local().read(|tx| pact_store::agents::named(tx, &"claude".parse()?))?;
        let revision = "[claude->codex][refund][REVISE]\nchanged=refund all".parse()?;
        Room::open(&store)?.say(&Caller { agent, confirm: |_| Ok(()) }, revision).map(drop)
    };
    let accept = "[human->claude][refund][ACCEPT] the refund".parse().unwrap();
    let refusal = Room::open(&store).unwrap().say(&Caller { agent: human, confirm }, accept).unwrap_err();
    assert!(refusal.next_step.contains("pact read 3"), "{refusal}");
    checkout.pact(&["inbox"]).exits(0, "the proposal in message 3");
}

#[test]
fn a_restart_does_not_make_an_author_their_own_reviewer() {
    let checkout = Checkout::small();
    let (claude, _) = pair(&checkout);
    say(&claude, "[claude->codex][cache][PROPOSE] cache it", &["criteria=faster"]);
    claude.end();
    let claude = working(checkout.claude("next"));
    claude.pact(&["say", "[claude->codex][cache][ACCEPT] it"]).refused("nobody accepts their own");
    claude.pact(&["say", "[claude->codex][cache][CLOSE] dropped"]).exits(0, "cache: closed");
}

#[test]
fn a_topic_never_rests_on_a_withdrawn_message() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    say(&claude, "[claude->codex][cache][PROPOSE] cache it", &["criteria=faster"]);
    say(&codex, "[codex->claude][cache][VERIFY]", &["result=PASS", "how=a run", "on=main"]);
    codex.pact(&["say", "[codex->claude][cache][CORRECTION] wrong tree", "withdraws=2"]).ok();
    assert_eq!(topic(&checkout)["phase"], "proposed");
    say(&codex, "[codex->claude][cache][ACCEPT] the cache", &[]);
    claude.pact(&["say", "[claude->codex][cache][CORRECTION] drop it", "withdraws=1"]).refused("REVISE");
}

#[test]
fn telemetry_shows_no_pass_for_an_artifact_that_no_test_ran_on() {
    for (path, more, grade) in
        [("src/a.py", &["--waive", "no rig"][..], "waived"), ("README.md", &[], "review-only")]
    {
        let checkout = Checkout::small();
        let claude = working(checkout.claude("one"));
        claude.write(path, "A = 2\n");
        claude.proposes(&[&["tune"], more].concat(), grade);
        let thread = claude.pact(&["topics", "tune"]).exits(0, "[ARTIFACT.PROPOSED]").stdout;
        assert!(!thread.contains("[VERIFY]"), "{thread}");
    }
}

#[test]
fn an_author_hears_of_each_move_on_an_open_topic_whoever_it_names() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    working(checkout.codex("three"));
    say(&claude, "[claude->codex][cache][PROPOSE] cache it", &["criteria=faster"]);
    for (envelope, fields, to) in [
        ("CHAT] a view", &[][..], "codex-2."),
        ("COUNTER] no", &["evidence=it goes stale"], "claude, codex-2."),
        ("ACCEPT] after all", &[], "claude, codex-2."),
        ("CLOSE] done", &[], "codex-2."),
    ] {
        let envelope = format!("[codex->codex-2][cache][{envelope}");
        codex.pact(&[&["say", &envelope], fields].concat()).exits(0, &format!(" to {to}"));
    }
}

#[test]
fn a_proposal_goes_to_a_reviewers_session_or_to_no_inbox() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    next_event(&codex.subagent("1"));
    codex.subagent("1").pact(&["join", "helper", "--role", "reviewer"]).ok();
    claude.write("README.md", "New\n");
    assert!(claude.proposes(&["docs"], "review-only")["reviewer"].is_null());
    assert!(inbox(&codex).iter().all(|message| message["topic"] != "docs"));
}

#[test]
fn an_arbiter_that_has_argued_does_not_rule() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    checkout.pact_at_terminal(&["join", "codex", "--role", "arbiter"], "yes").ok();
    disagree(&claude, &codex);
    checkout.pact(&["inbox"]).exits(0, "no arbiter is here");
}

#[test]
fn a_topic_stays_verified_while_any_check_of_its_proposal_stands() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    let verify = || say(&codex, "[codex->claude][cache][VERIFY]", &["result=PASS", "how=a run", "on=main"]);
    let withdraw = |id| {
        say(&codex, "[codex->claude][cache][CORRECTION] wrong", &[&format!("withdraws={id}")]);
        topic(&checkout)["phase"].clone()
    };
    say(&claude, "[claude->codex][cache][PROPOSE] cache it", &["criteria=faster"]);
    let (first, second, third) = (verify(), verify(), verify());
    assert_eq!([withdraw(first), withdraw(second)], ["verified"; 2]);
    say(&codex, "[codex->claude][cache][ACCEPT] the cache", &[]);
    assert_eq!(withdraw(third), "accepted");
}

#[test]
fn the_human_needs_no_terminal_for_a_move_that_any_agent_could_make() {
    let checkout = Checkout::small();
    let (claude, _) = pair(&checkout);
    say(&claude, "[claude->codex][cache][PROPOSE] cache it", &["criteria=faster"]);
    checkout.pact(&["say", "[human->claude][cache][REVISE]", "changed=all"]).refused("out of order");
    checkout.pact(&["say", "[human->claude][cache][COUNTER] no", "evidence=stale"]).exits(0, "countered");
}
