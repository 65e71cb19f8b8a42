use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn any_spelling_is_stored_in_one() {
    for typed in [
        "[Claude->all][t][propose round 1/3] idea\nCriteria= fast \n\nbody",
        "\u{feff}[claude → ALL] [t] [PROPOSE]idea\r\ncriteria=fast\r\n\r\nbody",
        "[claude→ALL][t][PROPOSE] idea\ncriteria=fast\nbody",
    ] {
        let stored = typed.parse::<Envelope>().unwrap().to_string();
        assert_eq!(stored, "[claude→ALL][t][PROPOSE] idea\ncriteria=fast\n\nbody", "{typed:?}");
    }
}

#[test]
fn a_wrong_envelope_gets_its_cause_and_a_right_one() {
    for (typed, cause) in [
        (" [a→b][t][CHAT]", "first character"),
        ("[a b][t][CHAT]", "→ or ->"),
        ("[a→b,c][t][CHAT]", "is not a name"),
        ("[a→b][][CHAT]", "a topic is"),
        ("[a→b][t][SHOUT]", "not one of PROPOSE"),
        ("[a→b][t][REVISE + CLOSE]", "one verb"),
        ("[a→b][t][REVISE][CLOSE]", "one verb"),
        ("[a→b][t][PROPOSE] the criteria are these", "must carry criteria="),
        ("[a→b][t][COUNTER] no\nevidence=", "is a QUESTION"),
        ("[a→b][t][VERIFY]\nresult=fine\nhow=x\non=y", "NOT-REPRODUCED"),
        ("[a→b][t][CHAT]\npriority=P4", "P0, P1"),
    ] {
        let error = typed.parse::<Envelope>().and_then(|envelope| envelope.check()).unwrap_err();
        assert!(error.message.contains(cause) && error.next_step.contains("]["), "{typed}: {error:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_stored_reads_back_the_same(rest in "(\\PC|\n|\r\n|\n[a-c]=|\\[ACK\\]| ){0,30}") {
        if let Ok(envelope) = format!("[a->b][t][chat]{rest}").parse::<Envelope>() {
            prop_assert_eq!(envelope.to_string().parse::<Envelope>().unwrap(), envelope);
        }
    }

    #[test]
    fn text_from_a_program_adds_no_fields(text in "(\\PC|\n|\ntier=2){0,12}") {
        let built = Envelope::new(&Name::human(), To::All, &TopicName::fitting(&text), Verb::Chat, &text);
        let built = built.with("note", &text);
        prop_assert_eq!(built.to_string().parse::<Envelope>().unwrap(), built);
    }
}
