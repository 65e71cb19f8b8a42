//! Harness events in, decisions out.
//!
//! ```text
//! payload → adapter → Event → Effects → rules, in one transaction → Decision → adapter → Reply
//! ```
//!
//! ```
//! let claude = &pact_hooks::ADAPTERS[0];
//! let event = pact_hooks::read(claude, &b"{\"cut off"[..]);
//! assert_eq!(pact_hooks::answer(claude, event.as_ref()).status, 2);
//! ```

pub mod doctor;
pub mod effect;
pub mod git;
pub mod install;
pub mod patch;
pub mod shell;

mod after;
mod answer;
mod doorbell;
mod event;
mod harnesses;
mod lifecycle;
mod rules;

pub use answer::{answer, gave_up, read};
pub use doorbell::{LISTEN, listen};
pub use harnesses::{ADAPTERS, Adapter, Reply};
