//! Failures that only say that the old code lacked a name.

use pact_store::RepoPath;

use super::sides::{Change, text};

/// How Python and JavaScript say it. The name comes after these.
const BEFORE_NAME: [&str; 8] = [
    "has no attribute ",
    "does not have the attribute ",
    "cannot import name ",
    "No module named ",
    "unexpected keyword argument ",
    "Cannot find module ",
    "Failed to load url ",
    "does not provide an export named ",
];
/// The name comes before these.
const AFTER_NAME: [&str; 4] =
    [" is not a function", " is not a constructor", " is not defined", " does not exist"];

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// The name that `message` finds missing, if the code among the change's files adds it.
pub fn added_name<'a>(message: &'a str, change: &Change, test_files: &[RepoPath]) -> Option<&'a str> {
    let code = || change.after.keys().filter(|path| !test_files.contains(path));
    let is_added = |name: &&str| {
        let count = |files| code().map(|path| definitions(text(files, path), name)).sum::<usize>();
        let is_new_file = |path: &RepoPath| {
            change.before[path].is_none() && path.as_str().split(['/', '.']).any(|part| part == *name)
        };
        count(&change.after) > count(&change.before) || code().any(is_new_file)
    };
    // A wrong `None` is a real fault, whichever attribute was asked of it.
    message.lines().filter(|line| !line.contains("'NoneType' object")).filter_map(missing_name).find(is_added)
}

fn missing_name(line: &str) -> Option<&str> {
    let follows = BEFORE_NAME.iter().find_map(|words| line.split_once(words)?.1.split(' ').next());
    let phrase = follows.or_else(|| AFTER_NAME.iter().find_map(|words| Some(line.split_once(words)?.0)))?;
    let is_extension = |word: &str| matches!(word, "js" | "mjs" | "cjs" | "ts" | "jsx" | "tsx" | "json");
    phrase.rsplit(|c| !is_word(c) && c != '-').find(|word| !word.is_empty() && !is_extension(word))
}

/// How often `text` has `name` where it could be defined, which leaves out `value.name()` and a
/// plain use of `self.name`.
fn definitions(text: &str, name: &str) -> usize {
    let defines = |(at, _): &(usize, &str)| {
        let (before, after) = (&text[..*at], &text[at + name.len()..]);
        let is_assigned = after.trim_start().starts_with(['=', ':']) && !after.trim_start().starts_with("==");
        !before.ends_with(is_word) && !after.starts_with(is_word) && (!before.ends_with('.') || is_assigned)
    };
    text.match_indices(name).filter(defines).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_is_found_in_each_wording() {
        for line in [
            "AttributeError: module 'calc' has no attribute 'half'. Did you mean: 'calf'?",
            "ImportError: cannot import name 'half' from 'calc' (calc.py)",
            "ModuleNotFoundError: No module named 'calc.half'",
            "TypeError: add() got an unexpected keyword argument 'half'",
            "NameError: name 'half' is not defined",
            "TypeError: (0 , _calc.half) is not a function",
            "Error: Cannot find module '../lib/half.js' from 'a.test.js'",
        ] {
            assert_eq!(missing_name(line), Some("half"), "{line}");
        }
        assert_eq!(missing_name("assert 3 == 4"), None);
    }

    #[test]
    fn a_further_use_is_no_definition() {
        assert_eq!(definitions("x.strip(); self.strip == 1; stripped = 2", "strip"), 0);
        assert_eq!(definitions("def strip(): self.strip = 1", "strip"), 2);
    }
}
