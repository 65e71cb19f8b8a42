//! The decision before a call: whether it may run, and what it takes if it does.

mod git;
mod narrow;
mod place;
mod writes;

use pact_lease::automatic;
use pact_store::agents::Presence;
use pact_store::calls::{Call, CallKind, Watch};
use pact_store::log::{self, Action as Logged};
use pact_store::{Agent, Error, Local, Policy, Repo, Result, Stamp, Store, Tx, agents, notices};

use crate::effect::{Effects, PactCall};
use crate::event::{Action, Decision, Event, ToolCall};
use crate::{after, doorbell};
use place::Place;

/// A call, as far as it can be known without the store.
struct Request<'a> {
    event: &'a Event,
    call: &'a ToolCall,
    effects: Effects,
    places: Vec<Place>,
}

/// Whether a call that may run also takes what it needs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Round {
    Rehearsal,
    Real,
}

/// Judges a call and, if it passes, leases the files that it names.
pub fn before(event: &Event, call: &ToolCall, home: Option<Repo>) -> Result<Decision> {
    let policy = home.as_ref().filter(|_| !matches!(call.action, Action::Read)).map(Policy::load).transpose();
    let usable = policy.as_ref().ok().and_then(Option::as_ref);
    let request = Request::new(event, call, home, usable)?;
    if let Err(fault) = &policy
        && request.is_known_write()
    {
        return Err(fault.clone());
    }
    let mut stores = Vec::new();
    for (index, place) in request.places.iter().enumerate() {
        let policy = match usable {
            Some(policy) if index == 0 => policy.clone(),
            _ if place.has_writes() => Policy::load(&place.repo)?,
            _ => Policy::default(),
        };
        stores.push((Store::open(place.repo.clone())?, policy));
    }
    // No transaction spans two stores, so the others are asked before the first takes anything.
    let rehearsal = (1..stores.len()).map(|index| (index, Round::Rehearsal));
    let mut notes = Vec::new();
    for (index, round) in rehearsal.chain((0..stores.len()).map(|index| (index, Round::Real))) {
        let (store, policy) = &stores[index];
        if let Some(refusal) = request.decide(store, index, policy, round, &mut notes)? {
            return Ok(Decision::Deny(refusal));
        }
    }
    notes.dedup();
    Ok(Decision::Pass(notes))
}

/// Whether the call is known to write in a Pact repository. It needs neither store nor policy.
pub fn is_known_write(event: &Event, call: &ToolCall, home: Option<Repo>) -> Result<bool> {
    Ok(Request::new(event, call, home, None)?.is_known_write())
}

/// The first work tree that the call writes in, for an agent whose own folder is in none.
pub fn first_place(event: &Event, call: &ToolCall) -> Result<Option<Repo>> {
    Ok(Request::new(event, call, None, None)?.places.into_iter().next().map(|place| place.repo))
}

impl<'a> Request<'a> {
    fn new(
        event: &'a Event,
        call: &'a ToolCall,
        home: Option<Repo>,
        policy: Option<&Policy>,
    ) -> Result<Self> {
        let default = Policy::default();
        let policy = policy.unwrap_or(&default);
        let mut effects = call.action.effects(&event.cwd, policy)?;
        let steps = crate::git::plan(&mut effects, policy)?;
        Ok(Self { event, call, places: place::of(&effects.writes, steps, home), effects })
    }

    fn is_known_write(&self) -> bool {
        self.places
            .iter()
            .any(|place| place.has_writes() || place.steps.iter().any(|step| step.action.reaches_files()))
    }

