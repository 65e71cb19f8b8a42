//! Whose a change was. The only evidence is time, so a change is laid to a call only when no other
//! call could have made it.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use pact_lease::protected::Protected;
use pact_lease::versions::{self, Origin, Version};
use pact_lease::{automatic, claims, work};
use pact_store::calls::{self, Call, CallKind};
use pact_store::{Agent, Local, Policy, RepoPath, Result, Stamp, Tx, agents, git};

use super::Ending;
use super::changes::Change;
use super::report::{Report, Wrong};

/// How long the user's own hooks may go on rewriting a file after a call.
pub const HOOKS_TAKE: Duration = Duration::from_secs(30);
/// How far a file system's clock may lag the system's.
const CLOCK_LAG: Duration = Duration::from_millis(10);

/// Another agent's call that overlapped the one being checked.
struct Rival {
    agent: Agent,
    call: Call,
}

impl Rival {
    fn could_have_made(&self, tx: &Tx<Local>, change: &Change) -> bool {
        let nanos = |time: pact_store::Timestamp| time.millis().saturating_mul(1_000_000);
        let began = self.call.watch.mark.unwrap_or_else(|| nanos(self.call.started - CLOCK_LAG));
        let ended = self.call.finished.map_or(i64::MAX, |finished| nanos(finished + CLOCK_LAG));
        (self.call.kind != CallKind::Write || self.call.names(tx, &change.path))
            && (began..=ended).contains(&change.at)
    }

    /// A server left running, or a call that was interrupted long ago, explains little.
    fn is_active(&self, tx: &Tx<Local>) -> bool {
        self.call.kind != CallKind::Background && tx.now().since(self.call.started) < Call::LONG
    }
}

/// Gives each change to the caller, or reports it.
pub fn judge(
    tx: &Tx<Local>,
    agent: &Agent,
    call: &Call,
    ending: Ending,
    changes: Vec<Change>,
    report: &mut Report,
) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let mut rivals = Vec::new();
    for call in calls::writing_since(tx, call.started)?.into_iter().filter(|call| call.agent != agent.id) {
        let live = agents::get(tx, call.agent)?
            .filter(|rival| call.finished.is_some() || !rival.has_ended(tx.now()));
        rivals.extend(live.map(|agent| Rival { agent, call }));
    }
    // Over a long time, the human has most likely changed files too.
    let timely = match ending {
        Ending::Seen { took, .. } => took.unwrap_or_else(|| tx.now().since(call.started)) < Call::LONG,
        _ => false,
    };
    let before: Vec<_> = changes
        .iter()
        .map(|change| (change.path.clone(), change.before.as_ref().and_then(|before| before.sha)))
        .collect();
    let owners: HashMap<_, _> = pact_lease::overwritten(tx, agent, &before)?
        .into_iter()
        .map(|objection| (objection.path, objection.owner))
        .collect();
    let must_claim = Policy::load(tx.repo()).is_ok_and(|policy| policy.require_claim);

    for mut change in changes {
        let path = &change.path.clone();
        let could: Vec<_> = rivals.iter().filter(|rival| rival.could_have_made(tx, &change)).collect();
        if could.iter().any(|rival| rival.call.names(tx, path) && rival.call.started >= call.started) {
            continue;
        }
        let active: Vec<_> =
            could.iter().filter(|rival| rival.is_active(tx)).map(|rival| &rival.agent).collect();
        let protected = Protected::of(tx.repo(), &tx.repo().absolute(path));
        let wrong = match (protected, owners.get(path)) {
            // Git brings new committed versions, and `pact record` new records.
            (Some(_), _) if !change.dirty && change.version.sha.is_some() => continue,
            (Some(Protected::Record), _) if change.untracked && change.before.is_none() => continue,
            (Some(_), _) => Some(Wrong::Protected),
            (None, Some(owner)) => Some(Wrong::Theirs(Box::new(owner.clone()))),
            _ if agent.role.is_read_only() => {
                if !active.is_empty() || !change.dirty || pact_lease::is_lockfile(path) {
                    continue;
                }
                Some(Wrong::ReadOnly)
            }
            _ => None,
        };
        if let Some(wrong) = wrong {
            let certain = timely && could.is_empty() && !may_be_a_formatter(call, &change);
            if change.before.is_none() && !change.untracked {
                change.before = versions::keep_committed(tx, path, &change.version)?;
            }
            let by = certain.then(|| agent.name.clone());
            Version { origin: Origin::Overwrite, agent: by, ..change.version.clone() }.save(tx, path)?;
            work::suspect(tx, agent.id, path)?;
            report.wrong(&change, wrong, certain, could.first().map(|rival| &rival.agent))?;
        } else if ending == Ending::Running || !change.is_latest {
            continue;
        } else if !change.dirty {
            report.discard(&change)?;
        } else if timely && active.is_empty() {
            report.notes(automatic::take(tx, agent, path)?);
            work::record(tx, agent, path)?;
            if must_claim && !claims::outside(tx, agent, vec![path.clone()])?.is_empty() {
                report.unclaimed(path);
            }
        } else {
            let is_mine = work::on(tx, path)?.iter().any(|work| agent.may_use(work.agent) && work.is_owned());
            for suspect in
                active.iter().copied().chain([agent]).filter(|suspect| !suspect.role.is_read_only())
            {
                work::suspect(tx, suspect.id, path)?;
            }
            match active.first() {
                Some(rival) if is_mine => {
                    Version { origin: Origin::Overwrite, ..change.version.clone() }.save(tx, path)?;
                    report.disputed(&change, rival)?;
                }
                _ if is_mine => {}
                _ => report.unattributed(path),
            }
        }
    }
    Ok(())
}

/// Reports the work of other running agents that is in the files `committed` during the call.
pub fn judge_commits(
    tx: &Tx<Local>,
    agent: &Agent,
    call: &Call,
    committed: &BTreeSet<RepoPath>,
    status: &[git::Change],
    report: &mut Report,
) -> Result<()> {
    if committed.is_empty() {
        return Ok(());
    }
    let overlapping = calls::writing_since(tx, call.started)?;
    for work in work::all(tx)? {
        let is_taken = work.is_owned()
            && !agent.may_use(work.agent)
            && committed.contains(&work.path)
            && work.stamp == Stamp::of(&tx.repo().absolute(&work.path))
            && status.iter().all(|change| change.path != work.path);
        let owner_ran =
            overlapping.iter().any(|call| call.agent == work.agent && call.kind == CallKind::Unknown);
        if is_taken
            && !owner_ran
            && let Some(owner) =
                agents::get(tx, work.agent)?.filter(|owner| !owner.is_human() && !owner.has_ended(tx.now()))
        {
            report.committed(&work.path, &owner);
        }
    }
    Ok(())
}

/// Whether the owner wrote the file during this call and just before the change, so that one of
/// the user's hooks on that write may have made it.
fn may_be_a_formatter(call: &Call, change: &Change) -> bool {
    change.before.as_ref().is_some_and(|before| {
        let gap = Duration::from_nanos(change.at.saturating_sub(before.stamp.changed).unsigned_abs());
        before.origin == Origin::Written && before.at > call.started && gap < HOOKS_TAKE
    })
}
