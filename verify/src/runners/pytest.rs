//! pytest, by the JUnit report that `PYTEST_ADDOPTS` asks for through any wrapper.

use std::path::{Path, PathBuf};
use std::{env, fs};

use pact_store::policy::Runner;
use pact_store::{RepoPath, Result};

use super::plan::Project;
use super::{Case, Driver, Launch, Results, Stack, junit, python_items};
use crate::shell_words;
use crate::trial::Change;
use crate::trial::sides::text;

pub const DRIVER: Driver =
    Driver { runner: Runner::Pytest, commands: &[&["pytest"]], prepare, read, stack: Some(Stack::Python) };

/// The files that mark a Python project, and may hold pytest's settings.
pub const SETTINGS: [&str; 5] = ["pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", "setup.py"];

pub fn arguments(project: &Project) -> Vec<String> {
    let Change { before, after, .. } = project.change;
    let is_runnable = |path: &RepoPath| {
        let name = path.file_name();
        name.ends_with(".py")
            && name != "conftest.py"
            && (name.starts_with("test_") || text(after, path).contains("def test"))
    };
    let files: Vec<_> = project.tests.iter().filter(|path| is_runnable(path)).collect();
    let mut arguments: Vec<_> = files.iter().map(|path| project.argument(path)).collect();
    let mut keywords = Vec::new();
    for path in &files {
        let changed = python_items::changed_tests(text(before, path), text(after, path));
        keywords.extend(changed.filter(|_| before[**path].is_some()).unwrap_or(vec![path.file_name()]));
    }
    let is_plain = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
    let narrows = keywords.iter().all(is_plain) && keywords.iter().any(|word| !word.ends_with(".py"));
    // A changed fixture may affect any test. With `file::name`, one file's import error would stop them all.
    if narrows && project.test_files.iter().all(is_runnable) {
        arguments.extend(["-k".into(), keywords.join(" or ")]);
    }
    // A part of the tests cannot reach the coverage that is asked of them all.
    if SETTINGS.iter().any(|file| asks_for_coverage(&project.text(file))) {
        arguments.push("--no-cov".into());
    }
    arguments
}

/// Whether `addopts` has `--cov`. Where only tox passes it, pytest-cov may not be installed.
fn asks_for_coverage(settings: &str) -> bool {
    let mut lines = settings.lines().skip_while(|line| !line.trim_start().starts_with("addopts"));
    let continues = |line: &&str| line.is_empty() || line.starts_with([' ', '\t', '"', '\'', '-']);
    lines.next().into_iter().chain(lines.take_while(continues)).any(|line| line.contains("--cov"))
}

pub fn prepare(launch: &mut Launch) -> Result<()> {
    if launch.words.first().is_some_and(|word| word == "pytest") && !launch.finds("pytest") {
        launch.words.splice(..0, ["python3".into(), "-m".into()]);
    }
    let report = format!("--junitxml={}", launch.report().display());
    launch
        .extend("PYTEST_ADDOPTS", &shell_words(&[&report, "--continue-on-collection-errors", "--maxfail=0"]));
    Ok(())
}

pub fn read(launch: &Launch, output: &str, results: &mut Results) {
    let tests = junit::tests(&launch.report(), results);
    results.unbuilt = tests.is_empty() && output.contains("while loading conftest");
    for test in tests {
        // An `<error>` is in collection or a fixture, so the test itself has shown nothing.
        if let Some(error) = test.fault.as_ref().filter(|fault| fault.is_error) {
            results.unbuilt = true;
            results.output = error.text.clone();
            continue;
        }
        let case = test.case(|fault| {
            let is_assertion =
                ["assert", "AssertionError", "Failed: "].iter().any(|s| fault.message.starts_with(s));
            Case::failure(is_assertion, &fault.message, &fault.text)
        });
        results.add(format!("{}::{}", test.class, test.name), case);
    }
}

/// The scratch tree's import roots. They go first on the path, because an editable install leads to
/// the live code, on which a good test would pass and look fake.
pub fn import_roots(launch: &Launch) -> Vec<PathBuf> {
    let mut roots = vec![launch.folder.clone(), launch.folder.join("src")];
    for path in launch.changed.iter().filter(|path| path.as_str().ends_with(".py")) {
        let folders: Vec<_> = path.ancestors().skip(1).collect();
        // The work tree is asked, so that both sides get the same path.
        let is_package = |folder: &&str| launch.live.join(folder).join("__init__.py").exists();
        let above_package = folders.iter().rposition(is_package).and_then(|top| folders.get(top + 1));
        let source = folders.iter().find(|folder| folder.ends_with("/src"));
        roots.extend(source.or(above_package).map(|folder| launch.tree.join(folder)));
    }
    let inherited = env::var_os("PYTHONPATH").unwrap_or_default();
    let installed = environments(launch).flat_map(|environment| path_files(&environment));
    for live in env::split_paths(&inherited).chain(installed) {
        roots.extend(live.strip_prefix(launch.live).map(|inside| launch.tree.join(inside)));
    }
    let mut seen = std::collections::HashSet::new();
    roots.retain(|root| root.is_dir() && seen.insert(root.clone()));
    roots
}

fn environments(launch: &Launch) -> impl Iterator<Item = PathBuf> {
    let own = launch.folders().flat_map(|folder| [folder.join(".venv"), folder.join("venv")]);
    env::var_os("VIRTUAL_ENV").map(PathBuf::from).into_iter().chain(own)
}

/// The folders that an environment's `.pth` files add to the import path.
fn path_files(environment: &Path) -> Vec<PathBuf> {
    let inside =
        |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let files = inside(environment.join("lib")).flat_map(|python| inside(python.join("site-packages")));
    let texts = files.filter(|file| file.extension() == Some("pth".as_ref())).flat_map(fs::read_to_string);
    texts.flat_map(|text| text.lines().map(PathBuf::from).collect::<Vec<_>>()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addopts_asks_for_coverage() {
        assert!(asks_for_coverage("[pytest]\r\naddopts = --cov=a\r\n"));
        assert!(asks_for_coverage("addopts = [\n  \"-q\",\n  \"--cov\",\n]\n"));
        assert!(!asks_for_coverage("[pytest]\naddopts = -q\n\n[testenv]\ncommands =\n  pytest --cov=a\n"));
    }
}
