//! `pact commit`: a commit of one agent's files, out of a work tree and an index that others share.
//!
//! Git and its hooks get an index of their own, built from `HEAD`. In it every other tracked file
//! is marked skip-worktree, so pre-commit and lint-staged see nothing to stash and nothing to reset.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use pact_lease::{Access, Touch, roles, work};
use pact_store::git::{self, Git};
use pact_store::log::{self, Action};
use pact_store::text::quoted;
use pact_store::{Agent, Error, IoContext, Repo, RepoPath, Result, Stamp, Store};
use serde::Serialize;

use super::history::{History, Oid, Paths};

/// How long to wait for another git to let go of the shared index.
const INDEX_WAIT: Duration = Duration::from_secs(30);

/// A commit that was made.
#[derive(Clone, Debug, Serialize)]
pub struct Commit {
    /// Its id.
    pub commit: String,
    /// The files that it changes.
    pub files: Vec<RepoPath>,
    /// The records of accepted reviews that it adds.
    pub records: Vec<RepoPath>,
    /// What git and the hooks printed.
    pub output: String,
}

/// Commits the uncommitted files of `agent`, or only those `within` these paths, with their records.
pub fn commit(store: &Store, agent: &Agent, message: &str, within: &[RepoPath]) -> Result<Commit> {
    let repo = store.repo();
    if agent.role.is_read_only() {
        return Err(roles::read_only(agent, "commit"));
    }
    if message.trim().is_empty() {
        return Err(Error::usage(
            "the commit message is empty",
            "say what the commit does: `pact commit -m TEXT`",
        ));
    }
    check_state(repo)?;
    let _turn = take_turn(repo)?;
    let files = choose(store, agent, within)?;
    let mut added = Vec::new();
    let mut paths: Paths = files.iter().cloned().collect();
    if let Some(refusal) = super::records::forged(store, repo, &paths)? {
        return Err(refusal);
    }
    for record in pact_verify::records::for_files(store, &files)? {
        if !repo.absolute(&record.path).exists() {
            added.push(record.path.clone());
        }
        record.write(repo)?;
        paths.insert(record.path);
    }

    let stamps: Vec<_> = files.iter().map(|path| Stamp::of(&repo.absolute(path))).collect();
    let made = Private::new(repo, &paths).and_then(|private| private.commit(message));
    store.local().write(|tx| {
        let rewritten =
            files.iter().zip(stamps).filter(|(path, stamp)| Stamp::of(&repo.absolute(path)) != *stamp);
        rewritten.into_iter().try_for_each(|(path, _)| work::record(tx, agent, path))
    })?;
    let (id, changed, output) = made.inspect_err(|_| {
        // The next try writes them again, and until then another agent's `git add` could take them.
        added.iter().for_each(|record| drop(fs::remove_file(repo.absolute(record))));
    })?;
    update_shared_index(repo, &(&changed | &paths))?;
    store.local().write(|tx| {
        log::add(
            tx,
            &agent.name,
            Action::Committed,
            id.as_str(),
            message.lines().next().unwrap_or_default(),
        )?;
        work::settle(tx, &files)
    })?;
    let (records, files) = changed.into_iter().partition(pact_lease::protected::is_record);
    Ok(Commit { commit: id.as_str().into(), files, records, output })
}

fn check_state(repo: &Repo) -> Result<()> {
    if repo.git_dir().is_none() {
        return Err(Error::usage("this folder is not a git repository", "run `git init` first"));
    }
    for (head, name) in
        [("MERGE_HEAD", "merge"), ("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")]
    {
        if History(repo).find(head).is_some() {
            return Err(Error::refused(
                format_args!("a {name} is under way, and its commit must hold all of it"),
                format_args!("whoever began it finishes it with `git {name} --continue`"),
            ));
        }
    }
    Ok(())
}

/// Waits for any other `pact commit` in this worktree. The system frees the lock of one that dies.
fn take_turn(repo: &Repo) -> Result<fs::File> {
    let path = repo.state_dir().join(format!("committing{}", repo.tree()));
    let file = fs::File::create(&path).cannot("open", &path)?;
    file.lock().cannot("lock", &path).map(|()| file)
}

fn choose(store: &Store, agent: &Agent, within: &[RepoPath]) -> Result<Vec<RepoPath>> {
    let mut files = pact_lease::own_files(store, agent)?;
    let cure = "`pact status` shows whose each change is; `pact lease PATH` makes a file yours";
    if let Some(named) = within.iter().find(|named| !files.iter().any(|file| file.is_within(named))) {
        return Err(Error::refused(
            format_args!("you have no uncommitted change in {}", quoted(named)),
            cure,
        ));
    }
    files.retain(|file| within.is_empty() || within.iter().any(|named| file.is_within(named)));
    if files.is_empty() {
        return Err(Error::refused("you have no uncommitted changes", cure));
    }
    let touches: Vec<_> =
        files.iter().map(|path| Touch { path: path.clone(), access: Access::Commit }).collect();
    let refusal = store.local().write(|tx| match pact_lease::objections(tx, agent, &touches)? {
        objections if objections.is_empty() => Ok(None),
        objections => pact_lease::refusal(tx, agent, &objections).map(Some),
    })?;
    refusal.map_or(Ok(files), |Error { message, next_step, .. }| {
        Err(Error::refused(
            message,
            format_args!(
                "commit the rest by name, with `pact commit -m TEXT PATH...`\nOtherwise, {next_step}"
            ),
        ))
    })
}

/// An index that holds `HEAD` with the chosen files, and hides all other changes.
struct Private<'a> {
    repo: &'a Repo,
    folder: tempfile::TempDir,
    base: Option<Oid>,
}

impl<'a> Private<'a> {
    fn new(repo: &'a Repo, paths: &Paths) -> Result<Self> {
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
    fn commit(self, message: &str) -> Result<(Oid, Paths, String)> {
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

/// Sets the shared index's entries for `paths` to the new commit's, and leaves all others as they are.
fn update_shared_index(repo: &Repo, paths: &Paths) -> Result<()> {
    let started = Instant::now();
    loop {
        let reset =
            Git::new(repo.root(), "reset").args(["--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"]);
        match reset.env("GIT_LITERAL_PATHSPECS", "1").input(git::nul_separated(paths)).bytes() {
            Ok(_) => return Ok(()),
            Err(error) if error.message.contains("index.lock") && started.elapsed() < INDEX_WAIT => {
                std::thread::sleep(Duration::from_millis(50));
            }
            Err(error) => {
                let names: Vec<_> = paths.iter().map(quoted).collect();
                return Err(Error::undecided(
                    format_args!("the commit was made, but git's index does not show it: {error}"),
                    format_args!("fix that, then run `git reset -- {}` at the root", names.join(" ")),
                ));
            }
        }
    }
}
