//! The bytes of kept versions: one file for each content, named by its SHA-256.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use pact_store::{Error, IoContext, Replacement, Repo, Result, Sha256, create_private_dir};

fn folder(repo: &Repo) -> PathBuf {
    repo.state_dir().join("kept")
}

pub(crate) fn put(repo: &Repo, bytes: &[u8]) -> Result<Sha256> {
    let (sha, folder) = (Sha256::of(bytes), folder(repo));
    let path = folder.join(sha.to_string());
    // A power cut can leave a file cut short, since these are not synced.
    if !fs::metadata(&path).is_ok_and(|kept| kept.len() == bytes.len() as u64) {
        create_private_dir(&folder)?;
        Replacement::in_store(&path, bytes)?.commit()?;
    }
    Ok(sha)
}

pub(crate) fn get(repo: &Repo, sha: Sha256) -> Result<Vec<u8>> {
    let path = folder(repo).join(sha.to_string());
    let bytes = fs::read(&path).cannot("read", &path)?;
    if Sha256::of(&bytes) != sha {
        let cure = "choose another with `pact restore PATH --list`";
        return Err(Error::undecided(format_args!("the kept copy {} is damaged", path.display()), cure));
    }
    Ok(bytes)
}

/// Deletes every file that is not `wanted`. Its caller holds the write lock, as that of [`put`] does.
pub(crate) fn retain(repo: &Repo, wanted: &HashSet<Sha256>) -> Result<()> {
    for entry in folder(repo).read_dir().into_iter().flatten().flatten() {
        if !entry.file_name().to_string_lossy().parse().is_ok_and(|sha| wanted.contains(&sha)) {
            match fs::remove_file(entry.path()) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                removed => removed.cannot("delete", entry.path())?,
            }
        }
    }
    Ok(())
}
