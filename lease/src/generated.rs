//! Files that tools rewrite whole, which nobody keeps beyond the call that writes them.

use std::collections::HashSet;

use pact_store::git::{self, Git};
use pact_store::{Repo, RepoPath, Result};

const LOCKFILES: &[&str] = &[
    ".terraform.lock.hcl",
    "Cargo.lock",
    "Gemfile.lock",
    "Package.resolved",
    "Pipfile.lock",
    "Podfile.lock",
    "bun.lock",
    "bun.lockb",
    "composer.lock",
    "deno.lock",
    "flake.lock",
    "go.sum",
    "go.work.sum",
    "gradle.lockfile",
    "mix.lock",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "packages.lock.json",
    "pdm.lock",
    "pixi.lock",
    "pnpm-lock.yaml",
    "poetry.lock",
    "pubspec.lock",
    "uv.lock",
    "yarn.lock",
];

/// Whether a package manager writes this file.
pub fn is_lockfile(path: &RepoPath) -> bool {
    LOCKFILES.contains(&path.file_name())
}

/// Those of `paths` that are lockfiles or have git's attribute `linguist-generated`.
pub(crate) fn among<'a>(repo: &Repo, paths: impl Iterator<Item = &'a RepoPath>) -> Result<HashSet<RepoPath>> {
    let (lockfiles, others): (Vec<_>, Vec<_>) = paths.partition(|path| is_lockfile(path));
    let mut generated: HashSet<_> = lockfiles.into_iter().cloned().collect();
    if !may_be_marked(repo, &others) {
        return Ok(generated);
    }
    let query = Git::new(repo.root(), "check-attr").args(["-z", "--stdin", "linguist-generated"]);
    let output = query.input(git::nul_separated(others)).bytes()?;
    for answer in output.split(|byte| *byte == 0).collect::<Vec<_>>().chunks_exact(3) {
        if let [path, _, b"set" | b"true"] = answer {
            generated.insert(RepoPath::from_git(path)?);
        }
    }
    Ok(generated)
}

/// Whether any of the repository's attribute files for `paths` has the word. Most have not, and git need not be started.
fn may_be_marked(repo: &Repo, paths: &[&RepoPath]) -> bool {
    let Some(git) = repo.common_dir().filter(|_| !paths.is_empty()) else { return false };
    let folders: HashSet<_> = paths.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    let files = folders.into_iter().map(|folder| repo.root().join(folder).join(".gitattributes"));
    files.chain([git.join("info/attributes")]).any(|file| {
        std::fs::read(file).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains("linguist-generated"))
    })
}
