//! A command that Pact does not know, of which only the exit status counts.

use super::{Launch, Results, pytest};

/// A wrapper such as `make test` may turn out to have run pytest, which then names its tests.
pub fn read(launch: &Launch, output: &str, results: &mut Results) {
    pytest::read(launch, output, results);
    results.nameless = !launch.report().exists() && !results.unbuilt;
}
