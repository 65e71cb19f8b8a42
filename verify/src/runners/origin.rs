//! Where a failure was raised, from a Python traceback or a JavaScript stack.

use std::fs;

use pact_store::RepoPath;

use super::Launch;

/// The innermost place of a failure that is the project's own.
#[derive(Debug)]
pub(crate) struct Origin {
    pub path: RepoPath,
    /// The text of that line.
    pub line: String,
}

/// The language of the call stack that a failure prints.
#[derive(Clone, Copy)]
pub enum Stack {
    Python,
    JavaScript,
}

/// The origin of the failure that printed `output`.
pub fn of(launch: &Launch, stack: Stack, output: &str) -> Option<Origin> {
    let own = |(file, number): (&str, &str)| {
        let file = launch.folder.join(file);
        let path = file.strip_prefix(launch.tree).ok()?.to_str()?.replace('\\', "/");
        if path.split('/').any(|part| matches!(part, "node_modules" | "site-packages")) {
            return None;
        }
        let at = number.parse::<usize>().ok()?.checked_sub(1)?;
        let line = fs::read_to_string(&file).ok()?.lines().nth(at)?.into();
        Some(Origin { path: path.parse().ok()?, line })
    };
    match stack {
        Stack::Python => output.lines().rev().filter_map(python_frame).find_map(own),
        Stack::JavaScript => output.lines().filter_map(javascript_frame).find_map(own),
    }
}

/// The file and line of `calc.py:2: NameError`, or of `File "calc.py", line 2, in add`.
fn python_frame(line: &str) -> Option<(&str, &str)> {
    match line.trim_start().strip_prefix("File \"") {
        Some(native) => native.split(", in ").next()?.split_once("\", line "),
        None => line.split_once(": ")?.0.rsplit_once(':'),
    }
}

/// The file and line of `at add (/app/calc.js:2:9)`, or of `at file:///app/calc.js:2:9`.
fn javascript_frame(line: &str) -> Option<(&str, &str)> {
    let frame = line.trim_start().strip_prefix("at ")?;
    let place = frame.split_once(" (").map_or(frame, |(_, place)| place);
    place.trim_start_matches("async ").trim_start_matches("file://").rsplit_once(':')?.0.rsplit_once(':')
}
