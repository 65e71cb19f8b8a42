//! One writer per file: leases, claims, who has uncommitted work where, and kept versions.
//!
//! ```
//! use pact_lease::{Access, Touch};
//! use pact_store::{Harness, Repo, Sighting, Store, agents};
//!
//! let folder = tempfile::tempdir()?;
//! let store = Store::open(Repo::find_or_plain(folder.path())?)?;
//! let edit = [Touch { path: "a.py".parse()?, access: Access::Edit }];
//! let objections = store.local().write(|tx| {
//!     let claude = agents::check_in(tx, &Sighting::of(Harness::Claude, "1"))?;
//!     let codex = agents::check_in(tx, &Sighting::of(Harness::Codex, "2"))?;
//!     pact_lease::automatic::take(tx, &claude, &edit[0].path)?;
//!     pact_lease::objections(tx, &codex, &edit)
//! })?;
//! assert_eq!(objections[0].owner.name.as_str(), "claude");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod automatic;
pub mod claims;
pub mod explicit;
pub mod lifetime;
pub mod protected;
pub mod restore;
pub mod roles;
pub mod team;
pub mod versions;
pub mod waits;
pub mod work;

mod blobs;
mod generated;
mod holders;
mod lease;
mod objection;
mod ownership;
mod scope;

pub use generated::is_lockfile;
pub use holders::{Held, Holdings, all_held, holders};
pub use lease::{Lease, LeaseKind};
pub use objection::{Access, Ground, Objection, Touch, objections, overwritten, refusal, refusal_if_any};
pub use ownership::{authors, others_files_within, own_files, watched_files, writers_since};
pub use scope::Scope;
