//! Harness events in, decisions out.

pub mod effect;
