//! `cargo test`, by libtest's text. Its JSON needs a nightly compiler.

use std::collections::BTreeSet;
use std::fs;

use pact_store::policy::Runner;
use pact_store::{RepoPath, Result};

use super::plan::Project;
use super::{Case, Driver, Launch, Results};
use crate::Outcome;
use crate::trial::sides::{is_rust, text};
use crate::trial::{Change, rust_items};

pub const DRIVER: Driver =
    Driver { runner: Runner::Cargo, commands: &[&["cargo", "test"]], prepare, read, stack: None };

/// The files with changed test functions, as against examples in documentation.
fn with_functions<'a>(project: &'a Project) -> impl Iterator<Item = &'a RepoPath> {
    let Change { before, after, .. } = project.change;
    let has_functions = |path: &&RepoPath| {
        project.test_files.contains(path) || rust_items::has_new_tests(text(before, path), text(after, path))
    };
    project.tests.iter().copied().filter(has_functions)
}

/// Whether the only changed tests are examples in documentation, which cargo runs apart.
pub fn has_only_examples(project: &Project) -> bool {
    !project.tests.is_empty() && with_functions(project).next().is_none()
}

/// The targets that hold the changed tests, and the tests' names where those are known.
pub fn arguments(project: &Project) -> Vec<String> {
    let manifest = project.text("Cargo.toml");
    let is_laid_out_by_hand = manifest.contains("[[test]]") || manifest.contains("autotests");
    // A changed fixture may affect any test.
    let (mut targets, mut names) = (BTreeSet::new(), project.test_files.iter().all(is_rust).then(Vec::new));
    for path in with_functions(project) {
        let parts: Vec<_> = project.inside(path).split('/').collect();
        let has_programs = project.has("src/main.rs") || project.has("src/bin");
        targets.extend(match parts[..] {
            ["tests", ..] if is_laid_out_by_hand => vec!["--tests".into()],
            ["tests", file] => vec![format!("--test={}", file.trim_end_matches(".rs"))],
            ["tests", name, ..] if project.has(&format!("tests/{name}/main.rs")) => {
                vec![format!("--test={name}")]
            }
            ["src", ..] if project.has("src/lib.rs") && has_programs => vec!["--lib".into(), "--bins".into()],
            ["src", ..] if project.has("src/lib.rs") => vec!["--lib".into()],
            _ => vec!["--tests".into()],
        });
        let (old, new) = (text(&project.change.before, path), text(&project.change.after, path));
        let changed = rust_items::changed_tests(old, new, project.test_files.contains(path));
        names = names.zip(changed).map(|(names, changed)| [names, changed].concat());
    }
    let filters = names.filter(|names| !names.is_empty()).map(|names| [vec!["--".into()], names].concat());
    targets.into_iter().chain(filters.unwrap_or_default()).collect()
}

fn prepare(launch: &mut Launch) -> Result<()> {
    // Quiet output has a dot for each test, and no names.
    launch.words.retain(|word| !matches!(word.as_str(), "-q" | "--quiet"));
    launch.insert_after("test", &["--no-fail-fast"]);
    launch.set("CARGO_TERM_QUIET", "false");
    launch.set("CARGO_TERM_VERBOSE", "false");
    launch.set("RUST_BACKTRACE", "0");
    Ok(())
}

fn read(launch: &Launch, output: &str, results: &mut Results) {
    let mut programs: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in output.lines() {
        match (program(line), programs.last_mut()) {
            (Some(name), _) => programs.push((name, Vec::new())),
            (None, Some((_, lines))) => lines.push(line),
            (None, None) => {}
        }
    }
    results.unbuilt = programs.is_empty() && results.exit != 0 && output.contains("error");
    for (program, lines) in programs {
        read_program(program, &lines, results, |output| failure(launch, output));
    }
}

/// The name in `Running tests/a.rs (target/debug/deps/a-1f2e)` or `Doc-tests a`.
fn program(line: &str) -> Option<&str> {
    let file = line
        .strip_prefix("     Running ")
        .and_then(|rest| rest.strip_suffix(')')?.rsplit(['/', '\\']).next());
    file.and_then(|file| Some(file.rsplit_once('-')?.0)).or_else(|| line.strip_prefix("   Doc-tests "))
}

