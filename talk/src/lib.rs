//! Typed messages between agents.
