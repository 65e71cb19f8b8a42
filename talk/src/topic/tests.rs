use pact_store::Harness;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Three agents, the arbiter, a script that looks like the human, and the human.
fn party(n: usize) -> Party {
    match n {
        5 => Party::confirmed_human(),
        4 => Party { confirmed: false, ..Party::confirmed_human() },
        _ => {
            let name = format!("agent-{n}");
            Party { id: AgentId::of(Harness::Script, &name), name: name.parse().unwrap(), confirmed: false }
        }
    }
}

fn topic() -> Topic {
    Topic::new("t".parse().unwrap(), Timestamp::now())
}

#[test]
fn the_third_objection_goes_to_the_arbiter_whose_word_is_a_ruling() {
    let mut topic = topic();
    for offer in [Move::Propose, Move::Revise, Move::Revise] {
        topic.apply(&party(0), &offer).unwrap();
        topic.apply(&party(0), &Move::Revise).unwrap();
        topic.apply(&party(1), &Move::Counter).unwrap();
    }
    assert_eq!((topic.phase, topic.round), (Phase::Escalated, 3));
    topic.judge = Some(party(3));
    assert!(topic.apply(&party(0), &Move::Revise).unwrap_err().next_step.contains("agent-3 rules"));
    topic.apply(&party(3), &Move::Accept(None)).unwrap();
    assert_eq!((topic.phase, topic.basis), (Phase::Accepted, Some(Basis::Ruling)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), cases: 2000, failure_persistence: None, ..Default::default() })]

    /// The test keeps its own account of the moves that were let through.
    #[test]
    fn no_sequence_of_moves_breaks_the_rules(steps in prop::collection::vec((0..6usize, 0..41u8), 0..120)) {
        let mut topic = topic();
        let (mut authors, mut waived, mut unreviewed) = (Vec::new(), false, false);
        let (mut rounds_lost, mut fresh, mut tier2, mut human_decided) = (0, false, false, false);
        let mut decided = false;
        for (n, (who, what)) in steps.into_iter().enumerate() {
            let by = party(who);
            let step = match what {
                0..5 => Move::Propose,
                5..13 => Move::Revise,
                13..18 => Move::Artifact { sha: Sha256::of([n as u8]), authors: vec![party(2).id], waived: what == 13 },
                18..25 => Move::Counter,
                25..28 => Move::Verify { passed: what == 25 },
                28..31 => Move::Accept(topic.artifact),
                31..36 => Move::Block(topic.artifact),
                36..40 => Move::Close,
                _ => {
                    tier2 = true;
                    decided &= topic.phase != Phase::Accepted || human_decided;
                    topic.mark_tier2();
                    continue;
                }
            };
            let before = topic.clone();
            if topic.apply(&by, &step).is_err() {
                prop_assert_eq!(&topic, &before);
                continue;
            }
            let own = authors.contains(&by.id);
            let ruling = rounds_lost == ROUNDS && !decided;
            prop_assert!(!ruling || who == 3 || by.confirmed, "{:?} passed round three", step);
            match &step {
                Move::Propose | Move::Revise | Move::Artifact { .. } => {
                    if std::mem::take(&mut decided) {
                        rounds_lost = 0;
                    }
                    prop_assert_eq!(topic.round, rounds_lost + 1);
                    if step != Move::Revise {
                        authors.clear();
                    }
                    (fresh, human_decided, waived, unreviewed) = (true, false, false, false);
                    if let Move::Artifact { authors: more, waived: is_waived, .. } = &step {
                        authors.extend(more);
                        (waived, unreviewed) = (*is_waived, true);
                    }
                    authors.push(by.id);
                }
                Move::Accept(_) => {
                    prop_assert!(!own || (waived && by.confirmed), "an author accepted");
                    prop_assert!(!tier2 || by.confirmed, "an agent accepted tier 2");
                    prop_assert_eq!(topic.basis == Some(Basis::Ruling), ruling);
                    (decided, human_decided, unreviewed) = (true, by.confirmed, false);
                }
                Move::Close => {
                    prop_assert!(!tier2 || by.confirmed || human_decided, "tier 2 closed without the human");
                    prop_assert!(!(own && unreviewed), "an author closed an unreviewed artifact");
                    decided |= ruling;
                }
                Move::Verify { passed: true } => unreviewed = false,
                _ => {
                    rounds_lost += u32::from(!ruling && std::mem::take(&mut fresh));
                    (decided, human_decided, unreviewed) = (ruling, ruling && by.confirmed, false);
                }
            }
            prop_assert_eq!(topic.phase == Phase::Escalated, rounds_lost == ROUNDS && !decided);
            topic.judge = (topic.phase == Phase::Escalated).then(|| party(3));
            prop_assert!(topic.round <= ROUNDS);
        }
    }
}
