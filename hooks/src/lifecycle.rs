//! Every event but the one before a call: calls end, turns end, sessions come and go.

use std::time::Duration;

use pact_lease::{lifetime, waits};
use pact_store::agents::Presence;
use pact_store::calls::{self, Call, CallKind};
use pact_store::{Agent, Links, Repo, Result, Store, agents, notices, resolve};

use crate::after::{self, Ending};
use crate::effect::Target;
use crate::event::{Action, Decision, Event, Moment, ToolCall};
use crate::{doorbell, harnesses};

/// A command that has run this long is looked at between other calls, since it may never report.
const SLOW: Duration = Duration::from_secs(30);
/// A command that may have been left running is watched for this long.
const WATCHED_FOR: Duration = Duration::from_secs(4 * 3600);

/// What an event means for one open call: how it ended, and whether it stays open.
type Fate = Option<(Ending, bool)>;

pub fn handle(event: &Event, home: Repo) -> Result<Decision> {
    if let Moment::SettingsChange(file) = &event.moment {
        return Ok(
            harnesses::still_guards(&home, file).map_or_else(Decision::Deny, |()| Decision::Pass(Vec::new()))
        );
    }
    let store = Store::open(home)?;
    let (agent, due) = store.local().write(|tx| {
        let agent = event.check_in(tx)?;
        let mut due = Vec::new();
        for call in calls::open(tx, agent.id)? {
            match fate(event, &call, tx.now().since(call.started)) {
                Some(_) if call.kind == CallKind::Read && call.watch.elsewhere.is_empty() => {
                    call.finish(tx)?
                }
                Some(fate) => due.push((call, fate)),
                None => {}
            }
        }
        waits::ring(tx)?;
        Ok((agent, due))
    })?;

    let mut notes = Vec::new();
    for (call, (ending, stays_open)) in &due {
        notes.extend(check_everywhere(&store, event, call, *ending, *stays_open)?);
    }
    if let Moment::BatchDone(calls) = &event.moment {
        notes.extend(after::adopt_hook_changes(&store, &agent, &written_by(&store, calls))?);
    }
    if matches!(event.moment, Moment::After(..)) && due.is_empty() && !agent.notified {
        return Ok(Decision::Pass(notes));
    }
    conclude(&store, event, &agent, notes)
}

fn fate(event: &Event, call: &Call, age: Duration) -> Fate {
    let in_background = call.kind == CallKind::Background;
    let lingers = event.habits.leaves_commands_running && call.kind != CallKind::Write && age < WATCHED_FOR;
    let late = Ending::Seen { wrote: false, took: None };
    let is = |id: &Option<String>| id.as_ref() == Some(&call.id);
    match &event.moment {
        Moment::After(done, outcome) if done.id == call.id => {
            let is_file_tool =
                matches!(&done.action, Action::Patch(_) | Action::Known(_)) && call.kind == CallKind::Write;
            Some((
                Ending::Seen { wrote: is_file_tool && !outcome.failed, took: outcome.took },
                outcome.in_background,
            ))
        }
        Moment::After(done, _) if is(&done.replaces) => Some((late, false)),
        Moment::After(..) if in_background || (call.kind == CallKind::Unknown && age > SLOW) => {
            Some((Ending::Running, false))
        }
        Moment::BatchDone(done) if !in_background && done.iter().any(|done| done.id == call.id) => {
            Some((Ending::NeverRan, false))
        }
        Moment::Prompt { finished } if is(finished) => Some((late, false)),
        Moment::Prompt { .. } | Moment::Stop { .. } if lingers && in_background => {
            Some((Ending::Running, true))
        }
        Moment::Prompt { .. } | Moment::Stop { background: true, .. }
            if in_background && age < WATCHED_FOR =>
        {
            Some((Ending::Running, true))
        }
        Moment::Stop { .. } if in_background => Some((late, false)),
        Moment::Prompt { .. } | Moment::Stop { .. } => Some((Ending::Unseen, lingers)),
        Moment::SubagentStop | Moment::SessionEnd { .. } => Some((Ending::Unseen, in_background)),
        _ => None,
    }
}

/// Checks a call in each work tree that it wrote in.
fn check_everywhere(
    home: &Store,
    event: &Event,
    call: &Call,
    ending: Ending,
    stays_open: bool,
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for (index, root) in [&call.watch.root].into_iter().chain(&call.watch.elsewhere).enumerate() {
        let is_home = root == home.repo().root() || root.as_os_str().is_empty();
        let other = Repo::guarding(root)
            .filter(|repo| !is_home && repo.root() == root)
            .map(Store::open)
            .transpose()?;
        let store = other.as_ref().unwrap_or(home);
        let part = store.local().read(|tx| {
            let id = event.subagent.as_ref().unwrap_or(&event.session);
            let Some(agent) = agents::of_session(tx, event.harness, id)? else { return Ok(None) };
            Ok(calls::get(tx, agent.id, &after::call_id(&call.id, index))?.map(|part| (agent, part)))
        })?;
        match part {
            // The call has deleted its work tree.
            Some((_, part)) if !is_home && other.is_none() => store.local().write(|tx| part.finish(tx))?,
            Some((agent, part)) => notes.extend(after::check(store, &agent, &part, ending, stays_open)?),
            None => {}
        }
    }
    Ok(notes)
}

/// The files that the file tools among `calls` name.
fn written_by(store: &Store, calls: &[ToolCall]) -> Vec<pact_store::RepoPath> {
    let writes = calls.iter().filter_map(|call| match &call.action {
        Action::Known(effects) => Some(&effects.writes),
        _ => None,
    });
    let files = writes.flatten().filter_map(|write| match &write.target {
        Target::File(file, _) => store.repo().relative(&resolve(file, Links::Follow)),
        Target::Among(..) => None,
    });
    files.collect()
}

/// Moves the session on, and collects what waits for the agent.
fn conclude(store: &Store, event: &Event, agent: &Agent, mut notes: Vec<String>) -> Result<Decision> {
    if let Moment::Stop { resumable: true, .. } = event.moment {
        let urgent = doorbell::before_stopping(store, agent)?;
        if !urgent.is_empty() {
            return Ok(Decision::Resume(urgent));
        }
    }
    let rung = store.local().write(|tx| {
        match event.moment {
            Moment::SessionStart { .. } => lifetime::sweep(tx)?,
            Moment::Prompt { .. } => agents::set_presence(tx, agent.id, Presence::Working)?,
            Moment::Stop { background, .. } => {
                agents::set_presence(tx, agent.id, Presence::Idle)?;
                if !background && agents::children(tx, agent.id)?.is_empty() {
                    lifetime::end_turn(tx, agent)?;
                }
            }
            Moment::SubagentStop => {
                let waiting = notices::take(tx, &agents::current(tx, agent)?)?;
                waiting.iter().try_for_each(|text| notices::post(tx, agent.family(), text))?;
                lifetime::depart(tx, agent)?;
            }
            Moment::SessionEnd { clearing: true } => {
                lifetime::end_turn(tx, agent)?;
                agents::set_presence(tx, agent.id, Presence::Clearing)?;
            }
            Moment::SessionEnd { clearing: false } => lifetime::depart(tx, agent)?,
            _ => {}
        }
        if !event.reaches_model() {
            notes.clear();
            return Ok(false);
        }
        let agent = agents::current(tx, agent)?;
        notes.splice(..0, notices::take(tx, &agent)?);
        Ok(agent.notified)
    })?;
    notes.extend(doorbell::moved_on(store, event, agent)?);
    notes.extend(rung.then(|| doorbell::mail(store, agent)).flatten());
    Ok(Decision::Pass(notes))
}