    /// The one transaction for the place at `index`. Returns the refusal, if there is one.
    fn decide(
        &self,
        store: &Store,
        index: usize,
        policy: &Policy,
        round: Round,
        notes: &mut Vec<String>,
    ) -> Result<Option<Error>> {
        let mut rung = None;
        let refusal = store.local().write(|tx| {
            let agent = self.event.check_in(tx)?;
            // Another hook may have prolonged a turn that Pact saw end.
            if agent.presence == Presence::Idle {
                agents::set_presence(tx, agent.id, Presence::Working)?;
            }
            let refusal = self.refusal(store, tx, &agent, &self.places[index], policy, notes)?;
            if refusal.is_some() || round == Round::Rehearsal {
                return Ok(refusal);
            }
            notes.extend(self.admit(tx, &agent, index)?);
            if self.event.reaches_model() {
                notes.extend(notices::take(tx, &agent)?);
                rung = agent.notified.then_some(agent);
            } else {
                notes.drain(..).try_for_each(|note| notices::post(tx, agent.id, &note))?;
            }
            Ok(None)
        })?;
        notes.extend(rung.and_then(|agent| doorbell::mail(store, &agent)));
        Ok(refusal)
    }

    /// The rules, in order: what no agent may do, then writes to files, then git.
    fn refusal(
        &self,
        store: &Store,
        tx: &Tx<Local>,
        agent: &Agent,
        place: &Place,
        policy: &Policy,
        notes: &mut Vec<String>,
    ) -> Result<Option<Error>> {
        if let Some(refusal) = place.forbidden.clone().or_else(|| self.misuse_of_pact()) {
            log::add(tx, &agent.name, Logged::Denied, &self.call.tool, &refusal.message)?;
            return Ok(Some(refusal));
        }
        match writes::refusal(tx, agent, place, policy, notes)? {
            None => git::refusal(store, tx, agent, &place.steps, &self.effects.writes, notes),
            refusal => Ok(refusal),
        }
    }

    fn misuse_of_pact(&self) -> Option<Error> {
        let calls = &self.effects.pact;
        let has = |call: &PactCall, word| call.args.iter().any(|arg| arg == word);
        if calls.iter().any(|call| has(call, "init") && has(call, "--remove")) {
            return Some(Error::refused(
                "only the human may remove Pact's hooks",
                "ask the user to run it in their own terminal",
            ));
        }
        calls.iter().any(|call| call.changes_identity).then(|| {
            Error::refused(
                "this command changes the variables that tell Pact who runs it, or in which team",
                "run `pact` with the environment that your shell has",
            )
        })
    }

    /// Takes the leases, and records the call for the check afterwards.
    fn admit(&self, tx: &Tx<Local>, agent: &Agent, index: usize) -> Result<Vec<String>> {
        let (place, repo) = (&self.places[index], tx.repo());
        let (mut notes, mut watch) = (Vec::new(), Watch::default());
        // Whatever a read-only role may write is ignored by git, and is not its to hold.
        for path in place.files.keys().filter(|_| !agent.role.is_read_only()) {
            notes.extend(automatic::take(tx, agent, path)?);
            watch.targets.push((path.clone(), Stamp::of(&repo.absolute(path))));
        }
        let unknown = !place.sweeps.is_empty()
            || place.steps.iter().any(|step| step.action.needs_check())
            || (index == 0 && self.effects.unknown);
        let kind = match (unknown, watch.targets.is_empty()) {
            (true, _) => CallKind::Unknown,
            (false, false) => CallKind::Write,
            (false, true) => CallKind::Read,
        };
        if index == 0 {
            watch.elsewhere = self.places[1..].iter().map(|place| place.repo.root().into()).collect();
        }
        if kind != CallKind::Read {
            watch.root = repo.root().into();
        }
        let misplaced = self.event.habits.hides_folder && matches!(self.call.action, Action::Shell(_));
        if unknown {
            after::prepare(tx, agent)?;
            watch.refreshed = true;
            watch.guards = repo.hook_settings().map(Into::into).collect();
        }
        if unknown || (kind == CallKind::Write && misplaced) {
            watch.mark = Some(after::mark(repo)?);
            watch.head_log = crate::git::reflog::end(repo);
        }
        let pact = self.effects.pact.iter().map(|call| call.args.clone()).collect();
        let call = Call {
            pact,
            watch,
            ..Call::new(agent.id, &after::call_id(&self.call.id, index), kind, repo, tx.now())
        };
        call.save(tx).map(|()| notes)
    }
}
