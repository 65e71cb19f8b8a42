//! What comes before the subcommand: git's own options, its variables, and aliases.

use std::path::{Path, PathBuf};

use pact_store::git::Git;
use pact_store::{Links, resolve};

use super::options::Word;
use super::pathspec::Magic;
use crate::effect::GitCall;

/// One git command with its own options applied.
#[derive(Clone, Debug, Default)]
pub struct Line {
    /// The folder that it runs in, unless that cannot be known.
    pub folder: Option<PathBuf>,
    /// The git folder, if one is named.
    pub git_dir: Option<PathBuf>,
    /// The index file, if one is named.
    pub index: Option<PathBuf>,
    /// The settings given with `-c`, their keys in lower case. They are never passed on to git.
    pub config: Vec<(String, Word)>,
    /// How pathspecs are read by default.
    pub magic: Magic,
    /// The subcommand, unless that cannot be known.
    pub name: Word,
    /// The subcommand's arguments.
    pub args: Vec<Word>,
    /// Its standard input, where known.
    pub stdin: Option<String>,
    /// The program that the agent typed, if it is another than git.
    pub typed: Option<String>,
}

impl Line {
    /// Reads a call.
    pub fn of(call: &GitCall) -> Self {
        let mut line = Self {
            folder: Some(call.cwd.clone()),
            stdin: call.stdin.clone(),
            typed: call.typed.clone(),
            ..Self::default()
        };
        let variable =
            |name: &str| call.env.iter().rfind(|(set, _)| set == name).map(|(_, value)| value.clone());
        let is_on = |name| variable(name).flatten().is_some_and(|value| is_true(&value));
        line.magic.literal = is_on("GIT_LITERAL_PATHSPECS") || is_on("GIT_NOGLOB_PATHSPECS");
        (line.magic.glob, line.magic.icase) = (is_on("GIT_GLOB_PATHSPECS"), is_on("GIT_ICASE_PATHSPECS"));
        for (key, value) in &call.env {
            if let Some((number, key)) = key.strip_prefix("GIT_CONFIG_KEY_").zip(value.as_ref()) {
                line.config
                    .push((key.to_lowercase(), variable(&format!("GIT_CONFIG_VALUE_{number}")).flatten()));
            }
        }
        line.read(&call.args, variable("GIT_DIR"), variable("GIT_WORK_TREE"));
        line.index = variable("GIT_INDEX_FILE").map(|file| call.cwd.join(file.unwrap_or_default()));
        line
    }

    fn read(&mut self, args: &[Word], mut git_dir: Option<Word>, mut work_tree: Option<Word>) {
        let mut args = args.iter().cloned();
        self.name = loop {
            let Some(arg) = args.next() else { break Some("help".into()) };
            let Some(text) = arg.as_deref().filter(|text| text.starts_with('-')) else { break arg };
            let (option, joined) =
                text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
            let mut value = || joined.map(String::from).or_else(|| args.next().flatten());
            match option {
                "-C" => self.folder = self.locate(value()),
                "-c" | "--config-env" => {
                    let setting = value().unwrap_or_default();
                    let (key, value) = setting.split_once('=').unwrap_or((&setting, "true"));
                    self.config.push((key.to_lowercase(), (option == "-c").then(|| value.into())));
                }
                "--git-dir" => git_dir = Some(value()),
                "--work-tree" => work_tree = Some(value()),
                "--namespace" | "--attr-source" | "--super-prefix" => drop(value()),
                "--literal-pathspecs" | "--noglob-pathspecs" => self.magic.literal = true,
                "--glob-pathspecs" => self.magic.glob = true,
                "--icase-pathspecs" => self.magic.icase = true,
                "-h" | "--help" | "-v" | "--version" => break Some("help".into()),
                _ => {}
            }
        };
        self.args = args.collect();
        if let Some(named) = git_dir {
            self.git_dir = Some(self.locate(named).unwrap_or_default());
        }
        if let Some(named) = work_tree {
            let root = self.locate(named);
            let inside = |folder: &PathBuf| {
                root.as_ref().is_some_and(|root| resolve(folder, Links::Follow).starts_with(root))
            };
            if !self.folder.as_ref().is_some_and(inside) {
                // The repository is still the one found from the old folder.
                let found =
                    self.folder.as_ref().and_then(|folder| pact_store::Repo::find_or_plain(folder).ok());
                self.git_dir = self.git_dir.take().or_else(|| found?.git_dir().map(Path::to_owned));
                self.folder = root;
            }
        }
    }

    /// Where a path in the command leads, if that can be known.
    pub fn locate(&self, path: Word) -> Option<PathBuf> {
        let path = PathBuf::from(path?);
        let absolute = if path.is_absolute() { path } else { self.folder.as_ref()?.join(path) };
        Some(resolve(&absolute, Links::Follow))
    }

    /// A setting, from the command itself or else from git. `key` is in lower case.
    pub fn setting(&self, key: &str) -> Word {
        if let Some((_, value)) = self.config.iter().rfind(|(given, _)| given == key) {
            return value.clone();
        }
        Git::new(self.folder.as_ref()?, "config").args(["--get", "--", key]).text().ok()
    }

    /// Puts an alias's words in the place of the subcommand.
    pub fn expand(&mut self, words: Vec<String>) {
        let args: Vec<_> = words.into_iter().map(Some).chain(self.args.drain(..)).collect();
        self.read(&args, None, None);
    }
}

/// Whether git reads a setting as true.
pub fn is_true(value: &str) -> bool {
    !matches!(value.to_lowercase().as_str(), "false" | "no" | "off" | "0")
}
