//! The link to a server that holds the team's state.
//!
//! The team's database here is then a copy. A write takes the server's lock, runs on the copy once
//! that is up to date, and counts when the server has committed the rows that it changed. Only the
//! relay talks to the server; everything else talks to the relay, through files.

pub mod copy;
pub mod mailbox;
mod rows;

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

pub use rows::Row;
use serde::{Deserialize, Serialize};

use crate::{Error, IoContext, Repo, Result, Timestamp, os};

/// The variable that gives the server's URL.
pub const URL_VARIABLE: &str = "PACT_DATABASE_URL";

static PART: OnceLock<Part> = OnceLock::new();

/// How a process that is not a plain command uses the link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// It reads the copy as it is, and a write that needs the server fails.
    Hook,
    /// It never starts a relay.
    Relay,
}

/// The files in the relay's folder.
#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum File {
    /// The URL given to `pact connect`.
    Url,
    /// This store's name in the team, from when it joined.
    Host,
    /// The relay's last [`Health`].
    Health,
    /// Locked by the relay while it runs.
    Running,
    /// Locked by the process whose turn it is to ask the relay.
    Turn,
    /// That process's question.
    Question,
    /// The relay's answer.
    Answer,
}

impl File {
    /// Where it is.
    pub fn path(self, repo: &Repo) -> PathBuf {
        folder(repo).join(<&str>::from(self))
    }

    /// Replaces it in one step. Only its owner can read it.
    pub fn write(self, repo: &Repo, bytes: &[u8]) -> Result<()> {
        os::Replacement::in_store(&self.path(repo), bytes)?.commit()
    }

    /// Opens it for locking.
    pub fn open(self, repo: &Repo) -> Result<fs::File> {
        os::create_private_dir(&folder(repo))?;
        let path = self.path(repo);
        fs::File::options().create(true).append(true).read(true).open(&path).cannot("open", &path)
    }

    /// Whether a process has it locked.
    pub fn is_locked(self, repo: &Repo) -> bool {
        fs::File::open(self.path(repo)).is_ok_and(|file| file.try_lock_shared().is_err())
    }
}

/// Whether the relay reaches the server.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Health {
    /// The server and the team, without the password.
    pub server: String,
    /// When the copy was last known to be up to date.
    pub contact: Option<Timestamp>,
    /// Why it is not now.
    pub fault: Option<Error>,
}

impl Health {
    /// One line: the server, or how stale the copy is and why.
    pub fn describe(&self, now: Timestamp) -> String {
        let Some(fault) = &self.fault else { return format!("connected to {}", self.server) };
        let age = self.contact.map(|contact| format!(" by up to {}", crate::span(now.since(contact))));
        format!("the copy of the team's state is stale{}: {fault}", age.unwrap_or_default())
    }
}

/// The relay's folder.
pub fn folder(repo: &Repo) -> PathBuf {
    repo.state_dir().join("relay")
}

/// The URL in the environment.
pub fn url_from_environment() -> Option<String> {
    env::var(URL_VARIABLE).ok().map(|url| url.trim().into()).filter(|url: &String| !url.is_empty())
}

/// The server's URL, which may hold a password.
pub fn url(repo: &Repo) -> Option<String> {
    url_from_environment().or_else(|| fs::read_to_string(File::Url.path(repo)).ok())
}

/// Whether the team's state is on a server.
pub fn is_on(repo: &Repo) -> bool {
    url_from_environment().is_some() || [File::Host, File::Url].iter().any(|file| file.path(repo).exists())
}

/// This store's name in the team, once it has joined.
pub fn host(repo: &Repo) -> Option<String> {
    fs::read_to_string(File::Host.path(repo)).ok()
}

/// How the link is doing, if there is one.
pub fn health(repo: &Repo) -> Option<Health> {
    let stored = fs::read(File::Health.path(repo)).ok().and_then(|json| serde_json::from_slice(&json).ok());
    let mut health =
        stored.unwrap_or(Health { server: "the team's server".into(), contact: None, fault: None });
    if !File::Running.is_locked(repo) {
        health.fault = Some(not_running(repo));
    }
    is_on(repo).then_some(health)
}

/// Says, once, which part this process plays.
pub fn play(part: Part) {
    let _ = PART.set(part);
}

fn plays(part: Part) -> bool {
    PART.get() == Some(&part)
}

/// A relay started in Codex's sandbox would have no network. The hook starts one from outside.
fn is_sandboxed() -> bool {
    env::var_os("CODEX_SANDBOX_NETWORK_DISABLED").is_some()
}

/// Starts the relay, if there is a link and none is running. Returns whether one was missing.
pub fn start_relay(repo: &Repo) -> bool {
    let missing = is_on(repo) && !File::Running.is_locked(repo);
    if missing && !is_sandboxed() && !plays(Part::Relay) && url(repo).is_some() {
        let pact = env::current_exe().unwrap_or_default().with_file_name("pact");
        let mut command = Command::new(pact.with_extension(env::consts::EXE_EXTENSION));
        if let Ok(mut relay) = os::spawn_detached(command.arg("relay").current_dir(repo.main_root())) {
            std::thread::spawn(move || relay.wait());
        }
    }
    missing
}

fn not_running(repo: &Repo) -> Error {
    let next_step = match url(repo) {
        Some(_) => "run `pact relay` outside any sandbox".into(),
        None => format!("set {URL_VARIABLE}, or run `pact connect URL` or `pact disconnect`"),
    };
    Error::undecided("the relay to the team's server is not running", next_step)
}
