//! Records of accepted reviews on their way into a commit.

use pact_lease::protected::{RECORDS, is_record};
use pact_store::git::Git;
use pact_store::text::quoted;
use pact_store::{Error, Repo, RepoPath, Result, Store, input};
use pact_verify::content::MAX_FILE;
use pact_verify::records::matches_verdict;

use super::history::Paths;

/// Whether the work tree has a folder of records.
pub fn exist(repo: &Repo) -> bool {
    repo.root().join(RECORDS).is_dir()
}

/// The refusal of a commit of `paths`, if one is a new record that no verdict in the store backs.
pub fn forged(store: &Store, repo: &Repo, paths: &Paths) -> Result<Option<Error>> {
    let blob = |name: String| Git::new(repo.root(), "cat-file").args(["blob", &name]).bytes().ok();
    // A merge, a pick or a soft reset stages records that were accepted on other machines.
    let committed = |path: &RepoPath| {
        let newest =
            Git::new(repo.root(), "rev-list").args(["-1", "--all", "--reflog"]).paths([path]).text().ok();
        let newest = newest.filter(|commit| !commit.is_empty())?;
        blob(format!("{newest}:{path}")).or_else(|| blob(format!("{newest}^:{path}")))
    };
    let without_cr = |bytes: &[u8]| bytes.iter().copied().filter(|byte| *byte != b'\r').collect::<Vec<_>>();
    let is_sound = |path: &RepoPath| {
        let (file, staged) = (repo.absolute(path), format!(":0:{path}"));
        let size = Git::new(repo.root(), "cat-file")
            .args(["-s", &staged])
            .text()
            .ok()
            .and_then(|size| size.parse().ok());
        if size.max(file.metadata().ok().map(|file| file.len())) > Some(MAX_FILE) {
            return Ok(false);
        }
        for bytes in [input::read(&file, MAX_FILE).ok(), blob(staged)].into_iter().flatten() {
            if !matches_verdict(store, path, &bytes)?
                && committed(path).is_none_or(|old| without_cr(&old) != without_cr(&bytes))
            {
                return Ok(false);
            }
        }
        Ok::<_, Error>(true)
    };
    for path in paths.iter().filter(|path| is_record(path)) {
        if !is_sound(path)? {
            return Ok(Some(Error::refused(
                format_args!("{} is a record of an accepted review, but it matches no verdict", quoted(path)),
                "leave it out of the commit and tell the user; `pact commit -m TEXT` adds the real records of your files",
            )));
        }
    }
    Ok(None)
}
