//! The hook from end to end: a payload in, a reply out, and never a crash.

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use pact_store::{Error, IoContext, Links, Repo, Result, link, resolve};

use crate::event::{Decision, Event, Moment};
use crate::harnesses::{Adapter, Reply};
use crate::{doorbell, lifecycle, rules};

/// A post event can hold a file twice over.
const MAX_PAYLOAD_BYTES: u64 = 64 << 20;

/// Reads one event.
pub fn read(adapter: &Adapter, input: impl Read) -> Result<Event> {
    let mut bytes = Vec::with_capacity(8 << 10);
    input.take(MAX_PAYLOAD_BYTES + 1).read_to_end(&mut bytes).cannot("read", "the hook's payload")?;
    if bytes.len() as u64 > MAX_PAYLOAD_BYTES {
        let cause = format!("the hook's payload is larger than {} MB", MAX_PAYLOAD_BYTES >> 20);
        return Err(Error::undecided(cause, "write the file in smaller pieces"));
    }
    without_panic(|| (adapter.parse)(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}')))
}

/// Decides on an event, and words the reply. A payload that could not be read may hide a write,
/// so it is denied.
pub fn answer(adapter: &Adapter, event: Result<&Event, &Error>) -> Reply {
    let decision = match event {
        Ok(event) => without_panic(|| decide(event)).unwrap_or_else(|error| undecided(event, error)),
        Err(error) => Decision::Deny(error.clone()),
    };
    // The sender is not always the harness whose settings started the hook.
    let sender = event.ok().and_then(|event| Adapter::of(event.harness));
    (sender.unwrap_or(adapter).reply)(event.ok(), &decision)
}

fn decide(event: &Event) -> Result<Decision> {
    let home = home(event);
    home.iter().for_each(|repo| _ = link::start_relay(repo));
    // `pact init` makes the store's folder.
    let was_deleted =
        home.as_ref().is_some_and(|repo| !repo.state_dir().exists() && repo.hook_settings().next().is_some());
    let mut decision = dispatch(event, home)?;
    if was_deleted && let Decision::Pass(notes) = &mut decision {
        notes.push(
            "the store is new: the old one is gone, with its leases, messages and journal. Tell the user."
                .into(),
        );
    }
    Ok(decision)
}

fn dispatch(event: &Event, home: Option<Repo>) -> Result<Decision> {
    match (&event.moment, home) {
        (Moment::Ignored, _) => Ok(Decision::Pass(Vec::new())),
        (Moment::Before(call), home) => rules::before(event, call, home),
        (Moment::FileChanged(file), Some(home)) => doorbell::file_changed(event, file, home),
        (_, Some(home)) => lifecycle::handle(event, home),
        (Moment::After(call, _), None) => match rules::first_place(event, call)? {
            Some(place) => lifecycle::handle(event, place),
            None => Ok(Decision::Pass(Vec::new())),
        },
        (_, None) => Ok(Decision::Pass(Vec::new())),
    }
}

/// The work tree that the agent is in. A command may be sent to run outside it, but the hook's own
/// folder is the session's.
pub(crate) fn home(event: &Event) -> Option<Repo> {
    let guarding = |folder: PathBuf| Repo::guarding(&resolve(&folder, Links::Follow));
    guarding(event.cwd.clone()).or_else(|| guarding(std::env::current_dir().ok()?))
}

/// When Pact cannot decide, known writes are denied and all else passes with the cause.
fn undecided(event: &Event, error: Error) -> Decision {
    let may_write = match &event.moment {
        Moment::Before(call) => {
            without_panic(|| rules::is_known_write(event, call, home(event))).unwrap_or(true)
        }
        _ => false,
    };
    if may_write {
        let message = format!("this write cannot be checked, so it is denied: {}", error.message);
        return Decision::Deny(Error { message, ..error });
    }
    Decision::Pass(vec![format!(
        "nothing is being checked, because {}. Tell the user: {}.",
        error.message, error.next_step
    )])
}

fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Error::undecided("Pact has met a bug of its own", "report it, with the call that set it off"))
    })
}

/// The reply when there is no time or memory left to decide.
pub fn gave_up(adapter: &Adapter, may_write: bool) -> Reply {
    let error = Error::undecided(
        "the hook ran out of time or memory before it could decide",
        "try again; if it keeps happening, the human runs `pact doctor`",
    );
    (adapter.reply)(
        None,
        &if may_write { Decision::Deny(error) } else { Decision::Pass(vec![error.message]) },
    )
}
