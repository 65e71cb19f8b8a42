//! A work tree with its databases.

use std::cell::OnceCell;

use crate::{Database, Local, Repo, Result, Schema, Team, Timestamp};

/// The store, as seen from one work tree.
pub struct Store {
    repo: Repo,
    local: Database<Local>,
    team: OnceCell<Database<Team>>,
}

impl Store {
    /// Opens the store, and creates or migrates it if need be.
    pub fn open(repo: Repo) -> Result<Self> {
        Ok(Self { local: Database::open(&repo, None)?, team: OnceCell::new(), repo })
    }

    /// Whether the team's database exists here, which a fresh clone's does not. Asking creates nothing.
    pub fn has_team(repo: &Repo) -> bool {
        repo.state_dir().join(Team::FILE).exists() || crate::link::is_on(repo)
    }

    /// The work tree.
    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// This machine's database.
    pub fn local(&self) -> &Database<Local> {
        &self.local
    }

    /// The team's database. It is opened on first use, since most hook calls never need it.
    pub fn team(&self) -> Result<&Database<Team>> {
        if let Some(team) = self.team.get() {
            return Ok(team);
        }
        let team = Database::open(&self.repo, self.local.fixed_time)?;
        Ok(self.team.get_or_init(|| team))
    }

    /// The time that a transaction begun now would have.
    pub fn now(&self) -> Timestamp {
        self.local.fixed_time.unwrap_or_else(Timestamp::now)
    }

    /// Stops the clock at `time`, so that expiry can be tested without sleeping.
    pub fn set_time(&mut self, time: Timestamp) {
        self.local.fixed_time = Some(time);
        if let Some(team) = self.team.get_mut() {
            team.fixed_time = Some(time);
        }
    }
}
