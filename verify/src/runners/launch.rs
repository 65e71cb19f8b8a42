//! Starting a step so that it sees the scratch tree and Pact's caches, and reading what it left.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use pact_store::{Error, RepoPath, Result, Traces};

use super::{Driver, Results, origin, pytest};
use crate::Step;

/// One step, about to run or just run.
pub(crate) struct Launch<'a> {
    pub step: &'a Step,
    /// The step's command, to which its runner adds.
    pub words: Vec<String>,
    pub variables: Vec<(&'static str, OsString)>,
    /// The scratch tree's root.
    pub tree: &'a Path,
    /// The work tree's root.
    pub live: &'a Path,
    /// Where the command runs.
    pub folder: PathBuf,
    pub cache: &'a Path,
    /// An empty folder for reports.
    pub reports: PathBuf,
    /// The files that differ from the base.
    pub changed: Vec<&'a RepoPath>,
}

impl Launch<'_> {
    /// The command to run.
    pub fn command(&mut self) -> Result<Command> {
        self.words = self.words.iter().map(|word| self.localize(word)).collect();
        self.isolate();
        (Driver::of(self.step.runner).prepare)(self)?;
        let (program, arguments) = self.words.split_first().ok_or_else(|| {
            Error::usage("the test command is empty", "give the program and its arguments, as a list")
        })?;
        let mut command = if program.contains('/') {
            Command::new(self.folder.join(program))
        } else {
            Command::new(program)
        };
        // Tests must not reach the user's repository, or act as the agent that proposed them.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "NODE_TEST_CONTEXT"] {
            command.env_remove(name);
        }
        Traces::ALL.iter().for_each(|traces| _ = command.env_remove(traces.variable));
        command.env_remove(pact_store::link::URL_VARIABLE);
        command.args(arguments).current_dir(&self.folder).envs(self.variables.clone());
        Ok(command)
    }

    /// The results of the command, which ended with `exit` after printing `output`.
    pub fn read(&self, exit: i32, output: String) -> Results {
        let mut results = Results { exit, ..Results::default() };
        let driver = Driver::of(self.step.runner);
        (driver.read)(self, &output, &mut results);
        if results.output.is_empty() {
            results.output = output;
        }
        for case in results.cases.values_mut() {
            case.origin = driver.stack.and_then(|stack| origin::of(self, stack, &case.output));
        }
        results.cross_check();
        results
    }

    /// A receipt writes the home folder as `~`, and a path in the work tree means the scratch copy.
    fn localize(&self, word: &str) -> String {
        match word.strip_prefix("~/").zip(env::home_dir()) {
            Some((rest, home)) => home.join(rest).to_string_lossy().into(),
            None => word.replace(&format!("{}/", self.live.display()), &format!("{}/", self.tree.display())),
        }
    }

    /// Any command may call any of these tools, so all of this holds for every runner.
    fn isolate(&mut self) {
        for (name, folder) in
            [("CARGO_TARGET_DIR", "cargo"), ("CARGO_BUILD_BUILD_DIR", "cargo"), ("GOCACHE", "go")]
        {
            self.set(name, self.cache.join(folder));
        }
        self.set("PWD", self.folder.clone());
        // Under CI, snapshot tools fail on a missing snapshot instead of writing one that passes.
        self.set("CI", "true");
        self.set("NO_COLOR", "1");
        self.set("PYTHONDONTWRITEBYTECODE", "1");
        // `uv run` would point the user's linked environment at the scratch tree.
        self.set("UV_NO_SYNC", "1");
        self.prepend("PYTHONPATH", pytest::import_roots(self));
        let tools = ["node_modules/.bin", ".venv/bin", "venv/bin"];
        let tools = if env::var_os("VIRTUAL_ENV").is_some() { &tools[..1] } else { &tools };
        let found = self.folders().flat_map(|folder| tools.iter().map(move |tools| folder.join(tools)));
        self.prepend("PATH", found.filter(|folder| folder.is_dir()).collect());
    }

    /// The command's folder and those above it, up to the tree's root.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.folder.ancestors().take_while(|folder| folder.starts_with(self.tree))
    }

    pub fn set(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.variables.push((name, value.into()));
    }

    /// Adds `options` to those that the user has in the variable `name`.
    pub fn extend(&mut self, name: &'static str, options: &str) {
        self.set(name, format!("{} {options}", env::var(name).unwrap_or_default()).trim_start());
    }

    fn prepend(&mut self, name: &'static str, folders: Vec<PathBuf>) {
        let inherited = env::var_os(name).filter(|list| !list.is_empty());
        if let Ok(list) =
            env::join_paths(folders.into_iter().chain(inherited.iter().flat_map(env::split_paths)))
        {
            self.set(name, list);
        }
    }

    /// Whether the command will find `program`.
    pub fn finds(&self, program: &str) -> bool {
        let paths = self.variables.iter().filter(|(name, _)| *name == "PATH");
        paths.flat_map(|(_, list)| env::split_paths(list)).any(|folder| folder.join(program).is_file())
    }

    /// Puts `options` right after the word `subcommand`, and says whether the command has that word.
    pub fn insert_after(&mut self, subcommand: &str, options: &[&str]) -> bool {
        let Some(at) = self.words.iter().position(|word| word == subcommand) else { return false };
        let missing: Vec<_> =
            options.iter().map(|o| o.to_string()).filter(|o| !self.words.contains(o)).collect();
        self.words.splice(at + 1..at + 1, missing);
        true
    }

    /// Adds `options` at the end, where `npm test` passes them on too.
    pub fn append(&mut self, options: impl IntoIterator<Item = String>) {
        if self.words.first().is_some_and(|word| word == "npm") && !self.words.iter().any(|word| word == "--")
        {
            self.words.push("--".into());
        }
        self.words.extend(options);
    }

    /// Where the runner writes its report.
    pub fn report(&self) -> PathBuf {
        self.reports.join("report")
    }
}
