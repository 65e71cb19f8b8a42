//! Questions to the relay and its answers. They are files, since Codex's sandbox allows no socket.

use std::fs;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{File, Row, folder};
use crate::{Error, IoContext, Listener, Repo, Result, Sha256};

/// How long a relay may take to start.
const STARTING: Duration = Duration::from_secs(5);
/// How often a process that waits makes sure that the relay is still there.
const CHECK_EVERY: Duration = Duration::from_millis(200);

/// What the relay is asked to do.
#[derive(Debug, Serialize, Deserialize)]
pub enum Ask {
    /// Bring the copy up to date.
    CatchUp,
    /// Take the team's lock for this turn, and bring the copy up to date.
    Lock,
    /// Commit these rows, and give the lock back.
    Commit(Vec<Row>),
    /// Refuse if the server's rows of this table are not those of the copy.
    Compare(String),
    /// Send what is unsent, take this machine's agents and claims out of the team, and end.
    Leave,
}

/// One question.
#[derive(Debug, Serialize, Deserialize)]
pub struct Question {
    /// Tells it from every other.
    pub id: String,
    /// Is the same for the questions of one turn.
    pub turn: String,
    /// The hash of the asker's URL, if it could start a relay with that.
    pub url: Option<Sha256>,
    /// What it asks.
    pub ask: Ask,
}

/// A process's turn to ask. The relay gives the team's lock back when the turn ends.
pub struct Turn<'a> {
    repo: &'a Repo,
    id: String,
    asked: u32,
    answers: Listener,
    _lock: fs::File,
}

impl<'a> Turn<'a> {
    /// Waits for the turn.
    pub fn take(repo: &'a Repo) -> Result<Self> {
        if super::plays(super::Part::Hook) {
            return Err(Error::undecided(
                "the hook does not wait for the team's server",
                "run it as a command",
            ));
        }
        let lock = File::Turn.open(repo)?;
        lock.lock().cannot("lock", File::Turn.path(repo))?;
        let id = format!("{} {:?}", std::process::id(), std::time::SystemTime::now());
        Ok(Self { repo, id, asked: 0, answers: Listener::new(&folder(repo).join("answers"))?, _lock: lock })
    }

    /// Asks, and waits for the answer. The relay is started if need be.
    pub fn ask(&mut self, ask: Ask) -> Result<()> {
        self.asked += 1;
        let url = super::url(self.repo).filter(|_| !super::is_sandboxed()).map(Sha256::of);
        let question =
            Question { id: format!("{} {}", self.id, self.asked), turn: self.id.clone(), url, ask };
        let (began, mut posted) = (Instant::now(), false);
        loop {
            let missing = super::start_relay(self.repo);
            if missing && matches!(question.ask, Ask::Commit(_)) {
                return Err(unconfirmed("the relay has stopped"));
            }
            if missing && (began.elapsed() > STARTING || super::url(self.repo).is_none()) {
                return Err(super::not_running(self.repo));
            }
            if missing || !posted {
                post(self.repo, File::Question, "questions", &question)?;
                posted = true;
            }
            self.answers.wait(CHECK_EVERY);
            match take::<(String, Result<()>)>(self.repo, File::Answer) {
                Some((id, answer)) if id == question.id => return answer,
                _ => {}
            }
        }
    }
}

/// The relay's end.
pub struct Desk<'a> {
    repo: &'a Repo,
    questions: Listener,
}

impl<'a> Desk<'a> {
    /// Starts to listen.
    pub fn open(repo: &'a Repo) -> Result<Self> {
        Ok(Self { repo, questions: Listener::new(&folder(repo).join("questions"))? })
    }

    /// The next question, unless `timeout` passes or [`nudge`] is called first.
    pub fn next(&self, timeout: Duration) -> Option<Question> {
        let question = || take(self.repo, File::Question);
        question().or_else(|| self.questions.wait(timeout).then(question).flatten())
    }

    /// Answers the question with this id.
    pub fn answer(&self, id: &str, answer: Result<()>) -> Result<()> {
        post(self.repo, File::Answer, "answers", &(id, answer))
    }
}

/// Has the relay look for unsent changes now.
pub fn nudge(repo: &Repo) {
    Listener::rouse(&folder(repo).join("questions"));
}

/// The error for a commit that the server may or may not have made.
pub fn unconfirmed(cause: impl std::fmt::Display) -> Error {
    Error::undecided(
        format_args!("the team's server has not confirmed the change: {cause}"),
        "it may have been stored, so look with `pact status` or `pact topics` before you repeat it",
    )
}

fn post(repo: &Repo, file: File, bell: &str, letter: &impl Serialize) -> Result<()> {
    file.write(repo, &serde_json::to_vec(letter).expect("a letter has only string keys"))?;
    Listener::rouse(&folder(repo).join(bell));
    Ok(())
}

/// The file is moved first, so that a newer one is not deleted unread.
fn take<T: DeserializeOwned>(repo: &Repo, file: File) -> Option<T> {
    let taken = file.path(repo).with_extension("taken");
    fs::rename(file.path(repo), &taken).ok()?;
    let bytes = fs::read(&taken).ok()?;
    let _ = fs::remove_file(&taken);
    serde_json::from_slice(&bytes).ok()
}
