//! Bridges to other ways of talking. Each runs in the foreground, and can be killed at any moment:
//! a cursor moves only in or after the transaction that stores its message.

pub mod ping_pong;
pub mod telegram;

use std::fs::{File, TryLockError};

use pact_store::{AgentId, Error, Harness, IoContext, Name, Result, Sha256, Store, create_private_dir};

use crate::bell;
use crate::topic::Party;

/// How a bridge tells the person who started it what happens.
pub type Log<'a> = &'a (dyn Fn(&str) + Sync);

/// Keeps a second bridge off `what` for as long as the file is open. The system lets go when the
/// process dies, so nothing can go stale.
fn own(store: &Store, what: &str) -> Result<File> {
    let folder = bell::folder(store.repo());
    create_private_dir(&folder)?;
    let path = folder.join(format!("bridge-{:.16}", Sha256::of(what)));
    let file = File::create(&path).cannot("create", &path)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Error::refused(
            format_args!("another bridge already serves {what}"),
            "use that one, or stop it first",
        )),
        Err(TryLockError::Error(error)) => Err(error).cannot("lock", path),
    }
}

/// Someone beyond a bridge. No local agent can take a name with a bridge's prefix.
fn outsider(prefix: &str, name: &str) -> Result<Party> {
    let name: Name = format!("{prefix}{name}").parse()?;
    Ok(Party { id: AgentId::of(Harness::Script, name.as_str()), name, confirmed: false })
}
