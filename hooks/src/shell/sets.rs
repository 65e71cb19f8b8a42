//! Sets of files that are described and not listed: a glob, or what `find` or `grep -l` prints.

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use walkdir::WalkDir;

use super::scope::Scope;
use super::value::{around_mark, set_mark};
use super::{Shell, pattern};
use crate::effect::Filter;

/// The most folder entries that are read to list one set.
const MOST_ENTRIES: usize = 2000;
/// The most files that one set is listed as, since each is then leased.
pub const MOST_LISTED: usize = 256;

#[derive(Clone)]
pub struct FileSet {
    /// The folder that the names are relative to.
    pub cwd: Rc<Path>,
    /// What every name starts with: a file or folder, as the command spelt it.
    pub start: String,
    /// Whether a path from `start` is in the set. The empty path is `start` itself.
    pub holds: Filter,
    pub origin: Origin,
}

#[derive(Clone)]
pub enum Origin {
    /// The whole pattern, and its parts after the fixed start.
    Glob(Rc<str>, Rc<Glob>),
    /// A program whose choice is known exactly.
    Exact,
    /// A program that may leave out some of these files.
    AtMost,
}

pub struct Glob {
    parts: Vec<String>,
    globstar: bool,
    dotglob: bool,
}

impl Glob {
    fn part_matches(&self, part: &str, name: &str) -> bool {
        (self.dotglob || !name.starts_with('.') || part.starts_with('.')) && pattern::matches(part, name)
    }

    fn crosses_folders(&self, part: &str) -> bool {
        self.globstar && part == "**"
    }

    fn matches(&self, path: &Path) -> bool {
        let names: Vec<_> = path.iter().map(|name| name.to_string_lossy()).collect();
        // `reached[n]` says whether the parts so far can match the first `n` names.
        let mut reached: Vec<bool> = (0..=names.len()).map(|count| count == 0).collect();
        for part in self.parts.iter().filter(|part| !part.is_empty()) {
            if self.crosses_folders(part) {
                (1..reached.len())
                    .for_each(|n| reached[n] |= reached[n - 1] && self.part_matches("*", &names[n - 1]));
            } else {
                reached.rotate_right(1);
                reached[0] = false;
                (1..reached.len())
                    .for_each(|n| reached[n] = reached[n] && self.part_matches(part, &names[n - 1]));
            }
        }
        reached[names.len()]
    }

    fn list(&self, set: &FileSet, entries: &mut usize) -> Option<Vec<String>> {
        let mut found = vec![set.start.clone()];
        for part in &self.parts {
            let mut next = Vec::new();
            for folder in &found {
                *entries += 1;
                if !pattern::is_pattern(part) {
                    let name = joined(folder, &pattern::literal(part));
                    next.extend(set.cwd.join(&name).symlink_metadata().is_ok().then_some(name));
                    continue;
                }
                for entry in fs::read_dir(set.cwd.join(folder)).into_iter().flatten().flatten() {
                    *entries += 1;
                    let name = entry.file_name().into_string().ok().filter(|_| *entries <= MOST_ENTRIES)?;
                    next.extend(self.part_matches(part, &name).then(|| joined(folder, &name)));
                }
            }
            found = next;
        }
        Some(found)
    }
}

impl FileSet {
    pub fn glob(cwd: &Rc<Path>, pattern: &str, scope: &Scope) -> Self {
        let fixed: usize =
            pattern.split_inclusive('/').take_while(|part| !pattern::is_pattern(part)).map(str::len).sum();
        let parts = pattern[fixed..].split('/').map(String::from).collect();
        let glob = Rc::new(Glob { parts, globstar: scope.globstar, dotglob: scope.dotglob });
        let start = pattern::literal(&pattern[..fixed]);
        let (matcher, folders_in) = (Rc::clone(&glob), pattern.ends_with('/').then(|| cwd.join(&start)));
        let holds = Filter::new(move |path| {
            matcher.matches(path) && folders_in.as_ref().is_none_or(|root| root.join(path).is_dir())
        });
        Self { cwd: Rc::clone(cwd), start, holds, origin: Origin::Glob(pattern.into(), glob) }
    }

    pub fn root(&self) -> PathBuf {
        self.cwd.join(&self.start)
    }

    /// The name that is printed for `path`, which is relative to the start.
    pub fn name(start: &str, path: &Path) -> String {
        if path.as_os_str().is_empty() { start.into() } else { joined(start, &path.to_string_lossy()) }
    }

    fn list(&self, entries: &mut usize) -> Option<Vec<String>> {
        let mut names = match &self.origin {
            Origin::AtMost => return None,
            Origin::Glob(_, glob) if !glob.parts.iter().any(|part| glob.crosses_folders(part)) => {
                glob.list(self, entries)?
            }
            _ => {
                let root = self.root();
                let walk = WalkDir::new(&root).into_iter().flatten().take(MOST_ENTRIES + 1);
                let paths: Vec<_> = walk.map(walkdir::DirEntry::into_path).collect();
                *entries += 4 * paths.len();
                if paths.len() > MOST_ENTRIES {
                    return None;
                }
                let inside = paths.iter().filter_map(|path| path.strip_prefix(&root).ok());
                inside
                    .filter(|path| self.holds.accepts(path))
                    .map(|path| Self::name(&self.start, path))
                    .collect()
            }
        };
        names.sort();
        if let (Origin::Glob(pattern, _), true) = (&self.origin, names.is_empty()) {
            names.push(pattern::literal(pattern));
        }
        (names.len() <= MOST_LISTED).then_some(names)
    }
}

/// `name` inside `folder`, where the empty folder is the current one.
pub fn joined(folder: &str, name: &str) -> String {
    [folder, if folder.is_empty() || folder.ends_with('/') { "" } else { "/" }, name].concat()
}

impl Shell<'_> {
    /// The mark that stands for each of the files in `set`.
    pub(super) fn mark(&mut self, set: FileSet) -> String {
        self.spend(100);
        self.sets.push(set);
        set_mark(self.sets.len() - 1)
    }

    /// The set whose mark is all of `word`.
    pub(super) fn set_of(&self, word: &str) -> Option<&FileSet> {
        let ("", number, "") = around_mark(word)? else { return None };
        self.sets.get(number)
    }

    /// The names that `word` stands for, if it is the mark of a set that is small enough.
    pub(super) fn list(&mut self, word: &str) -> Option<Vec<String>> {
        let set = self.set_of(word).filter(|_| self.has_room())?;
        let mut entries = 8;
        let names = set.list(&mut entries);
        self.spend(entries * 8);
        names
    }

    /// `arguments` as a program gets them, with each glob listed unless it is too large.
    pub(super) fn with_globs_listed(&mut self, arguments: &[String]) -> Vec<String> {
        let mut listed = Vec::with_capacity(arguments.len());
        for argument in arguments {
            let is_glob = self.set_of(argument).is_some_and(|set| matches!(set.origin, Origin::Glob(..)));
            match is_glob.then(|| self.list(argument)).flatten() {
                Some(names) => {
                    // An earlier step may change what the glob matches.
                    self.assumes |= !self.effects.writes.is_empty();
                    listed.extend(names);
                }
                None => listed.push(argument.clone()),
            }
        }
        listed
    }
}
