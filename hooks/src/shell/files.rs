//! Recording writes, and what the command has done to the files so far.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use pact_lease::protected::Protected;
use pact_store::{Repo, resolve};

use super::output::Stream;
use super::sets::FileSet;
use super::value::{around_mark, known};
use super::{Limit, Shell};
use crate::effect::{Access, Effects, Filter, Links, Target, Write};

/// The most files that one call leases in advance.
const MOST_LEASED: usize = 1000;
/// The longest path that any system accepts.
const LONGEST_PATH: usize = 4096;

/// What a program does to a file that it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    pub access: Access,
    pub links: Links,
    /// Whether a folder stands for all the files in it.
    pub recursive: bool,
    /// Whether it leaves content and use as they are, so that it may reach protected files.
    pub gentle: bool,
}

impl Change {
    /// `>`
    pub const OVERWRITE: Self =
        Self { access: Access::Replace, links: Links::Follow, recursive: false, gentle: false };
    /// `>>`
    pub const EDIT: Self = Self { access: Access::Edit, ..Self::OVERWRITE };
    /// `sed -i`, which renames a new file over the old name.
    pub const REWRITE: Self = Self { links: Links::Keep, ..Self::EDIT };
    /// `rm`
    pub const REMOVE: Self = Self { links: Links::Keep, ..Self::OVERWRITE };

    pub const fn gentle(self, gentle: bool) -> Self {
        Self { gentle, ..self }
    }

    pub const fn recursive(self, recursive: bool) -> Self {
        Self { recursive, ..self }
    }
}

/// What an earlier step of the command left at a path.
#[derive(Clone)]
pub enum Made {
    Folder,
    File(Stream),
    /// A link to this path.
    Link(PathBuf),
    /// A folder with the files of this one.
    Copy(PathBuf),
    /// A file or folder was written or removed, with a result that is not followed.
    Changed,
}

impl Shell<'_> {
    /// The absolute path of `name`, if it can be told.
    pub(super) fn path(&self, name: &str) -> Option<PathBuf> {
        let name = Path::new(known(name).filter(|name| name.len() <= LONGEST_PATH)?);
        if name.is_absolute() { Some(name.into()) } else { Some(self.scope.cwd.as_ref()?.join(name)) }
    }

    pub(super) fn is_folder(&mut self, path: &Path) -> bool {
        self.spend(10);
        matches!(self.made.get(path), Some(Made::Folder)) || self.original(path).is_dir()
    }

    /// The path on disk that shows what the command's own links and copies will have put at `path`.
    pub(super) fn original(&self, path: &Path) -> PathBuf {
        self.redirect(path, |_, made| matches!(made, Made::Link(_) | Made::Copy(_)))
    }

    fn redirect(&self, path: &Path, applies: impl Fn(&Path, &Made) -> bool) -> PathBuf {
        let leads_to = |start: &Path| match self.made.get(start).filter(|made| applies(start, made))? {
            Made::Link(to) | Made::Copy(to) => {
                Some(to.iter().chain(path.strip_prefix(start).ok()?).collect())
            }
            _ => None,
        };
        path.ancestors().filter(|_| self.made_aliases).find_map(leads_to).unwrap_or_else(|| path.into())
    }

    pub(super) fn make_alias(&mut self, path: PathBuf, alias: Made) {
        self.made_aliases = true;
        self.made.insert(path, alias);
    }

    /// Whether the disk still shows what the command will find at `path`.
    pub(super) fn is_untouched(&mut self, path: &Path) -> bool {
        self.spend(10 + self.effects.writes.len() / 8);
        let reaches = |write: &Write| matches!(write.target, Target::Among(..));
        !self.effects.unknown
            && self.effects.git.is_empty()
            && !self.effects.writes.iter().any(reaches)
            && !path.ancestors().any(|path| self.made.contains_key(path))
            && (self.made.is_empty() || !path.iter().any(|name| name == ".."))
    }

    pub(super) fn make_folder(&mut self, path: &Path) {
        for folder in path.ancestors() {
            if self.is_folder(folder) {
                break;
            }
            self.spend(folder.as_os_str().len() / 16);
            self.made.insert(folder.into(), Made::Folder);
        }
    }

    /// Notes the content of a file that the command writes, for a later step that reads it.
    pub(super) fn fill(&mut self, path: PathBuf, content: Stream) {
        if !is_device(&path) {
            self.made.insert(path, Made::File(content));
        }
    }

    /// Records `change` to the file, folder or set that `name` stands for.
    pub(super) fn write(&mut self, name: &str, change: Change) {
        if name.is_empty() {
            return;
        }
        let Some(path) = self.path(name) else {
            self.attempts += 1;
            if self.write_set(name, change).is_none() {
                self.unknown();
            }
            return;
        };
        if is_device(&path) {
            return;
        }
        self.attempts += 1;
        self.effects.unknown |= self.scope.in_doubt;
        // With a final slash, a link to a folder stands for the folder.
        let follows = change.links == Links::Follow || name.ends_with('/');
        let path =
            self.redirect(&path, |link, made| matches!(made, Made::Link(_)) && (follows || link != path));
        let is_small = self.effects.writes.len() < MOST_LEASED;
        let found = (is_small || change.recursive)
            .then(|| if follows { path.metadata() } else { path.symlink_metadata() }.ok());
        self.spend(if found.is_some() { 10 } else { 3 } + path.as_os_str().len() / 32);
        match found {
            Some(Some(found)) if found.is_dir() && change.recursive => {
                self.among(path, Filter::all(), change)
            }
            Some(Some(found)) if found.is_dir() => {}
            _ if self
                .sparing(change)
                .is_some_and(|repo| Protected::of(repo, &resolve(&path, change.links)).is_some()) => {}
            // A glob that matches nothing now may match when the command runs.
            Some(None) if name.contains('*') => self.assumes = true,
            _ => {
                if is_small {
                    self.made.insert(path.clone(), Made::Changed);
                } else {
                    self.unknown();
                }
                self.effects
                    .writes
                    .push(Write { target: Target::File(path, change.links), access: change.access });
            }
        }
    }

    pub(super) fn write_all<S: AsRef<str>>(&mut self, names: impl IntoIterator<Item = S>, change: Change) {
        names.into_iter().for_each(|name| self.write(name.as_ref(), change));
    }

    /// The repository whose protected files `change` does not count as writing.
    fn sparing(&self, change: Change) -> Option<&Repo> {
        change.gentle.then(|| self.repo.get_or_init(|| Repo::find_or_plain(&self.start).ok()))?.as_ref()
    }

    /// Records `change` to those files below `folder` that `filter` accepts.
    pub(super) fn among(&mut self, folder: PathBuf, filter: Filter, change: Change) {
        self.attempts += 1;
        self.spend(10);
        let filter = match self.sparing(change).cloned() {
            Some(repo) => {
                let folder = resolve(&folder, Links::Follow);
                Filter::new(move |path| {
                    Protected::of(&repo, &folder.join(path)).is_none() && filter.accepts(path)
                })
            }
            None => filter,
        };
        self.effects.writes.push(Write { target: Target::Among(folder, filter), access: change.access });
    }

    /// A write to each file of a set, or to a name made from it as in `"backup/$f.bak"`.
    fn write_set(&mut self, name: &str, change: Change) -> Option<()> {
        let (before, number, suffix) = around_mark(name)?;
        let FileSet { start, holds, .. } = self.sets.get(number)?.clone();
        if !(before.is_empty() || before.ends_with('/')) {
            return None;
        }
        if holds.accepts(Path::new("")) {
            self.write(&[before, &start, suffix].concat(), change);
        }
        let root = self.path(&[before, &start].concat())?;
        if !self.is_folder(&root) && !before.is_empty() || root.is_file() {
            return Some(());
        }
        let suffix = suffix.to_owned();
        let named = move |path: &Path| {
            let stem = path.to_str().and_then(|path| path.strip_suffix(&suffix));
            stem.is_some_and(|stem| !stem.is_empty() && holds.accepts(Path::new(stem)))
        };
        let reach = if change.recursive { usize::MAX } else { 1 };
        self.among(root, Filter::new(move |path| path.ancestors().take(reach).any(&named)), change);
        Some(())
    }
}

