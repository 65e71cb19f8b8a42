//! Starting other programs without being held up by them.

use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use super::platform;
use crate::span;

const POLL: Duration = Duration::from_millis(2);

/// Starts a program that outlives this one. A harness waits for its hook's pipes to close, and may
/// then kill the hook's process group, so it shares neither.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    platform::detach(command);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

/// How a program ends and what it prints on stdout. It is killed once `patience` has run out.
pub fn output_within(command: &mut Command, patience: Duration) -> io::Result<(ExitStatus, Vec<u8>)> {
    let began = Instant::now();
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (mut pipe, (sender, printed)) = (child.stdout.take().expect("it is piped"), mpsc::channel());
    thread::spawn(move || {
        let mut bytes = Vec::new();
        sender.send(pipe.read_to_end(&mut bytes).map(|_| bytes))
    });
    if let Ok(bytes) = printed.recv_timeout(patience) {
        while began.elapsed() < patience {
            match child.try_wait()? {
                Some(status) => return Ok((status, bytes?)),
                None => thread::sleep(POLL),
            }
        }
    }
    child.kill().and_then(|()| child.wait())?;
    Err(io::Error::new(io::ErrorKind::TimedOut, format!("it gave no answer in {}", span(patience))))
}
