//! The check after a call: what it really changed, and whose that was.
//!
//! Before a call whose writes are unknown, Pact keeps every watched file that has changed since it
//! last looked. So a version that it first finds later appeared while the call ran.

mod changes;
mod report;
mod suspects;

use std::collections::HashSet;
use std::fs;
use std::time::Duration;

use pact_journal::Actor;
use pact_lease::protected::Protected;
use pact_lease::{automatic, versions, work};
use pact_store::calls::{Call, CallKind};
use pact_store::git::{self, Git};
use pact_store::{Agent, IoContext, Local, Repo, RepoPath, Result, Stamp, Store, Tx};

use report::Report;
pub use report::discarded;

/// What is known of how a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Its post event came.
    Seen {
        /// It is a file tool that succeeded, so it wrote the files that it names.
        wrote: bool,
        /// How long it ran, if the harness says.
        took: Option<Duration>,
    },
    /// It ended at some time since it began, with no event.
    Unseen,
    /// It may still be running, so only files that are someone's are looked at.
    Running,
    /// It was refused after it passed the hook.
    NeverRan,
}

/// The stored id of a call's part in the work tree with this place in its list.
pub fn call_id(id: &str, index: usize) -> String {
    if index == 0 { id.into() } else { format!("{id}+{index}") }
}

/// The file system's own time. Its clock lags the system's, and on a shared folder is another's.
pub fn mark(repo: &Repo) -> Result<i64> {
    let path = repo.state_dir().join("clock");
    let file = fs::File::options().create(true).append(true).open(&path).cannot("open", &path)?;
    file.set_modified(std::time::SystemTime::now()).cannot("touch", &path)?;
    Ok(Stamp::of(&path).changed)
}

/// Brings the kept versions up to date before a call whose writes are unknown.
pub fn prepare(tx: &Tx<Local>, agent: &Agent) -> Result<()> {
    versions::refresh(tx, &pact_lease::watched_files(tx)?)?;
    // A missing file has no time of its own, and a read-only agent is blamed for every change.
    if agent.role.is_read_only() && tx.repo().git_dir().is_some() {
        let deleted = Git::new(tx.repo().root(), "ls-files").args(["-z", "--deleted"]).bytes()?;
        for path in git::fields(&deleted).filter_map(|field| RepoPath::from_git(field).ok()) {
            versions::keep(tx, &path, versions::Origin::Found, None)?;
        }
    }
    Ok(())
}

/// Records what `call` changed, and tells those concerned. The call is closed unless `stays_open`,
/// in which case it goes on as a background call. Returns notes for the caller.
pub fn check(
    store: &Store,
    agent: &Agent,
    call: &Call,
    ending: Ending,
    stays_open: bool,
) -> Result<Vec<String>> {
    let repo = store.repo();
    let unchanged = |(path, before): &&(RepoPath, Stamp)| Stamp::of(&repo.absolute(path)) == *before;
    let (untouched, written): (Vec<_>, Vec<_>) = call
        .watch
        .targets
        .iter()
        .partition(|target| !matches!(ending, Ending::Seen { wrote: true, .. }) && unchanged(target));
    // A command that left a named file alone may have run in another folder.
    let suspicious = call.kind != CallKind::Write || !untouched.is_empty();
    let looks_around = call.watch.mark.is_some() && suspicious && ending != Ending::NeverRan;
    let asked = store.now();
    let status = (looks_around && ending != Ending::Running).then(|| changes::status(repo)).transpose()?;

    let committed = crate::git::reflog::changed_since(repo, call.watch.head_log.filter(|_| looks_around))?;

    let report = store.local().write(|tx| {
        if ending != Ending::Running {
            record(tx, agent, written.iter().map(|(path, _)| path), status.as_deref(), ending)?;
        }
        for (path, _) in untouched.iter().filter(|_| ending == Ending::NeverRan) {
            if work::on(tx, path)?.iter().all(|work| work.agent != agent.id) {
                automatic::give_back(tx, agent, path)?;
            }
        }
        let mut report = Report::new(tx, agent);
        if looks_around {
            crate::git::stashes::collect(tx, agent.id)?;
            let mut changes = changes::during(tx, call, ending, status.as_deref())?;
            // Git takes a protected file away when it moves to a commit that lacks it.
            changes.retain(|change| {
                change.dirty
                    || !committed.contains(&change.path)
                    || Protected::of(repo, &repo.absolute(&change.path)).is_none()
            });
            suspects::judge(tx, agent, call, ending, changes, &mut report)?;
            if let Some(status) = &status {
                suspects::judge_commits(tx, agent, call, &committed, status, &mut report)?;
            }
        }
        if looks_around && ending != Ending::Running && !call.watch.guards.is_empty() {
            let guards: Vec<_> = repo.hook_settings().collect();
            let lost = call.watch.guards.iter().filter(|file| !guards.contains(&file.as_str()));
            lost.for_each(|file| report.unguarded(file));
        }
        match ending {
            Ending::Running if !stays_open => {}
            _ if stays_open => Call { kind: CallKind::Background, ..call.clone() }.save(tx)?,
            _ => call.finish(tx)?,
        }
        if let Some(status) = &status {
            let mut recorded = work::all(tx)?;
            recorded.retain(|work| work.at < asked || work.agent == agent.id);
            work::settle_against(tx, recorded, status)?;
        }
        report.send()
    })?;
    for finding in report.findings {
        pact_journal::add(store, Actor::Pact, finding)?;
    }
    Ok(report.notes)
}

