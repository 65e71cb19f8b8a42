//! Harness events in, decisions out.

pub mod effect;
pub mod install;
pub mod patch;
pub mod shell;
