//! Shell commands through the hook.

mod corpus;
mod fixture;
mod harmless;
mod limits;
mod policy;
mod property;
mod writes;