/// Records the writes to files that the call named and holds.
fn record<'a>(
    tx: &Tx<Local>,
    agent: &Agent,
    paths: impl Iterator<Item = &'a RepoPath>,
    status: Option<&[git::Change]>,
    ending: Ending,
) -> Result<()> {
    let listed: HashSet<_> = status.into_iter().flatten().map(|change| &change.path).collect();
    let (mut written, mut unknown) = (Vec::new(), Vec::new());
    for path in paths {
        if tx.repo().absolute(path).symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            automatic::give_back(tx, agent, path)?;
            continue;
        }
        if !listed.contains(path) && work::on(tx, path)?.is_empty() {
            unknown.push(path.clone());
        }
        written.push(path);
    }
    let ignored: HashSet<_> = git::ignored(tx.repo(), &unknown)?.into_iter().collect();
    for path in &written {
        if !ignored.contains(path) {
            work::record(tx, agent, path)?;
        } else if matches!(ending, Ending::Seen { wrote: true, .. }) {
            versions::note_ignored(tx, path, &agent.name)?;
        } else {
            // Two agents may well send their test logs to the same ignored file.
            automatic::give_back(tx, agent, path)?;
        }
    }
    if written.iter().any(|path| path.file_name() == ".gitignore") {
        versions::forget_ignored(tx)
    } else {
        Ok(())
    }
}

/// Gives the agent what the user's own hooks, such as a formatter, changed after it wrote `paths`.
pub fn adopt_hook_changes(store: &Store, agent: &Agent, paths: &[RepoPath]) -> Result<Vec<String>> {
    let repo = store.repo();
    let rewritten = store.local().read(|tx| {
        let mut rewritten = Vec::new();
        for path in paths {
            let changed = |work: &work::Work| work.stamp != Stamp::of(&repo.absolute(path));
            let is_fresh =
                |work: &work::Work| work.agent == agent.id && tx.now().since(work.at) < suspects::HOOKS_TAKE;
            let untold =
                versions::latest(tx, path)?.is_some_and(|last| last.origin != versions::Origin::Overwrite);
            rewritten.extend(
                work::on(tx, path)?.into_iter().filter(|work| untold && is_fresh(work) && changed(work)),
            );
        }
        Ok(rewritten)
    })?;
    let Some(first) = rewritten.iter().min_by_key(|work| work.at) else { return Ok(Vec::new()) };
    // The hook may have rewritten other files too, so it is checked like a command.
    let mut call = Call::new(agent.id, "hooks", CallKind::Unknown, repo, first.at);
    call.watch.mark = Some(first.stamp.changed);
    call.watch.targets = rewritten.iter().map(|work| (work.path.clone(), work.stamp)).collect();

    check(store, agent, &call, Ending::Seen { wrote: false, took: None }, false)
}