/// A test's children can print anything among the `test … ok` lines. The list of failures and the
/// summary come after every test has ended, so only they decide what failed.
fn read_program(program: &str, lines: &[&str], results: &mut Results, failure: impl Fn(&str) -> Case) {
    // A documentation test's name holds its line, which the change moves.
    let id = |name: &str| format!("{program}::{}", name.split(" (line ").next().unwrap_or(name));
    let Some(end) = lines.iter().rposition(|line| line.starts_with("test result: ")) else {
        let overflowed = lines.iter().filter(|line| line.ends_with(" has overflowed its stack"));
        for (line, name) in overflowed.filter_map(|line| Some((line, line.split('\'').nth(1)?))) {
            results.add(id(name), Case::failure(false, "", line));
        }
        // With one thread, a test's name is printed before it runs, and its status after.
        let last = lines.iter().rev().find_map(|line| line.strip_prefix("test ")?.split_once(" ... "));
        let signal = lines.iter().find_map(|line| line.split_once(" (signal: ")?.1.strip_suffix(')'));
        match (
            last.filter(|(_, status)| !["ok", "FAILED", "ignored"].iter().any(|end| status.starts_with(end))),
            signal,
        ) {
            (Some((name, _)), Some(signal)) => {
                let output = format!("the test program died of signal {signal}");
                results.add(id(name.trim_end_matches(" - should panic")), Case::failure(false, "", &output));
            }
            _ => results.died |= signal.is_some(),
        }
        return;
    };
    let count =
        lines[end].split("; ").find_map(|part| part.strip_suffix(" failed")?.parse().ok()).unwrap_or(0);
    let listed = lines[..end].iter().rev().skip_while(|line| line.is_empty());
    let failed: Vec<_> = listed.map_while(|line| line.strip_prefix("    ")).take(count).collect();
    if failed.len() != count {
        results.doubt = Some("cargo's summary does not match its list of failures".into());
    }
    for name in failed {
        let heading = format!("---- {name} stdout ----");
        let own = lines.iter().skip_while(|line| **line != heading).skip(1);
        let own: Vec<_> =
            own.take_while(|line| !line.starts_with("---- ") && **line != "failures:").collect();
        let own = own.into_iter().filter(|line| !line.starts_with("note: run with `RUST_BACKTRACE"));
        results.add(id(name), failure(&own.copied().collect::<Vec<_>>().join("\n")));
    }
    for (before, status) in lines[..end].iter().filter_map(|line| line.split_once(" ... ")) {
        let Some((_, name)) = before.split_once("test ") else { continue };
        let name = name.trim_end_matches(" - should panic");
        if status.starts_with("ignored") {
            results.add(id(name), Case::quiet(Outcome::Skipped));
        } else if status != "FAILED" {
            results.add(id(name), Case::quiet(Outcome::Passed));
        }
    }
}

/// A panic is an assertion if it was raised in test code, whatever its words.
pub fn failure(launch: &Launch, output: &str) -> Case {
    let place = output.lines().rev().find_map(|line| {
        let mut parts = line.split_once(" panicked at ")?.1.split(':');
        Some((parts.next()?, parts.next()?.parse::<usize>().ok()?))
    });
    let in_tests = |(file, line): (&str, usize)| {
        let is_test_file = file.split(['/', '\\', '_', '.']).any(|part| matches!(part, "test" | "tests"));
        if std::path::Path::new(file).is_absolute() {
            return output.contains("assertion");
        }
        let source = launch.folders().find_map(|folder| fs::read_to_string(folder.join(file)).ok());
        let source = source.unwrap_or_default();
        let end: usize = source.split_inclusive('\n').take(line).map(str::len).sum();
        let start = source[..end].trim_end().rfind('\n').map_or(0, |newline| newline + 1);
        is_test_file
            || rust_items::test_ranges(&source).iter().any(|test| test.start < end && start < test.end)
    };
    Case::failure(place.is_some_and(in_tests) || output.contains("did not panic as expected"), "", output)
}
