//! The files that a patch in Codex's `apply_patch` format changes.

use std::path::Path;

use pact_store::{Error, Result};

use crate::effect::{Access, Links, Target, Write};

/// The writes of the patch in `text`, whose relative paths start at `cwd`.
///
/// # Errors
/// Text that holds no patch cannot be judged.
pub fn writes(text: &str, cwd: &Path) -> Result<Vec<Write>> {
    let write = |(name, access, links)| Write { target: Target::File(cwd.join::<&str>(name), links), access };
    Ok(changes(text)?.into_iter().map(write).collect())
}

/// Each path in the patch as it is spelt, and what happens to it.
///
/// A patch that Codex will reject half way has already written its earlier files, so a fault in
/// the envelope does not hide any header.
pub(crate) fn changes(text: &str) -> Result<Vec<(&str, Access, Links)>> {
    let mut changes: Vec<(&str, Access, Links)> = Vec::new();
    let (mut begun, mut updating) = (false, false);
    for line in text.lines() {
        // Inside an update, an indented header is a line of context.
        let line = if updating { line.trim_end() } else { line.trim() };
        begun |= line == "*** Begin Patch";
        let Some((header, name)) = line.strip_prefix("*** ").and_then(|line| line.split_once(": ")) else {
            continue;
        };
        let (access, links) = match header {
            "Add File" | "Move to" => (Access::Replace, Links::Follow),
            "Delete File" => (Access::Replace, Links::Keep),
            "Update File" => (Access::Edit, Links::Follow),
            _ => continue,
        };
        if let ("Move to", true, Some(source)) = (header, updating, changes.last_mut()) {
            let (moved, ..) = *source;
            *source = (moved, Access::Replace, Links::Keep);
        }
        updating = matches!(header, "Update File" | "Move to");
        changes.push((name, access, links));
    }
    if !begun && changes.is_empty() {
        return Err(Error::undecided(
            "the text given to apply_patch holds no patch",
            "start it with `*** Begin Patch` and name each file in a header such as `*** Update File: PATH`",
        ));
    }
    Ok(changes)
}
