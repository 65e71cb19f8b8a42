//! The two databases and their numbered migrations.

/// What sets one database apart. A migration's number is its place in the list, from 1.
pub trait Schema {
    /// The file's name in the store's folder.
    const FILE: &str;
    /// The SQL that builds the tables.
    const MIGRATIONS: &[&str];
    /// Whether it is the team's: every commit must survive a power cut, and it may be a copy of a server's.
    const SHARED: bool;
    /// SQLite's page size in bytes.
    const PAGE_SIZE: u32;
    /// The size of the write-ahead log past which the last connection empties it, at the price of some syncs. A process
    /// that finds no other connection open replays the whole log before its first query.
    const WAL_LIMIT: u64;
}

/// This machine's state: agents, calls, leases, kept versions and the activity log.
///
/// Each hook call parses this schema and replays this write-ahead log, so the tables are few and
/// the pages small.
pub struct Local;

impl Schema for Local {
    const FILE: &str = "local.db";
    const MIGRATIONS: &[&str] =
        &[include_str!("../migrations/local/1_agents.sql"), include_str!("../migrations/local/2_leases.sql")];
    const SHARED: bool = false;
    const PAGE_SIZE: u32 = 1024;
    const WAL_LIMIT: u64 = 48 << 10;
}

/// The team's state: findings, messages, artifacts and verdicts.
pub struct Team;

impl Schema for Team {
    const FILE: &str = "team.db";
    const MIGRATIONS: &[&str] = &[
        include_str!("../migrations/team/1_journal.sql"),
        include_str!("../migrations/team/2_messages.sql"),
        include_str!("../migrations/team/3_artifacts.sql"),
        include_str!("../migrations/team/4_verdicts.sql"),
        include_str!("../migrations/team/5_machines.sql"),
    ];
    const SHARED: bool = true;
    const PAGE_SIZE: u32 = 4096;
    // One message and its delivery fill about 60 KB.
    const WAL_LIMIT: u64 = 128 << 10;
}
