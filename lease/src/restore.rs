//! Bringing a kept version back.

use std::path::Path;

use pact_store::log::{self, Action};
use pact_store::text::quoted;
use pact_store::{Agent, Error, Local, Replacement, RepoPath, Result, Store, Tx, agents};
use serde::Serialize;

use crate::protected::Protected;
use crate::versions::{self, Origin, Version};
use crate::{Access, Touch, automatic, blobs, refusal_if_any, roles, work};

/// What a restore did.
#[derive(Clone, Debug, Serialize)]
pub struct Restored {
    /// The version that the file now holds.
    pub restored: Version,
    /// The version that it held before, which is kept. There is none if nothing was replaced.
    pub replaced: Option<Version>,
    /// Whether the file changed.
    pub changed: bool,
}

/// The versions of `path` whose bytes are kept, newest first.
pub fn list(tx: &Tx<Local>, path: &RepoPath) -> Result<Vec<Version>> {
    let mut kept = versions::of(tx, path)?;
    kept.retain(|version| version.sha.is_some());
    Ok(kept)
}

/// The version that a plain `pact restore` means: the one before an overwrite, or else the last
/// that an agent wrote. `all` is newest first, and starts with the file as it is now.
fn rightful(all: &[Version]) -> Option<&Version> {
    let kept = || all.iter().filter(|version| version.sha.is_some());
    let by_agent = |version: &&Version| matches!(version.origin, Origin::Written | Origin::Restored);
    let unobjected = |version: &&Version| by_agent(version) || version.origin == Origin::Found;
    match all.first()?.origin {
        Origin::Overwrite => kept().find(unobjected),
        _ => kept()
            .find(by_agent)
            .or_else(|| all.iter().skip(1).filter(|old| old.sha.is_some()).find(unobjected)),
    }
}

fn choose(tx: &Tx<Local>, path: &RepoPath, number: Option<u32>) -> Result<(Version, Vec<Version>)> {
    if versions::latest(tx, path)?.is_some() {
        versions::refresh(tx, [path])?;
    }
    let (all, shown) = (versions::of(tx, path)?, quoted(path));
    if all.is_empty()
        && let Some(file) = versions::files_within(tx, path)?.first()
    {
        return Err(Error::usage(
            format_args!("{shown} is a folder, and Pact restores one file at a time"),
            format_args!("name each file, as in `pact restore {}`", quoted(file)),
        ));
    }
    let chosen = match number {
        Some(number) => all.iter().find(|version| version.number == number && version.sha.is_some()).ok_or_else(|| {
            Error::refused(format_args!("no version {number} of {shown} is kept"), format_args!("`pact restore {shown} --list` shows those that are"))
        }),
        None => rightful(&all).ok_or_else(|| {
            Error::refused(
                format_args!("no earlier version of {shown} is kept: Pact keeps what agents write, but never an ignored file"),
                format_args!("`git restore {shown}` brings back what git has"),
            )
        }),
    }?;
    Ok((chosen.clone(), all))
}

/// Puts a kept version of `path` back, and keeps what it replaces. Anyone may undo an overwrite;
/// every other restore is a write like any other.
pub fn in_place(store: &Store, agent: &Agent, path: &RepoPath, number: Option<u32>) -> Result<Restored> {
    store.local().write(|tx| {
        let (chosen, all) = choose(tx, path, number)?;
        let current = &all[0];
        if (current.sha, current.executable) == (chosen.sha, chosen.executable) {
            return Ok(Ok(Restored { restored: chosen, replaced: None, changed: false }));
        }
        let file = tx.repo().absolute(path);
        if current.sha.is_none() && file.symlink_metadata().is_ok() {
            let cause = format!("what is at {} now cannot be kept, so a restore would lose it", quoted(path));
            return Err(Error::refused(cause, "move it away first, or use --to FILE"));
        }
        let undoes = current.origin == Origin::Overwrite
            && rightful(&all).is_some_and(|version| version.number == chosen.number);
        if !undoes && let Some(refused) = admit(tx, agent, &file)? {
            return Ok(Err(refused));
        }
        write(tx, &chosen, &file)?;
        if current.origin == Origin::Found {
            Version { origin: Origin::Replaced, ..current.clone() }.save(tx, path)?;
        }
        versions::keep(tx, path, Origin::Restored, chosen.agent.as_ref())?;
        if !undoes && !agent.is_human() {
            work::record(tx, agent, path)?;
        } else if work::on(tx, path)?.is_empty()
            && let Some(author) = chosen.agent.as_ref().and_then(|name| agents::named(tx, name).ok())
        {
            work::record(tx, &author, path)?;
        }
        log::add(tx, &agent.name, Action::Restored, path.as_str(), &format!("version {}", chosen.number))?;
        let replaced = current.sha.map(|_| current.clone());
        Ok(Ok(Restored { restored: chosen, replaced, changed: true }))
    })?
}

/// Writes a kept version of `path` to the new file `to`, which is resolved and absolute.
pub fn copy(
    store: &Store,
    agent: &Agent,
    path: &RepoPath,
    number: Option<u32>,
    to: &Path,
) -> Result<Restored> {
    if to.symlink_metadata().is_ok() {
        return Err(Error::refused(format_args!("{} exists", to.display()), "name a new file after --to"));
    }
    store.local().write(|tx| {
        let (chosen, _) = choose(tx, path, number)?;
        if let Some(refused) = admit(tx, agent, to)? {
            return Ok(Err(refused));
        }
        write(tx, &chosen, to)?;
        Ok(Ok(Restored { restored: chosen, replaced: None, changed: true }))
    })?
}

/// Leases `file` to the agent, or says why it may not write there.
fn admit(tx: &Tx<Local>, agent: &Agent, file: &Path) -> Result<Option<Error>> {
    let repo = tx.repo();
    if let Some(kind) = Protected::of(repo, file).filter(|_| !agent.is_human()) {
        return Ok(Some(kind.refusal(repo, file)));
    }
    let Some(path) = repo.relative(file) else { return Ok(None) };
    if agent.role.is_read_only() {
        return Ok(Some(roles::read_only(agent, &format!("write {}", quoted(&path)))));
    }
    // The human's restore is like the human's editor, which no lease binds.
    if agent.is_human() {
        return Ok(None);
    }
    if let Some(refusal) =
        refusal_if_any(tx, agent, &[Touch { path: path.clone(), access: Access::Replace }])?
    {
        return Ok(Some(refusal));
    }
    automatic::take(tx, agent, &path).map(|_| None)
}

fn write(tx: &Tx<Local>, version: &Version, file: &Path) -> Result<()> {
    let bytes = version.sha.map(|sha| blobs::get(tx.repo(), sha)).transpose()?.unwrap_or_default();
    Replacement::in_project(file, &bytes)?.executable(version.executable)?.commit()
}
