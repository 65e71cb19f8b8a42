//! Running the `git` program.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::thread;

use crate::{Error, Repo, RepoPath, Result};

/// Git sets these for its own hooks. Inherited, they would point a command at another repository.
const LOCATION_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"];

/// More paths than this might not fit on a command line.
const MAX_PATHSPECS: usize = 200;

/// One run of git that takes no optional lock and starts no file system monitor.
pub struct Git {
    command: Command,
    subcommand: String,
    input: Option<Vec<u8>>,
}

impl Git {
    /// `git SUBCOMMAND`, in `folder`.
    pub fn new(folder: &Path, subcommand: &str) -> Self {
        let mut command = Command::new("git");
        command.arg("-C").arg(folder).args(["--no-optional-locks", "-c", "core.fsmonitor=false", subcommand]);
        for variable in LOCATION_VARIABLES {
            command.env_remove(variable);
        }
        Self { command, subcommand: subcommand.into(), input: None }
    }

    /// Adds an argument.
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    /// Adds `--` and paths that git must not read as patterns.
    pub fn paths<'a>(self, paths: impl IntoIterator<Item = &'a RepoPath>) -> Self {
        self.env("GIT_LITERAL_PATHSPECS", "1").arg("--").args(paths.into_iter().map(RepoPath::as_str))
    }

    /// Like [`Self::paths`], but with too many it names none, so the caller must filter the output.
    pub fn paths_or_all(self, paths: &[RepoPath]) -> Self {
        self.paths(if paths.len() > MAX_PATHSPECS { &[] } else { paths })
    }

    /// Sets a variable.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Gives git `bytes` on its standard input.
    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    /// The command itself, for a caller that streams to or from it.
    pub fn into_command(self) -> Command {
        self.command
    }

    /// Runs git, and returns its output whatever its exit status.
    pub fn output(mut self) -> Result<Output> {
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        let child = self.command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let output = child.and_then(|mut child| {
            thread::scope(|scope| {
                if let Some((mut stdin, input)) = child.stdin.take().zip(self.input) {
                    scope.spawn(move || stdin.write_all(&input));
                }
                child.wait_with_output()
            })
        });
        output.map_err(|error| {
            Error::undecided(format_args!("cannot run git: {error}"), "install git and put it on PATH")
        })
    }

    /// Runs git, and returns what it printed. A failure is an error with git's own words.
    pub fn bytes(self) -> Result<Vec<u8>> {
        let subcommand = self.subcommand.clone();
        let output = self.output()?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let cause = String::from_utf8_lossy(&output.stderr);
        Err(Error::undecided(
            format_args!("git {subcommand} failed: {}", cause.trim()),
            "fix what git reports, then try again",
        ))
    }

    /// Like [`Self::bytes`], as text without the final newline.
    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).trim_end_matches('\n').into())
    }
}

/// The fields of output that git wrote with `-z`.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

/// The input that git reads with `-z --stdin`.
pub fn nul_separated<'a>(paths: impl IntoIterator<Item = &'a RepoPath>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| path.as_str().bytes().chain([0])).collect()
}

/// A file that differs from `HEAD`, in the index or on disk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The file.
    pub path: RepoPath,
    /// Whether the index differs from `HEAD`.
    pub staged: bool,
    /// Whether the file on disk differs from the index.
    pub unstaged: bool,
    /// Whether git does not track it.
    pub untracked: bool,
}

/// The uncommitted changes within `paths`, or everywhere if there are none. Ignored files are left
/// out, and so are names that are not UTF-8, which no tool call can spell.
pub fn status(repo: &Repo, paths: &[RepoPath]) -> Result<Vec<Change>> {
    if repo.git_dir().is_none() {
        return Ok(Vec::new());
    }
    let flags = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"];
    let output = Git::new(repo.root(), "status").args(flags).paths_or_all(paths).bytes()?;
    let change = |field: &[u8]| {
        let [index, disk, b' ', path @ ..] = field else { return None };
        let untracked = *index == b'?';
        Some(Change {
            path: RepoPath::from_git(path).ok()?,
            staged: !untracked && *index != b' ',
            unstaged: !untracked && *disk != b' ',
            untracked,
        })
    };
    let wanted: std::collections::HashSet<_> = paths.iter().map(RepoPath::as_str).collect();
    Ok(fields(&output)
        .filter_map(change)
        .filter(|change| {
            paths.len() <= MAX_PATHSPECS || change.path.ancestors().any(|path| wanted.contains(path))
        })
        .collect())
}

/// Those of `paths` that git ignores. They need not exist, and a tracked file is never ignored.
pub fn ignored(repo: &Repo, paths: &[RepoPath]) -> Result<Vec<RepoPath>> {
    // Reading a large index takes most of the time, and few files match a pattern.
    check_ignore(repo, &check_ignore(repo, paths, &["--no-index"])?, &[])
}

fn check_ignore(repo: &Repo, paths: &[RepoPath], options: &[&str]) -> Result<Vec<RepoPath>> {
    if repo.git_dir().is_none() || paths.is_empty() {
        return Ok(Vec::new());
    }
    // The `./` keeps a name that starts with `:` from being read as pathspec magic.
    let input: String = paths.iter().map(|path| format!("./{path}\0")).collect();
    let output =
        Git::new(repo.root(), "check-ignore").args(["-z", "--stdin"]).args(options).input(input).output()?;
    fields(&output.stdout)
        .map(|field| RepoPath::from_git(field.strip_prefix(b"./").unwrap_or(field)))
        .collect()
}
