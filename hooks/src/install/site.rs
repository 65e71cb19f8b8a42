//! Where an installation happens: the work tree, the hook's program and the user's folders.

use std::path::{Path, PathBuf};
use std::{env, fs};

use pact_store::{Error, IoContext, Links, Repo, Result, resolve};

use super::entries::PROGRAM;

/// The surroundings of one `pact init`.
pub struct Site {
    /// The work tree.
    pub repo: Repo,
    /// The `pact-hook` that the settings will name.
    pub hook: PathBuf,
    home: Option<PathBuf>,
}

impl Site {
    /// `repo`, with the hook that was installed beside the running program.
    pub fn new(repo: Repo) -> Result<Self> {
        Ok(Self { repo, hook: installed_hook()?, home: env::home_dir() })
    }

    /// A harness's own folder: the one that `variable` names, or else `default` in the home.
    pub(crate) fn user_folder(&self, variable: &str, default: &str) -> Option<PathBuf> {
        let named = env::var_os(variable).filter(|folder| !folder.is_empty());
        named.map(PathBuf::from).or_else(|| Some(self.home.as_ref()?.join(default)))
    }

    pub(crate) fn on_path(&self, program: &str) -> Option<PathBuf> {
        let names = [program.to_owned(), format!("{program}.exe"), format!("{program}.cmd")];
        env::split_paths(&env::var_os("PATH")?)
            .find_map(|folder| names.iter().map(|name| folder.join(name)).find(|path| path.is_file()))
    }

    /// Whether any of `signs` is on this machine. One that starts with a dot is a folder in the
    /// home, any other a program.
    pub(crate) fn has(&self, signs: &[&str]) -> bool {
        signs.iter().any(|sign| match sign.starts_with('.') {
            true => self.home.as_ref().is_some_and(|home| home.join(sign).exists()),
            false => self.on_path(sign).is_some(),
        })
    }

    /// Like [`Self::has`], and a folder in the project counts too.
    pub(crate) fn shows(&self, signs: &[&str]) -> bool {
        self.has(signs)
            || signs.iter().any(|sign| sign.starts_with('.') && self.repo.root().join(sign).exists())
    }

    /// Whether the work tree is the home, whose settings are those of all the user's projects.
    pub(crate) fn is_home(&self) -> bool {
        self.home.as_ref().is_some_and(|home| resolve(home, Links::Follow) == self.repo.main_root())
    }

    /// `path` as a person in the work tree's root would write it.
    pub(crate) fn short(&self, path: &Path) -> String {
        path.strip_prefix(self.repo.root()).unwrap_or(path).display().to_string()
    }

    /// The roots of the linked worktrees that still exist. See gitrepository-layout(5).
    pub(crate) fn linked_worktrees(&self) -> Vec<PathBuf> {
        let entries = self.repo.common_dir().and_then(|common| fs::read_dir(common.join("worktrees")).ok());
        let root = |own: PathBuf| {
            let dot_git = own.join(fs::read_to_string(own.join("gitdir")).ok()?.trim_end());
            dot_git.exists().then(|| resolve(&dot_git, Links::Follow))?.parent().map(Path::to_owned)
        };
        entries.into_iter().flatten().flatten().filter_map(|entry| root(entry.path())).collect()
    }
}

pub(crate) fn installed_hook() -> Result<PathBuf> {
    let running = env::current_exe().cannot("find", "the running program")?;
    Ok(resolve(&running, Links::Follow).with_file_name(format!("{PROGRAM}{}", env::consts::EXE_SUFFIX)))
}

/// A path as settings files can hold it.
pub(crate) fn text_of(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        Error::usage(
            format_args!("{} is not UTF-8, so no settings file can name it", path.display()),
            "rename that folder",
        )
    })
}
