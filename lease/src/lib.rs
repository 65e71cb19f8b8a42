//! Leases, claims and kept versions.

/// What a call does to a file, which decides whose objection counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Git brings in committed content, as a pull does. It takes no lease.
    Arrive,
    /// Git stages or commits the file as it is. It takes no lease.
    Commit,
    /// Part of the file changes and the rest stays, as with `>>`, `sed -i` or `chmod`.
    Edit,
    /// The content is gone: it is overwritten whole, deleted, moved away or discarded.
    Replace,
}
