//! The journal of findings: append-only, hash-chained, and counted by family.
//!
//! ```
//! use pact_journal::{Actor, Finding, Journal};
//! use pact_store::{Repo, Store};
//!
//! let folder = tempfile::tempdir()?;
//! let store = Store::open(Repo::find_or_plain(folder.path())?)?;
//! pact_journal::add(&store, Actor::Pact, Finding::new("Fake test", "passes on the old code")?)?;
//! assert_eq!(Journal::load(&store)?.families()[0].name.as_str(), "fake-test");
//! assert!(pact_journal::verify(&store)?.faults.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chain;
mod entry;
mod head;
mod index;
mod outbox;
mod transfer;
mod view;

pub use chain::{Check, Fault, follow, verify, verify_here};
pub use entry::{Actor, Amendment, Class, Finding, Status};
pub use outbox::{send, unsent};
use pact_store::{Caller, Error, Result, Store, Team, Tx, link};
pub use transfer::{Imported, adopt, export, import};
pub use view::{Correction, Family, Journal, Occurrence};

use crate::entry::{Entry, Event};

/// Adds a finding, and returns its number unless it has to wait for the team's server. It opens its
/// own team transaction, so call it outside one.
pub fn add(store: &Store, actor: Actor, finding: Finding) -> Result<Option<i64>> {
    let entry = |tx: &Tx<Team>| Entry::new(tx.now(), actor, Event::Finding(finding));
    if link::is_on(store.repo()) {
        return outbox::add(store, entry);
    }
    chain::extend(store, |tx| chain::append(tx, &entry(tx)?).map(Some))
}

/// Corrects finding `number` by a further entry. Anyone may add to a finding or mark it fixed;
/// changing what it says happened is for whoever wrote it, and for the human.
pub fn amend(store: &Store, caller: &Caller, number: i64, amendment: Amendment) -> Result<()> {
    if amendment == Amendment::default() {
        return Err(Error::usage(
            "nothing to amend",
            "give the new text, or an option such as --status fixed",
        ));
    }
    let author = Journal::load(store)?.finding(number)?.actor_id;
    if amendment.rewrites() && author != Some(caller.agent.id) {
        caller.require_human(&format!("rewrite or withdraw finding {number}, which another wrote"))?;
    }
    let event = Event::Amendment { finding: number, amendment };
    chain::extend(store, |tx| chain::append(tx, &Entry::new(tx.now(), Actor::Agent(&caller.agent), event)?))
        .map(drop)
}

/// Makes `classes`, with their families, part of the family of `into`.
pub fn merge(store: &Store, actor: Actor, classes: Vec<Class>, into: Class) -> Result<()> {
    let journal = Journal::load(store)?;
    if let Some(unknown) = classes.iter().find(|class| !journal.knows(class)) {
        return Err(Error::refused(
            format_args!("no finding has the class {unknown}"),
            "`pact journal families` lists the classes",
        ));
    }
    let event = Event::Merge { classes, into };
    chain::extend(store, |tx| chain::append(tx, &Entry::new(tx.now(), actor, event)?)).map(drop)
}

/// Trusts the journal as it now is, after its tail or its head file was lost, and records the loss.
pub fn reset_head(store: &Store, caller: &Caller) -> Result<()> {
    let Some(fault) = verify(store)?.faults.into_iter().find(Fault::is_of_head) else {
        return Ok(());
    };
    caller.require_human("accept the journal as it now is")?;
    add(store, Actor::Agent(&caller.agent), Finding::new("journal-head-reset", fault.to_string())?)?;
    store.team()?.write(|tx| head::write(tx.repo(), chain::last(tx)?))
}
