//! Finding the runner of a command, and the commands for a change.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use pact_store::RepoPath;
use pact_store::policy::Runner;
use serde_json::Value;

use super::{DRIVERS, Driver, cargo, go, jest, nextest, node, pytest, vitest};
use crate::Step;
use crate::trial::Change;

/// The changed files of one project in the scratch tree.
pub struct Project<'a> {
    pub tree: &'a Path,
    pub folder: RepoPath,
    /// The files whose tests are to run. With none, all of the project's tests are.
    pub tests: Vec<&'a RepoPath>,
    pub change: &'a Change,
    /// The files of the change that hold no code.
    pub test_files: &'a [RepoPath],
}

impl Project<'_> {
    /// `path` from the project's folder.
    pub fn inside<'p>(&self, path: &'p RepoPath) -> &'p str {
        path.as_str().strip_prefix(&format!("{}/", self.folder)).unwrap_or(path.as_str())
    }

    pub fn has(&self, name: &str) -> bool {
        self.tree.join(self.folder.as_str()).join(name).exists()
    }

    /// The text of a file in the project's folder, or nothing.
    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.tree.join(self.folder.as_str()).join(name)).unwrap_or_default()
    }

    /// `path` as an argument, which no runner takes for an option.
    pub fn argument(&self, path: &RepoPath) -> String {
        let path = self.inside(path);
        if path.starts_with('-') { format!("./{path}") } else { path.into() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Language {
    Rust,
    Go,
    Python,
    JavaScript,
}

/// Each language's extensions, and the files that mark a project's folder.
const LANGUAGES: [(Language, &[&str], &[&str]); 4] = [
    (Language::Rust, &["rs"], &["Cargo.toml"]),
    (Language::Go, &["go"], &["go.mod"]),
    (Language::Python, &["py"], &pytest::SETTINGS),
    (Language::JavaScript, &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"], &["package.json"]),
];

/// Whether `path` names a project's dependencies.
pub fn is_manifest(path: &RepoPath) -> bool {
    matches!(path.file_name(), "Cargo.toml" | "Cargo.lock" | "go.mod" | "go.sum" | "package.json")
}

/// The project that the source file `path` belongs to. A fixture belongs to none.
fn project_of(tree: &Path, path: &RepoPath) -> Option<(Language, RepoPath)> {
    let is_data =
        |part: &str| matches!(part.trim_matches('_'), "testdata" | "test_data" | "fixtures" | "snapshots");
    let extension = path.file_name().rsplit_once('.').filter(|_| !path.as_str().split('/').any(is_data))?.1;
    let (language, _, marks) = LANGUAGES.iter().find(|(_, extensions, _)| extensions.contains(&extension))?;
    let is_marked = |folder: &&str| {
        marks.iter().any(|mark| tree.join(folder).join(mark).is_file())
            && (*language != Language::JavaScript || script_runner(&tree.join(folder), "test").is_some())
    };
    let folder = path.ancestors().skip(1).find(is_marked);
    let folder = folder.or(matches!(language, Language::Python | Language::JavaScript).then_some("."))?;
    Some((*language, folder.parse().ok()?))
}

/// The commands that run the change's tests, or if it has none, those of the projects that it touches.
pub fn plan(tree: &Path, change: &Change, test_files: &[RepoPath]) -> Vec<Step> {
    let tests = change.changed_tests(test_files);
    let mut projects: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for path in &tests {
        project_of(tree, path)
            .into_iter()
            .for_each(|project| projects.entry(project).or_default().push(path));
    }
    if projects.is_empty() {
        projects.extend(change.after.keys().filter_map(|path| Some((project_of(tree, path)?, Vec::new()))));
    }
    if projects.is_empty() {
        let at_root =
            LANGUAGES.iter().find(|(_, _, marks)| marks.iter().any(|mark| tree.join(mark).is_file()));
        projects.extend(at_root.map(|(language, ..)| ((*language, RepoPath::root()), Vec::new())));
    }
    let step = |((language, folder), tests)| {
        let project = Project { tree, folder, tests, change, test_files };
        let (runner, program, arguments): (_, &[_], _) = match language {
            Language::Rust if cargo::has_only_examples(&project) => {
                (Runner::Cargo, &["cargo", "test", "--doc"], Vec::new())
            }
            Language::Rust if nextest::is_used(tree) => {
                (Runner::Nextest, &["cargo", "nextest", "run"], cargo::arguments(&project))
            }
            Language::Rust => (Runner::Cargo, &["cargo", "test"], cargo::arguments(&project)),
            Language::Go => (Runner::Go, &["go", "test"], go::arguments(&project)),
            Language::Python => (Runner::Pytest, &["pytest"], pytest::arguments(&project)),
            Language::JavaScript => javascript(&project),
        };
        let command = program.iter().map(|word| word.to_string()).chain(arguments).collect();
        Step { runner, folder: project.folder, command, junit: Vec::new() }
    };
    projects.into_iter().map(step).collect()
}

fn javascript(project: &Project) -> (Runner, &'static [&'static str], Vec<String>) {
    let folder = project.tree.join(project.folder.as_str());
    match script_runner(&folder, "test") {
        Some(Runner::Jest) => (Runner::Jest, &["jest"], jest::arguments(project)),
        Some(Runner::Vitest) => (Runner::Vitest, &["vitest"], vitest::arguments(project)),
        Some(Runner::ExitOnly) if !node::is_imported(project) => {
            (Runner::ExitOnly, &["npm", "test"], Vec::new())
        }
        _ => {
            (Runner::Node, &["node"], node::arguments(project, &script(&folder, "test").unwrap_or_default()))
        }
    }
}

fn package(folder: &Path) -> Option<Value> {
    let text = fs::read_to_string(folder.join("package.json")).ok()?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()
}

fn script(folder: &Path, name: &str) -> Option<Vec<String>> {
    shlex::split(package(folder)?["scripts"][name].as_str()?)
}

/// The runner behind a package's script, or else among its dependencies.
fn script_runner(folder: &Path, name: &str) -> Option<Runner> {
    let (words, package) = (script(folder, name), package(folder)?);
    let depends =
        |name: &str| ["devDependencies", "dependencies"].iter().any(|kind| !package[kind][name].is_null());
    let installed = [Runner::Vitest, Runner::Jest].into_iter().find(|runner| depends(&runner.to_string()));
    words.as_deref().and_then(by_name).or(installed).or(words.map(|_| Runner::ExitOnly))
}

fn by_name(words: &[String]) -> Option<Runner> {
    let has = |name: &str| words.iter().any(|word| word.rsplit('/').next() == Some(name));
    let starts = |driver: &&Driver| driver.commands.iter().any(|names| names.iter().all(|name| has(name)));
    DRIVERS.iter().find(starts).map(|driver| driver.runner)
}

/// The runner that `command` starts in `folder`.
pub fn recognise(command: &[String], folder: &Path) -> Runner {
    let words: Vec<_> = command.iter().map(String::as_str).collect();
    let scripted = match words[..] {
        ["npm" | "pnpm" | "yarn", "run", name, ..] | ["npm" | "pnpm" | "yarn", name, ..] => {
            script(folder, name)
        }
        _ => None,
    };
    by_name(command).or_else(|| by_name(&scripted?)).unwrap_or(Runner::ExitOnly)
}
