//! Questions about commits. Names from a call go to git on its input, and come back as object ids.

use std::collections::BTreeSet;

use pact_store::git::{self, Git};
use pact_store::{Repo, RepoPath, Result};

/// A set of files.
pub type Paths = BTreeSet<RepoPath>;

/// An object's full id, as git printed it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Oid(String);

impl Oid {
    /// The id's text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The commits of one repository.
#[derive(Clone, Copy)]
pub struct History<'a>(pub &'a Repo);

impl History<'_> {
    /// A partial clone would otherwise fetch what it lacks, from inside the hook.
    fn git(self, subcommand: &str) -> Git {
        Git::new(self.0.root(), subcommand).env("GIT_NO_LAZY_FETCH", "1")
    }

    /// The commit or tree that `name` stands for.
    pub fn find(self, name: &str) -> Option<Oid> {
        let name = if name == "-" { "@{-1}" } else { name };
        let query = self.git("cat-file").arg("--batch-check=%(objectname) %(objecttype)");
        let answer = query.input(format!("{}^{{}}\n", name.lines().next()?)).text().ok()?;
        let (id, kind) = answer.split_once(' ')?;
        matches!(kind, "commit" | "tree").then(|| Oid(id.into()))
    }

    /// Like [`Self::find`], but a remote's branch of that name will do, as it does for `git switch`.
    pub fn find_branch(self, name: &str) -> Option<Oid> {
        self.find(name).or_else(|| {
            let query = self.git("for-each-ref").args(["--count=1", "--format=%(objectname)"]);
            let plain = !name.contains(['*', '?', '[']);
            query
                .arg(format!("refs/remotes/*/{name}"))
                .text()
                .ok()
                .filter(|id| plain && !id.is_empty())
                .map(Oid)
        })
    }

    /// The files that differ between two commits.
    pub fn between(self, from: &Oid, to: &Oid) -> Result<Paths> {
        if from == to {
            return Ok(Paths::new());
        }
        paths(self.diff_tree().args([&from.0, &to.0]))
    }

    /// The files that merging `other` into `head` would change.
    pub fn incoming(self, head: &Oid, other: &Oid) -> Result<Paths> {
        let different = self.between(head, other)?;
        match self.git("merge-base").args([&head.0, &other.0]).text() {
            Ok(base) => Ok(&self.between(&Oid(base), other)? & &different),
            Err(_) => Ok(&self.files(other)? & &different),
        }
    }

    /// Whether `head` already contains `other`.
    pub fn contains(self, head: &Oid, other: &Oid) -> bool {
        self.git("merge-base").args(["--is-ancestor", &other.0, &head.0]).bytes().is_ok()
    }

    /// The files that these commits, or ranges of commits, change.
    pub fn changed_by<'n>(self, names: impl Iterator<Item = &'n str>) -> Result<Paths> {
        // On its input too, git takes some lines that start with a dash as options.
        let names = names.map(|name| if name == "-" { "@{-1}" } else { name });
        let input: String = names
            .flat_map(str::lines)
            .filter(|name| !name.starts_with('-'))
            .flat_map(|name| [name, "\n"])
            .collect();
        let Ok(commits) = self.git("rev-list").args(["--no-walk", "--stdin"]).input(input).bytes() else {
            return Ok(Paths::new());
        };
        paths(self.diff_tree().args(["--stdin", "--root", "-m", "--no-commit-id"]).input(commits))
    }

    /// Every file in a commit.
    pub fn files(self, commit: &Oid) -> Result<Paths> {
        paths(self.git("ls-tree").args(["-r", "-z", "--name-only", &commit.0]))
    }

    /// Every file in the index.
    pub fn tracked(self) -> Result<Paths> {
        paths(self.git("ls-files").arg("-z"))
    }

    /// The stash entries, newest first.
    pub fn stash(self) -> Vec<Oid> {
        let listed = self.git("rev-list").args(["--walk-reflogs", "refs/stash", "--"]).text();
        listed.unwrap_or_default().lines().map(|id| Oid(id.into())).collect()
    }

    /// The files that applying a stash entry changes. Its third parent holds the untracked ones.
    pub fn stashed(self, entry: &Oid) -> Result<Paths> {
        let parent = |number: u8| self.find(&format!("{}^{number}", entry.0));
        let mut files = parent(1).map_or_else(|| Ok(Paths::new()), |base| self.between(&base, entry))?;
        if let Some(untracked) = parent(3) {
            files.extend(self.files(&untracked)?);
        }
        Ok(files)
    }

    fn diff_tree(self) -> Git {
        self.git("diff-tree").args(["-r", "-z", "--name-only", "--no-renames"])
    }
}

/// The paths that `query` prints with `-z`.
pub fn paths(query: Git) -> Result<Paths> {
    Ok(git::fields(&query.bytes()?).filter_map(|field| RepoPath::from_git(field).ok()).collect())
}
