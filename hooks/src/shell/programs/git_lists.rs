//! The files that `git ls-files`, `diff --name-only`, `status` and `grep -l` name.
//!
//! They are told from git's index, since the analysis starts no process.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::UNIX_EPOCH;

use pact_store::{Links, Repo, resolve};

use super::search::{GREP_VALUES, Search, is_hidden};
use crate::effect::Filter;
use crate::shell::options::Options;
use crate::shell::sets::{FileSet, Origin};
use crate::shell::value::{UNKNOWN, is_known};
use crate::shell::{Shell, pattern};

/// The time (seconds and nanoseconds) and size that git last saw a file with.
type Seen = [u32; 3];

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Clean,
    Modified,
    Untracked,
}

impl Shell<'_> {
    pub(super) fn git_output(&mut self, arguments: &[String]) -> Option<String> {
        let (global, rest) = Options::leading(arguments, "-C -c");
        let (command, rest) = rest.split_first().filter(|_| !global.has("-C --git-dir --work-tree"))?;
        let cwd = self.scope.cwd.clone()?;
        let repo = Repo::find(&cwd).ok()?;
        self.spend(200);
        let rest = self.with_globs_listed(rest);
        let mut options = Options::parse(&rest, if command == "grep" { GREP_VALUES } else { "" });
        let (mut search, mut prefix) = (None, String::new());
        let states: &[State] = match command.as_str() {
            "rev-parse" if rest == ["--show-toplevel"] => {
                return Some(repo.root().to_str()?.to_owned() + "\n");
            }
            "ls-files" if options.has("-s -t -v -i -d -u --stage --ignored --deleted --unmerged") => {
                return None;
            }
            "ls-files" => {
                match (options.has("-m --modified"), options.has("-o --others"), options.has("-c --cached")) {
                    (_, true, true) => &[State::Clean, State::Modified, State::Untracked],
                    (true, true, _) => &[State::Modified, State::Untracked],
                    (false, true, _) => &[State::Untracked],
                    (true, false, false) => &[State::Modified],
                    _ => &[State::Clean, State::Modified],
                }
            }
            "grep" if options.has("-l --name-only --files-with-matches") => {
                search = Some(Search::parse("grep", &mut options)?);
                &[State::Clean, State::Modified]
            }
            // Files that differ only in the index or between commits are left to the check afterwards.
            "diff" if options.has("--name-only") && !options.has("--cached --staged") => {
                options.operands.retain(|operand| *operand != "HEAD");
                &[State::Modified]
            }
            "status" if options.has("-s --short --porcelain") => {
                prefix = format!(" {UNKNOWN} ");
                &[State::Modified, State::Untracked]
            }
            _ => return None,
        };
        let specs: Vec<String> =
            options.operands.iter().map(|spec| spec.trim_start_matches("./").into()).collect();
        if specs.iter().any(|spec| !is_known(spec) || spec.contains("..")) {
            return None;
        }
        let inside = resolve(&cwd, Links::Follow).strip_prefix(repo.root()).ok()?.to_owned();
        let (root, index) = (repo.root().to_owned(), repo.git_dir()?.join("index"));
        let index = LazyCell::new(move || read_index(&index));
        let holds = Filter::new(move |path| {
            let (from_root, file) = (inside.join(path), root.join(&inside).join(path));
            let state = match index.get(&from_root) {
                // What is hidden and untracked is mostly ignored too.
                None if is_hidden(&from_root) || !file.is_file() => return false,
                None => State::Untracked,
                Some(seen) if seen_now(&file) == Some(*seen) => State::Clean,
                Some(_) => State::Modified,
            };
            states.contains(&state)
                && is_specified(&specs, path)
                && search.as_ref().is_none_or(|search| search.finds_in(&file))
        });
        let set = FileSet { cwd: Rc::clone(&cwd), start: String::new(), holds, origin: Origin::AtMost };
        Some(prefix + &self.mark(set) + "\n")
    }
}

fn is_specified(specs: &[String], path: &Path) -> bool {
    let excluding = |spec: &String| {
        [":!", ":^", ":(exclude)"].iter().find_map(|it| spec.strip_prefix(it)).map(String::from)
    };
    let fits =
        |spec: &str| spec == "." || path.starts_with(spec) || pattern::matches(spec, &path.to_string_lossy());
    let mut wanted = specs.iter().filter(|spec| excluding(spec).is_none()).peekable();
    (wanted.peek().is_none() || wanted.any(|spec| fits(spec)))
        && !specs.iter().filter_map(excluding).any(|it| fits(&it))
}

fn seen_now(file: &Path) -> Option<Seen> {
    let found = file.symlink_metadata().ok()?;
    let time = found.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some([time.as_secs() as u32, time.subsec_nanos(), found.len() as u32])
}

/// The index does not say how long its hashes are: 20 bytes for SHA-1, 32 for SHA-256.
fn read_index(path: &Path) -> HashMap<PathBuf, Seen> {
    let bytes = fs::read(path).unwrap_or_default();
    index_entries(&bytes, 20).or_else(|| index_entries(&bytes, 32)).unwrap_or_default()
}

/// The layout is that of gitformat-index(5), versions 2 to 4.
fn index_entries(bytes: &[u8], hash_length: usize) -> Option<HashMap<PathBuf, Seen>> {
    let number = |at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
    let (version, count) = (number(4)?, number(8)?);
    let (mut entries, mut name, mut start) = (HashMap::new(), Vec::new(), 12);
    for _ in 0..count {
        let flags = number(start + 38 + hash_length)? & 0xffff;
        let mut at = start + 42 + hash_length + if flags & 0x4000 == 0 { 0 } else { 2 };
        let mut dropped = name.len();
        if version == 4 {
            dropped = usize::from(bytes.get(at)? & 0x7f);
            while bytes.get(at)? & 0x80 != 0 {
                at += 1;
                dropped = (dropped.checked_add(1)? << 7) | usize::from(bytes.get(at)? & 0x7f);
            }
            at += 1;
        }
        let length = bytes.get(at..)?.iter().position(|byte| *byte == 0)?;
        name.truncate(name.len().checked_sub(dropped)?);
        name.extend(&bytes[at..at + length]);
        if name.len().min(0xfff) != (flags & 0xfff) as usize {
            return None;
        }
        let seen = [number(start + 8)?, number(start + 12)?, number(start + 36)?];
        entries.insert(String::from_utf8_lossy(&name).into_owned().into(), seen);
        let size = at + length + 1 - start;
        start += if version == 4 { size } else { size.next_multiple_of(8) };
    }
    Some(entries)
}
