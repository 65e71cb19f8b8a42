//! Who may accept.

use pact_testkit::{Checkout, Run};

use crate::sha;

/// A repository in which Claude's session `1` has proposed `docs`, and that proposal's hash.
fn proposed(policy: &str) -> (Checkout, String) {
    let repo = Checkout::with(&[("README.md", "Old\n"), (".pact/policy.toml", policy)]);
    repo.claude("1").write("README.md", "New\n");
    let hash = sha(&repo.claude("1").proposes(&["docs"], "review-only")).to_owned();
    (repo, hash)
}

#[test]
fn the_author_its_subagent_and_its_vendor_cannot_accept() {
    let (repo, hash) = proposed("");
    let claude = repo.claude("1");
    claude.accept("docs").refused("nobody accepts their own work");
    let subagent = claude.subagent("helper");
    subagent.bash("pact review docs").0.ok();
    subagent.bash(&format!("pact accept docs {hash}")).0.refused("nobody accepts their own work");
    repo.claude("2").start().accept("docs").refused("same vendor").refused("other-session");
    repo.codex("3").with_model("claude-opus-5-6").start().accept("docs").refused("same vendor");
    repo.pact(&["--as", "script", "accept", "docs", &hash]).refused("vendor of script is unknown");
    claude.pact(&["record", "docs"]).refused("has no ACCEPT");
    repo.codex("4").start().accept("docs").exits(0, "other-vendor");
}

#[test]
fn an_agent_that_co_wrote_a_file_cannot_accept_even_after_a_commit() {
    let repo = Checkout::small();
    let (claude, codex) = (repo.claude("1"), repo.codex("2"));
    codex.write("README.md", "# Codex\n");
    codex.stop().passed();
    claude.write("README.md", "# Codex\n# Claude\n");
    claude.proposes(&["docs"], "review-only");
    codex.accept("docs").refused("wrote in its files");

    repo.commit_all("Early");
    claude.proposes(&["docs", "--base", "HEAD~"], "review-only");
    codex.accept("docs").refused("wrote in its files");
    repo.codex("3").accept("docs").ok();
}

#[test]
fn accept_needs_a_look_at_the_bytes_and_the_whole_hash() {
    let (repo, hash) = proposed("");
    let codex = repo.codex("2");
    codex.pact(&["accept", "docs", &hash]).refused("has not checked");
    Run::of(codex.command("verify-sha").arg("docs")).ok();
    let refusal = codex.pact(&["accept", "docs", &hash[..63]]).refused("63");
    assert!(!refusal.stderr.contains(&hash));
    codex.pact(&["accept", "docs", &"0".repeat(64)]).refused("does not match");
    codex.pact(&["accept", "docs", &hash.to_uppercase()]).ok();
    assert_eq!(repo.git(&["status", "--porcelain"]), " M README.md\n");
}

#[test]
fn policy_can_allow_another_session_and_the_record_shows_it() {
    let (repo, hash) = proposed("review.reviewer = 'other-session'\n");
    repo.claude("1").accept("docs").refused("own work");
    repo.claude("2").accept("docs").ok();
    repo.pact(&["record", "docs"]).ok();
    assert!(repo.read(&format!(".pact/accepted/{hash}.json")).contains(r#""independence": "other-session""#));
}

#[test]
fn a_waiver_needs_the_human_at_a_terminal() {
    let repo = Checkout::small();
    repo.claude("1").write("src/a.py", "A = 2\n");
    let proposal = repo.claude("1").proposes(&["tune", "--waive", "needs the hardware"], "waived");
    repo.codex("2").accept("tune").refused("its test was waived");
    repo.pact(&["review", "tune"]).exits(0, "needs the hardware");
    repo.pact(&["accept", "tune", sha(&proposal)]).refused("terminal");
    repo.accept_as_human("tune").ok();
}

#[test]
fn a_block_reaches_the_author_and_withdraws_an_accept() {
    let (repo, _) = proposed("");
    let codex = repo.codex("2");
    codex.accept("docs").ok();
    codex.pact(&["block", "docs", "--gate", "mention the licence"]).ok();
    repo.claude("1").pact(&["inbox", "--json"]).exits(0, "mention the licence");
    repo.claude("1").pact(&["record", "docs"]).refused("has no ACCEPT");
}

#[test]
fn with_a_base_the_writer_of_committed_work_cannot_accept_but_an_earlier_one_can() {
    let repo = Checkout::small();
    let (earlier, writer) = (repo.codex("2"), repo.codex("3"));
    for (agent, text) in [(&earlier, "# Base\n"), (&writer, "# Branch\n")] {
        agent.write("README.md", text);
        agent.stop().passed();
        repo.commit_all(text);
    }
    repo.claude("1").proposes(&["docs", "--base", "HEAD~"], "review-only");
    writer.accept("docs").refused("wrote in its files");
    earlier.accept("docs").ok();
}

#[test]
fn accepting_again_changes_nothing_and_every_other_verdict_is_kept() {
    let (repo, hash) = proposed("");
    let codex = repo.codex("2");
    let verdicts =
        || codex.pact(&["review", "docs", "--json"]).ok().json()["verdicts"].as_array().unwrap().len();
    codex.pact(&["block", "docs", "--gate", " "]).exits(2, "needs the gates");
    codex.pact(&["block", "docs", "--gate", &"x".repeat((16 << 10) + 1)]).refused("16 KB");
    codex.pact(&["block", "docs", "--gate", &"x".repeat(16 << 10)]).ok();
    codex.accept("docs").ok();
    codex.accept("docs").ok();
    repo.codex("3").accept("docs").refused("out of order");
    assert_eq!(verdicts(), 2);

    repo.pact(&["record", "docs"]).ok();
    let record: serde_json::Value = repo.read(&format!(".pact/accepted/{hash}.json")).parse().unwrap();
    assert_eq!(record["subject"][0]["digest"]["sha256"], hash);
    assert!(record["subject"][1]["name"] == "README.md" && record["predicate"]["ruling"].is_null());
}

#[test]
fn tier_2_suspends_an_agents_accept_until_the_human_gives_one() {
    let (repo, _) = proposed("");
    repo.codex("2").accept("docs").ok();
    repo.codex("2").pact(&["say", "[codex->claude][docs][CHAT] this is money", "tier=2"]).ok();
    repo.pact(&["record", "docs"]).refused("has no ACCEPT");
    repo.accept_as_human("docs").ok();
    repo.pact(&["record", "docs"]).ok();
    repo.pact(&["block", "docs", "--gate", "on second thoughts"]).refused("terminal");
}

#[test]
fn the_record_of_a_ruling_says_so() {
    let (repo, _) = proposed("");
    for round in 1..=3 {
        repo.claude("1").write("README.md", &format!("Round {round}\n"));
        repo.claude("1").proposes(&["docs"], "review-only");
        repo.pact(&["block", "docs", "--gate", "no"]).ok();
    }
    repo.accept_as_human("docs").ok();
    repo.pact(&["record", "docs"]).ok();
    let record = repo.path(".pact/accepted").read_dir().unwrap().next().unwrap().unwrap();
    assert!(std::fs::read_to_string(record.path()).unwrap().contains(r#""ruling": true"#));
}
