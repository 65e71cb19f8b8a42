//! Committing some files without touching the index that others share.
//!
//! Git and its hooks get an index of their own, built from `HEAD`. In it every other tracked file
//! is marked skip-worktree, so pre-commit and lint-staged see nothing to stash and nothing to reset.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use pact_store::git::{self, Git};
use pact_store::{Error, IoContext, Repo, RepoPath, Result};

use super::history::{History, Oid, Paths};

/// An index that holds `HEAD` with the chosen files, and hides all other changes.
pub struct PrivateIndex<'a> {
    repo: &'a Repo,
    folder: tempfile::TempDir,
    base: Option<Oid>,
}

impl<'a> PrivateIndex<'a> {
    pub fn new(repo: &'a Repo, paths: &Paths) -> Result<Self> {
        let folder = tempfile::tempdir().cannot("create", "a temporary folder")?;
        let private = Self { repo, folder, base: History(repo).find("HEAD") };
        private.git("read-tree").arg(private.base.as_ref().map_or("--empty", Oid::as_str)).bytes()?;
        // Where the disk cannot tell, as for the executable bit on Windows, the staged entry does.
        let entries = Git::new(repo.root(), "ls-files").args(["-z", "--stage"]).bytes()?;
        let path_of = |entry: &[u8]| RepoPath::from_git(entry.splitn(2, |byte| *byte == b'\t').nth(1)?).ok();
        let own =
            git::fields(&entries).filter(|entry| path_of(entry).is_some_and(|path| paths.contains(&path)));
        private.update(&["--index-info"], own)?;
        let names: BTreeSet<_> = paths.iter().map(|path| path.as_str().as_bytes()).collect();
        private.update(&["--add", "--remove", "--replace", "--stdin"], names.iter().copied())?;
        let tracked = private.git("ls-files").arg("-z").bytes()?;
        private.update(
            &["--skip-worktree", "--stdin"],
            git::fields(&tracked).filter(|name| !names.contains(name)),
        )?;
        private.hide_untracked().map(|()| private)
    }

    fn git(&self, subcommand: &str) -> Git {
        Git::new(self.repo.root(), subcommand).env("GIT_INDEX_FILE", self.folder.path().join("index"))
    }

    fn update<'l>(&self, flags: &[&str], lines: impl Iterator<Item = &'l [u8]>) -> Result<()> {
        let input: Vec<_> = lines.flat_map(|line| line.iter().copied().chain([0])).collect();
        self.git("update-index").arg("-z").args(flags).input(input).bytes().map(drop)
    }

    /// Has git ignore the untracked files, so that a hook's `git add -A` or `git stash -u` leaves them.
    fn hide_untracked(&self) -> Result<()> {
        let configured = self.git("config").args(["--type=path", "--get", "core.excludesFile"]).text().ok();
        let config_home = || {
            std::env::var_os("XDG_CONFIG_HOME")
                .map(PathBuf::from)
                .or_else(|| Some(std::env::home_dir()?.join(".config")))
        };
        let usual = configured
            .map(|file| self.repo.root().join(file))
            .or_else(|| Some(config_home()?.join("git/ignore")));
        let mut patterns = usual.and_then(|file| fs::read(file).ok()).unwrap_or_default();
        let untracked = self.git("ls-files").args(["-z", "--others", "--exclude-standard"]).bytes()?;
        for name in git::fields(&untracked) {
            patterns.extend(b"\n/");
            for byte in name {
                match byte {
                    b'\n' | b'\r' => patterns.push(b'?'),
                    b'*' | b'?' | b'[' | b'\\' | b' ' => patterns.extend([b'\\', *byte]),
                    _ => patterns.push(*byte),
                }
            }
        }
        let path = self.folder.path().join("exclude");
        fs::write(&path, patterns).cannot("write", path)
    }

    /// Returns the commit, the files that it changes and what was printed.
    pub fn commit(self, message: &str) -> Result<(Oid, Paths, String)> {
        let [message_file, log, exclude] =
            ["message", "output", "exclude"].map(|name| self.folder.path().join(name));
        fs::write(&message_file, message).cannot("write", &message_file)?;
        // A sparse checkout would clear skip-worktree on every file that is on disk.
        let settings = [
            ("core.excludesFile", exclude.as_os_str()),
            ("sparse.expectFilesOutsideOfPatterns", "true".as_ref()),
        ];
        let inherited =
            std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        let mut git = self.git("commit").args(["--quiet", "--file"]).arg(&message_file);
        for (number, (key, value)) in (inherited..).zip(settings) {
            git = git
                .env(format!("GIT_CONFIG_KEY_{number}"), key)
                .env(format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        // A file and not a pipe, which a hook's background process would keep open.
        let printed = fs::File::create(&log).cannot("create", &log)?;
        let mut command =
            git.env("GIT_CONFIG_COUNT", (inherited + settings.len()).to_string()).into_command();
        command.stdin(Stdio::null()).stderr(printed.try_clone().cannot("open", &log)?).stdout(printed);
        let history = History(self.repo);
        let is_current = history.find("HEAD") == self.base;
        let status = is_current.then(|| command.status()).transpose().cannot("run", "git")?;
        let output = String::from_utf8_lossy(&fs::read(&log).cannot("read", &log)?).trim_end().to_owned();
        let overtaken = || {
            Error::refused(
                "another commit landed at the same moment, so yours was not made",
                "run `pact commit` again",
            )
        };
        if !status.ok_or_else(overtaken)?.success() {
            return Err(Error::refused(
                format_args!("git or one of its hooks refused the commit:\n{output}"),
                "fix what it reports and run `pact commit` again; nothing was staged or committed",
            ));
        }
        self.made(history).map(|made| made.ok_or_else(overtaken))?.map(|(id, changed)| (id, changed, output))
    }

    /// Git notices a commit that lands while the hooks run, but not one just before it starts. Ours
    /// would undo that one, so it is taken back.
    fn made(&self, history: History) -> Result<Option<(Oid, Paths)>> {
        let tree = self.git("write-tree").text()?;
        let mut newest = history.find("HEAD");
        // Another commit may already be on top of ours.
        let is_ours = |id: &Oid| {
            history.find(&format!("{}^{{tree}}", id.as_str())).is_some_and(|found| found.as_str() == tree)
        };
        let parent = |id: &Oid| history.find(&format!("{}^", id.as_str()));
        while let Some(id) =
            newest.take_if(|id| !is_ours(id) && parent(id) != self.base && Some(&*id) != self.base.as_ref())
        {
            newest = parent(&id);
        }
        let Some(id) = newest else { return Ok(None) };
        match parent(&id) {
            Some(parent) if Some(&parent) != self.base.as_ref() => {
                self.git("update-ref").args(["HEAD", parent.as_str(), id.as_str()]).bytes().map(|_| None)
            }
            Some(parent) => Ok(Some((id.clone(), history.between(&parent, &id)?))),
            None => Ok(Some((id.clone(), history.files(&id)?))),
        }
    }
}