fn is_device(path: &Path) -> bool {
    path.starts_with("/dev") && !path.starts_with("/dev/shm")
}

/// The text of a regular file of modest size. Reading a pipe or a device could block for ever.
pub fn small_text(path: &Path) -> Option<String> {
    let found = path.metadata().ok().filter(|found| found.is_file() && found.len() <= 1 << 20)?;
    // The kernel's own files claim to be empty, and some of them block.
    let bytes = if found.len() == 0 { Vec::new() } else { fs::read(path).ok()? };
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// `effects` without repeats, and with the files beyond [`MOST_LEASED`] grouped by folder.
pub fn condensed(mut effects: Effects) -> Result<Effects, Limit> {
    let mut seen = HashSet::new();
    let mut groups: BTreeMap<_, HashSet<PathBuf>> = BTreeMap::new();
    let mut kept_before = vec![0];
    for write in std::mem::take(&mut effects.writes) {
        match &write.target {
            Target::File(path, _) if seen.len() >= MOST_LEASED => {
                let folder = path.parent().unwrap_or(path).as_os_str().to_owned();
                groups.entry((folder, write.access)).or_default().extend(path.file_name().map(PathBuf::from));
            }
            Target::File(path, links) if !seen.insert((path.clone(), *links as u8, write.access as u8)) => {}
            _ => effects.writes.push(write),
        }
        kept_before.push(effects.writes.len());
    }
    effects.git.iter_mut().for_each(|call| call.writes_before = kept_before[call.writes_before]);
    effects.git.dedup();
    effects.pact.dedup();
    for ((folder, access), names) in groups {
        let target = Target::Among(folder.into(), Filter::new(move |name| names.contains(name)));
        effects.writes.push(Write { target, access });
    }
    let count = effects.writes.len() + effects.git.len() + effects.pact.len();
    if count > 4 * MOST_LEASED { Err(Limit::Size) } else { Ok(effects) }
}
