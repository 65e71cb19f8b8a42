//! Pact's command line. The rules live in the workspace's libraries; this crate parses arguments,
//! prints reports and picks the exit status.

pub mod commands;
mod context;
mod output;
mod progress;
