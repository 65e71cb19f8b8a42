//! Finding a work tree and its store, without starting git.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{Error, Links, RepoPath, Result, Traces, resolve};

/// One work tree: a git checkout, a linked worktree, or a plain folder that holds `.pact/`.
#[derive(Clone, Debug)]
pub struct Repo {
    root: PathBuf,
    git: Option<GitDirs>,
    state_dir: PathBuf,
    folds_case: OnceCell<bool>,
}

#[derive(Clone, Debug)]
struct GitDirs {
    own: PathBuf,
    common: PathBuf,
}

impl Repo {
    /// Whether the settings file at `path` starts the hook.
    pub fn names_hook(path: &Path) -> bool {
        let text = crate::input::settings(path).unwrap_or_default();
        // A whole name, since users have scripts such as `pre-compact-hook.sh`.
        let mut names = text.split(|letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter));
        names.any(|name| matches!(name, "pact-hook" | "pact-hook.exe"))
    }

    /// The nearest work tree at or above the resolved `path` that uses Pact. A submodule or a
    /// vendored clone that does not use Pact belongs to the work tree around it.
    pub fn guarding(path: &Path) -> Option<Self> {
        path.ancestors().filter_map(Self::at).find(Self::uses_pact)
    }

    /// The work tree that a command run in `folder` means, whether or not it uses Pact yet.
    pub fn find(folder: &Path) -> Result<Self> {
        let folder = resolve(folder, Links::Follow);
        Self::guarding(&folder).or_else(|| folder.ancestors().find_map(Self::at)).ok_or_else(|| {
            Error::usage(
                format_args!("{} is not in a git repository or a folder that uses Pact", folder.display()),
                "go to the project's folder and run `pact init`",
            )
        })
    }

    /// The nearest work tree, or else `folder` itself as a project without git.
    pub fn find_or_plain(folder: &Path) -> Result<Self> {
        let folder = resolve(folder, Links::Follow);
        Ok(folder.ancestors().find_map(Self::at).unwrap_or_else(|| Self::new(&folder, None)))
    }

    fn at(root: &Path) -> Option<Self> {
        let git = GitDirs::of(root);
        (git.is_some() || root.join(".pact/state").is_dir()).then(|| Self::new(root, git))
    }

    fn new(root: &Path, git: Option<GitDirs>) -> Self {
        let state_dir = match &git {
            Some(git) => git.common.join("pact"),
            None => root.join(".pact/state"),
        };
        Self { root: root.into(), git, state_dir, folds_case: OnceCell::new() }
    }

    /// The settings count too, so that deleting the store does not switch the guard off.
    fn uses_pact(&self) -> bool {
        self.state_dir.exists() || self.root.join(".pact").exists() || self.hook_settings().next().is_some()
    }

    /// The settings files that start the hook here.
    pub fn hook_settings(&self) -> impl Iterator<Item = &'static str> {
        Traces::ALL
            .iter()
            .map(|traces| traces.settings)
            .filter(|file| Self::names_hook(&self.main_root().join(file)))
    }

    /// The work tree's root, with no symbolic link in it.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The main checkout's root, whose hook settings a linked worktree loads.
    pub fn main_root(&self) -> &Path {
        let common = self.common_dir().filter(|common| common.ends_with(".git"));
        common.and_then(Path::parent).unwrap_or(&self.root)
    }

    /// This work tree's git folder, which holds its index and `HEAD`.
    pub fn git_dir(&self) -> Option<&Path> {
        self.git.as_ref().map(|git| git.own.as_path())
    }

    /// The git folder that all worktrees share.
    pub fn common_dir(&self) -> Option<&Path> {
        self.git.as_ref().map(|git| git.common.as_path())
    }

    /// The store's folder.
    pub fn state_dir(&self) -> &Path {
        &self.state_dir
    }

    /// Git's name for this worktree, which survives a move. It is empty for the main checkout.
    pub fn tree(&self) -> &str {
        let linked = self.git.as_ref().filter(|git| git.own != git.common);
        linked.and_then(|git| git.own.file_name()?.to_str()).unwrap_or_default()
    }

    /// Whether git still has the worktree with this name.
    pub fn has_tree(&self, name: &str) -> bool {
        name.is_empty() || self.common_dir().is_some_and(|git| git.join("worktrees").join(name).exists())
    }

    /// Where `path` is on disk.
    pub fn absolute(&self, path: &RepoPath) -> PathBuf {
        if path.is_root() { self.root.clone() } else { self.root.join(path.as_str()) }
    }

    /// The name of the resolved `path` in this work tree, if it lies inside.
    pub fn relative(&self, path: &Path) -> Option<RepoPath> {
        path.strip_prefix(&self.root).ok().map(RepoPath::from_relative)
    }

    /// The name of a path that a user typed in `folder`.
    pub fn locate(&self, folder: &Path, typed: &Path, links: Links) -> Result<RepoPath> {
        self.relative(&resolve(&folder.join(typed), links)).ok_or_else(|| {
            Error::usage(
                format_args!("{} is outside {}", typed.display(), self.root.display()),
                "name a path inside this work tree",
            )
        })
    }

    /// One spelling for all those that this file system takes as the same file.
    pub fn key(&self, path: &RepoPath) -> RepoPath {
        let probe = if self.git.is_some() { ".GIT" } else { ".PACT" };
        let folds_case = *self.folds_case.get_or_init(|| self.root.join(probe).exists());
        // Apple's file systems ignore Unicode form even where they heed case.
        if folds_case || cfg!(target_os = "macos") { path.folded(folds_case) } else { path.clone() }
    }
}

impl GitDirs {
    /// Follows the `.git` file and `commondir`, as gitrepository-layout(5) describes them.
    fn of(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        if dot_git.symlink_metadata().ok()?.is_dir() {
            // Codex's sandbox mounts an empty `.git` in each writable folder that has none.
            return dot_git.join("HEAD").exists().then(|| Self { own: dot_git.clone(), common: dot_git });
        }
        let target = |folder: &Path, text: &str| {
            resolve(&folder.join(text.trim_end_matches(['\r', '\n'])), Links::Follow)
        };
        let own = match fs::read_to_string(&dot_git) {
            Ok(text) => target(root, text.strip_prefix("gitdir: ")?),
            Err(_) => dot_git.is_dir().then(|| resolve(&dot_git, Links::Follow))?,
        };
        let common = fs::read_to_string(own.join("commondir"))
            .map_or_else(|_| own.clone(), |text| target(&own, &text));
        Some(Self { own, common })
    }
}
