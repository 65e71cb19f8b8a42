//! The rules for writes to files: roles, claims, and what belongs to other agents.

use std::collections::HashSet;

use pact_lease::{Access, Touch, claims, roles, versions, work};
use pact_store::git::{self, Git};
use pact_store::log::{self, Action};
use pact_store::text::quoted;
use pact_store::{Agent, Error, Local, Policy, RepoPath, Result, Stamp, Tx, agents};

use super::place::Place;

/// A discard of more files than this names only the first.
const HINTS: usize = 5;

/// Why `agent` may not make the writes of `place`, if it may not.
pub fn refusal(
    tx: &Tx<Local>,
    agent: &Agent,
    place: &Place,
    policy: &Policy,
    notes: &mut Vec<String>,
) -> Result<Option<Error>> {
    if let Some(refusal) = overreach(tx, agent, place, policy)? {
        log::add(tx, &agent.name, Action::Denied, "", &refusal.message)?;
        return Ok(Some(refusal));
    }
    let mut touches: Vec<_> =
        place.files.iter().map(|(path, access)| Touch { path: path.clone(), access: *access }).collect();
    for sweep in &place.sweeps {
        let mut files = pact_lease::others_files_within(tx, agent, &sweep.within)?;
        files.retain(|path| sweep.reaches(&tx.repo().absolute(path)));
        touches.extend(files.into_iter().map(|path| Touch { path, access: sweep.access }));
    }
    if let Some(refusal) = pact_lease::refusal_if_any(tx, agent, &touches)? {
        return Ok(Some(refusal));
    }
    notes.extend(safeguard(tx, agent, &touches)?);
    Ok(None)
}

/// A write that the agent's role or claims do not allow, whoever else is here.
fn overreach(tx: &Tx<Local>, agent: &Agent, place: &Place, policy: &Policy) -> Result<Option<Error>> {
    if agent.role.is_read_only() {
        if place.in_git {
            return Ok(Some(roles::read_only(agent, "write in git's folder")));
        }
        let written = project_files(place)?;
        return Ok(written.first().map(|path| roles::read_only(agent, &format!("write {}", quoted(path)))));
    }
    if !policy.require_claim || !place.has_writes() {
        return Ok(None);
    }
    let named = place.files.keys().cloned().collect();
    if place.sweeps.is_empty() && claims::outside(tx, agent, named)?.is_empty() {
        return Ok(None);
    }
    Ok(claims::outside(tx, agent, project_files(place)?)?.first().map(|path| {
        Error::refused(
            format_args!(
                "{} is outside your claims, and this project requires a claim for every write",
                quoted(path)
            ),
            format_args!("claim the work first: `pact claim UNIT {}`", quoted(path)),
        )
    }))
}

/// The files that the writes reach and that git does not ignore.
fn project_files(place: &Place) -> Result<Vec<RepoPath>> {
    let repo = &place.repo;
    let mut files: Vec<_> = place.files.keys().cloned().collect();
    // Git cannot tell that a missing `build` would be the folder that `build/` ignores.
    let as_folder =
        |path: &RepoPath| format!("{path}/_").parse().ok().filter(|_| !repo.absolute(path).exists());
    let asked: Vec<_> = files.iter().cloned().chain(files.iter().filter_map(as_folder)).collect();
    let ignored: HashSet<_> = git::ignored(repo, &asked)?.into_iter().collect();
    files.retain(|path| {
        !ignored.contains(path) && as_folder(path).is_none_or(|inside| !ignored.contains(&inside))
    });
    for sweep in &place.sweeps {
        if repo.git_dir().is_none() {
            files.push(sweep.within.clone());
            continue;
        }
        let list =
            Git::new(repo.root(), "ls-files").args(["-z", "--cached", "--others", "--exclude-standard"]);
        let listed = list.paths([&sweep.within]).bytes()?;
        let paths = git::fields(&listed).filter_map(|field| RepoPath::from_git(field).ok());
        files.extend(paths.filter(|path| sweep.reaches(&repo.absolute(path))));
    }
    Ok(files)
}

/// Keeps what the human has changed in agents' work that is about to be written. Where the call
/// discards the work of an agent that has ended, says how to get it back.
pub fn safeguard(tx: &Tx<Local>, agent: &Agent, touches: &[Touch]) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for Touch { path, access } in touches.iter().filter(|touch| touch.access >= Access::Edit) {
        let Some(last) = work::on(tx, path)?.into_iter().max_by_key(|work| work.at) else { continue };
        if last.stamp != Stamp::of(&tx.repo().absolute(path)) {
            versions::refresh(tx, [path])?;
        }
        if *access == Access::Replace && !agent.may_use(last.agent) && notes.len() < HINTS {
            work::settle(tx, std::slice::from_ref(path))?;
            let kept = versions::latest(tx, path)?.filter(|version| version.sha.is_some());
            if let (Some(version), Some(author)) = (kept, agents::get(tx, last.agent)?)
                && !work::on(tx, path)?.is_empty()
            {
                notes.push(crate::after::discarded(path, &author, version.number));
            }
        }
    }
    Ok(notes)
}
