//! Process trees and links on Windows.

use std::path::Path;
use std::process::{Child, Command};
use std::{fs, io};

use crate::Mode;
use crate::content::Content;

/// The processes of one run.
pub struct Group;

impl Group {
    pub fn new() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.spawn()
    }

    pub fn interrupt(&self, child: u32) {
        let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &child.to_string()]).output();
    }
}

pub fn link(target: &Path, at: &Path) -> io::Result<()> {
    if target.is_dir() {
        std::os::windows::fs::symlink_dir(target, at)
    } else {
        fs::copy(target, at).map(drop)
    }
}

/// Git for Windows also writes a link as a file that holds its target.
pub fn create(at: &Path, content: &Content) -> io::Result<()> {
    if content.mode == Mode::Submodule { fs::create_dir(at) } else { fs::write(at, &content.bytes) }
}

/// Each user has a temporary folder of their own.
pub fn is_own_folder(path: &Path) -> bool {
    path.is_dir()
}
