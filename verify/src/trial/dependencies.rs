//! What tests need that no commit holds: installed packages, generated files and submodules.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use pact_store::git::{self, Git};
use pact_store::policy::Globs;
use pact_store::{IoContext, Links, Repo, RepoPath, Result, resolve};

use super::os;
use super::scratch::Scratch;

const FOLDERS: [&str; 4] = ["node_modules", ".venv", "venv", "vendor"];
/// Ignored files that a build or an install leaves among the sources.
const GENERATED: [&str; 3] = ["Cargo.lock", "_version.py", "*.{so,pyd,node}"];
/// Tools keep their caches in `node_modules` under names that start with a dot. These are no caches.
const HIDDEN_PACKAGES: [&str; 4] = [".bin", ".pnpm", ".prisma", ".store"];

/// The paths that the scratch tree borrows from the work tree: the usual ones, and `listed`.
pub fn find(repo: &Repo, listed: &[RepoPath]) -> Result<BTreeSet<RepoPath>> {
    let flags = ["-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    let ignored = Git::new(repo.root(), "ls-files").args(flags).bytes()?;
    let generated = Globs::new(GENERATED).expect("the built-in patterns are valid");
    let mut found: BTreeSet<_> = git::fields(&ignored)
        .filter_map(|field| RepoPath::from_git(field).ok())
        .filter(|path| FOLDERS.contains(&path.file_name()) || generated.matches(path))
        .collect();
    found.extend(listed.iter().filter(|path| !path.is_root()).cloned());
    if repo.root().join(".gitmodules").exists() {
        let config = Git::new(repo.root(), "config").args(["-z", "-f", ".gitmodules", "--get-regexp"]);
        let listing = config.arg(r"^submodule\..*\.path$").output()?.stdout;
        let path = |field| str::from_utf8(field).ok()?.split_once('\n')?.1.parse::<RepoPath>().ok();
        found.extend(git::fields(&listing).filter_map(path));
    }
    Ok(found)
}

/// Brings `paths` into the tree, except where it has content of its own. Files are copied, since a
/// run may rewrite a lockfile.
pub fn provide(scratch: &Scratch, paths: &BTreeSet<RepoPath>) -> Result<()> {
    for path in paths {
        let (live, at) = (scratch.repo.absolute(path), scratch.path(path));
        let occupied = fs::read_dir(&at).map_or(at.exists(), |mut entries| entries.next().is_some());
        if occupied || !live.exists() {
            continue;
        }
        scratch.vacate(path)?;
        match path.file_name() {
            "node_modules" => link_packages(scratch, &live, &at),
            _ if live.is_dir() => os::link(&live, &at),
            _ => fs::copy(&live, &at).map(drop),
        }
        .cannot("link", &live)?;
    }
    Ok(())
}

/// Links each package on its own, so that caches land in the scratch tree, and a workspace's link
/// leads to the scratch copy of its package.
fn link_packages(scratch: &Scratch, live: &Path, at: &Path) -> std::io::Result<()> {
    fs::create_dir(at)?;
    for entry in fs::read_dir(live)? {
        let entry = entry?;
        let (name, mut target) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        if name.starts_with('@') && target.is_dir() {
            link_packages(scratch, &target, &at.join(name))?;
        } else if !name.starts_with('.') || HIDDEN_PACKAGES.contains(&name.as_str()) {
            if entry.file_type()?.is_symlink()
                && let Some(own) = scratch.repo.relative(&resolve(&target, Links::Follow))
                && !own.as_str().contains("node_modules")
            {
                target = scratch.path(&own);
            }
            os::link(&target, &at.join(name))?;
        }
    }
    Ok(())
}
