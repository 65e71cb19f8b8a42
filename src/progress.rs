//! What a person or an agent sees of long test runs, and Ctrl-C during them.

use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use pact_store::text::one_line;
use pact_store::{IoContext, Result};
use pact_verify::Watch;
use signal_hook::consts::TERM_SIGNALS;

/// Runs `work` with a spinner on a terminal, and with a line for each run elsewhere.
pub fn watched<T>(work: impl FnOnce(&Watch) -> Result<T>) -> Result<T> {
    let style =
        ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("the template is valid");
    let bar = ProgressBar::new_spinner().with_style(style);
    let progress = |text: &str| {
        if bar.is_hidden() {
            anstream::eprintln!("{}", one_line(text));
        } else {
            bar.set_message(one_line(text).into_owned());
            bar.enable_steady_tick(Duration::from_millis(100));
        }
    };
    let watch = Watch { stop: Arc::default(), progress: &progress };
    for signal in TERM_SIGNALS {
        signal_hook::flag::register(*signal, watch.stop.clone()).cannot("listen for", "Ctrl-C")?;
    }
    let result = work(&watch);
    bar.finish_and_clear();
    result
}
