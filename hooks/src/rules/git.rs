//! The rules for git commands: roles, protected files, other agents' files, branch and stash.

use std::collections::BTreeSet;

use pact_lease::protected::{self, Protected};
use pact_lease::{Access, Objection, Touch, roles};
use pact_store::log::{self, Action as Logged};
use pact_store::text::{one_line, quoted};
use pact_store::{Agent, Error, Local, Repo, RepoPath, Result, Store, Tx, agents, calls, notices, resolve};

use super::narrow::{self, Advice};
use super::writes::safeguard;
use crate::effect::{Target, Write};
use crate::git::{Action, Forecast, Step, Tree, records, stashes, stashing_hook};

/// Why `agent` may not run `steps`, if it may not. `writes` are the other writes of the same call.
pub fn refusal(
    store: &Store,
    tx: &Tx<Local>,
    agent: &Agent,
    steps: &[Step],
    writes: &[Write],
    notes: &mut Vec<String>,
) -> Result<Option<Error>> {
    if steps.is_empty() {
        return Ok(None);
    }
    let theirs = pact_lease::others_files_within(tx, agent, &RepoPath::root())?;
    let mut judge = Judge { store, tx, agent, theirs, notes, branched: None, stashes: false };
    // A submodule or a clone inside the work tree has its own index and history.
    for steps in steps.chunk_by(|one, other| one.root() == other.root()) {
        if let Some(refusal) = judge.steps(steps, writes)? {
            return Ok(Some(refusal));
        }
    }
    judge.passed().map(|()| None)
}

struct Judge<'a> {
    store: &'a Store,
    tx: &'a Tx<'a, Local>,
    agent: &'a Agent,
    /// The files that others may have a right to.
    theirs: Vec<RepoPath>,
    notes: &'a mut Vec<String>,
    branched: Option<String>,
    stashes: bool,
}

