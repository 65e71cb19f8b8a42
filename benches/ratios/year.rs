//! A store after a year of use.

use pact_store::{Repo, Sha256, Store, Team, Tx};
use pact_testkit::Checkout;

use crate::hook::{repository, time_usual_calls};

/// Adds a million log rows, and for each of the `years` 2,000 ended sessions, 100,000 messages, 1,000
/// accepted proposals, 10,000 findings, and 10,000 leases that 20 other agents hold. Of those, 1,000
/// are globs. 50 globs start at the root.
pub fn age(checkout: &Checkout, years: usize) {
    for holder in 0..20 {
        let lease = |n: usize| match n % (200 * years) {
            0 => format!("**/generated{n}/*.py"),
            _ if n.is_multiple_of(10) => format!("lib/g{n}/*.py"),
            _ => format!("lib/m{}/f{n}.py", n / 100),
        };
        let paths: Vec<_> = (holder * 500 * years..(holder + 1) * 500 * years).map(lease).collect();
        let args = ["lease", "--for", "24h"].into_iter().chain(paths.iter().map(String::as_str));
        checkout.codex(&format!("holder {holder}")).pact(&Vec::from_iter(args)).ok();
    }
    let (author, reviewer) = (checkout.claude("one"), checkout.codex("two"));
    author.write("docs/old.md", "old");
    author.pact(&["propose", "old"]).ok();
    let sha = reviewer.pact(&["review", "old", "--json"]).json()["sha256"].as_str().unwrap().to_owned();
    reviewer.pact(&["accept", "old", &sha]).ok();
    author.pact(&["commit", "-m", "old"]).ok();
    checkout.pact(&["say", "[human->codex][history][STATUS] one of many"]).ok();
    checkout.pact(&["journal", "add", "class-0", "a finding, in a sentence of the usual length"]).ok();

    let store = Store::open(Repo::find(checkout.root()).unwrap()).unwrap();
    let count =
        |to| format!("WITH RECURSIVE ids(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM ids WHERE n<{to})");
    let [million, sessions, messages, proposals] =
        [1_000_000, 2_000 * years, 100_000 * years, 1_000 * years].map(count);
    let local = format!(
        "{million} INSERT INTO log SELECT NULL, 0, 'claude', 'leased', 'pkg/m' || (n%1000) || '/f' || n || '.py', '' FROM ids;
        CREATE TEMP TABLE old AS SELECT * FROM agents WHERE id!=0 LIMIT 1; UPDATE old SET presence='ended';
        CREATE TEMP TABLE many AS {sessions} SELECT old.* FROM ids, old;
        UPDATE many SET id=rowid*400000000000, seen=seen-rowid*(365*86400000/2000);
        INSERT INTO agents SELECT * FROM many"
    );
    let team = format!(
        "CREATE TEMP TABLE last AS SELECT * FROM messages ORDER BY id DESC LIMIT 1;
        {messages} INSERT INTO messages SELECT id+n, at, channel, origin, NULL, sender, sender_id, topic, envelope, NULL FROM ids, last;
        INSERT INTO deliveries SELECT 'codex', id, 'acknowledged', id%2 FROM messages WHERE id>(SELECT id FROM last);
        {proposals} INSERT INTO topics SELECT 'old-' || n, active, changed, json_set(state, '$.name', 'old-' || n) FROM ids, topics;
        {proposals} INSERT INTO artifacts
            SELECT printf('%064d', n), position+n, 'old-' || n, n, proposed, NULL, manifest, people, receipt FROM ids, artifacts"
    );
    store.local().write(|tx| Ok(tx.execute_batch(&local)?)).unwrap();
    let fill = |tx: &Tx<Team>| {
        let (first, mut hash): (String, String) =
            tx.query_row("SELECT entry, hash FROM journal", [], |row| row.try_into())?;
        for seq in 2..=10_000 * years as i64 {
            let entry = first.replace("class-0", &format!("class-{}", seq % 200));
            hash = Sha256::of(format!("{hash}\n{entry}")).to_string();
            tx.run("INSERT INTO journal VALUES (?,?,?)", (seq, entry, &hash))?;
        }
        Ok(tx.execute_batch(&team)?)
    };
    store.team().unwrap().write(fill).unwrap();
    checkout.pact(&["journal", "add", "class-0", "the last"]).ok();
}

/// The hook's events on such a store, in a small and a large repository.
pub fn hook() {
    for files in [1_000, 100_000] {
        println!("in {files} files");
        let checkout = repository(files);
        let (claude, codex) = (checkout.claude("one").start(), checkout.codex("two").start());
        age(&checkout, 1);
        codex.write("src/b.py", "B = 2\n");
        time_usual_calls(&checkout, &claude, &codex);
    }
}
