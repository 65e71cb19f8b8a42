//! Running a project's command so that nothing it starts outlives it.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use pact_store::{Error, IoContext, Result, span};

use super::os::Group;
use crate::runners::MAX_OUTPUT;

/// How often a wait looks at the clock and the stop flag.
pub const POLL: Duration = Duration::from_millis(50);
/// How long a runner gets to end its own children.
const GRACE: Duration = Duration::from_secs(2);

/// The caller's view of long runs, and its way to stop them.
pub struct Watch<'a> {
    /// Once set, as by Ctrl-C, the runs end and leave nothing behind.
    pub stop: Arc<AtomicBool>,
    /// Told what starts next.
    pub progress: &'a dyn Fn(&str),
}

impl Watch<'_> {
    pub(crate) fn check(&self) -> Result<()> {
        if self.stop.load(Relaxed) {
            return Err(Error::undecided("interrupted, so nothing was recorded", "run the command again"));
        }
        Ok(())
    }
}

/// How a command ended.
pub enum Ending {
    /// By itself, with this status. A signal counts as -1.
    Exited(i32),
    /// It did not start, or Pact ended it, for this reason.
    Cut(String),
}

/// Runs `command`, with both of its streams going to `log` in the order of writing.
pub fn run(mut command: Command, log: &Path, timeout: Duration, watch: &Watch) -> Result<Ending> {
    let file = File::create(log).cannot("create", log)?;
    command.stdin(Stdio::null()).stdout(file.try_clone().cannot("open", log)?).stderr(file);
    let group = Group::new().cannot("start", "sh")?;
    let mut child = match group.spawn(&mut command) {
        Ok(child) => child,
        Err(error) => {
            let program = command.get_program().display();
            return Ok(Ending::Cut(match error.kind() {
                io::ErrorKind::NotFound => format!("{program} is not installed"),
                _ => format!("{program} did not start: {error}"),
            }));
        }
    };
    let (id, started) = (child.id(), Instant::now());
    let (sender, ended) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait()));
    let reason = loop {
        match ended.recv_timeout(POLL) {
            _ if fs::metadata(log).is_ok_and(|log| log.len() > MAX_OUTPUT) => {
                break format!("the run printed more than {} MiB", MAX_OUTPUT >> 20);
            }
            Ok(status) => {
                return Ok(Ending::Exited(status.cannot("wait for", "the tests")?.code().unwrap_or(-1)));
            }
            Err(RecvTimeoutError::Disconnected) => break "the wait for the tests failed".into(),
            Err(_) if watch.check().is_err() => break String::new(),
            Err(_) if started.elapsed() > timeout => {
                break format!("the run timed out after {}", span(timeout));
            }

            Err(_) => {}
        }
    };
    group.interrupt(id);
    let _ = ended.recv_timeout(GRACE);
    drop(group);
    watch.check().map(|()| Ending::Cut(reason))
}
