//! The one place where results and errors are printed.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use pact_store::text::printable;
use pact_store::{Error, IoContext, Kind, Result};
use serde::Serialize;
use serde_json::json;

/// What a command has to say, as text and as a JSON object.
pub trait Report: Serialize + Display {
    /// Why the command still counts as failed, for a check that reports what it found.
    fn failure(&self) -> Option<Error> {
        None
    }
}

/// Prints the report on stdout and any error on stderr. JSON output repeats the error under `error`.
pub fn finish(result: Result<impl Report>, as_json: bool) -> ExitCode {
    let failure = result.as_ref().map_or_else(|error| Some(error.clone()), Report::failure);
    let text = if as_json {
        let mut value = result.map_or_else(|_| json!({}), |report| json!(report));
        if let (Some(fields), Some(error)) = (value.as_object_mut(), &failure) {
            fields.insert("error".into(), json!(error));
        }
        format!("{value:#}\n")
    } else {
        result.map(|report| printable(&report.to_string()).into_owned()).unwrap_or_default()
    };
    end(print(text.as_bytes()).and(failure.map_or(Ok(()), Err)))
}

/// Prints the error, if any, of a command that has no report.
pub fn end(result: Result<()>) -> ExitCode {
    let Err(error) = result else {
        return ExitCode::SUCCESS;
    };
    let _ =
        writeln!(io::stderr(), "pact: {}\nnext: {}", printable(&error.message), printable(&error.next_step));
    ExitCode::from(match error.kind {
        Kind::Refused => 1,
        Kind::Usage => 2,
        Kind::Undecided => 3,
    })
}

/// Writes `bytes` to stdout as they are. A reader that has gone, like `head`, is not an error.
pub fn print(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.cannot("write", "the output"),
    }
}
