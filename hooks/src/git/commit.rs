//! `pact commit`: a commit of one agent's files, out of a work tree and an index that others share.

use std::fs;
use std::time::{Duration, Instant};

use pact_lease::{Access, Touch, roles, work};
use pact_store::git::{self, Git};
use pact_store::log::{self, Action};
use pact_store::text::quoted;
use pact_store::{Agent, Error, IoContext, Repo, RepoPath, Result, Stamp, Store};
use serde::Serialize;

use super::history::{History, Paths};
use super::private_index::PrivateIndex;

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
    let made = PrivateIndex::new(repo, &paths).and_then(|private| private.commit(message));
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
    let refusal = store.local().write(|tx| pact_lease::refusal_if_any(tx, agent, &touches))?;
    refusal.map_or(Ok(files), |Error { message, next_step, .. }| {
        Err(Error::refused(
            message,
            format_args!(
                "commit the rest by name, with `pact commit -m TEXT PATH...`\nOtherwise, {next_step}"
            ),
        ))
    })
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
