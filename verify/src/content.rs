//! Files as git stores them: in a commit, or as the work tree's would be if they were added.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use pact_store::git::{self, Git};
use pact_store::{Error, IoContext, Repo, RepoPath, Result, Sha256, create_private_dir};

use crate::{Mode, Version};

/// The largest file that an artifact can hold, which is also the most that GitHub takes.
pub const MAX_FILE: u64 = 100 << 20;

/// A file's mode and bytes, after git's line-ending rules and filters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Content {
    /// Its mode.
    pub mode: Mode,
    /// Its bytes.
    pub bytes: Vec<u8>,
}

/// Files by path. `None` is a file that does not exist.
pub type Files = BTreeMap<RepoPath, Option<Content>>;

impl Content {
    /// Its mode and hash.
    pub fn version(&self) -> Version {
        Version { mode: self.mode, sha256: Sha256::of(&self.bytes) }
    }
}

/// The full id of the commit that `revision` names.
pub fn commit_id(repo: &Repo, revision: &str) -> Result<String> {
    let git = Git::new(repo.root(), "rev-parse").args(["--verify", "--quiet", "--end-of-options"]);
    git.arg(format!("{revision}^{{commit}}")).text().map_err(|_| match revision {
        "HEAD" => Error::refused("there is no commit to start from", "make the repository's first commit"),
        _ => Error::usage(format_args!("{revision:?} is not a commit here"), "name one that `git log` shows"),
    })
}

/// Each of `paths` as `commit` has it.
pub fn committed(repo: &Repo, commit: &str, paths: &[RepoPath]) -> Result<Files> {
    let git = Git::new(repo.root(), "ls-tree").args(["-r", "-z", commit]);
    read(Git::new(repo.root(), "cat-file"), &git.paths_or_all(paths).bytes()?, paths)
}

/// Each of `paths` as git would store it from the work tree. Only the store's folder is written to.
pub fn working(repo: &Repo, paths: &[RepoPath]) -> Result<Files> {
    paths.iter().try_for_each(|path| check_size(repo, path))?;
    create_private_dir(repo.state_dir())?;
    let private = tempfile::tempdir_in(repo.state_dir()).cannot("write in", repo.state_dir())?;
    let objects = objects_dir(repo)?;
    let git = |subcommand| {
        with_private_index(Git::new(repo.root(), subcommand), &private.path().join("index"))
            .env("GIT_OBJECT_DIRECTORY", private.path())
            .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted(&objects))
    };
    // Git reads the index to leave committed CRLF alone, and for modes that the disk cannot hold.
    let staged = Git::new(repo.root(), "ls-files").args(["-s", "-z"]).paths_or_all(paths).bytes()?;
    git("update-index").args(["-z", "--index-info"]).input(staged).bytes()?;
    let flags = ["--add", "--remove", "--replace", "-z", "--stdin"];
    git("update-index").args(flags).input(git::nul_separated(on_disk(repo, paths))).bytes()?;
    let listing = git("ls-files").args(["-s", "-z"]).bytes()?;
    let present: Vec<_> = on_disk(repo, paths).cloned().collect();
    let mut files = read(git("cat-file"), &listing, &present)?;
    for path in paths {
        files.entry(path.clone()).or_default();
    }
    Ok(files)
}

/// A folder that took a file's place is no file, unless it is a submodule.
fn on_disk<'a>(repo: &'a Repo, paths: &'a [RepoPath]) -> impl Iterator<Item = &'a RepoPath> {
    paths.iter().filter(|path| {
        let at = repo.absolute(path);
        at.symlink_metadata().is_ok_and(|found| !found.is_dir() || at.join(".git").exists())
    })
}

fn check_size(repo: &Repo, path: &RepoPath) -> Result<()> {
    match repo.absolute(path).symlink_metadata() {
        Ok(found) if found.len() > MAX_FILE => Err(Error::refused(
            format_args!("{path} is larger than the {} MiB that an artifact's file may be", MAX_FILE >> 20),
            "name the other files, or have git ignore this one",
        )),
        _ => Ok(()),
    }
}

pub(crate) fn objects_dir(repo: &Repo) -> Result<std::path::PathBuf> {
    let common = repo.common_dir().ok_or_else(|| {
        Error::usage(
            "an artifact starts from a commit, and this folder has no git",
            "run `git init` and commit",
        )
    })?;
    Ok(common.join("objects"))
}

/// Git splits a list of folders at `:`, unless an entry is quoted as in C.
fn quoted(folder: &Path) -> String {
    serde_json::json!(folder.to_string_lossy()).to_string()
}

/// Points `git` at `index`, without the settings that would write beside the real index, run the
/// user's hooks or leave files out.
pub(crate) fn with_private_index(git: Git, index: &Path) -> Git {
    let settings = "'core.splitIndex=false' 'core.sparseCheckout=false' 'index.sparse=false' \
        'core.ignoreStat=false' 'core.untrackedCache=false' 'core.safecrlf=false' \
        'core.hooksPath=/dev/null' 'core.fsmonitor=false' 'index.skipHash=true'";
    git.env("GIT_INDEX_FILE", index).env("GIT_CONFIG_PARAMETERS", settings)
}

/// Reads the objects of `paths` from a listing by `ls-tree` or `ls-files -s`.
fn read(cat_file: Git, listing: &[u8], paths: &[RepoPath]) -> Result<Files> {
    let wanted: HashSet<_> = paths.iter().map(RepoPath::as_str).collect();
    let listed = git::fields(listing).filter_map(|field| {
        let (about, path) = str::from_utf8(field).ok()?.split_once('\t')?;
        let mut about = about.split(' ').filter(|word| !matches!(*word, "blob" | "commit"));
        wanted.contains(path).then_some((about.next()?.parse::<Mode>().ok()?, about.next()?, path))
    });
    let listed: Vec<_> = listed.collect();
    let blobs = listed.iter().filter(|(mode, ..)| *mode != Mode::Submodule);
    let output = cat_file.arg("--batch").input(blobs.map(|(_, id, _)| format!("{id}\n")).collect::<String>());
    let output = output.bytes()?;
    let mut rest = output.as_slice();
    let mut files: Files = paths.iter().map(|path| (path.clone(), None)).collect();
    for (mode, id, path) in listed {
        let bytes = if mode == Mode::Submodule { Some(id.as_bytes()) } else { next_object(&mut rest) };
        let bytes = bytes.ok_or_else(|| {
            Error::undecided(format_args!("git does not have the content of {path}"), "run `git fsck`")
        })?;
        files.insert(path.parse()?, Some(Content { mode, bytes: bytes.into() }));
    }
    Ok(files)
}

/// Takes one `<id> <type> <size>\n<bytes>\n` off the front of `git cat-file --batch`'s output.
fn next_object<'a>(output: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (header, rest) = output.split_at(output.iter().position(|byte| *byte == b'\n')? + 1);
    let size = str::from_utf8(header).ok()?.trim_end().rsplit(' ').next()?.parse().ok()?;
    let (bytes, rest) = rest.split_at_checked(size)?;
    *output = rest.get(1..)?;
    Some(bytes)
}
