//! What stays of a long history.

use super::*;

#[test]
fn old_messages_go_unless_they_are_unread_or_verdicts_or_something_rests_on_them() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    let spent = say(&claude, "[claude->codex][chat][CHAT] hello", &[]);
    let answered = ask(&codex, "codex->claude");
    let answer = say(&claude, &format!("[claude->codex][{INJECTION}][CHAT] yes"), &[]);
    let owed = say(&claude, "[claude->codex][owed][QUESTION] why?", &["answer_form=a line"]);
    let standing = say(&claude, "[claude->codex][open][PROPOSE] this", &["criteria=it works"]);
    let settled = say(&claude, "[claude->codex][done][PROPOSE] that", &["criteria=it works"]);
    let verdict = say(&codex, "[codex->claude][done][ACCEPT] that", &["accepted=that"]);
    let close = say(&claude, "[claude->codex][done][CLOSE] done", &[]);
    let ids = Vec::from_iter((1..=close).map(|id| id.to_string()));
    for agent in [&claude, &codex] {
        agent.pact(&Vec::from_iter(["read"].into_iter().chain(ids.iter().map(String::as_str)))).ok();
    }
    let unread = say(&claude, "[claude->codex][chat][CHAT] unread", &[]);
    let copy =
        "INSERT INTO messages SELECT ?, at, channel, origin, ?, sender, sender_id, topic, envelope, NULL
        FROM messages WHERE id=1";
    let (bridged, last_old, first_kept) = (499, 500, 501);
    for (id, source) in [(bridged, Some("a file")), (last_old, None), (first_kept, None), (100_499, None)] {
        store(&checkout).team().unwrap().write(|tx| tx.run(copy, (id, source))).unwrap();
    }

    say(&claude, "[claude->codex][chat][CHAT] the 100,500th", &[]);
    let is_kept = |id: i64| checkout.pact(&["read", &id.to_string()]).code == Some(0);
    assert_eq!([owed, standing, verdict, unread, bridged, first_kept].map(is_kept), [true; 6]);
    assert_eq!([spent, answered, answer, settled, close, last_old].map(is_kept), [false; 6]);
    say(&codex, "[codex->claude][chat][CHAT] a late reply", &[&format!("reply_to={spent}")]);
}

#[test]
fn status_lists_twenty_topics_and_leaves_out_the_decided_first() {
    let checkout = Checkout::small();
    let (claude, codex) = pair(&checkout);
    claude.pact(&["budget", "--emergency", "out of tokens"]).ok();
    for n in 0..22 {
        say(&claude, &format!("[claude->codex][idea-{n}][PROPOSE] this"), &["criteria=it works"]);
        if n >= 19 {
            say(&codex, &format!("[codex->claude][idea-{n}][ACCEPT] this"), &["accepted=this"]);
        }
    }
    let shown = claude.pact(&["status"]).exits(0, "and 2 older topics").exits(0, "EMERGENCY").stdout;
    let listed = [0, 18, 19, 20, 21].map(|n| shown.contains(&format!("topic idea-{n}:")));
    assert_eq!(listed, [true, true, false, false, true], "{shown}");
    assert_eq!(claude.pact(&["status", "--json"]).ok().json()["topics"].as_array().unwrap().len(), 23);
}
