use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rustix::pty::{self, OpenptFlags};
use tempfile::TempDir;

use crate::{Agent, Run, program};

/// A scratch git repository that uses Pact, with a scratch home beside it.
pub struct Checkout {
    root: PathBuf,
    home: PathBuf,
    scratch: std::sync::Arc<TempDir>,
}

impl Checkout {
    /// A repository with one commit, which holds `files`. Its path has a space in it.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let checkout = Self::empty_folder();
        checkout.git(&["init", "-q", "-b", "main"]);
        for (path, text) in files {
            checkout.write(path, text);
        }
        checkout.commit_all("First commit");
        fs::create_dir(checkout.path(".git/pact")).unwrap();
        checkout
    }

    /// A repository with `src/a.py`, `src/b.py` and `README.md`, which ignores `build/`.
    pub fn small() -> Self {
        Self::with(&[
            ("src/a.py", "A = 1\n"),
            ("src/b.py", "B = 1\n"),
            ("README.md", "# Demo\n"),
            (".gitignore", "build/\n"),
        ])
    }

    /// A folder with no git and no Pact.
    pub fn empty_folder() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(scratch.path()).unwrap();
        let (root, home) = (top.join("my repo"), top.join("home"));
        for folder in [&root, &home] {
            fs::create_dir(folder).unwrap();
        }
        fs::write(home.join(".gitconfig"), "[user]\nname = Test\nemail = test@example.invalid\n").unwrap();
        Self { root, home, scratch: scratch.into() }
    }

    /// The same home, seen from another folder, such as a clone or a linked worktree.
    pub fn at(&self, root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), home: self.home.clone(), scratch: self.scratch.clone() }
    }

    /// The work tree's root.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The scratch home.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// A path in the work tree.
    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    /// A scratch path outside the work tree.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.home.with_file_name(name)
    }

    /// Writes a file as the human would, with no hook.
    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// A file's text.
    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// A command in the work tree, with the built programs first on `PATH`.
    pub fn command(&self, name: impl AsRef<OsStr>) -> Command {
        let built = program("pact").parent().unwrap().to_owned();
        let inherited = env::var_os("PATH").unwrap();
        let mut command = Command::new(name);
        command.current_dir(&self.root).env_clear();
        command
            .env("PATH", env::join_paths([built].into_iter().chain(env::split_paths(&inherited))).unwrap());
        command.env("HOME", &self.home).env("LANG", "C.UTF-8").env("GIT_CONFIG_NOSYSTEM", "1");
        // This runs any test with the team's state on a server, as a team of its own.
        if let Ok(url) = env::var("PACT_TEST_DATABASE_URL") {
            command.env("PACT_DATABASE_URL", format!("{url}&team={}", self.scratch.path().display()));
        }
        // Toolchain managers look for their toolchains in the real home.
        for (variable, default) in [("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv")] {
            command.env(
                variable,
                env::var_os(variable).unwrap_or_else(|| env::home_dir().unwrap().join(default).into()),
            );
        }
        command
    }

    /// Like [`Self::command`], with no harness on `PATH`, whatever this machine has installed.
    /// `PATH` is the folder `tools` outside the work tree.
    pub fn without_harnesses(&self, name: impl AsRef<OsStr>) -> Command {
        let tools = self.outside("tools");
        if fs::create_dir(&tools).is_ok() {
            let found =
                Run::of(self.command("bash").args(["-c", "type -P git sh rm pact verify-sha"])).ok().stdout;
            for tool in found.lines().map(Path::new) {
                std::os::unix::fs::symlink(tool, tools.join(tool.file_name().unwrap())).unwrap();
            }
        }
        let mut command = self.command(name);
        command.env("PATH", tools);
        command
    }

    /// Runs git as the human, and returns its output. It must succeed.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        Run::of(self.command("git").args(args)).ok().stdout
    }

    /// Commits everything as the human.
    pub fn commit_all(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
    }

    /// Runs `pact` outside any harness, with no terminal.
    pub fn pact(&self, args: &[&str]) -> Run {
        Run::of(self.command(program("pact")).args(args))
    }

    /// Runs `pact` as the human at a terminal, who answers its question with `answer`.
    pub fn pact_at_terminal(&self, args: &[&str], answer: &str) -> Run {
        let mut command = self.command(program("pact"));
        let _keyboard = type_at_terminal(&mut command, answer);
        Run::of(command.args(args))
    }

    /// A Claude Code session.
    pub fn claude(&self, session: &str) -> Agent<'_> {
        Agent::new(self, "claude", session)
    }

    /// A Codex session.
    pub fn codex(&self, session: &str) -> Agent<'_> {
        Agent::new(self, "codex", session)
    }
}

/// Gives `command` a terminal at which `answer` has been typed. It lasts as long as the returned keyboard.
pub fn type_at_terminal(command: &mut Command, answer: &str) -> fs::File {
    let keyboard = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&keyboard).unwrap();
    pty::unlockpt(&keyboard).unwrap();
    let name = pty::ptsname(&keyboard, Vec::new()).unwrap();
    let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY;
    let terminal = rustix::fs::open(name, flags, rustix::fs::Mode::empty()).unwrap();
    let mut keyboard = fs::File::from(keyboard);
    writeln!(keyboard, "{answer}").unwrap();
    command.stdin(terminal);
    keyboard
}
