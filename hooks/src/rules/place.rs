//! Sorting a call's writes by the work tree that they land in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pact_lease::protected::{self, Protected};
use pact_store::{Error, Repo, RepoPath, resolve};

use crate::effect::{Access, Filter, Links, Target, Write};
use crate::git::Step;

/// A call's writes in one work tree.
pub struct Place {
    pub repo: Repo,
    /// The files that it names, each with the most that it does to it.
    pub files: BTreeMap<RepoPath, Access>,
    /// The folders in which it writes files that it does not name.
    pub sweeps: Vec<Sweep>,
    /// Its git commands that do more than read.
    pub steps: Vec<Step>,
    /// Whether it writes in git's own folder, which nobody holds.
    pub in_git: bool,
    /// Why it must be denied whoever makes it.
    pub forbidden: Option<Error>,
}

/// A write to those files in a folder that a filter accepts.
pub struct Sweep {
    /// The part of the work tree that it can reach.
    pub within: RepoPath,
    pub access: Access,
    folder: PathBuf,
    filter: Filter,
}

impl Sweep {
    pub fn reaches(&self, file: &Path) -> bool {
        file.strip_prefix(&self.folder).is_ok_and(|below| self.filter.accepts(below))
    }
}

impl Place {
    fn new(repo: Repo) -> Self {
        Self {
            repo,
            files: BTreeMap::new(),
            sweeps: Vec::new(),
            steps: Vec::new(),
            in_git: false,
            forbidden: None,
        }
    }

    pub fn has_writes(&self) -> bool {
        !self.files.is_empty() || !self.sweeps.is_empty() || self.forbidden.is_some()
    }

    fn add_file(&mut self, file: &Path, access: Access) {
        if let Some(kind) = Protected::of(&self.repo, file) {
            self.forbidden = Some(kind.refusal(&self.repo, file));
        }
        let Some(path) = self.repo.relative(file) else { return };
        if path.as_str().split('/').any(|part| part.eq_ignore_ascii_case(".git")) {
            self.in_git = true;
        } else if !file.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            let most = self.files.entry(path).or_insert(access);
            *most = access.max(*most);
        }
    }

    fn add_sweep(&mut self, folder: &Path, filter: &Filter, access: Access, is_home: bool) {
        let whole = self.repo.root().starts_with(folder);
        let within = self.repo.relative(folder).unwrap_or_else(RepoPath::root);
        let sweep = Sweep { within, access, folder: folder.into(), filter: filter.clone() };
        // Deleting a scratch clone or a linked worktree takes only copies of the protected files.
        if !whole || (is_home && self.repo.tree().is_empty()) {
            let reached =
                protected::within(&self.repo, folder).into_iter().filter(|file| sweep.reaches(file));
            let refusal = |file: PathBuf| Some(Protected::of(&self.repo, &file)?.refusal(&self.repo, &file));
            self.forbidden = reached.filter_map(refusal).next().or(self.forbidden.take());
        }
        self.sweeps.push(sweep);
    }
}

/// The work trees that `writes` and `steps` land in, after `home`. Writes outside any Pact repository are left out.
pub fn of(writes: &[Write], steps: Vec<Step>, home: Option<Repo>) -> Vec<Place> {
    let homes = usize::from(home.is_some());
    let mut places = Vec::from_iter(home.map(Place::new));
    for Write { target, access } in writes {
        let path = match target {
            Target::File(path, links) => resolve(path, *links),
            Target::Among(folder, _) => resolve(folder, Links::Follow),
        };
        let above_home = places[..homes].iter().any(|home| home.repo.root().starts_with(&path));
        let in_home_store = places[..homes].iter().any(|home| path.starts_with(home.repo.state_dir()));
        let index = if above_home || in_home_store {
            0
        } else {
            let start =
                if matches!(target, Target::File(..)) { path.parent().unwrap_or(&path) } else { &path };
            let Some(index) = index_of(&mut places, start) else { continue };
            index
        };
        match target {
            Target::File(..) => places[index].add_file(&path, *access),
            Target::Among(_, filter) => places[index].add_sweep(&path, filter, *access, index < homes),
        }
    }
    for place in places.iter_mut().filter(|place| place.files.len() > 1 || !place.sweeps.is_empty()) {
        place.forbidden = place.forbidden.take().map(with_way_round);
    }
    for step in steps {
        if let Some(index) = index_of(&mut places, &step.folder) {
            places[index].steps.push(step);
        }
    }
    places
}

/// A command that writes many files most likely reached the protected one by accident.
fn with_way_round(Error { message, next_step, .. }: Error) -> Error {
    let how = "name them, or use find's `-not -path './FOLDER/*'` or grep's `--exclude-dir`";
    Error::refused(
        message,
        format_args!("if you meant other files, leave this one out: {how}\nOtherwise, {next_step}"),
    )
}

/// Where in `places` the work tree around `folder` is, once it has been added.
fn index_of(places: &mut Vec<Place>, folder: &Path) -> Option<usize> {
    let repo = Repo::guarding(folder)?;
    Some(places.iter().position(|place| place.repo.root() == repo.root()).unwrap_or_else(|| {
        places.push(Place::new(repo));
        places.len() - 1
    }))
}
