//! The scratch tree: a commit with some files laid over it, kept warm between proposals.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io, thread};

use pact_store::git::{self, Git};
use pact_store::{IoContext, Links, Repo, RepoPath, Result, Sha256, create_private_dir, resolve, try_lock};

use super::os;
use super::process::{POLL, Watch};
use crate::Mode;
use crate::content::{self, Content, Files};

const PREFIX: &str = "pact-runs-";
/// The file that names the caches that a tree in the temporary folder belongs to.
const OWNER: &str = "owner";
/// The file that names the commit of a tree that was left in good order.
const KEPT: &str = "commit";

/// One process's hold on the scratch tree. Dropped without [`Self::keep`], it removes the tree.
pub struct Scratch<'a> {
    pub repo: &'a Repo,
    /// Holds the tree and the runners' reports.
    home: PathBuf,
    /// Holds build caches, which no one but Pact uses.
    pub cache: PathBuf,
    pub tree: PathBuf,
    /// The commit that the private index holds.
    commit: Option<String>,
    keep: bool,
    _lock: File,
}

impl<'a> Scratch<'a> {
    /// Takes the tree whose caches are in `cache`, after any other proposal is done with it.
    pub fn take(repo: &'a Repo, cache: &Path, watch: &Watch) -> Result<Self> {
        create_private_dir(cache)?;
        let lock = lock(&cache.join("turn"), watch)?;
        // Below the checkout, tools would find its settings by looking upwards, and jest skips
        // every path with `.git` in it. A reviewer's sandbox may leave no other place, though.
        let name = format!("{PREFIX}{:.16}", Sha256::of(cache.as_os_str().as_encoded_bytes()));
        let outside = resolve(&env::temp_dir(), Links::Follow).join(name);
        if !outside.exists() {
            remove_orphans();
        }
        let usable = create_private_dir(&outside).is_ok()
            && os::is_own_folder(&outside)
            && fs::write(outside.join(OWNER), cache.as_os_str().as_encoded_bytes()).is_ok();
        let (home, cache) = match usable {
            true => (outside, cache.join("build")),
            // Cargo judges freshness by relative path and time, so each tree has its own cache.
            false => (cache.join("inside"), cache.join("inside-build")),
        };
        let commit = fs::read_to_string(home.join(KEPT)).ok();
        remove(&home.join(KEPT))?;
        Ok(Self { repo, tree: home.join("tree"), home, cache, commit, keep: false, _lock: lock })
    }

    /// Leaves the tree for the next proposal, which then rewrites only what differs.
    pub fn keep(mut self) {
        self.keep =
            self.commit.as_ref().is_some_and(|commit| fs::write(self.home.join(KEPT), commit).is_ok());
    }

    /// An empty folder for one command's reports.
    pub fn reports(&self) -> Result<PathBuf> {
        let folder = self.home.join("reports");
        remove(&folder)?;
        create_private_dir(&folder).map(|()| folder)
    }

    /// Where `path` is in the tree.
    pub fn path(&self, path: &RepoPath) -> PathBuf {
        if path.is_root() { self.tree.clone() } else { self.tree.join(path.as_str()) }
    }

    /// Makes the tree hold `commit` with `files` over it, and nothing that an earlier run left.
    pub fn lay(&mut self, commit: &str, files: &Files) -> Result<()> {
        self.make_repository(commit)?;
        let is_read_in = self.commit.as_deref() == Some(commit) && self.index().exists();
        let laid = if is_read_in { self.restore() } else { self.check_out(commit) };
        if laid.is_err() {
            // A killed process can leave the private index locked or cut short.
            remove(&self.tree)?;
            self.make_repository(commit)?;
            self.check_out(commit)?;
        }
        self.commit = Some(commit.into());
        let converted = self.converted(files)?;
        let (removed, written): (Vec<_>, Vec<_>) = files.iter().partition(|(_, content)| content.is_none());
        for (path, content) in removed.into_iter().chain(written) {
            match content {
                Some(content) if converted.contains(path) => self.put(path, &self.convert(path, content)?)?,
                Some(content) => self.put(path, content)?,
                None => self.delete(path)?,
            }
        }
        Ok(())
    }

    /// The tree is a repository of its own, so that a test that calls git cannot reach the user's.
    fn make_repository(&self, commit: &str) -> Result<()> {
        let git_dir = self.tree.join(".git");
        ["objects/info", "refs"].into_iter().try_for_each(|name| create_private_dir(&git_dir.join(name)))?;
        let objects = content::objects_dir(self.repo)?;
        let format = if commit.len() == 64 { "sha256" } else { "sha1" };
        for (name, text) in [
            ("HEAD", format!("{commit}\n")),
            ("objects/info/alternates", format!("{}\n", objects.display())),
            ("shallow", format!("{commit}\n")),
            ("config", format!("[core]\nrepositoryformatversion=1\n[extensions]\nobjectformat={format}\n")),
        ] {
            fs::write(git_dir.join(name), text).cannot("write in", &git_dir)?;
        }
        Ok(())
    }

