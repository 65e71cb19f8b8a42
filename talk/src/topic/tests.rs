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

const AUTHOR: usize = 0;
const REVIEWER: usize = 1;
const OTHER: usize = 2;
const ARBITER: usize = 3;
const HUMAN: usize = 5;

fn artifact(waived: bool) -> Move {
    Move::Artifact { sha: Sha256::of("1"), authors: Vec::new(), waived }
}

/// `topic` after these moves, with the arbiter asked if it is stuck.
fn after(topic: &Topic, moves: &[(usize, Move)]) -> Topic {
    let mut topic = topic.clone();
    for (who, step) in moves {
        topic.apply(&party(*who), step).unwrap();
        topic.judge = (topic.phase == Phase::Escalated).then(|| party(ARBITER));
    }
    topic
}

/// Where each move leads, by the phase's first letter, with `x` for closed and `-` for a refusal.
/// The order is PROPOSE, REVISE, an artifact, COUNTER, VERIFY (pass, fail), ACCEPT, BLOCK, CLOSE.
fn outcomes(topic: &Topic, by: &Party) -> String {
    let [pass, fail] = [true, false].map(|passed| Move::Verify { passed });
    let (accept, block) = (Move::Accept(topic.artifact), Move::Block(topic.artifact));
    let letter = |step: &Move| match topic.next(by, step) {
        Ok(Phase::Closed) => 'x',
        Ok(phase) => phase.to_string().remove(0),
        Err(_) => '-',
    };
    let moves =
        [Move::Propose, Move::Revise, artifact(false), Move::Counter, pass, fail, accept, block, Move::Close];
    moves.iter().map(letter).collect()
}

#[test]
fn each_party_has_just_these_moves_in_each_phase() {
    let idea = after(&topic(), &[(AUTHOR, Move::Propose)]);
    let code = after(&topic(), &[(AUTHOR, artifact(false))]);
    let round = [(REVIEWER, Move::Counter), (AUTHOR, Move::Revise)];
    let third = after(&after(&idea, &round), &round);
    let stuck = after(&third, &[(REVIEWER, Move::Block(None))]);
    let tier2 = Topic { tier2: true, ..idea.clone() };
    let then = |topic: &Topic, who, step| after(topic, &[(who, step)]);
    for (what, topic, author, reviewer, human) in [
        ("open", topic(), "p-p-----x", "p-p-----x", "p-p-----x"),
        ("an idea", idea.clone(), "-pp-----x", "--pcvcab-", "--pcvcabx"),
        ("countered", then(&idea, REVIEWER, Move::Counter), "-ppc----x", "--pcccab-", "--pcccabx"),
        ("blocked", then(&idea, REVIEWER, Move::Block(None)), "-ppb----x", "--pbbbab-", "--pbbbabx"),
        ("another's block", then(&idea, OTHER, Move::Block(None)), "-ppb----x", "--pbbb-b-", "--pbbbabx"),
        ("accepted", then(&idea, REVIEWER, Move::Accept(None)), "p-p-----x", "p-p----bx", "p-p----bx"),
        ("the human's word", then(&idea, HUMAN, Move::Accept(None)), "p-p-----x", "p-p-----x", "p-p----bx"),
        ("closed", then(&idea, AUTHOR, Move::Close), "p-p------", "p-p------", "p-p------"),
        ("an artifact", code.clone(), "--p------", "--pcvcab-", "--pcvcabx"),
        (
            "verified",
            then(&code, REVIEWER, Move::Verify { passed: true }),
            "--p-----x",
            "--pcvcab-",
            "--pcvcabx",
        ),
        ("the human's own", then(&topic(), HUMAN, artifact(false)), "--pcvcab-", "--pcvcab-", "--p------"),
        ("its own waiver", then(&topic(), HUMAN, artifact(true)), "--pcvcab-", "--pcvcab-", "--p---a--"),
        ("round three", third.clone(), "-pp-----x", "--peveae-", "--peveaex"),
        ("stuck", stuck.clone(), "---------", "---------", "------arx"),
        ("ruled for", then(&stuck, ARBITER, Move::Accept(None)), "p-p-----x", "p-p-----x", "p-p----ex"),
        ("ruled against", then(&stuck, ARBITER, Move::Block(None)), "p-p-----x", "p-p-----x", "p-p-----x"),
        ("tier 2", tier2.clone(), "-pp------", "--pcvc-b-", "--pcvcabx"),
        ("tier 2, decided", then(&tier2, HUMAN, Move::Accept(None)), "p-p-----x", "p-p-----x", "p-p----bx"),
    ] {
        let found = [AUTHOR, REVIEWER, HUMAN].map(|who| outcomes(&topic, &party(who)));
        assert_eq!(found, [author, reviewer, human], "{what}");
    }
    assert_eq!(outcomes(&stuck, &party(ARBITER)), "------arx");
    assert_eq!(stuck.parties, [party(AUTHOR).id, party(REVIEWER).id]);
    assert_eq!(then(&stuck, ARBITER, Move::Accept(None)).parties, stuck.parties);
    assert_eq!(then(&idea, HUMAN, Move::Close).parties, idea.parties);
    assert_eq!([&idea, &stuck].map(Topic::awaits_review), [true, false]);

    let heir = Party { name: party(AUTHOR).name, ..party(OTHER) };
    assert_eq!(outcomes(&idea, &heir), "-pp-----x");
    assert_eq!(outcomes(&then(&code, REVIEWER, Move::Counter), &heir), "--pcccabx");
}

#[test]
fn a_refusal_names_its_cause_and_the_open_moves() {
    let idea = after(&topic(), &[(AUTHOR, Move::Propose)]);
    let code = after(&topic(), &[(AUTHOR, artifact(false))]);
    let accepted = after(&code, &[(REVIEWER, Move::Accept(code.artifact))]);
    let (for_ideas, for_code) =
        ("VERIFY, ACCEPT, BLOCK", "`pact propose`, VERIFY, `pact accept`, `pact block`");
    let stuck = Topic { phase: Phase::Escalated, judge: Some(party(ARBITER)), ..idea.clone() };
    for (topic, who, step, cause, open) in [
        (&idea, REVIEWER, Move::Propose, "out of order", for_ideas),
        (&idea, AUTHOR, Move::Verify { passed: true }, "verifies their own", "REVISE"),
        (&code, AUTHOR, Move::Revise, "revised with `pact propose`", "`pact propose`"),
        (&code, REVIEWER, Move::Accept(None), "given with `pact accept`", for_code),
        (&accepted, REVIEWER, Move::Block(Some(Sha256::of("2"))), "not the topic's current", "`pact block`"),
        (&accepted, AUTHOR, Move::Verify { passed: true }, "out of order", "CLOSE"),
        (&stuck, ARBITER, Move::Counter, "out of order", "ACCEPT, BLOCK, CLOSE"),
    ] {
        let error = topic.clone().apply(&party(who), &step).unwrap_err();
        assert!(error.message.contains(cause) && error.next_step.contains(open), "{step:?}: {error:?}");
    }
}

#[test]
fn tier_2_takes_a_stuck_topic_from_the_arbiter() {
    for (judge, stays) in [(ARBITER, false), (HUMAN, true)] {
        let mut topic = Topic { phase: Phase::Escalated, judge: Some(party(judge)), ..topic() };
        topic.mark_tier2();
        assert_eq!(topic.judge.is_some(), stays);
    }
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
