//! Plans, silence, and answers that are overdue.

use pact_talk::{Overview, Room};

use super::*;

const MINUTE: Duration = Duration::from_secs(60);

/// The store, as a call that many minutes from now finds it.
fn later(checkout: &Checkout, minutes: u32) -> Store {
    let mut store = store(checkout);
    store.set_time(store.now() + MINUTE * minutes);
    Room::open(&store).unwrap().settle().unwrap();
    store
}

#[test]
fn status_shows_a_silent_agent_with_its_last_plan() {
    let checkout = Checkout::small();
    let (claude, _) = pair(&checkout);
    say(&claude, "[claude->ALL][plan][STATUS]\n\n- [x] old", &[]);
    say(&claude, "[claude->ALL][plan][STATUS]\n\n- [x] parse\n- [~] render\n- [!] ship", &[]);
    assert!(!Overview::of(&later(&checkout, 14), 0).unwrap().members[0].silent);
    let sql = "UPDATE agents SET seen=seen-16*60000 WHERE name='claude'";
    store(&checkout).local().write(|tx| tx.run(sql, [])).unwrap();
    let shown = "silent, seen 16m ago\n  plan   [x] parse\n  plan   [~] render\n  plan   [!] ship\ncodex";
    checkout.pact(&["status"]).exits(0, shown);
}

#[test]
fn a_silent_agent_that_owes_an_answer_is_rung_once_more_and_then_the_asker_is_told() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    let id = ask(&claude, "claude->codex");
    codex.pact(&["read", "1"]).ok();
    later(&checkout, 14);
    assert_eq!(stage(&checkout, id), "acknowledged");
    later(&checkout, 16);
    assert_eq!((stage(&checkout, id), inbox(&claude).len()), ("in-flight".into(), 0));
    for minutes in [32, 48, 64] {
        later(&checkout, minutes);
    }
    let told = inbox(&claude);
    assert!(told.len() == 1 && told[0]["text"].as_str().unwrap().starts_with("codex is silent"), "{told:?}");
}

#[test]
fn an_arbiter_that_stays_silent_is_replaced_by_the_human() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    topics::arbiter(&checkout);
    topics::disagree(&claude, &codex);
    later(&checkout, 16);
    assert!(humans_inbox(&checkout).is_empty());
    later(&checkout, 32);
    checkout.pact(&["inbox"]).exits(0, "the arbiter stays silent");
}

#[test]
fn an_answer_stays_owed_until_it_is_given_or_its_question_is_withdrawn() {
    for (form, reply, field, owed) in [
        ("a number", "[codex->claude][t][STATUS] looking", "reply_to=1", true),
        ("ACK", "[codex->claude][t][ACK]", "reply_to=1", false),
        ("a number", "[claude->codex][t][CORRECTION] never mind", "withdraws=1", false),
    ] {
        let checkout = Checkout::small();
        let (claude, codex) = pair(&checkout);
        say(&claude, "[claude->codex][t][REQUEST] which?", &[&format!("answer_form={form}")]);
        codex.pact(&["read", "1"]).ok();
        say(if reply.starts_with("[codex") { &codex } else { &claude }, reply, &[field]);
        later(&checkout, 16);
        assert_eq!(stage(&checkout, 1) != "acknowledged", owed, "{reply}");
    }
}

#[test]
fn another_agents_silence_does_not_replace_the_arbiter() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    topics::arbiter(&checkout);
    topics::disagree(&claude, &codex);
    say(&claude, "[claude->nobody][cache][QUESTION] your view?", &["answer_form=a line"]);
    later(&checkout, 16);
    assert!(humans_inbox(&checkout).is_empty());
}

#[test]
fn only_a_status_holds_a_plan() {
    let checkout = Checkout::small();
    let (claude, _) = pair(&checkout);
    say(&claude, "[claude->ALL][plan][CHAT]\n\n- [x] a list", &[]);
    assert!(!checkout.pact(&["status"]).ok().stdout.contains("a list"));
}
