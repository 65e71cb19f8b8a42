//! The files that no agent edits: Pact's own.

use std::path::{Path, PathBuf};

use pact_store::text::quoted;
use pact_store::{Error, Policy, Repo, RepoPath, Traces};

/// The folder of accepted reviews.
pub const RECORDS: &str = ".pact/accepted";
/// It opens the store to Codex's sandbox, and can switch hooks off.
const CODEX_CONFIG: &str = ".codex/config.toml";

/// A kind of protected file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protected {
    /// The databases, with the journal, and the kept versions.
    Store,
    /// The policy.
    Policy,
    /// An accepted review.
    Record,
    /// A harness's settings, which start the hook.
    Settings,
}

impl Protected {
    /// What the resolved, absolute `path` is, if it is protected.
    pub fn of(repo: &Repo, path: &Path) -> Option<Self> {
        if path.starts_with(repo.state_dir()) {
            return Some(Self::Store);
        }
        let key = repo.key(&repo.relative(path)?);
        match key.as_str() {
            Policy::PATH => Some(Self::Policy),
            file if Traces::ALL.iter().any(|traces| !traces.always && traces.settings == file) => {
                Repo::names_hook(path).then_some(Self::Settings)
            }
            file if settings().any(|settings| settings == file) => Some(Self::Settings),
            _ if key.ancestors().any(|folder| folder == ".git/pact" || folder == ".pact/state") => {
                Some(Self::Store)
            }
            _ => is_record(&key).then_some(Self::Record),
        }
    }

    /// The refusal of a write to `path`, with the command to use instead.
    pub fn refusal(self, repo: &Repo, path: &Path) -> Error {
        let shown = repo.relative(path).map_or_else(|| quoted(path.display()), quoted);
        let (what, instead) = match self {
            Self::Store => (
                "part of Pact's store, which holds the leases and the journal",
                "use `pact release`, `pact journal add` or `pact journal amend`; `pact --help` lists the rest",
            ),
            Self::Policy => {
                ("Pact's policy", "tell the user which line you need changed; only the human edits it")
            }
            Self::Record => {
                ("a record of an accepted review", "let `pact record TOPIC` or `pact commit` write it")
            }
            Self::Settings => (
                "where Pact's hook is installed",
                "tell the user what you need changed; the human edits it, or runs `pact init --remove`",
            ),
        };
        Error::refused(format_args!("{shown} is {what}, and no agent may change or delete it"), instead)
    }
}

/// Whether `path` is in the folder of accepted reviews.
pub fn is_record(path: &RepoPath) -> bool {
    path.ancestors().skip(1).any(|folder| folder == RECORDS)
}

fn settings() -> impl Iterator<Item = &'static str> {
    Traces::ALL.iter().map(|traces| traces.settings).chain([CODEX_CONFIG])
}

/// The protected files that exist at or below the absolute `folder`.
pub fn within(repo: &Repo, folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = settings().chain([Policy::PATH]).map(|file| repo.root().join(file)).collect();
    for parent in [repo.state_dir().to_owned(), repo.root().join(RECORDS)] {
        if parent.starts_with(folder) {
            files.extend(parent.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
        } else if folder.starts_with(&parent) {
            files.push(folder.into());
        }
    }
    files.retain(|file| file.starts_with(folder) && file.exists() && Protected::of(repo, file).is_some());
    files
}
