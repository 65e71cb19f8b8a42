//! The append-only journal of findings.
