//! `pact propose`: freeze files, prove their test, and put them up for review.

mod advice;
mod method;
mod stack;

use std::collections::BTreeSet;

use pact_journal::{Actor, Finding};
use pact_lease::protected::is_record;
use pact_store::git::{self, Git};
use pact_store::{Agent, Error, Name, Policy, Repo, RepoPath, Result, Sha256, Store, Team, Tx};
use pact_talk::{Proposal, Room, To, TopicName};
use serde::Serialize;

use self::stack::Stack;
use crate::content::{self, Content};
use crate::trial::{Change, Watch};
use crate::{Artifact, Author, Break, Entry, Grade, Manifest, Receipt, artifacts, verdicts};

/// What the proposer asks for.
pub struct Request {
    /// What the change is about.
    pub topic: TopicName,
    /// Where the proposer is, and its command runs.
    pub folder: RepoPath,
    /// Files and folders. With none, the proposer's changed files.
    pub files: Vec<RepoPath>,
    /// The reviewer.
    pub to: Option<Name>,
    /// The commit to start from, in place of `HEAD` and the proposer's other proposals.
    pub base: Option<String>,
    /// The broken code that stands in for the old.
    pub broken: Option<Break>,
    /// How the change is shown to work.
    pub proof: Proof,
}

/// Which tests a proposal runs.
pub enum Proof {
    /// Those that it adds or changes.
    Found,
    /// The suite with this name in policy.
    Suite(String),
    /// This command.
    Command(Vec<String>),
    /// None, for this reason.
    Waived(String),
}

/// A graded proposal, which went to review unless it has a refusal.
#[derive(Debug, Serialize)]
pub struct Proposed {
    /// What was frozen, and what its tests did.
    #[serde(flatten)]
    pub artifact: Artifact,
    /// The receipt's grade.
    pub grade: Grade,
    /// The proposal on the topic whose place it took.
    pub replaces: Option<Sha256>,
    /// The topics that were stacked on that one in the same files, and must be proposed again.
    pub displaced: Vec<String>,
    /// A break to start from, where one is the next step.
    pub suggested_break: Option<Break>,
    /// Why it did not go to review.
    #[serde(skip)]
    pub refusal: Option<Error>,
}

/// Grades `agent`'s change, and puts it up for review if the grade allows.
pub fn propose(store: &Store, agent: &Agent, request: &Request, watch: &Watch) -> Result<Proposed> {
    if agent.role.is_read_only() {
        return Err(Error::refused(
            format_args!("{} is a {}, which proposes no changes", agent.name, agent.role),
            "ask the implementer for the change with `pact block` or `pact say`",
        ));
    }
    if request.to.as_ref() == Some(&agent.name) && !agent.is_human() {
        return Err(Error::usage("nobody reviews their own work", "name another agent, or leave --to out"));
    }
    let (policy, topic) = (Policy::load(store.repo())?, request.topic.to_string());
    Room::open(store)?.may_propose(agent, &topic)?;
    let (change, manifest, stack) = freeze(store, agent, request)?;
    let sha256 = manifest.sha256();
    store.team()?.read(|tx| check_is_new(tx, sha256, &topic))?;
    let authors = authors(store, agent, &manifest, request.base.is_some())?;
    let receipt = method::receipt(store.repo(), &policy, &change, request, watch)?;
    let (refusal, suggested_break) = advice::refusal(&policy, &change, &receipt, request).unzip();
    let mut proposed = Proposed {
        grade: receipt.grade,
        replaces: None,
        displaced: Vec::new(),
        suggested_break: suggested_break.flatten(),
        refusal,
        artifact: Artifact {
            sha256,
            topic,
            proposed: store.now(),
            replaced_by: None,
            proposer: agent.into(),
            authors,
            reviewer: request.to.clone(),
            manifest,
            receipt,
        },
    };
    if proposed.refusal.is_some() {
        note_refusal(store, agent, &proposed.artifact)?;
    } else {
        proposed.replaces = submit(store, agent, &mut proposed.artifact, &change)?;
        proposed.displaced = stack.displaced_by(&proposed.artifact.manifest);
    }
    Ok(proposed)
}

