use pact_testkit::postgres::{PASSWORD, Postgres};
use pact_testkit::{Checkout, Run, program, projects};

use crate::{connected, eventually, findings, inbox, machine};

#[test]
fn connecting_merges_what_each_machine_held_and_disconnecting_keeps_it_all() {
    let (Some(server), Some(origin)) = (Postgres::new(), projects::python(&[])) else { return };
    let (one, two, url) = (machine(&origin), machine(&origin), server.link().url());
    let (author, reviewer) = (two.claude("a"), one.codex("b"));
    reviewer.pact(&["say", "[codex->human][notes][CHAT] from one"]).ok();
    reviewer.pact(&["journal", "add", "flaky", "from one"]).ok();
    reviewer.pact(&["claim", "shared"]).ok();
    author.pact(&["say", "[claude->codex][plan][CHAT] wrong"]).ok();
    author.pact(&["say", "[claude->codex][plan][CORRECTION] right\nwithdraws=1"]).ok();
    author.pact(&["journal", "add", "slow", "from two"]).ok();
    author.pact(&["journal", "amend", "1", "--status", "fixed"]).ok();
    author.pact(&["claim", "shared"]).ok();
    author.pact(&["claim", "calc"]).ok();
    author.fix_calc();
    author.proposes(&["calc"], "red");

    let assert_whole = |repo: &Checkout| {
        assert_eq!(findings(repo), ["from one", "from two"]);
        repo.pact(&["journal", "list", "--status", "fixed"]).exits(0, "from two");
        repo.pact(&["journal", "verify"]).ok();
        let thread = repo.pact(&["topics", "plan", "--json"]).ok().json()["messages"].clone();
        assert_eq!(
            (&thread[0]["id"], &thread[0]["withdrawn_by"], &thread[2]),
            (&2.into(), &3.into(), &().into())
        );
        repo.pact(&["review", "calc"]).exits(0, "return a + b");
    };
    for repo in [&one, &two] {
        repo.pact(&["connect", &url]).ok();
    }
    [&one, &two].into_iter().for_each(assert_whole);
    assert_eq!(inbox(&reviewer)[..2], ["wrong", "right"]);
    reviewer.pact(&["claim", "calc"]).refused("claimed by claude");
    author.pact(&["claim", "shared"]).refused("claimed by codex");
    reviewer.accept("calc").ok();

    two.pact(&["disconnect"]).ok();
    assert_whole(&two);
    two.pact(&["record", "calc"]).ok();
    two.claude("c").pact(&["claim", "calc"]).refused("claimed by claude");
    reviewer.pact(&["claim", "calc"]).ok();
    two.pact(&["connect", &url]).ok();
    [&one, &two].into_iter().for_each(assert_whole);
}

#[test]
fn the_variable_connects_by_itself() {
    let Some(server) = Postgres::new() else { return };
    let origin = Checkout::small();
    let ((one, link), two) = (connected(&origin, &server), origin.fresh_clone());
    one.claude("a").pact(&["claim", "parser"]).ok();
    let pact =
        |args: &[&str]| Run::of(two.command(program("pact")).args(args).env("PACT_DATABASE_URL", link.url()));
    pact(&["--as", "ci", "claim", "parser"]).refused("claimed by claude");
    pact(&["disconnect"]).exits(2, "unset it");
    assert_eq!(Run::of(two.command("grep").args(["-rlD", "skip", PASSWORD, "."])).stdout, "");
}

#[test]
fn a_wrong_url_names_its_fault_changes_nothing_and_never_shows_the_password() {
    let Some(server) = Postgres::new() else { return };
    let (repo, url) = (Checkout::small(), server.link().url());
    repo.pact(&["journal", "add", "flaky", "kept"]).ok();
    for (wrong, status, cause) in [
        (url.replace("postgresql", "mysql"), 2, "postgresql://"),
        (url.replace("pact:", "pact:x@"), 2, "out of place"),
        (format!("{}?password=x@/{PASSWORD}", url.replace(&format!(":{PASSWORD}"), "")), 2, "out of place"),
        (format!("{url}?colour=red"), 2, "unknown parameter"),
        (url.replace("pact:", "pact:x"), 3, "password authentication failed"),
        (format!("{url}s"), 3, "\"postgress\" does not exist"),
        (format!("{url}?sslmode=require"), 3, "TLS"),
    ] {
        let run = repo.pact(&["connect", &wrong]).exits(status, cause);
        assert!(!format!("{run:?}").contains(PASSWORD), "{run:?}");
        repo.pact(&["journal", "amend", "1", "--status", "fixed"]).ok();
    }
    repo.claude("a").pact(&["connect", &url]).refused("ask the human");
    repo.pact(&["connect", &format!(" {url}\r\n")]).ok();
    repo.pact(&["connect", &format!("{url}?team=another")]).exits(3, "pact disconnect");
    eventually(|| repo.pact(&["status"]).ok().stdout.contains("connected to 127.0.0.1"));
    assert_eq!(
        Run::of(repo.command("grep").args(["-rlD", "skip", PASSWORD, "."])).stdout,
        "./.git/pact/relay/url\n"
    );
    assert_eq!(findings(&repo), ["kept"]);
}

