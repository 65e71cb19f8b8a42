//! New files inherit the access list of the checkout.

use std::fs::{DirBuilder, Metadata, OpenOptions};
use std::sync::{Mutex, PoisonError};
use std::time::UNIX_EPOCH;

use super::{LastWords, Stamp};

pub fn private_dir() -> DirBuilder {
    DirBuilder::new()
}

pub fn private_file() -> OpenOptions {
    OpenOptions::new()
}

pub fn stamp(metadata: &Metadata) -> Stamp {
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    Stamp { changed: modified.unwrap_or_default().as_nanos() as i64, size: metadata.len(), inode: 0 }
}

/// Windows has no such bit.
pub fn is_executable(_: &Metadata) -> bool {
    false
}

/// Windows has no such bit.
pub fn set_executable(_: &std::fs::File, _: bool) -> std::io::Result<()> {
    Ok(())
}

/// Has the program outlive the console that starts it.
pub fn detach(command: &mut std::process::Command) {
    const DETACHED_PROCESS: u32 = 8;
    std::os::windows::process::CommandExt::creation_flags(command, DETACHED_PROCESS);
}

static WORDS: Mutex<Option<LastWords>> = Mutex::new(None);

/// Sets what [`set_deadline`] has this process say. With none, it goes on.
pub fn set_last_words(words: Option<LastWords>) {
    *WORDS.lock().unwrap_or_else(PoisonError::into_inner) = words;
}

/// Has this process end with its last words once `time` has passed.
pub fn set_deadline(time: std::time::Duration) {
    std::thread::spawn(move || {
        std::thread::sleep(time);
        if let Ok(Some(LastWords { stdout, stderr, status })) = WORDS.lock().as_deref() {
            let _ = std::io::Write::write_all(&mut std::io::stdout(), format!("{stdout}\n").as_bytes());
            let _ = std::io::Write::write_all(&mut std::io::stderr(), stderr.as_bytes());
            std::process::exit((*status).into());
        }
    });
}
