//! Reading the change from git's objects, in a fixed number of runs of git.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::thread;

use pact_store::git::{self, Git};
use pact_store::{Error, Hasher, Repo, RepoPath, Result, Sha256, input};
use serde::Serialize;

use crate::content::MAX_FILE;
use crate::{Mode, Version};

/// The commits between which a change lies.
#[derive(Clone, Debug, Serialize)]
pub struct Range {
    /// The commit that the change is to land on, whose policy holds.
    pub base: String,
    /// The newest commit that base and head share, where the change starts.
    pub merge_base: String,
    /// The commit that is checked.
    pub head: String,
}

/// A file as a tree lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Listed {
    pub mode: Mode,
    pub id: String,
}

/// A path that differs between two trees.
pub(super) struct Difference {
    pub path: RepoPath,
    pub old: Option<Listed>,
    pub new: Option<Listed>,
}

/// Replacement objects are local, and would show other content than a push sends.
pub(super) fn git(repo: &Repo, subcommand: &str) -> Git {
    Git::new(repo.root(), subcommand).env("GIT_NO_REPLACE_OBJECTS", "1")
}

impl Range {
    pub(super) fn resolve(repo: &Repo, base: &str, head: &str) -> Result<Self> {
        if let Some(option) = [base, head].iter().find(|name| name.is_empty() || name.starts_with('-')) {
            return Err(Error::usage(
                format_args!("{option:?} is not a commit's name"),
                "name one, such as origin/main",
            ));
        }
        let fetch = "fetch it with its history: `git fetch --unshallow`, `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab";
        // For `A...B`, rev-parse prints B, then A, then each merge base after a `^`.
        let range = format!("{base}^{{commit}}...{head}^{{commit}}");
        let output = git(repo, "rev-parse").args([&range, "--"]).text().map_err(|error| {
            match [base, head].into_iter().find(|name| crate::content::commit_id(repo, name).is_err()) {
                Some(name) => Error::undecided(format_args!("{name} is not a commit in this clone"), fetch),
                None => error,
            }
        })?;
        match output.lines().collect::<Vec<_>>()[..] {
            [head, base, shared, ..] if shared.starts_with('^') => {
                Ok(Self { base: base.into(), merge_base: shared[1..].into(), head: head.into() })
            }
            _ => {
                Err(Error::undecided(format_args!("{base} and {head} share no commit in this clone"), fetch))
            }
        }
    }
}

/// Without the last option, a line in the change's own `.gitmodules` could hide a submodule's move.
pub(super) const RAW: [&str; 6] =
    ["-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];

/// Reads what git prints with [`RAW`]: `:mode mode id id status`, then the path.
pub(super) fn differences(raw: &[u8]) -> Result<Vec<Difference>> {
    let fields: Vec<_> = git::fields(raw).collect();
    let unreadable = || Error::undecided("git listed a change that Pact cannot read", "run `git fsck`");
    let side = |mode: &str, id: &str| match mode {
        "000000" => Ok(None),
        _ => mode.parse().map(|mode| Some(Listed { mode, id: id.into() })).map_err(|_| unreadable()),
    };
    let difference = |pair: &[&[u8]]| {
        let about = String::from_utf8_lossy(pair[0]);
        let (&[old_mode, new_mode, old_id, new_id, _], [_, path]) =
            (&about.trim_start_matches(['\n', ':']).split(' ').collect::<Vec<_>>()[..], pair)
        else {
            return Err(unreadable());
        };
        Ok(Difference {
            path: RepoPath::from_git(path)?,
            old: side(old_mode, old_id)?,
            new: side(new_mode, new_id)?,
        })
    };
    fields.chunks(2).map(difference).collect()
}

/// The answers of `git cat-file --batch`, taken in the order of the names that it was given.
pub(super) struct Objects<'a>(&'a mut dyn BufRead);

impl Objects<'_> {
    /// Asks for the objects `names`, and lets `take` read them as they arrive.
    pub fn read<'n, T>(
        repo: &Repo,
        names: impl IntoIterator<Item = &'n str>,
        take: impl FnOnce(&mut Objects) -> io::Result<T>,
    ) -> Result<T> {
        let input: String = names.into_iter().flat_map(|name| [name, "\n"]).collect();
        let mut command = git(repo, "cat-file").args(["--batch", "--buffer"]).into_command();
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let taken = child.and_then(|mut child| {
            let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
            let taken = thread::scope(|scope| {
                scope.spawn(move || stdin.write_all(input.as_bytes()));
                take(&mut Objects(&mut BufReader::with_capacity(1 << 16, stdout)))
            });
            if child.wait()?.success() { taken } else { taken.and(Err(io::Error::other("cat-file failed"))) }
        });
        taken.map_err(|error| {
            Error::undecided(
                format_args!("cannot read the change from git: {error}"),
                if error.kind() == io::ErrorKind::FileTooLarge {
                    "take it out of the change"
                } else {
                    "run `git fsck`, or clone again"
                },
            )
        })
    }

    /// Copies the next object to `sink`, unless git says that there is none by that name.
    fn copy(&mut self, sink: &mut impl Write, limit: u64) -> io::Result<bool> {
        let mut header = String::new();
        self.0.read_line(&mut header)?;
        if header.ends_with(" missing\n") {
            return Ok(false);
        }
        let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse().ok());
        match size.ok_or(io::ErrorKind::UnexpectedEof)? {
            size if size > limit => {
                return Err(io::Error::new(
                    io::ErrorKind::FileTooLarge,
                    format!("the object {header:.12}: {}", input::too_large(limit)),
                ));
            }
            size => io::copy(&mut Read::take(&mut self.0, size), sink)?,
        };
        self.0.read_exact(&mut [0]).map(|()| true)
    }

    /// The next object's bytes, if it exists.
    pub fn optional(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        Ok(self.copy(&mut bytes, MAX_FILE)?.then_some(bytes))
    }

    /// The bytes of `file`, which is next.
    pub fn bytes(&mut self, file: &Listed) -> io::Result<Vec<u8>> {
        self.optional()?.ok_or_else(|| file.missing())
    }

    /// Hashes `file`, which is next if [`Listed::blob`] names it, in constant memory.
    pub fn version(&mut self, file: &Listed) -> io::Result<Version> {
        if file.blob().is_none() {
            return Ok(Version { mode: file.mode, sha256: Sha256::of(&file.id) });
        }
        let mut hasher = Hasher::default();
        let found = self.copy(&mut hasher, u64::MAX)?;
        found.then(|| Version { mode: file.mode, sha256: hasher.finish() }).ok_or_else(|| file.missing())
    }
}

impl Listed {
    /// Its object's name. A submodule's commit is in another repository.
    pub fn blob(&self) -> Option<&str> {
        (self.mode != Mode::Submodule).then_some(&self.id)
    }

    fn missing(&self) -> io::Error {
        io::Error::other(format!("the object {} is missing", self.id))
    }
}
