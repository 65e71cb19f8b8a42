//! No text before a file's header hides that file.
#![no_main]

use pact_hooks::effect::Target;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let patch = format!("*** Begin Patch\n{text}\n*** Delete File: held\n*** End Patch");
    if let Ok(writes) = pact_hooks::patch::writes(&patch, "/repo".as_ref()) {
        assert!(
            writes
                .iter()
                .any(|write| matches!(&write.target, Target::File(path, _) if path.ends_with("held")))
        );
    }
});
