//! The journal, through `pact journal`.

use pact_testkit::Checkout;
use rusqlite::Connection;
use serde_json::Value;

fn with_three_findings() -> Checkout {
    let repo = Checkout::small();
    for (class, text) in [("stale-cache", "first"), ("Old pyc", "second"), ("flaky-test", "third")] {
        repo.claude("a").pact(&["journal", "add", class, text]).ok();
    }
    repo
}

fn database(repo: &Checkout) -> Connection {
    Connection::open(repo.path(".git/pact/team.db")).unwrap()
}

fn listed(repo: &Checkout, args: &[&str]) -> Vec<Value> {
    let report = repo.pact(&[&["journal", "list", "--json"], args].concat()).ok().json();
    report["findings"].as_array().unwrap().clone()
}

#[test]
fn findings_are_counted_by_family_and_the_third_is_systemic() {
    let repo = with_three_findings();
    let agent = repo.codex("b");
    let added = agent.pact(&["journal", "add", "stale-caches", "fourth"]).exits(0, "stale-cache");
    assert!(!added.stdout.contains("systemic"));
    agent.pact(&["journal", "merge", "old-pyc", "stale-caches", "--into", "stale-cache"]).ok();
    agent.pact(&["journal", "families"]).exits(0, "systemic");
    let actors: Vec<_> = listed(&repo, &["stale-cache"]).iter().map(|found| found["actor"].clone()).collect();
    assert_eq!(actors, ["claude", "claude", "codex"]);
    agent.pact(&["journal", "merge", "unheard-of", "--into", "stale-cache"]).refused("no finding has");
}

#[test]
fn a_correction_is_a_further_entry_and_only_the_author_rewrites() {
    let repo = with_three_findings();
    let before = repo.pact(&["journal", "export"]).ok().stdout;
    repo.codex("b").pact(&["journal", "amend", "1", "never happened"]).refused("only the human");
    repo.codex("b").pact(&["journal", "amend", "1", "--status", "fixed"]).ok();
    repo.claude("a").pact(&["journal", "amend", "2", "second, really"]).ok();
    assert_eq!(listed(&repo, &["--status", "open"]).len(), 2);
    assert_eq!(listed(&repo, &[])[1]["text"], "second, really");
    let after = repo.pact(&["journal", "export"]).ok().stdout;
    assert!(after.starts_with(&before) && after.lines().count() == 5);
}

#[test]
fn the_database_refuses_every_change_but_an_append() {
    let repo = with_three_findings();
    for sql in
        ["UPDATE journal SET entry='x'", "DELETE FROM journal", "REPLACE INTO journal VALUES (2, 'x', 'y')"]
    {
        assert!(database(&repo).execute(sql, []).unwrap_err().to_string().contains("append-only"), "{sql}");
    }
    repo.pact(&["journal", "verify"]).ok();
}

#[test]
fn verify_finds_a_change_made_some_other_way() {
    for (sql, fault) in [
        ("UPDATE journal SET entry=replace(entry, 'second', 'other')", "entry 2 was edited"),
        ("DELETE FROM journal WHERE seq=2", "entry 2 was removed"),
        ("DELETE FROM journal WHERE seq=3", "entry 3 was cut from the end"),
        ("DELETE FROM journal", "entries 1 to 3 were cut"),
    ] {
        let repo = with_three_findings();
        let unguarded = "DROP TRIGGER journal_no_update; DROP TRIGGER journal_no_delete;";
        database(&repo).execute_batch(&format!("{unguarded} {sql}")).unwrap();
        repo.pact(&["journal", "verify"]).refused(fault);
        repo.pact(&["journal", "add", "cover", "a new entry must not hide it"]).ok();
        repo.pact(&["journal", "verify"]).refused("");
    }
}

#[test]
fn the_human_imports_an_export_once_and_never_a_damaged_one() {
    let export = with_three_findings().pact(&["journal", "export"]).ok().stdout;
    let repo = Checkout::small();
    repo.pact(&["journal", "add", "ours", "was here first"]).ok();
    let import = ["journal", "import", "../export"];
    repo.write("../export", export.replace("second", "other"));
    repo.pact_at_terminal(&import, "yes").refused("entry 2 was edited");
    repo.write("../export", format!("\u{feff}{}", export.replace('\n', "\r\n")));
    repo.claude("a").pact(&import).refused("only the human");
    assert_eq!(listed(&repo, &[]).len(), 1);
    for _ in 0..2 {
        repo.pact_at_terminal(&import, "yes").ok();
        assert_eq!(listed(&repo, &[]).len(), 4);
    }
    repo.pact(&["journal", "verify"]).ok();
}

#[test]
fn verify_reports_and_undoes_a_change_to_the_index() {
    let repo = with_three_findings();
    database(&repo).execute("DELETE FROM findings WHERE number=2", []).unwrap();
    assert_eq!(listed(&repo, &[]).len(), 2);
    repo.pact(&["journal", "verify"]).refused("the index");
    repo.pact(&["journal", "verify"]).ok();
    assert_eq!(listed(&repo, &[]).len(), 3);
}
