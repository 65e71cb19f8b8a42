//! Failures that only say that the old code lacked a name.

use pact_store::RepoPath;

use super::sides::{Change, text};
use crate::runners::Case;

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

/// Whether `case` failed only for want of something that the code among the change's files adds.
/// Old code that itself uses what is not there has a real fault, such as a forgotten import.
pub fn is_only_a_lack(case: &Case, in_code: bool, change: &Change, test_files: &[RepoPath]) -> bool {
    let code = || change.after.keys().filter(|path| !test_files.contains(path));
    let new_files = || code().filter(|path| change.before[*path].is_none());
    let gains = |count: &dyn Fn(&str) -> usize| {
        code().any(|path| count(text(&change.after, path)) > count(text(&change.before, path)))
    };
    let is_added = |name: &str| {
        gains(&|text| definitions(text, name))
            || new_files().any(|path| path.as_str().split(['/', '.']).any(|part| part == name))
    };
    let source = case.origin.as_ref().map_or("", |origin| &origin.line);
    // A wrong `None` is a real fault, whichever attribute was asked of it.
    let lines = || case.message.lines().filter(|line| !line.contains("'NoneType' object"));
    let mut names = lines().filter_map(|line| missing_name(line).or_else(|| undefined_holder(line, source)));
    if in_code {
        return names.any(|name| is_added(name) && !source.split(|c| !is_word(c)).any(|word| word == name));
    }
    let lacks_parameter = |line: &str| {
        let function = line.split_once("() ").filter(|(_, fault)| fault.contains(" positional argument"));
        let name = function.and_then(|(before, _)| before.rsplit(|c| !is_word(c)).next());
        // A method that had no `self` could not be called at all.
        name.is_some_and(|name| !gains(&|text| text.matches(&format!("def {name}(self")).count()))
    };
    let lacks_file = |line: &str| {
        line.contains("o such file or directory") && new_files().any(|path| line.contains(path.file_name()))
    };
    names.chain(probed_names(source)).any(is_added)
        || lines().any(|line| lacks_parameter(line) || lacks_file(line))
}

/// The member or class in `source` that JavaScript found undefined, though it names only what was read from it.
fn undefined_holder<'a>(line: &str, source: &'a str) -> Option<&'a str> {
    let read = line.split_once("of undefined (reading '")?.1.split('\'').next()?;
    let before = source.split_once(&format!(".{read}"))?.0;
    let (rest, name) = before.split_at(before.trim_end_matches(is_word).len());
    (!name.is_empty() && (rest.ends_with('.') || name.starts_with(char::is_uppercase))).then_some(name)
}

/// The members that `source` names, if it only asks whether something exists.
fn probed_names(source: &str) -> impl Iterator<Item = &str> {
    let probes = source.contains("hasattr(")
        || source.contains(".toBeDefined(")
        || (source.to_lowercase().contains("typeof") && source.contains("function"));
    source.split(['.', '\'', '"']).skip(1).filter_map(move |part| {
        let rest = part.trim_start_matches(is_word);
        let name = &part[..part.len() - rest.len()];
        (probes && !name.is_empty() && name != "function" && !rest.starts_with('(')).then_some(name)
    })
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
