//! The gate: every changed path must be covered, from the base's content to the head's, by records
//! that the change itself adds. It needs only git's objects.

mod chain;
mod change;
mod objects;
mod problem;
mod rebase;
mod repeat;

use std::collections::{BTreeMap, BTreeSet};

pub use objects::Range;
use pact_lease::protected::is_record;
use pact_store::{Policy, Repo, RepoPath, Result, Store};
pub use problem::{Fault, Problem};
pub use repeat::repeat;
use serde::Serialize;

use self::chain::{Chain, Step};
use self::change::Change;
use crate::content::{self, Content};
use crate::{Acceptance, Entry, Receipt, records};

/// A sound record that the change adds.
#[derive(Clone, Debug)]
pub struct Record {
    /// Its file.
    pub path: RepoPath,
    /// What it says.
    pub acceptance: Acceptance,
    /// Whether all of its files are in the change. If not, it covers nothing.
    pub applies: bool,
    /// What its runs showed, if they were repeated.
    pub repeated: Option<Receipt>,
}

/// What the gate found.
#[derive(Debug, Serialize)]
pub struct Findings {
    /// What was compared.
    #[serde(flatten)]
    pub range: Range,
    /// How many changed files records cover.
    pub covered: usize,
    /// How many policy exempts.
    pub exempt: usize,
    /// Why the gate fails, causes before their consequences. It passes if there are none.
    pub problems: Vec<Problem>,
    /// The sound records that the change adds.
    #[serde(skip)]
    pub records: Vec<Record>,
    /// The base's policy.
    #[serde(skip)]
    pub policy: Policy,
}

/// Checks what `head` would bring to `base`. With a `store`, each new record must also match one
/// of its verdicts.
pub fn check(repo: &Repo, store: Option<&Store>, base: &str, head: &str) -> Result<Findings> {
    let range = Range::resolve(repo, base, head)?;
    let Change { policy, mut files, records, mut problems } = Change::read(repo, &range)?;
    let needs_review = |path: &RepoPath| {
        let is_pacts = path.as_str().to_ascii_lowercase().split('/').next() == Some(".pact");
        !is_record(path) && (is_pacts || !policy.gate.exempt.matches(path))
    };
    let changed = files.len();
    files.retain(|path, _| needs_review(path));
    let exempt = changed - files.len();

    let mut sound = Vec::new();
    for (path, bytes) in records {
        match admit(store, &policy, &path, &bytes)? {
            Ok(acceptance) => sound.push(Record { path, acceptance, applies: true, repeated: None }),
            Err(problem) => problems.push(problem),
        }
    }
    lay_steps(repo, &range, &mut files, &sound, needs_review)?;

    let lacking = chain::lacking(&files.values().collect::<Vec<_>>(), sound.len());
    let paths: Vec<_> = files.keys().collect();
    let (mut covered, mut causes) = (0, BTreeMap::new());
    for (path, chain) in &files {
        if chain.applied(|record| lacking[record].is_none()).is_some() {
            covered += usize::from(chain.base != chain.head);
            continue;
        }
        let applied = chain.applied(|_| true).unwrap_or_default();
        match applied.into_iter().find_map(|record| Some((&sound[record], paths[lacking[record]?]))) {
            Some((record, cause)) => {
                problems.push(Problem::partner(path, record, cause));
                causes.insert(cause, record);
            }
            None => problems.push(Problem::uncovered(path, chain, &sound, &range)),
        }
    }
    let named: BTreeSet<_> = problems.iter().map(|problem| problem.path.clone()).collect();
    causes.retain(|path, _| !named.contains(*path));
    problems.extend(causes.into_iter().map(|(path, record)| Problem::left_out(path, record)));
    problems.sort_by_key(|problem| problem.fault);
    for (record, lacking) in sound.iter_mut().zip(lacking) {
        record.applies = lacking.is_none();
    }
    Ok(Findings { range, covered, exempt, problems, records: sound, policy })
}

/// What a new record says, if it is sound and the base's policy allows it.
fn admit(
    store: Option<&Store>,
    policy: &Policy,
    path: &RepoPath,
    bytes: &[u8],
) -> Result<Result<Acceptance, Problem>> {
    let acceptance = match records::parse(path, bytes) {
        Ok(acceptance) => acceptance,
        Err(error) => {
            return Ok(Err(Problem::new(path.clone(), Fault::BadRecord, error.message, error.next_step)));
        }
    };
    if let Err(error) = acceptance.check(policy) {
        let message = format!("the base's policy does not allow this ACCEPT: {error}");
        let next_step = format!("{}. A change of policy counts once it is in the base", error.next_step);
        return Ok(Err(Problem::new(path.clone(), Fault::NotAllowed, message, next_step)));
    }
    if let Some(store) = store
        && !records::matches_verdict(store, path, bytes)?
    {
        let next_step =
            "let `pact record TOPIC` write it again; if it was accepted in another clone, add --no-store";
        return Ok(Err(Problem::new(
            path.clone(),
            Fault::NoVerdict,
            "it matches no verdict in the store",
            next_step,
        )));
    }
    Ok(Ok(acceptance))
}

/// Gives each file its records' steps. A record's files that did not change join `files` too.
fn lay_steps(
    repo: &Repo,
    range: &Range,
    files: &mut BTreeMap<RepoPath, Chain>,
    records: &[Record],
    needs_review: impl Fn(&RepoPath) -> bool,
) -> Result<()> {
    let mut unchanged = Vec::new();
    for (record, Record { acceptance, .. }) in records.iter().enumerate() {
        for Entry { path, before, after } in
            acceptance.manifest.entries.iter().filter(|entry| needs_review(&entry.path))
        {
            let chain = files.entry(path.clone()).or_insert_with(|| {
                unchanged.push(path.clone());
                Chain::default()
            });
            chain.steps.push(Step { before: *before, after: *after, record });
        }
    }
    if !unchanged.is_empty() {
        for (path, content) in content::committed(repo, &range.head, &unchanged)? {
            let state = content.as_ref().map(Content::version);
            files.entry(path).and_modify(|chain| (chain.base, chain.head) = (state, state));
        }
    }
    let mut moved = rebase::Moved::default();
    for (path, chain) in files {
        if chain.steps.iter().any(|step| step.before != chain.base) && !chain.is_whole() {
            let starts: Vec<_> = chain
                .steps
                .iter()
                .map(|step| records[step.record].acceptance.manifest.base.as_str())
                .collect();
            if moved.may_hold(repo, range, path, &starts)? {
                rebase::find_shifts(repo, range, path, &starts, chain)?;
            }
        }
    }
    Ok(())
}
