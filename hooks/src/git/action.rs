//! What a git command sets out to do, in terms that need no repository.

use super::options::Word;

/// One command's purpose. An empty list of `paths` stands for the whole work tree.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Action {
    /// It changes nothing that an agent relies on, so every role may run it.
    Read,
    /// It changes branches, tags, settings or a remote, and no file.
    Bookkeeping,
    /// It writes the files that it names, which are judged like any program's.
    Files,
    /// It may write anything.
    Unknown,
    /// It copies files to the index.
    Stage { paths: Vec<Word>, untracked: bool },
    /// It sets entries of the index to those of a commit.
    Unstage { source: Word, paths: Vec<Word> },
    /// It commits the index if `staged`, and `paths` as they are on disk.
    Commit { staged: bool, paths: Option<Vec<Word>>, hooks: bool },
    /// It sets files to their content in a commit, or else in the index.
    Restore { source: Option<Word>, paths: Vec<Word>, index: bool, deletes: bool },
    /// It removes tracked files from the index, and from the disk unless `cached`.
    Remove { paths: Vec<Word>, cached: bool },
    /// It deletes untracked files. `flags` are those that choose which.
    Clean { paths: Vec<Word>, flags: Vec<String> },
    /// It moves the current branch.
    Reset { to: Word, mode: Mode },
    /// It checks out another branch or commit, under the name `create` if given.
    Switch { to: Word, create: Option<Word>, mode: Mode },
    /// `checkout` without `--`: the first operand is a commit if there is one of that name.
    Checkout { operands: Vec<Word>, mode: Mode },
    /// It merges commits. With no `autostash`, git's settings decide.
    Merge { revs: Vec<Word>, autostash: Option<bool>, commits: bool },
    /// It replays the commits of `branch`, or of the current one, on another.
    Rebase { onto: Word, branch: Option<Word>, autostash: Option<bool> },
    /// It fetches, and then merges or rebases.
    Pull { revs: Vec<Word>, rebase: Option<bool>, autostash: Option<bool> },
    /// It applies or reverts commits.
    Pick { revs: Vec<Word>, commits: bool },
    /// It moves changes into a new stash entry.
    Stash { paths: Vec<Word>, takes: Takes },
    /// It applies a stash entry, drops it, or both.
    Unstash { entry: Word, applies: bool, drops: bool },
    /// It drops every stash entry.
    ClearStash,
    /// It takes the unstaged changes away while it runs, as pre-commit does.
    SetAside,
}

/// What happens to uncommitted changes when `HEAD` moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Only `HEAD` moves.
    Soft,
    /// The index follows, and no file changes.
    Mixed,
    /// Files follow, and git stops rather than lose a change.
    Keep,
    /// Staged changes are discarded.
    Merge,
    /// All changes to tracked files are discarded.
    Hard,
}

/// Which changes a stash takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Takes {
    /// Those in the index.
    Staged,
    /// Those to tracked files.
    Tracked,
    /// Untracked files too.
    Untracked,
    /// Ignored files too.
    Ignored,
}

impl Action {
    /// Whether it works on files that only the repository's state can tell.
    pub fn reaches_files(&self) -> bool {
        !matches!(self, Self::Read | Self::Bookkeeping | Self::Files | Self::Unknown)
    }

    /// Whether it can change files that it does not name, if only through a hook or a conflict.
    pub fn needs_check(&self) -> bool {
        match self {
            Self::Commit { hooks, .. } => *hooks,
            Self::Reset { mode, .. } => !matches!(mode, Mode::Soft | Mode::Mixed),
            Self::Unstash { applies, .. } => *applies,
            Self::Remove { cached, .. } => !cached,
            Self::Read | Self::Bookkeeping | Self::Files | Self::ClearStash => false,
            Self::Stage { .. } | Self::Unstage { .. } => false,
            _ => true,
        }
    }

    /// Whether it can destroy or rewrite uncommitted content, which matters even to an agent alone.
    pub fn rewrites(&self) -> bool {
        match self {
            Self::Reset { mode, .. } | Self::Switch { mode, .. } => matches!(mode, Mode::Merge | Mode::Hard),
            Self::Merge { commits, .. } | Self::Pick { commits, .. } => !commits,
            Self::Commit { .. } | Self::Rebase { .. } | Self::Pull { .. } => false,
            Self::Unknown | Self::SetAside => false,
            Self::Unstash { .. } | Self::ClearStash => true,
            _ => self.needs_check(),
        }
    }

    /// Whether the files that it selects depend on an argument that cannot be known.
    pub fn is_guessed(&self) -> bool {
        match self {
            Self::Stage { paths, .. }
            | Self::Unstage { paths, .. }
            | Self::Commit { paths: Some(paths), .. }
            | Self::Restore { paths, .. }
            | Self::Remove { paths, .. }
            | Self::Clean { paths, .. }
            | Self::Stash { paths, .. } => paths.contains(&None),
            Self::Checkout { operands, .. } => operands[1..].contains(&None),
            _ => false,
        }
    }
}
