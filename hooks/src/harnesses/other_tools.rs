//! MCP tools and others that Pact has never met, judged by their names and arguments.
//!
//! Only a plain verb of writing together with a local path makes a known write. Whatever is not
//! plainly a read is checked afterwards too.

use std::path::Path;

use pact_store::ToolUse;
use serde_json::{Map, Value};

use crate::effect::{Access, Effects, Filter, Links, PactCall, Target, Write};
use crate::event::Action;

const READS: &[&str] = &["describe", "find", "get", "grep", "list", "read", "search", "show", "view"];
const EDITS: &[&str] = &["append", "edit", "insert", "modify", "patch", "replace", "update"];
const REPLACES: &[&str] = &["create", "overwrite", "put", "save", "write"];
const REMOVES: &[&str] = &["delete", "move", "remove", "rename", "unlink"];
/// With one of these arguments, a path names a file on some server.
const REMOTE: &[&str] = &["bucket", "host", "owner", "project_id", "repo", "repository", "url"];
const PATHS: &[&str] = &["file", "filename", "filenames", "filepath", "files", "path", "paths"];
const SOURCES: &[&str] = &["from", "source", "src"];
const DESTINATIONS: &[&str] = &["dest", "destination", "dst", "target", "to"];

pub fn classify(tool: &str, input: &str, cwd: &Path) -> Action {
    pacts_own(tool, input).unwrap_or_else(|| guess(tool, input, cwd))
}

/// A tool of `pact mcp`, which learns from the hook who calls it. Harnesses put the server's name
/// before the tool's, and other servers have tools with "pact" in their names too.
fn pacts_own(tool: &str, input: &str) -> Option<Action> {
    let (server, name) = tool.split_at(tool.rfind("pact_")?);
    if !matches!(words(server).join(" ").as_str(), "pact" | "mcp pact") {
        return None;
    }
    let args = ToolUse::args(name, &serde_json::from_str(input).ok()?);
    Some(Action::Known(Effects {
        pact: vec![PactCall { args, changes_identity: false }],
        ..Effects::default()
    }))
}

fn guess(tool: &str, input: &str, cwd: &Path) -> Action {
    let name = words(tool.rsplit("__").next().unwrap_or(tool));
    let says = |verbs: &[&str]| name.iter().any(|word| verbs.contains(&word.as_str()));
    let (copies, removes) = (says(&["copy"]), says(REMOVES));
    let access = if says(EDITS) || says(&["lines", "symbol"]) { Access::Edit } else { Access::Replace };
    let writes = copies || removes || says(EDITS) || says(REPLACES);
    if name.first().is_some_and(|verb| READS.contains(&verb.as_str())) && !writes {
        return Action::Read;
    }

    let mut effects = Effects { unknown: true, ..Effects::default() };
    let input: Map<String, Value> = serde_json::from_str(input).unwrap_or_default();
    let dry = ["dryRun", "dry_run"].iter().any(|key| input.get(*key) == Some(&Value::Bool(true)));
    if !writes || dry || input.keys().any(|key| REMOTE.contains(&key.as_str())) {
        return Action::Known(effects);
    }
    for (key, value) in &input {
        let key = words(key);
        let is = |names: &[&str]| key.iter().any(|word| names.contains(&word.as_str()));
        let written = match (is(SOURCES), is(DESTINATIONS)) {
            (true, _) => says(&["move", "rename"]),
            (_, true) if copies || says(&["move", "rename"]) => true,
            _ => !copies && key.last().is_some_and(|word| PATHS.contains(&word.as_str())) && !is(&["name"]),
        };
        let paths = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        for path in paths.iter().filter_map(Value::as_str).filter(|path| written && !path.is_empty()) {
            let path = cwd.join(path.strip_prefix("file://").unwrap_or(path));
            let target = match (removes, path.is_dir()) {
                (true, true) if access == Access::Replace && !is(DESTINATIONS) => {
                    Target::Among(path, Filter::all())
                }
                (true, _) => Target::File(path, Links::Keep),
                (false, _) => Target::File(path, Links::Follow),
            };
            effects.writes.push(Write { target, access });
        }
    }
    Action::Known(effects)
}

/// The words of `snake_case`, `kebab-case` or `camelCase`, in lower case.
fn words(name: &str) -> Vec<String> {
    heck::ToSnakeCase::to_snake_case(name).split('_').map(Into::into).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_writes_the_local_paths_that_its_verb_applies_to() {
        for (tool, input, expected) in [
            ("mcp__fs__read_file", r#"{"path":"a"}"#, None),
            ("mcp__fs__put", r#"{"path":"a"}"#, Some(vec!["/r/a"])),
            ("mcp__fs__writeFile", r#"{"filePath":"/b","content":"c"}"#, Some(vec!["/b"])),
            ("mcp__fs__edit_file", r#"{"path":"a","dryRun":true}"#, Some(vec![])),
            ("mcp__fs__move_file", r#"{"source":"a","destination":"b"}"#, Some(vec!["/r/a", "/r/b"])),
            ("mcp__fs__copy_file", r#"{"source_path":"a","destination_path":"b"}"#, Some(vec!["/r/b"])),
            (
                "mcp__ide__replace_symbol_body",
                r#"{"name_path":"A/f","relative_path":"a"}"#,
                Some(vec!["/r/a"]),
            ),
            ("mcp__forge__create_or_update_file", r#"{"repo":"r","path":"a"}"#, Some(vec![])),
            ("mcp__fs__find_and_replace", r#"{"files":["a","b"]}"#, Some(vec!["/r/a", "/r/b"])),
            ("mcp__contracts__pact_write_file", r#"{"path":"a"}"#, Some(vec!["/r/a"])),
            ("mcp__lint__run", r#"{"path":"a"}"#, Some(vec![])),
        ] {
            let written = match classify(tool, input, Path::new("/r")) {
                Action::Known(effects) => Some(Vec::from_iter(effects.writes.into_iter().map(|write| {
                    let (Target::File(path, _) | Target::Among(path, _)) = write.target;
                    path
                }))),
                _ => None,
            };
            assert_eq!(written, expected.map(|paths| paths.into_iter().map(Into::into).collect()), "{tool}");
        }
    }
}
