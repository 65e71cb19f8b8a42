//! Finding the files that changed while a call ran.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use pact_lease::versions::{self, Origin, Version};
use pact_store::calls::Call;
use pact_store::git::{self, Change as Status};
use pact_store::{Local, Policy, Repo, RepoPath, Result, Stamp, Tx};
use walkdir::WalkDir;

use super::Ending;

/// Of the files that are nobody's, one call is given at most this many.
const MAX_TAKEN: usize = 1_000;
/// Without git, nothing says which folders hold only build output.
const BUILD_FOLDERS: [&str; 5] = ["__pycache__", "build", "dist", "node_modules", "target"];
/// The time from a command's end to its post event.
const REPORTING_TAKES: Duration = Duration::from_secs(2);

/// The files that went missing during a call, by their names.
type Gone = HashMap<String, Vec<RepoPath>>;

/// One change that no call has accounted for.
pub struct Change {
    pub path: RepoPath,
    /// When, in the file system's nanoseconds.
    pub at: i64,
    /// What the file became.
    pub version: Version,
    /// What it was, if Pact had seen it.
    pub before: Option<Version>,
    /// Whether it is still the file's newest version.
    pub is_latest: bool,
    /// Whether the file now differs from what is committed.
    pub dirty: bool,
    /// Whether git does not track it.
    pub untracked: bool,
}

/// The uncommitted files. Without git, that is every file of the project.
pub fn status(repo: &Repo) -> Result<Vec<Status>> {
    if repo.git_dir().is_some() {
        return git::status(repo, &[]);
    }
    let skipped = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_hidden_or_built = name.starts_with('.') || BUILD_FOLDERS.contains(&&*name);
        entry.depth() > 0 && entry.file_type().is_dir() && is_hidden_or_built
    };
    let entries = WalkDir::new(repo.root()).into_iter().filter_entry(|entry| !skipped(entry)).flatten();
    let paths =
        entries.filter(|entry| !entry.file_type().is_dir()).filter_map(|entry| repo.relative(entry.path()));
    Ok(paths.map(|path| Status { path, staged: false, unstaged: false, untracked: true }).collect())
}

/// When the file last changed. For a missing one, that is at the latest when its folder did.
fn changed_at(file: &Path) -> i64 {
    file.ancestors().map(Stamp::of).find(|stamp| *stamp != Stamp::ABSENT).map_or(0, |stamp| stamp.changed)
}

/// When `path` came with a renamed folder, if it did. Such a file keeps its old time, so the evidence
/// is a folder above it that changed `during` the call, and the same file in one that is `gone`.
fn arrived_at(repo: &Repo, path: &RepoPath, gone: &Gone, during: &RangeInclusive<i64>) -> Option<i64> {
    gone.get(path.file_name())?.iter().find_map(|old| {
        let (old, new) = (Path::new(old.as_str()), Path::new(path.as_str()));
        let same_names =
            old.ancestors().zip(new.ancestors()).take_while(|(old, new)| old.file_name() == new.file_name());
        same_names.filter_map(|(old, new)| old.parent().zip(new.parent())).find_map(|(old, new)| {
            let at = Stamp::of(&repo.root().join(new)).changed;
            (new.parent().is_some() && during.contains(&at) && !repo.root().join(old).exists()).then_some(at)
        })
    })
}

/// The changes during `call` to watched files and to those in `status`.
pub fn during(tx: &Tx<Local>, call: &Call, ending: Ending, status: Option<&[Status]>) -> Result<Vec<Change>> {
    let (repo, mark) = (tx.repo(), call.watch.mark.unwrap_or_default());
    // While the user was being asked for permission, the command had not begun.
    let waited = match ending {
        Ending::Seen { took: Some(took), .. } => {
            tx.now().since(call.started).saturating_sub(took + REPORTING_TAKES)
        }
        _ => Duration::ZERO,
    };
    let start = mark.saturating_add(waited.as_nanos().try_into().unwrap_or(i64::MAX));

    // A later time is from before the clock was set back.
    let span = tx.now().since(call.started) + REPORTING_TAKES;
    let end = mark.saturating_add(span.as_nanos().try_into().unwrap_or(i64::MAX));

    let mut paths: BTreeSet<_> = pact_lease::watched_files(tx)?;
    let mut listed: Vec<_> = status.into_iter().flatten().collect();
    let dirty: HashMap<_, _> =
        listed.iter().map(|status| (repo.key(&status.path), status.untracked)).collect();
    listed.sort_by_key(|status| status.untracked);
    let (mut gone, mut arrived) = (Gone::new(), HashMap::new());
    let deletable = listed.iter().filter(|status| !status.untracked).map(|status| &status.path);
    let missing = deletable.chain(paths.iter().filter(|path| path.as_str() != Policy::PATH)).filter(|path| {
        let file = repo.absolute(path);
        status.is_some() && Stamp::of(&file) == Stamp::ABSENT && (mark..=end).contains(&changed_at(&file))
    });
    for path in missing.take(MAX_TAKEN) {
        gone.entry(path.file_name().into()).or_default().push(path.clone());
    }
    let mut taken = 0;
    for Status { path, .. } in listed {
        let file = repo.absolute(path);
        let mut at = changed_at(&file);
        if at < mark
            && let Some(moved) = arrived_at(repo, path, &gone, &(mark..=end))
        {
            at = moved;
            arrived.insert(path, moved);
        }
        let is_news = !paths.contains(path) && (mark..=end).contains(&at) && !file.is_dir();
        if is_news && (taken < MAX_TAKEN || !pact_lease::holders(tx, path)?.is_empty()) {
            versions::keep(tx, path, Origin::Found, None)?;
            paths.insert(path.clone());
            taken += 1;
        }
    }
    versions::refresh(tx, &paths)?;

    let mut changes = Vec::new();
    for path in paths {
        if versions::latest(tx, &path)?.is_none_or(|last| last.at < call.started) {
            continue;
        }
        let all = versions::of(tx, &path)?;
        let is_new = |version: &Version| (call.started..=tx.now()).contains(&version.at);
        let Some(index) = all.iter().position(|version| version.origin == Origin::Found && is_new(version))
        else {
            continue;
        };
        let version = all[index].clone();
        let at = if version.stamp == Stamp::ABSENT {
            changed_at(&repo.absolute(&path))
        } else {
            arrived.get(&path).copied().unwrap_or(version.stamp.changed)
        };
        let is_earlier =
            |old: &&Version| old.origin != Origin::Found || !is_new(old) || old.at == call.started;
        let before = all[index + 1..].iter().find(is_earlier).cloned();
        // A watched file that came with a renamed folder keeps its old time too.
        let moved_in = call.watch.refreshed && at < mark && version.at > call.started && before.is_some();
        if (start..=end).contains(&at) || moved_in {
            let untracked = dirty.get(&repo.key(&path)).copied();
            let (dirty, untracked) = (status.is_none() || untracked.is_some(), untracked == Some(true));
            changes.push(Change {
                at: at.max(start),
                path,
                version,
                before,
                is_latest: index == 0,
                dirty,
                untracked,
            });
        }
    }
    Ok(changes)
}
