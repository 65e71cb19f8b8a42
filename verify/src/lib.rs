//! Artifacts, red-first receipts, reviews and the gate.
