//! The `[review]` and `[gate]` tables: who may accept, and what needs no review.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Globs;

/// How far a reviewer must be from the proposer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Reviewer {
    /// Its model is another company's.
    #[default]
    OtherVendor,
    /// It is any session that is not an author.
    OtherSession,
}

/// The `[review]` table.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Review {
    /// Which agents may accept.
    pub reviewer: Reviewer,
}

/// The `[gate]` table.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    /// Files that may change without a record. The policy and the records never may.
    pub exempt: Globs,
}
