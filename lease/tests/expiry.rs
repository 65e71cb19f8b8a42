//! What time alone does to leases, claims and kept versions.

use std::time::Duration;

use pact_lease::versions::{self, Origin};
use pact_lease::{Scope, automatic, claims, explicit, lifetime};
use pact_store::calls::{Call, CallKind};
use pact_store::{Agent, Harness, Repo, RepoPath, Sighting, Store, Timestamp, agents, log};

struct Clocked {
    store: Store,
    start: Timestamp,
    folder: tempfile::TempDir,
}

fn path(text: &str) -> RepoPath {
    text.parse().unwrap()
}

impl Clocked {
    /// An agent that holds `written`, `leased` and `claimed`, each in the way that its name says.
    fn holding() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(Repo::find_or_plain(folder.path()).unwrap()).unwrap();
        let mut this = Self { store, start: Timestamp::now(), folder };
        let agent = this.at(0).sign_of_life();
        this.store.local().write(|tx| automatic::take(tx, &agent, &path("written"))).unwrap();
        let scopes = |text| vec![Scope::from(path(text))];
        let request = explicit::Request {
            scopes: scopes("leased"),
            ttl: Duration::from_mins(30),
            reason: String::new(),
        };
        explicit::take(&this.store, &agent, &request).unwrap();
        claims::claim(&this.store, &agent, &"unit".parse().unwrap(), &scopes("claimed"), "").unwrap();
        this
    }

    fn at(&mut self, minutes: i64) -> &Self {
        self.store.set_time(Timestamp::from_millis(self.start.millis() + minutes * 60_000).unwrap());
        self
    }

    fn sign_of_life(&self) -> Agent {
        let seen = Sighting::of(Harness::Claude, "1");
        let agent = self.store.local().write(|tx| agents::check_in(tx, &seen)).unwrap();
        self.store.local().write(|tx| lifetime::resume(tx, &agent)).unwrap();
        agent
    }

    fn held(&self) -> Vec<&'static str> {
        let is_held = |text: &&str| {
            !self.store.local().read(|tx| pact_lease::holders(tx, &path(text))).unwrap().is_empty()
        };
        ["written", "leased", "claimed"].into_iter().filter(is_held).collect()
    }
}

#[test]
fn each_kind_outlasts_its_own_silence() {
    let mut test = Clocked::holding();
    for (minutes, held) in [(9, 3), (10, 2), (29, 2), (30, 1), (119, 1), (120, 0)] {
        assert_eq!(test.at(minutes).held(), ["written", "leased", "claimed"][3 - held..], "{minutes}");
    }
}

#[test]
fn a_sign_of_life_renews_what_stands_and_revives_nothing() {
    let mut test = Clocked::holding();
    test.at(9).sign_of_life();
    assert_eq!(test.at(18).held().len(), 3);
    // As after a laptop's sleep.
    test.at(69).sign_of_life();
    assert_eq!(test.held(), ["claimed"]);
}

#[test]
fn a_call_that_waits_for_permission_is_a_sign_of_life() {
    let mut test = Clocked::holding();
    let (agent, store) = (test.sign_of_life(), &test.store);
    store
        .local()
        .write(|tx| Call::new(agent.id, "1", CallKind::Write, tx.repo(), tx.now()).save(tx))
        .unwrap();
    assert_eq!(test.at(180).held().len(), 3);
    test.sign_of_life();
    assert_eq!(test.held().len(), 3);
}

#[test]
fn a_lease_that_is_given_during_a_silence_counts_from_then() {
    for (given, held) in [(55, true), (45, false), (70, false)] {
        let mut test = Clocked::holding();
        let agent = test.sign_of_life();
        test.at(given).store.local().write(|tx| automatic::take(tx, &agent, &path("given"))).unwrap();
        test.at(60).sign_of_life();
        let (holders, log) = (test.store.local())
            .read(|tx| {
                Ok((pact_lease::holders(tx, &path("given"))?, log::recent(tx, None, Some("written"), 1)?))
            })
            .unwrap();
        assert_eq!((!holders.is_empty(), log[0].action), (held, log::Action::Expired), "{given}");
    }
}

#[test]
fn a_clock_that_goes_back_neither_ends_nor_prolongs_a_lease() {
    for holder_returns in [true, false] {
        let mut test = Clocked::holding();
        test.at(-600);
        if holder_returns {
            test.sign_of_life();
        } else {
            test.store.local().write(lifetime::sweep).unwrap();
        }
        assert_eq!(test.at(-591).held().len(), 3);
        assert_eq!(test.at(-590).held(), ["leased", "claimed"]);
    }
}

#[test]
fn kept_versions_are_bounded_by_number_and_age_but_uncommitted_work_stays() {
    let mut test = Clocked::holding();
    let agent = test.sign_of_life();
    for n in 0..120 {
        std::fs::write(test.folder.path().join("old"), n.to_string()).unwrap();
        test.store.local().write(|tx| versions::keep(tx, &path("old"), Origin::Found, None)).unwrap();
    }
    std::fs::write(test.folder.path().join("work"), "work").unwrap();
    test.store.local().write(|tx| pact_lease::work::record(tx, &agent, &path("work"))).unwrap();
    for (days, files) in [(13, 101), (15, 1)] {
        test.at(days * 24 * 60).store.local().write(versions::prune).unwrap();
        assert_eq!(test.store.repo().state_dir().join("kept").read_dir().unwrap().count(), files);
    }
}

#[test]
fn a_session_is_forgotten_after_a_month_unless_it_left_uncommitted_work() {
    for left_work in [false, true] {
        let mut test = Clocked::holding();
        let (agent, store) = (test.sign_of_life(), &test.store);
        store
            .local()
            .write(|tx| Call::new(agent.id, "1", CallKind::Unknown, tx.repo(), tx.now()).save(tx))
            .unwrap();
        if left_work {
            store.local().write(|tx| pact_lease::work::record(tx, &agent, &path("written"))).unwrap();
        }
        for (days, is_known) in [(29, true), (31, left_work)] {
            let local = test.at(days * 24 * 60).store.local();
            local.write(lifetime::sweep).unwrap();
            assert_eq!(local.read(|tx| agents::get(tx, agent.id)).unwrap().is_some(), is_known);
            assert!(local.read(|tx| pact_store::calls::open(tx, agent.id)).unwrap().is_empty());
        }
    }
}
