//! A manifest has one spelling, since its hash names the artifact.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(manifest) = text.parse::<pact_verify::Manifest>() {
        assert_eq!(manifest.to_string(), text);
    }
});
