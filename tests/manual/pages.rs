//! The examples in the README and under `docs/`.
//!
//! - A page's `console` blocks are one session of the human's. Each `$ ` line runs, and must print
//!   the lines below it, where `...` stands for any text.
//! - In a `sh` block, each line that starts with one of Pact's programs must succeed for somebody:
//!   the author of a proposal, its reviewer or the human.
//! - A `toml` block is a policy.

use std::fs;

use clap::error::ErrorKind;
use pact_store::Policy;
use pact_testkit::projects;

use super::*;

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages =
        docs.filter(|path| path.extension().is_some_and(|kind| kind == "md")).chain([project("README.md")]);
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("\n```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

pub fn policies() -> Vec<String> {
    pages().iter().flat_map(|(_, page)| blocks(page, "toml").map(String::from)).collect()
}

/// Whether the command needs a server, a second project or a terminal. Such commands have tests
/// of their own, and here only their arguments are checked.
pub fn reaches_out(line: &str) -> bool {
    let commands = ["bridge", "connect", "disconnect", "relay", "top", "mcp"];
    line.split(' ').nth(1).is_some_and(|word| commands.contains(&word))
}

fn matches(pattern: &str, text: &str) -> bool {
    match pattern.split_once("...") {
        None => pattern == text,
        Some((start, rest)) => text.strip_prefix(start).is_some_and(|text| {
            (0..=text.len()).filter_map(|at| text.get(at..)).any(|text| matches(rest, text))
        }),
    }
}

#[test]
fn sessions_print_what_the_manual_shows() {
    for (path, page) in pages() {
        let steps =
            Vec::from_iter(blocks(&page, "console").flat_map(|block| block["$ ".len()..].split("\n$ ")));
        let checkout = Checkout::small();
        fs::create_dir(checkout.home().join(".claude")).unwrap();
        if !steps.is_empty() && !steps.iter().any(|step| step.starts_with("pact init")) {
            Run::of(checkout.without_harnesses("pact").args(["init", "--trust"])).ok();
        }
        for step in steps {
            let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
            let run = Run::of(checkout.without_harnesses("sh").args(["-c", &format!("exec 2>&1; {line}")]));
            assert!(
                matches(shown.trim_end(), run.stdout.trim_end()),
                "{}: $ {line}\n{}",
                path.display(),
                run.stdout
            );
        }
    }
}

/// A project in which there is something for each example to work on.
fn scene() -> Option<Checkout> {
    let checkout = projects::python(&[("src/a.py", "A = 1\n")])?;
    checkout.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    let (author, reviewer) = (checkout.claude("author"), checkout.codex("reviewer"));
    for version in ["A = 2\n", "A = 3\n", "A = 1\n"] {
        author.write("src/a.py", version);
        author.stop();
    }
    author.fix_calc();
    checkout.write(Policy::PATH, "# Ours.\n");
    reviewer.pact(&["journal", "add", "old-pyc", "a stale file was read"]).ok();
    reviewer.pact(&["budget", "--request", "1000", "--reason", "more"]).ok();
    for n in 0..12 {
        let question = format!("[codex->claude][q{n}][QUESTION] Why?");
        reviewer.pact(&["say", &question, "answer_form=a line"]).ok();
    }
    checkout.pact(&["status", "--as", "ci"]).ok();
    reviewer.pact(&["say", "[codex->ci][build][QUESTION] Is it green?", "answer_form=yes or no"]).ok();
    Some(checkout)
}

#[test]
fn examples_succeed() {
    let mut failures = Vec::new();
    for (path, page) in pages() {
        let lines = blocks(&page, "sh").flat_map(str::lines);
        let mut lines =
            Vec::from_iter(lines.filter(|line| line.starts_with("pact ") || line.starts_with("verify-sha ")));
        failures.extend(lines.iter().filter_map(|line| Some(format!("{line}: {}", usage_error(line)?))));
        lines.retain(|line| !reaches_out(line));
        let Some(checkout) = (!lines.is_empty()).then(scene).flatten() else { continue };
        let (author, reviewer) = (checkout.claude("author"), checkout.codex("reviewer"));
        for line in lines {
            let topic = line.split(' ').nth(if line.starts_with("pact") { 2 } else { 1 }).unwrap_or_default();
            let hash = || {
                checkout.pact(&["review", topic]);
                reviewer.pact(&["review", topic, "--json"]).json()["sha256"].to_string()
            };
            let line = if line.contains("SHA256") { line.replace("SHA256", &hash()) } else { line.into() };
            let line = line.replace(" /tmp/", " ~/");
            let mut said = String::new();
            let succeeds = [author.command("bash"), reviewer.command("bash"), checkout.command("bash")]
                .iter_mut()
                .any(|shell| {
                    let run = Run::of(shell.args(["-o", "pipefail", "-c", &line]));
                    said += &run.stderr;
                    run.code == Some(0)
                });
            let at_terminal = || {
                let words = shlex::split(&line).unwrap();
                checkout.pact_at_terminal(&Vec::from_iter(words[1..].iter().map(String::as_str)), "yes").code
                    == Some(0)
            };
            let succeeds = succeeds || (said.contains("typed at a terminal") && at_terminal());
            failures.extend((!succeeds).then(|| format!("{}: {line}\n{said}", path.display())));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn commands_and_options_that_the_text_names_exist() {
    for (path, page) in pages() {
        let prose = page.split("\n```").step_by(2).flat_map(|text| text.split('`').skip(1).step_by(2));
        for (code, error) in prose.filter_map(|code| Some((code, usage_error(code)?))) {
            let is_unknown =
                matches!(error.kind(), ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument);
            assert!(!is_unknown, "{}: `{code}`: {error}", path.display());
        }
    }
}

#[test]
fn policies_are_valid() {
    for policy in policies() {
        assert_eq!(Policy::parse(policy.as_bytes()).err(), None, "{policy}");
    }
}

#[test]
fn links_lead_somewhere() {
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(path.with_file_name("").join(target).exists(), "{} links to {target}", path.display());
        }
    }
}