/// Reads the files once. Everything after this works on those bytes, whatever the work tree does.
fn freeze(store: &Store, agent: &Agent, request: &Request) -> Result<(Change, Manifest, Stack)> {
    let repo = store.repo();
    content::objects_dir(repo)?;
    let (base, stack) = match &request.base {
        Some(revision) => (merge_base(repo, revision)?, Stack::default()),
        None => {
            let head = content::commit_id(repo, "HEAD")?;
            let stack = Stack::find(store, agent, &request.topic, &head)?;
            (head, stack)
        }
    };
    let paths = candidates(store, agent, request, &base, &stack)?;
    let (mut before, mut after) = std::thread::scope(|scope| {
        let (own, base, paths) = (repo.clone(), &base, &paths);
        let before = scope.spawn(move || content::committed(&own, base, paths));
        let after = content::working(repo, paths)?;
        Ok::<_, Error>((before.join().expect("running git does not panic")?, after))
    })?;
    before.extend(stack.files.clone());
    after.retain(|path, content| before[path] != *content);
    if request.files.is_empty() {
        after.retain(|path, content| !stack.is_anothers(path, content.as_ref().map(Content::version)));
    }
    before.retain(|path, _| after.contains_key(path));
    if after.is_empty() {
        return Err(advice::nothing_to_propose(request, &stack.topics()));
    }
    let version = |content: &Option<Content>| content.as_ref().map(Content::version);
    let entries = after.iter().map(|(path, content)| Entry {
        path: path.clone(),
        before: version(&before[path]),
        after: version(content),
    });
    let manifest = Manifest::new(base.clone(), stack.hashes(), entries.collect());
    Ok((Change { base, below: stack.files.clone(), before, after }, manifest, stack))
}

/// A branch that has moved on would make its own commits look undone by this change.
fn merge_base(repo: &Repo, revision: &str) -> Result<String> {
    let commit = content::commit_id(repo, revision)?;
    Git::new(repo.root(), "merge-base").args([&commit, "HEAD"]).text().map_err(|_| {
        Error::usage(format_args!("{revision} shares no commit with HEAD"), "name one that `git log` shows")
    })
}

/// The files that may belong to the proposal, before their contents are compared.
fn candidates(
    store: &Store,
    agent: &Agent,
    request: &Request,
    base: &str,
    stack: &Stack,
) -> Result<Vec<RepoPath>> {
    let repo = store.repo();
    let mut paths: BTreeSet<_> = match &request.files[..] {
        [] => pact_lease::own_files(store, agent)?.into_iter().collect(),
        named => git::status(repo, named)?.into_iter().map(|change| change.path).collect(),
    };
    paths.extend(stack.undone.iter().cloned());
    if request.base.is_some() {
        let flags = ["-r", "-z", "--name-only", "--no-renames", base, "HEAD"];
        let committed = Git::new(repo.root(), "diff-tree").args(flags).bytes()?;
        paths.extend(git::fields(&committed).map(RepoPath::from_git).collect::<Result<Vec<_>>>()?);
    }
    let is_named = |path: &RepoPath| request.files.iter().any(|named| path.is_within(named));
    paths.retain(|path| !is_record(path) && (request.files.is_empty() || is_named(path)));
    for named in request.files.iter().filter(|named| !paths.iter().any(|path| path.is_within(named))) {
        if repo.absolute(named).symlink_metadata().is_err() {
            return Err(Error::usage(
                format_args!("{named} does not exist, and is no deleted file"),
                "check the path; a test command goes after `--`",
            ));
        }
        if !git::ignored(repo, std::slice::from_ref(named))?.is_empty() {
            return Err(Error::usage(
                format_args!("git ignores {named}, so no commit would hold it"),
                "leave it out, or stop ignoring it",
            ));
        }
    }
    Ok(paths.into_iter().collect())
}

