//! Who objects to a write, and how the writer is told.

use std::collections::BTreeSet;
use std::fmt::Write;

use pact_store::log::{self, Action};
use pact_store::text::quoted;
use pact_store::{Agent, Error, Local, RepoPath, Result, Sha256, Timestamp, Tx, calls, span};

use crate::holders::{Held, Survey};
use crate::{Lease, LeaseKind, generated, waits, work};

/// A refusal lists this many files, and counts the rest.
const LISTED: usize = 8;

/// What a call does to a file, which decides whose objection counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Git brings in committed content, as a pull does. It takes no lease.
    Arrive,
    /// Git stages or commits the file as it is. It takes no lease.
    Commit,
    /// Part of the file changes and the rest stays, as with `>>`, `sed -i` or `chmod`.
    Edit,
    /// The content is gone: it is overwritten whole, deleted, moved away or discarded.
    Replace,
}

/// One file, and what a call would do to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Touch {
    /// The file.
    pub path: RepoPath,
    /// What happens to it.
    pub access: Access,
}

/// Another agent's right to a file.
#[derive(Clone, Debug)]
pub struct Objection {
    /// The file.
    pub path: RepoPath,
    /// Whose it is.
    pub owner: Agent,
    /// Why.
    pub ground: Ground,
}

/// Why a file is someone's.
#[derive(Clone, Debug)]
pub enum Ground {
    /// It holds this lease or claim.
    Lease(Lease),
    /// It has no lease any more, but what it wrote at this time is not committed.
    Work(Timestamp),
}

/// The objections to `agent` making these `touches`, at most one for each. Leases that turn out to
/// be over are ended, so `tx` must be a write. Git is asked only when there is a conflict.
pub fn objections(tx: &Tx<Local>, agent: &Agent, touches: &[Touch]) -> Result<Vec<Objection>> {
    let apparent = apparent_objections(tx, agent, touches.iter())?;
    if apparent.is_empty() {
        return Ok(apparent);
    }
    // A commit ends only an automatic lease, and changes git's index.
    let index = crate::lease::git_index(tx);
    let may_be_committed = |objection: &&Objection| match &objection.ground {
        Ground::Lease(lease) => lease.kind == LeaseKind::Automatic && lease.git_index != index,
        Ground::Work(_) => true,
    };
    let unsure: Vec<_> =
        apparent.iter().filter(may_be_committed).map(|objection| objection.path.clone()).collect();
    if unsure.is_empty() {
        return without_generated(tx, apparent);
    }
    work::settle(tx, &unsure)?;
    let paths: BTreeSet<_> = apparent.into_iter().map(|objection| objection.path).collect();

    without_generated(
        tx,
        apparent_objections(tx, agent, touches.iter().filter(|touch| paths.contains(&touch.path)))?,
    )
}

/// Like [`objections`], for files that have already changed. Each comes with the bytes that it held.
pub fn overwritten(
    tx: &Tx<Local>,
    agent: &Agent,
    files: &[(RepoPath, Option<Sha256>)],
) -> Result<Vec<Objection>> {
    let mut found = Vec::new();
    for (path, before) in files {
        let touch = [Touch { path: path.clone(), access: Access::Replace }];
        if let Some(before) = before
            && !apparent_objections(tx, agent, touch.iter())?.is_empty()
        {
            work::settle_before_change(tx, path, *before)?;
        }
        found.extend(apparent_objections(tx, agent, touch.iter())?);
    }
    without_generated(tx, found)
}

fn without_generated(tx: &Tx<Local>, objections: Vec<Objection>) -> Result<Vec<Objection>> {
    let (mut real, mut unsettled) = (Vec::new(), Vec::new());
    for objection in objections {
        let by_name = matches!(&objection.ground, Ground::Lease(lease) if lease.kind != LeaseKind::Automatic);
        if by_name || calls::is_writing(tx, objection.owner.id, &objection.path)? {
            real.push(objection);
        } else {
            unsettled.push(objection);
        }
    }
    let generated = generated::among(tx.repo(), unsettled.iter().map(|objection| &objection.path))?;
    for objection in unsettled {
        if generated.contains(&objection.path) {
            crate::automatic::give_back(tx, &objection.owner, &objection.path)?;
        } else {
            real.push(objection);
        }
    }
    real.sort_by(|one, other| one.path.cmp(&other.path));
    real.dedup_by(|one, other| one.path == other.path);
    Ok(real)
}

