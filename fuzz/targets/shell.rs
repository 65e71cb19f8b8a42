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

libfuzzer_sys::fuzz_target!(|command: &str| {
    let _ = pact_hooks::shell::analyse(command, FOLDER.path(), &Policy::default());
});
