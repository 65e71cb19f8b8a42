//! Shell commands through the hook.

mod corpus;
mod fixture;
mod harmless;
mod writes;
