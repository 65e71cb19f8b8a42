//! What a lease covers: a file, a folder or a glob.

use std::fmt;
use std::path::{Path, PathBuf};

use pact_store::{Error, Links, Repo, RepoPath, Result, git};
use walkdir::WalkDir;

/// Matching tries every alternative of every `{…}`, so their number is bounded.
const MAX_BRACES: usize = 4;
const MAX_GLOB_BYTES: usize = 512;

/// A path with all that is below it, or those files below it that match a glob.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    /// The file, the folder, or the folder in which the glob starts.
    pub path: RepoPath,
    /// The glob, from that folder. It is empty if there is none.
    pub(crate) glob: String,
}

impl Scope {
    /// The scope that a user typed in `folder`. A name such as `[id]` is a glob only beside a
    /// wildcard, and a path that exists is never one.
    pub fn typed(repo: &Repo, folder: &Path, typed: &Path) -> Result<Self> {
        let mut literal = PathBuf::new();
        let mut parts = typed.iter().peekable();
        let is_glob = |literal: &Path, part: &std::ffi::OsStr| {
            part.to_string_lossy().contains(['*', '?', '{']) && !folder.join(literal).join(part).exists()
        };
        while let Some(part) = parts.next_if(|part| !is_glob(&literal, part)) {
            literal.push(part);
        }
        let glob = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        let wrong = |cause: &dyn fmt::Display| {
            Error::usage(
                format_args!("{} is not a usable glob: {cause}", typed.display()),
                "write one like 'src/**/*.py'",
            )
        };
        if glob.len() > MAX_GLOB_BYTES || glob.matches('{').count() > MAX_BRACES {
            return Err(wrong(&format_args!(
                "the limits are {MAX_GLOB_BYTES} bytes and {MAX_BRACES} braces"
            )));
        }
        globset::Glob::new(&glob).map_err(|error| wrong(error.kind()))?;
        if !glob.is_empty() && glob.parse::<RepoPath>().is_err() {
            return Err(wrong(&"it has `..` after a wildcard"));
        }
        Ok(Self { path: repo.locate(folder, &literal, Links::Follow)?, glob })
    }

    /// Whether it is a plain path.
    pub fn is_literal(&self) -> bool {
        self.glob.is_empty()
    }

    /// Whether it includes `path`. A folder that matches the glob counts with all below it.
    pub fn covers(&self, repo: &Repo, path: &RepoPath) -> bool {
        let (start, path) = (repo.key(&self.path), repo.key(path));
        if !path.is_within(&start) || self.is_literal() {
            return path.is_within(&start);
        }
        let Ok(glob) = self.glob.parse() else { return false };
        // A leading `!` would negate the pattern.
        let glob = repo.key(&glob).as_str().replacen('!', "\\!", usize::from(self.glob.starts_with('!')));
        let skipped = if start.is_root() { 0 } else { start.as_str().len() + 1 };
        path.ancestors()
            .take_while(|folder| *folder != start.as_str())
            .any(|below| fast_glob::glob_match(&glob, &below[skipped..]))
    }

    /// The files in it that differ from what is committed.
    pub(crate) fn uncommitted(&self, repo: &Repo) -> Result<Vec<RepoPath>> {
        let changes = git::status(repo, std::slice::from_ref(&self.path))?;
        Ok(changes.into_iter().map(|change| change.path).filter(|path| self.covers(repo, path)).collect())
    }

    /// Whether some file is, or plainly could be, in both.
    pub(crate) fn overlaps(&self, repo: &Repo, other: &Self) -> bool {
        let (mine, theirs) = (repo.key(&self.path), repo.key(&other.path));
        let inner = match (mine.is_within(&theirs), theirs.is_within(&mine)) {
            (false, false) => return false,
            (true, _) => &self.path,
            (_, true) => &other.path,
        };
        let in_both = |path: &RepoPath| self.covers(repo, path) && other.covers(repo, path);
        let folder = repo.absolute(inner).is_dir().then_some(inner);
        let examples = [self, other]
            .map(|scope| [scope.example(&scope.path), scope.example(folder.unwrap_or(&scope.path))]);
        self == other
            || examples.iter().flatten().flatten().any(in_both)
            || files_below(repo, inner).any(|file| in_both(&file))
    }

