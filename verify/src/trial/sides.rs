//! Telling tests from code, and putting together the old code with the new tests.

use pact_store::policy::Globs;
use pact_store::{Error, Policy, RepoPath, Result};

use super::rust_items;
use crate::Break;
use crate::content::{Content, Files};

const TEST_FILES: &[&str] = &[
    "{test,tests,spec,testdata,test_data,fixtures,snapshots,__tests__,__mocks__,__fixtures__,__snapshots__}",
    "{test_*,*_test,test,tests,conftest}.py",
    "{*_test,*_tests,test,tests,test_*}.rs",
    "*_test.{go,c,cc,cpp,exs,dart,sh}",
    "{*.test,*.spec,*_test,*-test,test-*,test}.{js,jsx,mjs,cjs,ts,tsx,mts,cts}",
    "*{Test,Tests}.{java,kt,cs,php,swift}",
    "*_{spec,test}.rb",
    "*.{snap,bats}",
];

/// A change to be tried.
pub struct Change {
    /// The commit under it.
    pub base: String,
    /// The files of the uncommitted artifacts under it.
    pub below: Files,
    /// Its files as they were.
    pub before: Files,
    /// Its files as proposed.
    pub after: Files,
}

/// Tells tests and fixtures from code, by name.
pub fn test_filter(policy: &Policy) -> impl Fn(&RepoPath) -> bool {
    let usual = Globs::new(TEST_FILES).expect("the built-in patterns are valid");
    move |path| {
        (usual.matches(path) || policy.tests.files.matches(path)) && !policy.tests.not_files.matches(path)
    }
}

pub fn is_rust(path: &RepoPath) -> bool {
    path.as_str().ends_with(".rs")
}

/// The text of `path` among `files`. It is empty for a file that is absent or binary.
pub fn text<'a>(files: &'a Files, path: &RepoPath) -> &'a str {
    let content = files.get(path).and_then(Option::as_ref);
    content.and_then(|content| str::from_utf8(&content.bytes).ok()).unwrap_or_default()
}

impl Change {
    /// The files that add or change a test: those of `test_files` that remain, and Rust code files.
    pub fn changed_tests(&self, test_files: &[RepoPath]) -> Vec<RepoPath> {
        let holds_tests = |path: &&RepoPath| match test_files.contains(path) {
            true => self.after[*path].is_some(),
            false => {
                let (old, new) = (text(&self.before, path), text(&self.after, path));
                is_rust(path)
                    && (rust_items::has_new_tests(old, new) || rust_items::has_new_examples(old, new))
            }
        };
        self.after.keys().filter(holds_tests).cloned().collect()
    }

    /// What lies over the base on the new side.
    pub fn new_side(&self) -> Files {
        self.below.clone().into_iter().chain(self.after.clone()).collect()
    }

    /// What lies over the base on the old side, where only `kept` and Rust's test items are new.
    pub fn old_side(&self, kept: impl Fn(&RepoPath) -> bool) -> Files {
        let mut files = self.new_side();
        for (path, before) in self.before.iter().filter(|(path, _)| !kept(path)) {
            let mut old = before.clone();
            if let Some(old) = &mut old
                && is_rust(path)
                && let Ok(old_text) = str::from_utf8(&old.bytes)
                && let Some(grafted) = rust_items::with_tests_of(old_text, text(&self.after, path))
            {
                old.bytes = grafted.into();
            }
            files.insert(path.clone(), old);
        }
        files
    }
}

/// Words by which broken code would fail a test by itself.
const SELF_MADE_FAILURES: [&str; 3] = ["assert", "pytest.fail", "expect("];

/// `content` with the replacement made, in its code and never in its tests.
pub fn broken(content: &Content, Break { path, old, new }: &Break) -> Result<Content> {
    let wrong = |fault: String, cure| Err(Error::usage(format_args!("--break: {fault}"), cure));
    let text = str::from_utf8(&content.bytes).unwrap_or_default();
    let tests = if is_rust(path) { rust_items::test_ranges(text) } else { Vec::new() };
    let in_code = |at: &usize| !tests.iter().any(|test| test.start < at + old.len() && *at < test.end);
    let places: Vec<_> = text.match_indices(old.as_str()).map(|(at, _)| at).filter(in_code).collect();
    let count = |text: &str, word| text.to_lowercase().matches(word).count();
    match places[..] {
        _ if old == new => wrong("OLD and NEW are the same".into(), "make NEW give a wrong result"),
        _ if SELF_MADE_FAILURES.iter().any(|word| count(new, word) > count(old, word)) => wrong(
            "NEW holds an assertion, which would fail any test".into(),
            "make NEW give a wrong result, and let the test's assertion catch it",
        ),
        [at] => {
            let bytes = [&text[..at], new, &text[at + old.len()..]].concat().into();
            Ok(Content { mode: content.mode, bytes })
        }
        [] => wrong(format!("the code of {path} does not hold {old:?}"), "copy OLD from the file, exactly"),
        _ => wrong(
            format!("{path} holds {old:?} {} times", places.len()),
            "make OLD longer, so that it is unique",
        ),
    }
}

/// Small changes that keep most code compiling.
const MUTATIONS: &[(&str, &str)] = &[
    (" === ", " !== "),
    (" !== ", " === "),
    (" == ", " != "),
    (" != ", " == "),
    (" <= ", " > "),
    (" >= ", " < "),
    (" < ", " >= "),
    (" > ", " <= "),
    (" * ", " + "),
    (" + ", " - "),
    (" - ", " + "),
    (" / ", " * "),
    (" && ", " || "),
    (" and ", " or "),
    ("true", "false"),
    ("True", "False"),
    ("false", "true"),
    ("False", "True"),
    (" 0", " 1"),
    (" 1", " 2"),
];

/// A break to start from: a mutation of the first added line of `code` that allows one.
pub fn suggest_break<'a>(change: &Change, code: impl IntoIterator<Item = &'a RepoPath>) -> Option<Break> {
    let suggest = |path: &RepoPath| {
        let content = change.after.get(path)?.as_ref()?;
        let before: std::collections::HashSet<_> =
            text(&change.before, path).lines().map(str::trim).collect();
        let is_unfit = |line: &str| {
            line.starts_with(['#', '/', '*', '"', '\''])
                || line.contains("import ")
                || line.contains("assert")
        };
        let added = text(&change.after, path).lines().map(str::trim);
        let added = added.filter(|line| !before.contains(line) && !is_unfit(line) && line.len() <= 120);
        let mutations = added.filter_map(|line| {
            let (from, to) = MUTATIONS.iter().find(|(from, _)| line.contains(from))?;
            Some(Break { path: path.clone(), old: line.into(), new: line.replacen(from, to, 1) })
        });
        mutations.take(20).find(|candidate| broken(content, candidate).is_ok())
    };
    code.into_iter().find_map(suggest)
}
