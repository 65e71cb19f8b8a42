//! A terminal for a harness's interactive mode, the only one in which it can be idle.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;

use rustix::fs::{Mode, OFlags, open};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};

/// Gives `command` a terminal whose screen is copied to `log`, and returns its keyboard.
pub fn attach(command: &mut Command, mut log: File) -> File {
    let screen = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::grantpt(&screen).unwrap();
    pty::unlockpt(&screen).unwrap();
    tcsetwinsize(&screen, Winsize { ws_row: 50, ws_col: 160, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    let name = pty::ptsname(&screen, Vec::new()).unwrap();
    let end = || open(&name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty()).unwrap();
    command.stdin(end()).stdout(end()).stderr(end()).env("TERM", "xterm-256color");
    let mut screen = File::from(screen);
    let keyboard = screen.try_clone().unwrap();
    std::thread::spawn(move || {
        let mut bytes = [0; 16_384];
        while let Ok(count @ 1..) = screen.read(&mut bytes) {
            let _ = log.write_all(&bytes[..count]);
            // Codex asks where the cursor is, and waits for the answer.
            if bytes[..count].windows(4).any(|four| four == b"\x1b[6n") {
                let _ = screen.write_all(b"\x1b[1;1R");
            }
        }
    });
    keyboard
}