fn apparent_objections<'a>(
    tx: &Tx<Local>,
    agent: &Agent,
    touches: impl Iterator<Item = &'a Touch>,
) -> Result<Vec<Objection>> {
    let (mut survey, mut found) = (Survey::new(tx), Vec::new());
    for Touch { path, access } in touches {
        let (mine, mut theirs): (Vec<_>, Vec<_>) =
            survey.covering(path)?.into_iter().partition(|lease| agent.may_use(lease.agent));
        // Two globs can both come to match a new file. It goes with the older one.
        theirs.retain(|theirs| theirs.path().is_some() || mine.iter().all(|mine| mine.since >= theirs.since));
        let strongest = survey.standing(theirs)?.into_iter().max_by_key(|held| held.lease.kind);
        if let Some(Held { holder, lease }) = strongest {
            found.push(Objection { path: path.clone(), owner: holder, ground: Ground::Lease(lease) });
        } else if matches!(access, Access::Commit | Access::Replace) {
            for work in work::on(tx, path)? {
                if work.is_owned()
                    && !agent.may_use(work.agent)
                    && let Some(author) = survey.live(work.agent)?
                {
                    found.push(Objection {
                        path: path.clone(),
                        owner: author.clone(),
                        ground: Ground::Work(work.at),
                    });
                    break;
                }
            }
        }
    }
    survey.clear_lapsed()?;
    Ok(found)
}

impl Objection {
    /// One line: the file, whose it is, since when and what for.
    pub fn describe(&self, now: Timestamp) -> String {
        let (path, name) = (quoted(&self.path), &self.owner.name);
        let lease = match &self.ground {
            Ground::Work(at) => {
                return format!(
                    "{path} holds uncommitted work by {name}, written {} ago",
                    span(now.since(*at))
                );
            }
            Ground::Lease(lease) => lease,
        };
        let mut line = format!("{path} is held by {name} (taken {} ago)", span(now.since(lease.since)));
        let _ = match (&lease.unit, lease.kind) {
            (Some(unit), _) => write!(line, ", under its claim {:?}", unit.as_str()),
            (None, LeaseKind::Automatic) => write!(line, ", for the edits of its current turn"),
            (None, _) => write!(line, ", under its lease on {}", quoted(lease.subject())),
        };
        if !lease.reason.is_empty() {
            let _ = write!(line, " (its reason: {:?})", lease.reason);
        }
        line
    }
}

/// The [`refusal`] of `touches`, if anyone objects to them.
pub fn refusal_if_any(tx: &Tx<Local>, agent: &Agent, touches: &[Touch]) -> Result<Option<Error>> {
    let objections = objections(tx, agent, touches)?;
    (!objections.is_empty()).then(|| refusal(tx, agent, &objections)).transpose()
}

/// Logs that `agent` was refused, arranges for it to be told when the files come free, and words
/// the refusal. The caller commits `tx` and then reports the result.
pub fn refusal(tx: &Tx<Local>, agent: &Agent, objections: &[Objection]) -> Result<Error> {
    let listed = &objections[..objections.len().min(LISTED)];
    let (mut lines, mut held, mut unleased) = (Vec::new(), Vec::new(), Vec::new());
    for objection in listed {
        let Objection { path, owner, ground } = objection;
        lines.push(objection.describe(tx.now()));
        let detail = match ground {
            Ground::Lease(_) => {
                waits::add(tx, agent, path)?;
                held.push(quoted(path));
                format!("held by {}", owner.name)
            }
            Ground::Work(_) => {
                unleased.push(quoted(path));
                format!("uncommitted work by {}", owner.name)
            }
        };
        log::add(tx, &agent.name, Action::Denied, path.as_str(), &detail)?;
    }
    if objections.len() > LISTED {
        lines.push(format!("and {} more; `pact status` lists them", objections.len() - LISTED));
    }
    held.dedup();
    let next_step = if held.is_empty() {
        format!(
            "change only the lines you need and leave the rest; if its author agrees or the user asked for this, take it over with `pact lease {}`",
            unleased.join(" ")
        )
    } else {
        format!(
            "work on other files, and you will be told when this is free; to wait for it, run `pact lease --wait {}`. Do not try another way to write it",
            held.join(" ")
        )
    };
    Ok(Error::refused(lines.join("\n"), next_step))
}
