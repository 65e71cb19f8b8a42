//! Process groups, links and ownership on Unix.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use pact_store::Timestamp;
use rustix::process::{Pid, Signal, geteuid, kill_process, kill_process_group};

use crate::Mode;
use crate::content::Content;

/// A harness ends a slow command with SIGKILL, which Pact cannot catch. That closes this shell's
/// input, and it ends the group.
const KEEPER: &str = "trap '' TERM; read -r _; kill -TERM 0; sleep 2; kill -KILL 0";
const MARK: &str = "PACT_RUN";

/// The processes of one run. They are killed when it is dropped.
pub struct Group {
    keeper: Child,
    mark: String,
}

impl Group {
    pub fn new() -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", KEEPER]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let keeper = shell.process_group(0).spawn()?;
        Ok(Self { mark: format!("{}-{}", keeper.id(), Timestamp::now().millis()), keeper })
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.env(MARK, &self.mark).process_group(self.keeper.id() as i32).spawn()
    }

    /// Asks the processes to end. nextest then ends the groups that it made.
    pub fn interrupt(&self, _child: u32) {
        let _ = kill_process_group(Pid::from_child(&self.keeper), Signal::TERM);
    }

    /// Where there is a `/proc`, the processes that left the group still carry its mark.
    fn strays(&self) -> impl Iterator<Item = Pid> {
        let mark = format!("{MARK}={}", self.mark);
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let variables = fs::read(entry.path().join("environ")).ok()?;
            variables.split(|byte| *byte == 0).any(|variable| variable == mark.as_bytes()).then_some(pid)
        })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.keeper), Signal::KILL);
        self.strays().for_each(|pid| _ = kill_process(pid, Signal::KILL));
        let _ = self.keeper.wait();
    }
}

pub fn link(target: &Path, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

/// Creates the file or link `at`, where nothing is yet.
pub fn create(at: &Path, content: &Content) -> io::Result<()> {
    let mode = match content.mode {
        Mode::Link => return link(std::ffi::OsStr::from_bytes(&content.bytes).as_ref(), at),
        Mode::Submodule => return fs::create_dir(at),
        Mode::Executable => 0o777,
        Mode::File => 0o666,
    };
    OpenOptions::new().write(true).create_new(true).mode(mode).open(at)?.write_all(&content.bytes)
}

/// Whether `path` is a real folder of this user's, and not something that another put in its way.
pub fn is_own_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir() && found.uid() == geteuid().as_raw())
}