    fn check_out(&self, commit: &str) -> Result<()> {
        self.git("read-tree").args(["--reset", "-u", "--no-recurse-submodules", commit]).bytes()?;
        self.git("clean").arg("-ffdxq").bytes().map(drop)
    }

    /// Removes untracked files while the tracked ones are brought back.
    fn restore(&self) -> Result<()> {
        let restore = self.git("checkout-index").args(["--all", "--force", "--index"]);
        thread::scope(|scope| {
            let restored = scope.spawn(|| restore.bytes());
            self.git("clean").arg("-ffdxq").bytes()?;
            restored.join().expect("running git does not panic").map(drop)
        })
    }

    fn index(&self) -> PathBuf {
        self.tree.join(".git/pact-index")
    }

    /// Git with the user's objects and filters, and the tree's files and index.
    fn git(&self, subcommand: &str) -> Git {
        content::with_private_index(Git::new(&self.tree, subcommand), &self.index())
            .env("GIT_DIR", self.repo.git_dir().unwrap_or(self.repo.root()))
            .env("GIT_WORK_TREE", &self.tree)
    }

    /// Those of `files` that a checkout would not write as they are stored.
    fn converted(&self, files: &Files) -> Result<Vec<RepoPath>> {
        let plain = |content: &Content| matches!(content.mode, Mode::File | Mode::Executable);
        let paths = files.iter().filter(|(_, content)| content.as_ref().is_some_and(plain));
        let git = Git::new(self.repo.root(), "check-attr").args(["-z", "--stdin"]);
        let git = git.args(["filter", "eol", "working-tree-encoding"]);
        let output = git.input(git::nul_separated(paths.map(|(path, _)| path))).bytes()?;
        let fields: Vec<_> = output.split(|byte| *byte == 0).collect();
        let set =
            fields.chunks_exact(3).filter(|found| !matches!(found[2], b"unspecified" | b"unset" | b"lf"));
        set.map(|found| RepoPath::from_git(found[0])).collect()
    }

    fn convert(&self, path: &RepoPath, content: &Content) -> Result<Content> {
        let objects = self.tree.join(".git/objects");
        let git = |subcommand| Git::new(self.repo.root(), subcommand).env("GIT_OBJECT_DIRECTORY", &objects);
        let id = git("hash-object").args(["-w", "--stdin"]).input(content.bytes.clone()).text()?;
        let bytes = git("cat-file").args(["--filters", &format!("--path={path}"), &id]).bytes()?;
        Ok(Content { mode: content.mode, bytes })
    }

    /// The folders above `path`, outermost first.
    fn folders(&self, path: &RepoPath) -> Vec<PathBuf> {
        let above: Vec<_> = path.ancestors().skip(1).filter(|folder| *folder != ".").collect();
        above.into_iter().rev().map(|folder| self.tree.join(folder)).collect()
    }

    /// Makes room for `path`. A link above it gives way, so that no write leaves the tree.
    pub fn vacate(&self, path: &RepoPath) -> Result<PathBuf> {
        for folder in self.folders(path).iter().filter(|folder| !is_folder(folder)) {
            remove(folder)?;
            fs::create_dir(folder).cannot("create", folder)?;
        }
        let at = self.path(path);
        remove(&at).map(|()| at)
    }

    fn put(&self, path: &RepoPath, content: &Content) -> Result<()> {
        let at = self.vacate(path)?;
        os::create(&at, content).cannot("write", at)
    }

    /// Python would import an emptied folder as a package, so that goes too.
    fn delete(&self, path: &RepoPath) -> Result<()> {
        let folders = self.folders(path);
        if folders.iter().all(|folder| is_folder(folder)) {
            remove(&self.path(path))?;
            let _ = folders.iter().rev().try_for_each(fs::remove_dir);
        }
        Ok(())
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        let _ = remove(&if self.keep { self.home.join("reports") } else { self.home.clone() });
    }
}

/// Removes this user's warm trees whose checkouts are gone.
fn remove_orphans() {
    for entry in fs::read_dir(env::temp_dir()).into_iter().flatten().flatten() {
        let is_tree =
            entry.file_name().to_string_lossy().starts_with(PREFIX) && os::is_own_folder(&entry.path());
        let is_gone =
            |owner: String| Path::new(&owner).is_absolute() && matches!(fs::exists(owner), Ok(false));
        if is_tree && fs::read_to_string(entry.path().join(OWNER)).is_ok_and(is_gone) {
            let _ = remove(&entry.path());
        }
    }
}

fn lock(path: &Path, watch: &Watch) -> Result<File> {
    let mut told = false;
    loop {
        match try_lock(path)? {
            Some(file) => return Ok(file),
            None if told => thread::sleep(POLL),
            None => {
                (watch.progress)("waiting for another proposal's tests to end");
                told = true;
            }
        }
        watch.check()?;
    }
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

fn remove(path: &Path) -> Result<()> {
    match if is_folder(path) { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.cannot("remove", path),
    }
}
