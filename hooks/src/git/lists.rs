//! The files that a git command would name in its output, for a pipeline that goes on to change them.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::PathBuf;

use pact_store::git::{self, Change};
use pact_store::{Repo, RepoPath, Result};

use super::history::{History, Paths};
use super::line::Line;
use super::options::{Options, Word};
use super::pathspec::Pathspec;
use crate::effect::{Filter, GitCall};

/// How the names stand in the output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// One to a line.
    Names,
    /// Each after two letters and a space.
    Status,
    Patch,
    Archive,
}

/// The shape of what `call` prints, and a filter for the names in it. Git is run only once the
/// filter is asked.
pub fn printed(call: &GitCall) -> Option<(Shape, Filter)> {
    let line = Line::of(call);
    let options = Options::read(
        "c|cached staged m|modified o|others d|deleted s|short porcelain? stage i|ignored t v u|unmerged name-only \
         name-status stat? numstat shortstat stdout format= prefix= diff-filter= exclude-standard",
        &line.args,
    );
    let shape = match line.name.as_deref()? {
        "ls-files" if !options.has("short stage ignored t v unmerged") => Shape::Names,
        "status" if options.has("short porcelain") => Shape::Status,
        "diff" | "show" if options.has("name-only") => Shape::Names,
        "diff" | "show" if !options.has("name-status stat numstat shortstat") => Shape::Patch,
        "format-patch" if options.has("stdout") => Shape::Patch,
        "archive" if !options.has("prefix") => Shape::Archive,
        _ => return None,
    };
    let is_plain =
        |word: &Word| word.as_ref().is_some_and(|word| word.starts_with(':') || !word.contains(':'));
    let repo =
        Repo::find_or_plain(line.folder.as_ref()?).ok().filter(|_| options.operands.iter().all(is_plain))?;
    // The command is checked afterwards, so a git that fails here loses nothing.
    let names = LazyCell::new(move || names(&repo, &line, &options).unwrap_or_default());
    Some((shape, Filter::new(move |path| names.contains(path))))
}

fn names(repo: &Repo, line: &Line, options: &Options) -> Result<HashSet<PathBuf>> {
    let (history, name) = (History(repo), line.name.as_deref().unwrap_or_default());
    let folder =
        pact_store::resolve(line.folder.as_deref().unwrap_or(repo.root()), pact_store::Links::Follow);
    let changed = |is: &dyn Fn(&Change) -> bool| -> Result<Paths> {
        Ok(git::status(repo, &[])?.into_iter().filter(is).map(|change| change.path).collect())
    };
    let is_rev =
        |word: &&String| word.contains("..") && !word.contains("../") || history.find(word).is_some();
    let before_dashes = &options.operands[..options.dashes.unwrap_or(options.operands.len())];
    let takes_revs = !matches!(name, "ls-files" | "status");
    let revs: Vec<_> = before_dashes.iter().flatten().take_while(|word| takes_revs && is_rev(word)).collect();
    let ends = revs.iter().flat_map(|rev| rev.split("..")).map(|end| end.trim_start_matches('.'));
    let ends: Vec<_> =
        ends.filter_map(|end| history.find(if end.is_empty() { "HEAD" } else { end })).collect();

    let mut files = match (name, &ends[..]) {
        ("ls-files", _) => {
            let (modified, others) = (options.has("modified deleted"), options.has("others"));
            let tracked = if options.has("cached") || !(modified || others) {
                history.tracked()?
            } else {
                Paths::new()
            };
            &tracked | &changed(&|file| (modified && file.unstaged) || (others && file.untracked))?
        }
        ("status", _) => changed(&|_| true)?,
        ("archive", [commit, ..]) => history.files(commit)?,
        ("diff", [from, to]) if revs[0].contains("...") => history.incoming(from, to)?,
        ("diff", [from, to, ..]) => history.between(from, to)?,
        ("diff", _) => {
            let cached = options.has("cached staged");
            let committed =
                history.find("HEAD").zip(ends.first()).map(|(head, from)| history.between(from, &head));
            let uncommitted = changed(&|file| {
                if cached { file.staged } else { file.unstaged || (file.staged && !ends.is_empty()) }
            })?;
            &uncommitted | &committed.transpose()?.unwrap_or_default()
        }
        _ => history
            .changed_by(revs.iter().map(|rev| rev.as_str()).chain(revs.is_empty().then_some("HEAD")))?,
    };
    let pathspec = Pathspec::new(repo, &folder, line.magic, &options.operands[revs.len()..]);
    files.retain(|path| pathspec.matches(path));

    let from_folder =
        matches!(name, "ls-files" | "archive") || (name == "status" && !options.has("porcelain"));
    let base = if from_folder { &folder } else { repo.root() };
    let shown = |path: &RepoPath| Some(repo.absolute(path).strip_prefix(base).ok()?.into());
    Ok(files.iter().filter_map(shown).collect())
}
