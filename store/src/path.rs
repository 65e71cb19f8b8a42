//! Paths: where a write really lands, and its name inside a repository.

use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use crate::Error;

/// A path below a work tree's root, with `/` between its parts and no `.` or `..`.
/// The root itself is `.`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, schemars::JsonSchema)]
#[schemars(inline)]
pub struct RepoPath(String);

crate::stored_as_text!(RepoPath);

impl RepoPath {
    /// The work tree's root.
    pub fn root() -> Self {
        Self(".".into())
    }

    /// Whether this is the work tree's root.
    pub fn is_root(&self) -> bool {
        self.0 == "."
    }

    /// A path as git prints it with `-z`.
    pub fn from_git(bytes: &[u8]) -> Result<Self, Error> {
        let text = str::from_utf8(bytes).map_err(|_| {
            let shown = String::from_utf8_lossy(bytes);
            Error::undecided(format_args!("the file name {shown:?} is not UTF-8"), "rename the file")
        })?;
        text.trim_end_matches('/').parse()
    }

    /// The path's text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The last part.
    pub fn file_name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// Whether this is `folder` or lies below it.
    pub fn is_within(&self, folder: &Self) -> bool {
        folder.is_root()
            || self.0.strip_prefix(&folder.0).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// This path, then each folder above it, ending with the root.
    pub fn ancestors(&self) -> impl Iterator<Item = &str> {
        std::iter::successors(Some(self.as_str()), |path| match path.rsplit_once('/') {
            Some((folder, _)) => Some(folder),
            None => (*path != ".").then_some("."),
        })
    }

    pub(crate) fn from_relative(path: &Path) -> Self {
        let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
        if parts.is_empty() { Self::root() } else { Self(parts.join("/")) }
    }

    /// The spelling shared by all names that differ only in case or Unicode form.
    pub(crate) fn folded(&self, case: bool) -> Self {
        use unicode_normalization::UnicodeNormalization;
        let composed: String = self.0.nfc().collect();
        Self(if case { composed.to_lowercase() } else { composed })
    }
}

impl FromStr for RepoPath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let plain = |part| !matches!(part, "" | "." | "..");
        if text == "." || (text.split('/').all(plain) && !text.contains('\0')) {
            return Ok(Self(text.into()));
        }
        Err(Error::usage(
            format_args!("{text:?} is not a path inside the repository"),
            "write it from the repository's root, without `..`",
        ))
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// What an operation does with a symbolic link in the last part of its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    /// It goes through to the target, as `>` and `cp` do.
    Follow,
    /// It acts on the link itself, as `rm` and `sed -i` do.
    Keep,
}

/// Linux gives up after this many links, so a longer chain cannot be written through.
const MAX_LINKS: usize = 40;

/// The absolute `path` as the kernel would reach it. Unlike `canonicalize`, this works for a file
/// that does not exist yet and for a dangling link, which a write would create the target of.
pub fn resolve(path: &Path, links: Links) -> PathBuf {
    let mut resolved = PathBuf::new();
    walk(&mut resolved, path, links, &mut 0);
    resolved
}

fn walk(resolved: &mut PathBuf, path: &Path, links: Links, followed: &mut usize) {
    let mut parts = path.components().peekable();
    while let Some(part) = parts.next() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            Component::Prefix(_) | Component::RootDir => resolved.push(part),
            Component::Normal(name) => {
                resolved.push(name);
                let follow = (links == Links::Follow || parts.peek().is_some()) && *followed < MAX_LINKS;
                if follow && let Ok(target) = resolved.read_link() {
                    *followed += 1;
                    resolved.pop();
                    walk(resolved, dunce::simplified(&target), Links::Follow, followed);
                }
            }
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_and_dots_resolve_as_the_kernel_does() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("src/util")).unwrap();
        symlink("src/util", root.join("lib")).unwrap();
        symlink("lib/new.py", root.join("dangling")).unwrap();
        symlink("loop", root.join("loop")).unwrap();
        for (given, links, reached) in [
            ("lib/../a.py", Links::Follow, "src/a.py"),
            ("dangling", Links::Follow, "src/util/new.py"),
            ("dangling", Links::Keep, "dangling"),
            ("lib/c.py", Links::Keep, "src/util/c.py"),
            ("missing/../lib/./c.py", Links::Follow, "src/util/c.py"),
            ("loop", Links::Follow, "loop"),
        ] {
            assert_eq!(resolve(&root.join(given), links), root.join(reached), "{given}");
        }
    }

    #[test]
    fn a_repository_path_cannot_leave_the_repository() {
        for text in ["", "/etc/passwd", "../x", "a/../../x", "a//b", "./a"] {
            assert!(text.parse::<RepoPath>().is_err(), "{text}");
        }
        let path: RepoPath = "src/util/c.py".parse().unwrap();
        assert_eq!(path.ancestors().collect::<Vec<_>>(), ["src/util/c.py", "src/util", "src", "."]);
        assert!(!path.is_within(&"src/ut".parse().unwrap()));
    }
}
