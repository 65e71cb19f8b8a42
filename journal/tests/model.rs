//! The index against a plain list, over random entries and reads at random moments.

use std::collections::BTreeMap;

use pact_journal::{Actor, Amendment, Class, Finding, Journal, Status};
use pact_store::{Caller, Repo, Store, agents};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const STATUSES: [Status; 4] = [Status::Open, Status::Fixed, Status::WontFix, Status::Withdrawn];

fn class(n: usize) -> Class {
    format!("class-{n}").parse().unwrap()
}

proptest! {
    #![proptest_config(Config { cases: 20, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn lists_and_counts_follow_the_entries(moves in prop::collection::vec((0..7, 0..4_usize, 0..4_usize), 1..40)) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(Repo::find_or_plain(folder.path()).unwrap()).unwrap();
        let caller = Caller { agent: store.local().write(agents::human).unwrap(), confirm: |_| Ok(()) };
        let (mut findings, mut family) = (Vec::<(i64, usize, Status)>::new(), [0, 1, 2, 3]);
        for (kind, a, b) in moves {
            let chosen = findings.len().saturating_sub(1 + a);
            match (kind, findings.get_mut(chosen)) {
                (0, Some(found)) | (1, Some(found)) => {
                    *found = if kind == 0 { (found.0, b, found.2) } else { (found.0, found.1, STATUSES[b]) };
                    let change = Amendment {
                        class: (kind == 0).then(|| class(b)),
                        status: (kind == 1).then_some(STATUSES[b]),
                        ..Amendment::default()
                    };
                    pact_journal::amend(&store, &caller, found.0, change).unwrap();
                }
                (2, _) => {
                    let is_known = findings.iter().any(|found| family[found.1] == family[a]);
                    prop_assert_eq!(pact_journal::merge(&store, Actor::Pact, vec![class(a)], class(b)).is_ok(), is_known);
                    family = family.map(|of| if is_known && of == family[a] { family[b] } else { of });
                }
                (3, _) | (4, _) => {
                    let number = pact_journal::add(&store, Actor::Pact, Finding::new(class(a).as_str(), "text").unwrap());
                    findings.push((number.unwrap().unwrap(), a, Status::Open));
                }
                _ => {
                    let journal = Journal::load(&store).unwrap();
                    let (of, status) = ((kind == 5).then(|| class(a)), (b < 3).then_some(STATUSES[b]));
                    let wanted = Vec::from_iter(findings.iter().filter(|found| {
                        (of.is_none() || family[found.1] == family[a]) && status.is_none_or(|status| found.2 == status)
                    }).map(|found| (found.0, class(found.1), class(family[found.1]), found.2)));
                    let (listed, older) = journal.newest(of.as_ref(), status, 3).unwrap();
                    let listed = listed.into_iter().map(|found| (found.number, found.finding.class, found.family, found.status));
                    prop_assert_eq!(older, wanted.len().saturating_sub(3));
                    prop_assert_eq!(Vec::from_iter(listed), &wanted[older..]);

                    let mut counts = BTreeMap::<_, (usize, usize)>::new();
                    for found in findings.iter().filter(|found| found.2 != Status::Withdrawn) {
                        let (count, open) = counts.entry(class(family[found.1])).or_default();
                        (*count, *open) = (*count + 1, *open + usize::from(found.2 == Status::Open));
                    }
                    let families = journal.families().into_iter().map(|family| (family.name, (family.count, family.open)));
                    prop_assert_eq!(BTreeMap::from_iter(families), counts);
                }
            }
        }
        prop_assert_eq!(pact_journal::verify(&store).unwrap().faults, []);
    }
}
