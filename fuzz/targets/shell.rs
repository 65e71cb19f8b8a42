//! Any command is analysed without a panic, in bounded time and memory. None is run.
#![no_main]

use std::sync::LazyLock;

use pact_store::Policy;

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("src")).unwrap();
    std::fs::write(folder.path().join("src/a.py"), "A = 1\n").unwrap();
    folder
});

/// A Rust program ignores this signal, which comes when git does not read all its input. libFuzzer does not.
#[expect(unsafe_code, reason = "the standard library cannot set it")]
fn ignore_closed_pipes() {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
}

libfuzzer_sys::fuzz_target!(init: ignore_closed_pipes(), |command: &str| {
    let _ = pact_hooks::shell::analyse(command, FOLDER.path(), &Policy::default());
});
