//! Bridges to other ways of talking. Each runs in the foreground, and can be killed at any moment:
//! a cursor moves only in or after the transaction that stores its message.

pub mod ping_pong;
pub mod telegram;

use std::fs::File;

use pact_store::{AgentId, Error, Harness, Name, Result, Sha256, Store, try_lock};

use crate::bell;
use crate::topic::Party;

/// How a bridge tells the person who started it what happens.
pub type Log<'a> = &'a (dyn Fn(&str) + Sync);

/// Keeps a second bridge off `what` for as long as the file is open.
fn own(store: &Store, what: &str) -> Result<File> {
    let lock = bell::folder(store.repo()).join(format!("bridge-{:.16}", Sha256::of(what)));
    try_lock(&lock)?.ok_or_else(|| {
        Error::refused(format_args!("another bridge already serves {what}"), "use that one, or stop it first")
    })
}

/// Someone beyond a bridge. No local agent can take a name with a bridge's prefix.
fn outsider(prefix: &str, name: &str) -> Result<Party> {
    let name: Name = format!("{prefix}{name}").parse()?;
    Ok(Party { id: AgentId::of(Harness::Script, name.as_str()), name, confirmed: false })
}
