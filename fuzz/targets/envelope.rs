//! An envelope that is read is stored as text, and must come back the same.
#![no_main]

use pact_talk::Envelope;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(envelope) = text.parse::<Envelope>() {
        assert_eq!(envelope.to_string().parse(), Ok(envelope));
    }
});
