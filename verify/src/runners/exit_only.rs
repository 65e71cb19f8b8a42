//! A command that Pact does not know, of which only the exit status counts.

use pact_store::policy::Runner;

use super::{Driver, Launch, Results, Stack, pytest};

pub const DRIVER: Driver = Driver {
    runner: Runner::ExitOnly,
    commands: &[],
    prepare: pytest::prepare,
    read,
    stack: Some(Stack::Python),
};

/// A wrapper such as `make test` may turn out to have run pytest, which then names its tests.
fn read(launch: &Launch, output: &str, results: &mut Results) {
    pytest::read(launch, output, results);
    results.nameless = !launch.report().exists() && !results.unbuilt;
}
