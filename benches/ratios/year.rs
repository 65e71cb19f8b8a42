//! A store after a year of use.

use pact_store::{Repo, Store};
use pact_testkit::Checkout;

use crate::hook::{repository, time_usual_calls};

/// Adds a million log rows, 2,000 ended sessions, 100,000 messages, 10,000 findings, and 10,000
/// leases that 20 other agents hold. Of those, 1,000 are globs, and 50 of these start at the root.
pub fn age(checkout: &Checkout) {
    for holder in 0..20 {
        let lease = |n: usize| match n % 200 {
            0 => format!("**/generated{n}/*.py"),
            _ if n.is_multiple_of(10) => format!("lib/g{n}/*.py"),
            _ => format!("lib/m{}/f{n}.py", n / 100),
        };
        let paths: Vec<_> = (holder * 500..(holder + 1) * 500).map(lease).collect();
        let args = ["lease", "--for", "24h"].into_iter().chain(paths.iter().map(String::as_str));
        checkout.codex(&format!("holder {holder}")).pact(&Vec::from_iter(args)).ok();
    }
    checkout.pact(&["say", "[human->codex][history][STATUS] one of many"]).ok();

    let store = Store::open(Repo::find(checkout.root()).unwrap()).unwrap();
    let count =
        |to: u32| format!("WITH RECURSIVE ids(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM ids WHERE n<{to})");
    let (million, sessions, messages) = (count(1_000_000), count(2_000), count(100_000));
    let local = format!(
        "{million} INSERT INTO log SELECT NULL, 0, 'claude', 'leased', 'pkg/m' || (n%1000) || '/f' || n || '.py', '' FROM ids;
        CREATE TEMP TABLE old AS SELECT * FROM agents WHERE id!=0 LIMIT 1; UPDATE old SET presence='ended';
        CREATE TEMP TABLE many AS {sessions} SELECT old.* FROM ids, old; 
        UPDATE many SET id=rowid*4000000000000, seen=seen-rowid*(365*86400000/2000);
        INSERT INTO agents SELECT * FROM many"
    );
    let team = format!(
        "CREATE TEMP TABLE last AS SELECT * FROM messages ORDER BY id DESC LIMIT 1;
        {messages} INSERT INTO messages SELECT id+n, at, channel, origin, NULL, sender, sender_id, topic, envelope, NULL FROM ids, last;
        INSERT INTO deliveries SELECT 'codex', id, 'acknowledged', id%2 FROM messages WHERE id>(SELECT id FROM last)"
    );
    store.local().write(|tx| Ok(tx.execute_batch(&local)?)).unwrap();
    let finding = |n| {
        pact_journal::Finding::new(
            &format!("class {}", n % 200),
            format!("finding {n}, in a sentence of the usual length"),
        )
    };
    store.team().unwrap().write(|tx| Ok(tx.execute_batch(&team)?)).unwrap();
    for n in 0..10_000 {
        pact_journal::add(&store, pact_journal::Actor::Pact, finding(n).unwrap()).unwrap();
    }
}

/// The hook's events on such a store, in a small and a large repository.
pub fn hook() {
    for files in [1_000, 100_000] {
        println!("in {files} files");
        let checkout = repository(files);
        let (claude, codex) = (checkout.claude("one").start(), checkout.codex("two").start());
        age(&checkout);
        codex.write("src/b.py", "B = 2\n");
        time_usual_calls(&checkout, &claude, &codex);
    }
}