impl Judge<'_> {
    fn steps(&mut self, steps: &[Step], writes: &[Write]) -> Result<Option<Error>> {
        let (outer, repo) = (self.tx.repo(), Repo::find_or_plain(&steps[0].folder)?);
        let mut steps: Vec<_> = steps.iter().filter(|step| step.is_in(&repo)).collect();
        for step in &steps {
            if let Some(refusal) =
                self.by_role(step).transpose().or_else(|| self.private_index(&repo, step).transpose())
            {
                return self.deny(step, refusal?);
            }
        }
        steps.retain(|step| {
            let in_index = matches!(step.action, Action::Stage { .. } | Action::Unstage { .. });
            step.action.reaches_files() && !(in_index && step.has_private_index(&repo))
        });
        let commits_records =
            |step: &Step| matches!(step.action, Action::Commit { .. }) && records::exist(&repo);
        let matters =
            |step: &&Step| !self.theirs.is_empty() || step.action.rewrites() || commits_records(step);
        if repo.git_dir().is_none() || !steps.iter().any(matters) {
            return Ok(None);
        }

        let inner = |path: &RepoPath| repo.relative(&outer.absolute(path));
        let guarded = protected::within(outer, repo.root());
        let watched =
            self.theirs.iter().filter_map(inner).chain(guarded.iter().filter_map(|file| repo.relative(file)));
        let mut tree = Tree::read(&repo, watched.collect())?;
        // Another agent's write that has passed the hook can land at any moment.
        let mut open = calls::writing_since(self.tx, self.tx.now())?;
        open.retain(|call| call.finished.is_none() && !self.agent.may_use(call.agent));
        tree.written(
            open.iter().flat_map(|call| &call.watch.targets).filter_map(|(path, _)| inner(path)).collect(),
        )?;

        let (mut done, mut own) = (0, BTreeSet::new());
        for step in steps {
            let earlier =
                writes.get(done..step.writes_before).unwrap_or_default().iter().filter_map(|write| {
                    match &write.target {
                        Target::File(path, links) => repo.relative(&resolve(path, *links)),
                        Target::Among(..) => None,
                    }
                });
            let earlier: Vec<_> = earlier.collect();
            own.extend(earlier.iter().cloned());
            tree.written(earlier)?;
            done = step.writes_before;
            let forecast = tree.foresee(step)?;
            if let Some(refusal) =
                self.step(&Advice { repo: &repo, step, forecast: &forecast, written: &own })?
            {
                return Ok(Some(refusal));
            }
        }
        Ok(None)
    }

    fn step(&mut self, advice: &Advice) -> Result<Option<Error>> {
        let Advice { repo, step, forecast, .. } = advice;
        let (tx, agent) = (self.tx, self.agent);
        let touch =
            |path: &RepoPath, access| Some(Touch { path: tx.repo().relative(&repo.absolute(path))?, access });
        let touches: Vec<_> =
            forecast.touches.iter().filter_map(|(path, access)| touch(path, *access)).collect();
        if let Some(refusal) = self.protected(step, &touches) {
            return self.deny(step, refusal);
        }
        if let Some(refusal) =
            records::forged(self.store, repo, &forecast.committed)?.or(self.others_stash(step, forecast)?)
        {
            return self.deny(step, refusal);
        }
        if forecast.switches {
            let holders = self.holders()?;
            if !holders.is_empty() {
                return self.object(
                    step,
                    "switch the branch under other agents",
                    &holders,
                    narrow::worktree(step),
                );
            }
        }
        let objections = pact_lease::objections(tx, agent, &touches)?;
        if !objections.is_empty() {
            let next_step = advice.narrow(tx, agent, &objections)?;
            return self.object(
                step,
                &format!("{} files that are not yours", narrow::verb(&step.action)),
                &objections,
                next_step,
            );
        }
        let set_aside: Vec<_> =
            forecast.set_aside.iter().filter_map(|path| touch(path, Access::Commit)).collect();
        let objections = pact_lease::objections(tx, agent, &set_aside)?;
        if !objections.is_empty()
            && let Some((stasher, next_step)) = stasher(repo, step)
        {
            let what = format!("take others' changes out of the work tree while it runs, through {stasher}");
            return self.object(step, &what, &objections, Some(next_step.into()));
        }
        if !step.action.is_guessed() {
            self.notes.extend(safeguard(tx, agent, &touches)?);
        }
        self.branched = forecast.branches.clone().or(self.branched.take());
        self.stashes |= forecast.stashes;
        Ok(None)
    }

    /// A read-only role has a list of what it may run: the commands that are never a step.
    fn by_role(&self, step: &Step) -> Result<Option<Error>> {
        if !self.agent.role.is_read_only() {
            return Ok(None);
        }
        let scratch = self.tx.repo().relative(step.root()).filter(|root| !root.is_root());
        let in_scratch_clone = !pact_store::git::ignored(self.tx.repo(), scratch.as_slice())?.is_empty();
        Ok((!in_scratch_clone)
            .then(|| roles::read_only(self.agent, &format!("run this `{}`", one_line(&step.name)))))
    }

    /// A commit holds all of its index, so one from an index that missed a commit undoes that commit.
    fn private_index(&mut self, repo: &Repo, step: &Step) -> Result<Option<Error>> {
        if !matches!(step.action, Action::Commit { .. }) || !step.has_private_index(repo) {
            return Ok(None);
        }
        let danger = "a commit from a private GIT_INDEX_FILE undoes every commit that this index has missed, and leaves the shared index behind";
        let is_other = |other: &Agent| !other.is_human() && !self.agent.may_use(other.id);
        if agents::live(self.tx)?.iter().any(is_other) {
            return Ok(Some(Error::refused(danger, narrow::PACT_COMMIT)));
        }
        self.notes.push(format!("Take care: {danger}."));
        Ok(None)
    }

    fn protected(&self, step: &Step, touches: &[Touch]) -> Option<Error> {
        let repo = self.tx.repo();
        let written =
            touches.iter().filter(|touch| touch.access >= Access::Edit && !step.action.is_guessed());
        let found: Vec<_> = written
            .filter_map(|touch| Some((&touch.path, Protected::of(repo, &repo.absolute(&touch.path))?)))
            .collect();
        let (path, kind) = found.first()?;
        let Error { message, next_step, .. } = kind.refusal(repo, &repo.absolute(path));
        let spared = narrow::sparing(step, found.iter().map(|(path, _)| *path));
        let message =
            format!("`{}` would {} a protected file: {message}", step.name, narrow::verb(&step.action));
        Some(Error::refused(message, spared.unwrap_or(next_step)))
    }

    fn others_stash(&self, step: &Step, forecast: &Forecast) -> Result<Option<Error>> {
        if forecast.entries.is_empty() {
            return Ok(None);
        }
        let (tx, entries) = (self.tx, stashes::list(self.tx));
        let mut own = None;
        let mut taken = None;
        for (position, (id, owner)) in entries.iter().enumerate().rev() {
            let Some(owner) = owner.map(|owner| agents::get(tx, owner)).transpose()?.flatten() else {
                continue;
            };
            // A subagent's entries go to its parent when it stops.
            let heir = owner.parent.filter(|_| owner.has_ended(tx.now()));
            let owner = heir.map(|parent| agents::get(tx, parent)).transpose()?.flatten().unwrap_or(owner);
            if self.agent.may_use(owner.id) {
                own = Some(position);
            } else if forecast.entries.contains(id) && !owner.has_ended(tx.now()) {
                taken = Some((position, owner.name));
            }
        }
        let verb = if matches!(step.action, Action::Unstash { applies: true, .. }) { "pop" } else { "drop" };
        Ok(taken.map(|(position, owner)| {
            Error::refused(
                format_args!("stash@{{{position}}} holds work that {owner} put aside; all agents and worktrees share one stash"),
                match own {
                    Some(own) => format!("name your own entry: `git stash {verb} 'stash@{{{own}}}'`"),
                    None => format!("leave it to {owner}, since you have no entry; `git stash show -p {position}` reads it"),
                },
            )
        }))
    }

    /// Others' leases in this worktree, each as an objection.
    fn holders(&self) -> Result<Vec<Objection>> {
        let touches: Vec<_> =
            self.theirs.iter().map(|path| Touch { path: path.clone(), access: Access::Arrive }).collect();
        let mut held = pact_lease::objections(self.tx, self.agent, &touches)?;
        // A claim holds in every worktree, but its holder works in one.
        held.retain(|held| matches!(&held.ground, pact_lease::Ground::Lease(lease) if lease.tree == self.tx.repo().tree()));
        Ok(held)
    }

    fn object(
        &self,
        step: &Step,
        what: &str,
        objections: &[Objection],
        narrow: Option<String>,
    ) -> Result<Option<Error>> {
        let Error { message, next_step, .. } = pact_lease::refusal(self.tx, self.agent, objections)?;
        let would =
            if step.action.is_guessed() { "names its files only when it runs, so it could" } else { "would" };
        let next_step =
            narrow.map_or_else(|| next_step.clone(), |narrow| format!("{narrow}\nOtherwise, {next_step}"));
        Ok(Some(Error::refused(format_args!("`{}` {would} {what}:\n{message}", step.name), next_step)))
    }

    fn deny(&self, step: &Step, refusal: Error) -> Result<Option<Error>> {
        log::add(self.tx, &self.agent.name, Logged::Denied, &step.name, &refusal.message)?;
        Ok(Some(refusal))
    }

    fn passed(self) -> Result<()> {
        if let Some(branch) = &self.branched {
            let text = format!(
                "{} is moving this checkout to the branch {}. No file changes, but your next commit goes there.",
                self.agent.name,
                quoted(branch)
            );
            for holder in self.holders()?.iter().map(|held| held.owner.id).collect::<BTreeSet<_>>() {
                notices::post(self.tx, holder, &text)?;
            }
        }
        if self.stashes { stashes::expect(self.tx, self.agent.id) } else { Ok(()) }
    }
}

/// What would stash uncommitted changes while `step` runs, and what to do instead.
fn stasher(repo: &Repo, step: &Step) -> Option<(String, &'static str)> {
    match step.action {
        Action::Commit { .. } => {
            Some((format!("its hook's {}", stashing_hook(repo, step)?), narrow::PACT_COMMIT))
        }
        Action::SetAside => {
            Some(("a stash".into(), "run it on named files, or let `pact commit -m TEXT` run it on yours"))
        }
        _ => Some((
            "--autostash".into(),
            "merge instead, which leaves changed files alone: `git pull --no-rebase --no-autostash`",
        )),
    }
}
