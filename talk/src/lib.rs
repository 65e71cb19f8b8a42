//! How agents talk: typed envelopes, topics that end, and a doorbell that costs no tokens.
//!
//! ```
//! use pact_store::{Caller, Repo, Store, agents};
//! use pact_talk::{Room, delivery};
//!
//! let folder = tempfile::tempdir()?;
//! let store = Store::open(Repo::find_or_plain(folder.path())?)?;
//! let agent = store.local().write(|tx| agents::script(tx, &"ci".parse()?))?;
//! let caller = Caller { agent, confirm: |_| Ok(()) };
//! Room::open(&store)?.say(&caller, "[ci->codex][build][status] green".parse()?)?;
//! let unread = store.team()?.read(|tx| delivery::unread(tx, &"codex".parse()?, 10))?;
//! assert_eq!(unread[0].envelope.to_string(), "[ci→codex][build][STATUS] green");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod bell;
pub mod bridge;
pub mod budget;
pub mod delivery;
pub mod message;
pub mod presence;
pub mod topic;

mod adoption;
mod announce;
mod envelope;
mod marks;
mod overview;
mod retention;
mod room;
mod verb;
mod versions;

pub use adoption::Adoption;
pub use announce::{Handed, Proposal, Verdict, telemetry};
pub use envelope::{Envelope, MAX_BYTES, To, TopicName};
pub use message::{Channel, Message, Origin};
pub use overview::{Member, Overview};
pub use room::{LONG_BODY, Room};
pub use verb::Verb;
