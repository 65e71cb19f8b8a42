//! Whose files are whose, from leases and uncommitted work together.

use std::collections::BTreeSet;

use pact_store::{Agent, AgentId, Harness, Local, Policy, RepoPath, Result, Sha256, Store, Tx, agents, git};

use crate::holders::Survey;
use crate::scope::files_below;
use crate::versions::Origin;
use crate::{LeaseKind, lease, protected, versions, work};

/// The uncommitted files that are `agent`'s to propose or commit: those that it or its subagents
/// wrote, and those that it holds and no other live agent wrote. The human and scripts have no hook
/// to see their writes, so they also own what no live agent does. A file with work by two agents
/// is in both lists: ask [`crate::objections`] before committing it.
pub fn own_files(store: &Store, agent: &Agent) -> Result<Vec<RepoPath>> {
    let before = store.now();
    let status = git::status(store.repo(), &[])?;
    let unhooked = matches!(agent.harness, Harness::Human | Harness::Script);
    store.local().write(|tx| {
        let mut recorded = work::all(tx)?;
        recorded.retain(|work| work.at < before);
        work::settle_against(tx, recorded, &status)?;

        let mut family: Vec<_> = agents::children(tx, agent.id)?.iter().map(|child| child.id).collect();
        family.push(agent.id);
        let (mut survey, mut own) = (Survey::new(tx), Vec::new());
        for git::Change { path, .. } in status {
            let mut authors: Vec<_> = work::on(tx, &path)?
                .into_iter()
                .filter(work::Work::is_owned)
                .map(|work| work.agent)
                .collect();
            let wrote = authors.iter().any(|author| family.contains(author));
            authors.retain(|author| !agent.may_use(*author) && matches!(survey.live(*author), Ok(Some(_))));
            let leases = survey.covering(&path)?;
            let holders: Vec<AgentId> = survey.standing(leases)?.iter().map(|held| held.holder.id).collect();
            let holds = holders.iter().any(|holder| family.contains(holder));
            let unowned = unhooked && holders.is_empty() && !protected::is_record(&path);
            if wrote || (authors.is_empty() && (holds || unowned)) {
                own.push(path);
            }
        }
        Ok(own)
    })
}

/// Every agent, live or not, that has or may have uncommitted writes in `paths`.
pub fn authors(store: &Store, paths: &[RepoPath]) -> Result<Vec<Agent>> {
    store.local().write(|tx| {
        work::settle(tx, paths)?;
        let mut ids = BTreeSet::new();
        for path in paths {
            ids.extend(work::on(tx, path)?.iter().map(|work| work.agent));
            // A write whose call has not ended yet, or one by an agent without hooks.
            for held in crate::holders(tx, path)? {
                if held.lease.kind == LeaseKind::Automatic || held.holder.harness == Harness::Script {
                    ids.insert(held.holder.id);
                }
            }
        }
        ids.into_iter().filter_map(|id| agents::get(tx, id).transpose()).collect()
    })
}

/// The agents whose writes to `path` came after it last held the bytes `start`, committed or not,
/// as far as its kept versions reach.
pub fn writers_since(tx: &Tx<Local>, path: &RepoPath, start: Option<Sha256>) -> Result<Vec<Agent>> {
    let mut writers = Vec::new();
    for version in versions::of(tx, path)?.iter().take_while(|kept| start.is_none() || kept.sha != start) {
        if let (Origin::Written | Origin::Overwrite, Some(name)) = (version.origin, &version.agent) {
            writers.extend(agents::named_at(tx, name, version.at)?);
        }
    }
    Ok(writers)
}

/// The files at or below `folder` that another agent may hold or have uncommitted work in.
pub fn others_files_within(tx: &Tx<Local>, agent: &Agent, folder: &RepoPath) -> Result<Vec<RepoPath>> {
    let repo = tx.repo();
    let inside = |path: &RepoPath| repo.key(path).is_within(&repo.key(folder));
    let mut files: BTreeSet<_> =
        work::all(tx)?.into_iter().filter(|work| !agent.may_use(work.agent)).map(|work| work.path).collect();
    let mut leases = lease::around(tx, folder)?;
    leases.retain(|lease| lease.applies_here(tx) && !agent.may_use(lease.agent));
    for held in Survey::new(tx).standing(leases)? {
        let Some(scope) = &held.lease.scope else { continue };
        if scope.is_literal() && !repo.absolute(&scope.path).is_dir() {
            files.insert(scope.path.clone());
        } else if held.lease.kind != LeaseKind::Automatic {
            let start = if inside(&scope.path) { &scope.path } else { folder };
            let covered: Vec<_> = files_below(repo, start).filter(|file| scope.covers(repo, file)).collect();
            // Build output inside a held folder is nobody's work.
            let ignored: BTreeSet<_> = git::ignored(repo, &covered)?.into_iter().collect();
            files.extend(covered.into_iter().filter(|file| !ignored.contains(file)));
        }
    }
    Ok(files.into_iter().filter(inside).collect())
}

/// The files that are looked at around every call whose writes are unknown: the policy, and all
/// that an agent holds or has uncommitted work in.
pub fn watched_files(tx: &Tx<Local>) -> Result<BTreeSet<RepoPath>> {
    let repo = tx.repo();
    let mut files: BTreeSet<_> = work::all(tx)?.into_iter().map(|work| work.path).collect();
    files.insert(Policy::PATH.parse()?);
    for lease in lease::all(tx)?.into_iter().filter(|lease| lease.applies_here(tx)) {
        let Some(scope) = lease.scope else { continue };
        if lease.kind == LeaseKind::Automatic || (scope.is_literal() && !repo.absolute(&scope.path).is_dir())
        {
            files.insert(scope.path);
            continue;
        }
        files.extend(
            versions::files_within(tx, &scope.path)?.into_iter().filter(|file| scope.covers(repo, file)),
        );
        if agents::get(tx, lease.agent)?.is_some_and(|holder| holder.harness == Harness::Script) {
            files.extend(scope.uncommitted(repo)?);
        }
    }
    Ok(files)
}