/// One hash has one topic and one receipt, on which a verdict rests.
fn check_is_new(tx: &Tx<Team>, sha256: Sha256, topic: &str) -> Result<()> {
    let Some(same) = artifacts::by_hash(tx, sha256)? else { return Ok(()) };
    let known = &same.topic;
    if verdicts::is_accepted(tx, sha256)? {
        let next_step = format!("run `pact commit -m TEXT`, or `pact record {known}`");
        return Err(Error::refused(format_args!("this very change is accepted, as {known}"), next_step));
    }
    if known != topic && same.replaced_by.is_none() && !stack::is_withdrawn(tx, &same)? {
        let next_step = format!("have {known} reviewed, or propose under that topic");
        return Err(Error::refused(format_args!("this very change is proposed, as {known}"), next_step));
    }
    Ok(())
}

/// A commit ends uncommitted work, so kept versions and earlier proposals of the same bytes also
/// say who wrote them.
fn authors(store: &Store, agent: &Agent, manifest: &Manifest, has_commits: bool) -> Result<Vec<Author>> {
    let mut authors = vec![Author::from(agent)];
    authors.extend(pact_lease::authors(store, &manifest.paths())?.iter().map(Author::from));
    for Entry { path, before, .. } in manifest.entries.iter().filter(|_| has_commits) {
        let start = before.map(|before| before.sha256);
        let writers = store.local().read(|tx| pact_lease::writers_since(tx, path, start))?;
        authors.extend(writers.iter().map(Author::from));
    }
    let holds = |entry: &Entry| {
        let at = manifest.entries.binary_search_by(|own| own.path.cmp(&entry.path));
        at.is_ok_and(|at| manifest.entries[at] == *entry)
    };
    let earlier = store.team()?.read(|tx| artifacts::standing(tx, None, stack::DEPTH))?;
    let earlier = earlier.into_iter().filter(|earlier| earlier.manifest.entries.iter().any(holds));
    authors.extend(earlier.flat_map(|earlier| earlier.authors));
    let mut seen = BTreeSet::new();
    authors.retain(|author| seen.insert(author.id));
    Ok(authors)
}

fn note_refusal(store: &Store, agent: &Agent, artifact: &Artifact) -> Result<()> {
    let Artifact { topic, sha256, receipt, .. } = artifact;
    store.team()?.write(|tx| pact_talk::telemetry(tx, topic, false, &receipt.line(*sha256), *sha256))?;
    if receipt.grade == Grade::Fake {
        let Receipt { reason, .. } = receipt;
        let finding = Finding::new("fake-test", format!("{} proposed {topic}, and {reason}", agent.name))?;
        pact_journal::add(store, Actor::Pact, finding)?;
    }
    Ok(())
}

/// Stores and announces the artifact, notes who was asked, and returns the hash that it replaces.
fn submit(store: &Store, agent: &Agent, artifact: &mut Artifact, change: &Change) -> Result<Option<Sha256>> {
    let room = Room::open(store)?;
    let replaced = store.team()?.write(|tx| {
        let sha = artifact.sha256;
        check_is_new(tx, sha, &artifact.topic)?;
        let replaced =
            stack::open_on(tx, &artifact.topic)?.map(|open| open.sha256).filter(|open| *open != sha);
        replaced.iter().try_for_each(|open| artifacts::replace(tx, *open, sha))?;
        let proposal = Proposal {
            by: agent,
            topic: &artifact.topic,
            to: artifact.reviewer.as_ref(),
            sha,
            receipt: &artifact.receipt.line(sha),
            authors: &Vec::from_iter(artifact.authors.iter().map(|author| author.family)),
            paths: &artifact.manifest.paths(),
            waived: artifact.receipt.grade == Grade::Waived,
            tested: !artifact.receipt.steps.is_empty(),
        };
        if let To::One(reviewer) = room.propose(tx, &proposal)?.envelope.to {
            artifact.reviewer = Some(reviewer);
        }
        artifacts::add(tx, artifact, change.before.values().chain(change.after.values()).flatten())?;
        Ok(replaced)
    })?;
    room.ring();
    Ok(replaced)
}
