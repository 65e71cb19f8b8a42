//! What every other part of Pact stands on: the repository and its git, the policy, the two
//! databases, and the agents that use them.
//!
//! ```
//! use pact_store::{Harness, Repo, Sighting, Store, agents};
//!
//! let folder = tempfile::tempdir()?;
//! let store = Store::open(Repo::find_or_plain(folder.path())?)?;
//! let seen = Sighting::of(Harness::Claude, "session-1");
//! let agent = store.local().write(|tx| agents::check_in(tx, &seen))?;
//! assert_eq!(agent.name.as_str(), "claude");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod agents;
pub mod calls;
pub mod damage;
pub mod git;
pub mod heard;
pub mod input;
pub mod link;
pub mod log;
pub mod notices;
pub mod policy;
pub mod text;

mod caller;
mod db;
mod error;
mod harness;
mod hash;
mod os;
mod path;
mod repo;
mod schema;
mod store;
mod time;

pub use agents::{Agent, AgentId, Name, Role, Sighting, Vendor};
pub use caller::{Caller, Invocation, ToolUse};
pub use db::{Database, Tx};
pub use error::{Error, IoContext, Kind, Result};
pub use harness::{Harness, Traces};
pub use hash::{Hasher, Sha256};
pub use os::{
    LastWords, Listener, Process, Replacement, Stamp, create_private_dir, is_executable, output_within,
    set_deadline, set_last_words, spawn_detached, try_lock,
};
pub use path::{Links, RepoPath, resolve};
pub use policy::Policy;
pub use repo::Repo;
pub use schema::{Local, Schema, Team};
pub use store::Store;
pub use time::{Timestamp, parse_duration, span};
