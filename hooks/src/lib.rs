//! Harness events in, decisions out.

pub mod effect;
pub mod install;
