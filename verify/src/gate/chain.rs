//! Whether reviewed steps lead from a file's content in the base to its content in the head.

use std::collections::{BTreeSet, HashSet};

use crate::Version;

/// A file's version, or its absence.
pub(super) type State = Option<Version>;

/// What one record says of one file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub before: State,
    pub after: State,
    /// Which record.
    pub record: usize,
}

/// A proof that going `from` one state `to` another is the change `before` to `after`, made beside
/// someone else's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shift {
    pub from: State,
    pub to: State,
    pub before: State,
    pub after: State,
}

/// One file, with all that could cover it.
#[derive(Clone, Debug, Default)]
pub(super) struct Chain {
    pub base: State,
    pub head: State,
    pub steps: Vec<Step>,
    pub shifts: Vec<Shift>,
}

impl Chain {
    /// The records that lie on a way from base to head, among those that are `usable`. There may
    /// be no such way.
    pub fn applied(&self, usable: impl Fn(usize) -> bool) -> Option<BTreeSet<usize>> {
        let mut steps: Vec<_> = self.steps.iter().filter(|step| usable(step.record)).copied().collect();
        let mut shifted = Vec::new();
        for shift in &self.shifts {
            let records = on_a_way(&steps, shift.before, shift.after).unwrap_or_default();
            shifted.extend(records.into_iter().map(|record| Step {
                before: shift.from,
                after: shift.to,
                record,
            }));
        }
        steps.extend(shifted);
        let mut applied = on_a_way(&steps, self.base, self.head)?;
        // The base may have got the same change by another road.
        applied.extend(steps.iter().filter(|step| step.after == self.base).map(|step| step.record));
        Some(applied)
    }

    /// Whether there is a way from base to head, and it has room for every record of this file.
    pub fn is_whole(&self) -> bool {
        self.applied(|_| true)
            .is_some_and(|applied| self.steps.iter().all(|step| applied.contains(&step.record)))
    }

    /// The states that the steps lead to from `start`, and `start` itself.
    pub fn reached_from(&self, start: State) -> HashSet<State> {
        reach(start, self.steps.iter().map(|step| (step.before, step.after)))
    }
}

fn on_a_way(steps: &[Step], start: State, end: State) -> Option<BTreeSet<usize>> {
    let ahead = reach(start, steps.iter().map(|step| (step.before, step.after)));
    let behind = reach(end, steps.iter().map(|step| (step.after, step.before)));
    let between = steps.iter().filter(|step| ahead.contains(&step.before) && behind.contains(&step.after));
    ahead.contains(&end).then(|| between.map(|step| step.record).collect())
}

fn reach(start: State, edges: impl Iterator<Item = (State, State)> + Clone) -> HashSet<State> {
    let (mut reached, mut fresh) = (HashSet::from([start]), vec![start]);
    while let Some(state) = fresh.pop() {
        fresh.extend(
            edges.clone().filter(|(from, to)| *from == state && reached.insert(*to)).map(|(_, to)| to),
        );
    }
    reached
}

/// For each of `count` records, the first of `chains` that lacks its step, if any does. Such a
/// record covers nothing, which can in turn break the chains of others.
pub(super) fn lacking(chains: &[&Chain], count: usize) -> Vec<Option<usize>> {
    let mut lacking = vec![None; count];
    loop {
        let mut next = lacking.clone();
        for (index, chain) in chains.iter().enumerate() {
            let applied = chain.applied(|record| lacking[record].is_none()).unwrap_or_default();
            for step in chain.steps.iter().filter(|step| !applied.contains(&step.record)) {
                next[step.record].get_or_insert(index);
            }
        }
        if next == lacking {
            return lacking;
        }
        lacking = next;
    }
}

#[cfg(test)]
mod tests {
    use pact_store::Sha256;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Mode;

    fn state(number: usize) -> State {
        Some(Version { mode: Mode::File, sha256: Sha256::of(number.to_le_bytes()) })
    }

    #[test]
    fn steps_that_do_not_join_are_no_way() {
        let step = |before, after| Step { before: state(before), after: state(after), record: before };
        let chain = |steps| Chain { base: state(0), head: state(3), steps, shifts: Vec::new() };
        assert!(chain(vec![step(1, 3), step(0, 1)]).is_whole());
        assert_eq!(chain(vec![step(2, 3), step(0, 1)]).applied(|_| true), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_stack_passes_only_with_every_record_whole(
            stack in prop::collection::vec(prop::collection::btree_set(0..5usize, 1..4), 1..6),
            victim in any::<prop::sample::Index>(),
        ) {
            let mut chains = vec![Chain { base: state(0), head: state(0), ..Chain::default() }; 5];
            for (record, files) in stack.iter().enumerate() {
                for file in files {
                    let chain = &mut chains[*file];
                    chain.steps.insert(0, Step { before: chain.head, after: state(record + 1), record });
                    chain.head = state(record + 1);
                }
            }
            let passes = |chains: &[Chain]| {
                let lacking = lacking(&chains.iter().collect::<Vec<_>>(), stack.len());
                chains.iter().all(|chain| chain.applied(|record| lacking[record].is_none()).is_some())
            };
            prop_assert!(passes(&chains));

            let victim = victim.index(stack.len());
            let mut without = chains.clone();
            without.iter_mut().for_each(|chain| chain.steps.retain(|step| step.record != victim));
            prop_assert!(!passes(&without));

            if stack[victim].len() > 1 {
                chains[*stack[victim].first().unwrap()].head = state(0);
                prop_assert!(!passes(&chains));
            }
        }
    }
}
