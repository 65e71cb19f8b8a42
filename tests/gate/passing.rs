//! What the gate must let through.

use pact_testkit::Run;

use super::*;

#[test]
fn thirty_files_in_three_stacked_proposals_over_a_teammates_edit_however_they_land() {
    let repo = branch();
    let mut shared = LINES.to_owned();
    for (round, count) in [(1, 10), (2, 10), (3, 9)] {
        shared = shared.replace(&format!("{round}\n"), &format!("round {round}!\n"));
        let names: Vec<_> = (0..count).map(|file| format!("part {round}/{file}")).collect();
        let files: Vec<_> =
            names.iter().map(|name| (name.as_str(), "new\n")).chain([("a", &*shared)]).collect();
        accept(&repo, &format!("part-{round}"), &files);
    }
    passes(&repo);
    teammate_commits(&repo, "a", &LINES.replace('9', "nine"));
    passes(&repo);

    let start = repo.git(&["rev-parse", "HEAD"]);
    let landings: [&[&[&str]]; 3] = [
        &[&["merge", "-q", "main"]],
        &[&["reset", "-q", "--hard", "main"], &["merge", "-q", "--squash", start.trim()]],
        &[&["rebase", "-q", "main"]],
    ];
    for commands in landings {
        repo.git(&["reset", "-q", "--hard", start.trim()]);
        commands.iter().for_each(|command| _ = repo.git(command));
        passes(&repo);
        assert!(repo.read("a").contains("round 3!") && repo.read("a").contains("nine"));
        repo.pact(&["gate", "--base", "main"]).exits(0, "30 changed files covered");
    }
}

#[test]
fn reviews_of_one_file_between_rebases() {
    let repo = branch();
    for (topic, ours, theirs) in [("first", "1\n", "9\n"), ("second", "3\n", "7\n")] {
        accept(&repo, topic, &[("a", &repo.read("a").replace(ours, "ours\n"))]);
        repo.commit_all(topic);
        teammate_commits(&repo, "a", &repo.git(&["show", "main:a"]).replace(theirs, "theirs\n"));
        repo.git(&["rebase", "-q", "main"]);
        passes(&repo);
    }
}

#[test]
fn a_policy_change_that_the_human_accepted() {
    let repo = branch();
    repo.write(".pact/policy.toml", "review.reviewer = 'other-session'\n");
    assert_eq!(problems(&repo), ["unreviewed .pact/policy.toml"]);
    repo.pact(&["propose", "policy", ".pact/policy.toml", "--base", "main", "--waive", "one vendor"]).ok();
    repo.codex("2").accept("policy").refused("only the human");
    repo.accept_as_human("policy").ok();
    repo.pact(&["record", "policy"]).ok();
    passes(&repo);
}

#[test]
fn an_edit_after_accept_once_the_gates_advice_is_followed() {
    let repo = branch();
    accept(&repo, "work", &[("a", "new\n"), ("b", "new\n")]);
    repo.write("a", "newer\n");
    assert_eq!(problems(&repo), ["changed-after-accept a", "partial b"]);
    repo.claude("1").proposes(&["again", "--base", "main"], "review-only");
    repo.codex("2").accept("again").ok();
    repo.pact(&["record", "again"]).ok();
    passes(&repo);
}

#[test]
fn exempt_files() {
    let repo = branch();
    repo.write("generated/api", "");
    accept(&repo, "a", &[("a", "new\n")]);
    passes(&repo);
    let found = repo.pact(&["gate", "--base", "main", "--json"]).ok().json();
    assert_eq!([&found["covered"], &found["exempt"]], [1, 1]);
}

#[test]
#[cfg(unix)]
fn reviewed_deletions_renames_modes_links_submodules_and_odd_names() {
    let repo = branch();
    let script = r#"git mv a moved; chmod +x b; rm -r tests; ln -s b tests; printf '\0\377' > "$(printf 'é "\n*')"
        git init -q sub; git -C sub commit -q --allow-empty -m x; git add sub"#;
    Run::of(repo.command("sh").args(["-ec", script])).ok();
    repo.claude("1").proposes(&["work", "."], "review-only");
    repo.codex("2").accept("work").ok();
    repo.pact(&["record", "work"]).ok();
    passes(&repo);
    repo.pact(&["gate", "--base", "main"]).exits(0, "7 changed files covered");
}

#[test]
fn a_checkout_with_crlf() {
    let repo = branch();
    repo.git(&["config", "core.autocrlf", "true"]);
    let record = accept(&repo, "work", &[("a", "one\r\ntwo\r\n")]);
    repo.write(&record, format!("\u{feff}{}", repo.read(&record).replace('\n', "\r\n")));
    passes(&repo);
    repo.pact(&["gate", "--base", "main"]).ok();
}

#[test]
fn more_files_than_fit_on_a_command_line() {
    let repo = branch();
    let write_all = |text| (0..250).for_each(|file| repo.write(&format!("many/{file}"), text));
    write_all("old\n");
    repo.commit_all("Many");
    repo.git(&["branch", "-f", "main"]);
    write_all("newer\n");
    repo.claude("1").proposes(&["work", "many"], "review-only");
    repo.codex("2").accept("work").ok();
    repo.pact(&["record", "work"]).ok();
    passes(&repo);
}

#[test]
fn a_record_of_which_the_base_already_has_one_file() {
    let repo = branch();
    accept(&repo, "both", &[("a", "new\n"), ("b", "new\n")]);
    repo.commit_all("Work");
    teammate_commits(&repo, "a", "new\n");
    repo.git(&["rebase", "-q", "main"]);
    passes(&repo);
}
