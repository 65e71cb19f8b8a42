//! Work as exact bytes: artifacts, the red-first receipts that test them, reviews and the gate.
//!
//! ```
//! use pact_store::Sha256;
//! use pact_verify::{Entry, Manifest, Mode, Version};
//!
//! let after = Some(Version { mode: Mode::File, sha256: Sha256::of("A = 1\n") });
//! let entry = Entry { path: "src/a.py".parse()?, before: None, after };
//! let manifest = Manifest::new("5f".repeat(20), Vec::new(), vec![entry]);
//! assert_eq!(manifest.sha256(), Sha256::of(manifest.to_string()));
//! # Ok::<(), pact_store::Error>(())
//! ```

pub mod artifacts;
pub mod checksum;
pub mod content;
pub mod gate;
pub mod proposal;
pub mod records;
pub mod reminder;
pub mod rerun;
pub mod review;
pub mod verdicts;

mod acceptance;
mod adoption;
mod manifest;
mod receipt;
mod runners;
mod trial;

pub use acceptance::{Acceptance, Independence};
pub use adoption::adopt;
pub use artifacts::{Artifact, Author};
pub use manifest::{Entry, Manifest, Mode, Version};
pub use receipt::{Break, Grade, Outcome, Receipt, Step, TestResult};
#[cfg(feature = "fuzz")]
pub use runners::fuzz::read_as_every_runner;
pub use trial::Watch;

/// `words` as one would type them in a shell.
pub fn shell_words(words: &[impl AsRef<str>]) -> String {
    let quote = |word: &str| shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), String::from);
    words.iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}