#[test]
fn a_server_that_has_lost_commits_is_refused_until_they_are_sent_again() {
    let Some(server) = Postgres::new() else { return };
    let origin = Checkout::small();
    let (repo, link) = connected(&origin, &server);
    repo.pact(&["journal", "add", "flaky", "kept"]).ok();
    server.sql("ALTER TABLE pact.rows DISABLE TRIGGER ALL; DELETE FROM pact.rows; DELETE FROM pact.commits; UPDATE pact.teams SET version=0").ok();
    let (other, _link) = connected(&origin, &server);
    (0..5).for_each(|n| drop(other.pact(&["claim", &n.to_string()]).ok()));
    repo.pact(&["claim", "parser"]).exits(3, "has lost commits");
    repo.pact(&["disconnect"]).ok();
    repo.pact(&["connect", &link.url()]).ok();
    assert_eq!(findings(&connected(&origin, &server).0), ["kept"]);
}

#[test]
fn unread_mail_follows_a_new_name_on_the_server() {
    let Some(server) = Postgres::new() else { return };
    let origin = Checkout::small();
    let (repo, _link) = connected(&origin, &server);
    let (asker, reader) = (repo.claude("a").start(), repo.codex("b").start());
    asker.pact(&["say", "[claude->codex][port][QUESTION] which?", "answer_form=a number"]).ok();
    reader.pact(&["join", "checker"]).ok();
    assert_eq!(inbox(&reader), ["which?"]);
    reader.pact(&["say", "[checker->claude][port][CHAT] 8080"]).ok();
    assert_eq!(inbox(&asker), ["8080"]);
}

#[test]
fn a_changed_journal_is_not_taken_in() {
    let Some(server) = Postgres::new() else { return };
    let repo = Checkout::small();
    repo.pact(&["journal", "add", "flaky", "true"]).ok();
    let forged = "DROP TRIGGER journal_no_update; UPDATE journal SET entry=replace(entry, 'true', 'false')";
    rusqlite::Connection::open(repo.path(".git/pact/team.db")).unwrap().execute_batch(forged).unwrap();
    repo.pact(&["connect", &server.link().url()]).exits(3, "entry 1 was edited");
    repo.pact(&["journal", "verify"]).refused("entry 1 was edited");
}

#[test]
fn mail_follows_an_agent_that_connecting_renames() {
    let Some(server) = Postgres::new() else { return };
    let origin = Checkout::small();
    let ((one, link), two) = (connected(&origin, &server), machine(&origin));
    let (first, second) = (one.claude("a"), two.claude("b").start());
    first.pact(&["status"]).ok();
    two.pact(&["say", "[human->claude][t][CHAT] for the second"]).ok();
    two.pact(&["connect", &link.url()]).ok();
    assert_eq!((inbox(&first), inbox(&second)), (vec![], vec!["for the second".to_owned()]));
}

#[test]
fn of_verdicts_given_apart_both_are_kept_and_the_newer_stands() {
    let Some(server) = Postgres::new() else { return };
    let origin = Checkout::small();
    let [(one, link), (two, _)] = [(); 2].map(|()| connected(&origin, &server));
    let author = one.claude("a");
    author.write("README.md", "new");
    author.proposes(&["docs"], "review-only");
    two.pact(&["disconnect"]).ok();
    one.codex("b").accept("docs").ok();
    two.codex("c").pact(&["block", "docs", "--gate", "say why"]).ok();
    two.pact(&["connect", &link.url()]).ok();
    author.pact(&["review", "docs"]).exits(0, "ACCEPT").exits(0, "say why");
    author.pact(&["record", "docs"]).refused("");
}

#[test]
fn the_relay_ends_with_its_store() {
    let Some(server) = Postgres::new() else { return };
    let origin = Checkout::small();
    let (repo, _link) = connected(&origin, &server);
    repo.claude("a").start();
    let connections =
        || server.sql("SELECT count(*) FROM pg_stat_activity WHERE application_name='pact'").ok().stdout;
    eventually(|| connections() == "2\n");
    std::fs::remove_file(repo.path(".git/pact/local.db")).unwrap();
    eventually(|| connections() == "0\n");
}