    /// A name in `folder` that the glob would match there.
    fn example(&self, folder: &RepoPath) -> Option<RepoPath> {
        if self.is_literal() {
            return Some(self.path.clone());
        }
        let name = self.glob.replace("**/", "").replace(['*', '?'], "_");
        if folder.is_root() { name.parse().ok() } else { format!("{folder}/{name}").parse().ok() }
    }
}

/// The keys below `folder` sort between these two, since `0` is the character after `/`.
pub(crate) fn range_below(folder: &RepoPath) -> (String, String) {
    if folder.is_root() {
        (String::new(), char::MAX.into())
    } else {
        (format!("{folder}/"), format!("{folder}0"))
    }
}

/// The files and links at or below `folder`, outside git's own folder.
pub(crate) fn files_below(repo: &Repo, folder: &RepoPath) -> impl Iterator<Item = RepoPath> {
    WalkDir::new(repo.absolute(folder))
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git")
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .filter_map(|entry| repo.relative(entry.path()))
}

impl From<RepoPath> for Scope {
    fn from(path: RepoPath) -> Self {
        Self { path, glob: String::new() }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.is_literal(), self.path.is_root()) {
            (true, _) => self.path.fmt(f),
            (false, true) => f.pad(&self.glob),
            (false, false) => f.pad(&format!("{}/{}", self.path, self.glob)),
        }
    }
}

impl serde::Serialize for Scope {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project() -> (tempfile::TempDir, Repo) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(folder.path().join("app/[id]")).unwrap();
        std::fs::write(folder.path().join("app/api.py"), "").unwrap();
        let repo = Repo::find_or_plain(folder.path()).unwrap();
        (folder, repo)
    }

    fn scope(repo: &Repo, typed: &str) -> Scope {
        Scope::typed(repo, repo.root(), Path::new(typed)).unwrap()
    }

    #[test]
    fn a_scope_covers_what_a_user_means_by_it() {
        let (_folder, repo) = project();
        for (typed, path, covered) in [
            ("src/", "src/util/c.py", true),
            ("src", "src2/a.py", false),
            ("src/*.py", "src/a.py", true),
            ("src/*.py", "src/util/c.py", false),
            ("src/*", "src/util/c.py", true),
            ("**/*.{md,txt}", "README.md", true),
            ("**/*.{md,txt}", "docs/a/b.txt", true),
            ("app/[id]/*.tsx", "app/[id]/page.tsx", true),
            ("app/[id]/page.tsx", "app/i/page.tsx", false),
            ("!*.py", "a.md", false),
            (".", "a.md", true),
        ] {
            assert_eq!(scope(&repo, typed).covers(&repo, &path.parse().unwrap()), covered, "{typed} {path}");
        }
    }

    #[test]
    fn scopes_overlap_only_where_a_file_fits_both() {
        let (_folder, repo) = project();
        for (one, other, overlap) in [
            ("src", "src/new.py", true),
            ("src", "src/*.py", true),
            ("src/*.py", "src/*.rs", false),
            ("src/*.py", "src/**", true),
            ("**/*.py", "app/[id]", true),
            ("*.py", "app/[id]", false),
            ("app/a*", "app/*.py", true),
            ("**/*.py", "README.md", false),
            ("docs", "src", false),
        ] {
            let (one, other) = (scope(&repo, one), scope(&repo, other));
            assert_eq!(one.overlaps(&repo, &other), overlap, "{one} {other}");
            assert_eq!(other.overlaps(&repo, &one), overlap, "{other} {one}");
        }
    }
}
