//! The top-level statements of a Python file, to tell which of its tests changed.

/// The test functions and classes that `new` adds or changes. `None` if others may be affected
/// too, because something that was there before changed, or a statement that is no definition.
pub fn changed_tests<'a>(old: &str, new: &'a str) -> Option<Vec<&'a str>> {
    let old = statements(old);
    let mut names = Vec::new();
    for statement in statements(new).iter().filter(|statement| !old.contains(statement)) {
        let is_import = ["import ", "from "].iter().any(|start| statement[0].starts_with(start));
        match name(statement) {
            Some(name) if name.starts_with("test") || name.starts_with("Test") => names.push(name),
            Some(added) if added.starts_with(char::is_lowercase) || added.starts_with('_') => {
                old.iter().all(|before| name(before) != Some(added)).then_some(())?;
            }
            None if is_import => {}
            _ => return None,
        }
    }
    Some(names).filter(|names| !names.is_empty())
}

/// Each statement's lines, with its decorators and without blank lines and comments.
fn statements(text: &str) -> Vec<Vec<&str>> {
    let (mut found, mut quote, mut is_decorated): (Vec<Vec<_>>, _, _) = (Vec::new(), None, false);
    for line in text.trim_start_matches('\u{feff}').lines() {
        let is_code = quote.is_none();
        if is_code && (line.trim().is_empty() || line.trim_start().starts_with('#')) {
            continue;
        }
        let starts = is_code && !line.starts_with([' ', '\t', ')', ']', '}']);
        match found.last_mut() {
            Some(last) if !starts || is_decorated => last.push(line),
            _ => found.push(vec![line]),
        }
        if starts {
            is_decorated = line.starts_with('@');
        }
        quote = open_quote(line, quote);
    }
    found
}

/// The triple quote that is open at the end of `line`, given the one that was at its start.
fn open_quote(mut line: &str, mut open: Option<&'static str>) -> Option<&'static str> {
    while let Some(first) = line.chars().next() {
        let mark =
            ["\"\"\"", "'''", "\"", "'"].into_iter().filter(|mark| open.is_none_or(|open| open == *mark));
        let length = match mark.into_iter().find(|mark| line.starts_with(mark)) {
            Some(mark) => {
                open = open.xor(Some(mark));
                mark.len()
            }
            None if first == '#' && open.is_none() => break,
            None if first == '\\' => line.chars().take(2).map(char::len_utf8).sum(),
            None => first.len_utf8(),
        };
        line = &line[length..];
    }
    open.filter(|mark| mark.len() == 3)
}

fn name<'a>(statement: &[&'a str]) -> Option<&'a str> {
    let header = statement.iter().find(|line| line.starts_with(char::is_alphabetic))?;
    let rest = ["def ", "async def ", "class "].iter().find_map(|keyword| header.strip_prefix(keyword))?;
    rest.split(['(', ':', '[']).next().map(str::trim)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const BODIES: [&str; 5] = [
        "    pass\n",
        "    s = '''\ndef test_quoted():\n\n# x\n'''\n",
        "    s = \"'''\" # \"\"\"\n",
        "    f(\"\"\"é\\\"\"\"\nx = 1\n\"\"\",\n)\n",
        "# note\n\n    pass\n",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn only_the_edited_test_is_named(
            tests in prop::collection::vec((prop::sample::select(&BODIES[..]), any::<bool>()), 1..5),
            edited in any::<prop::sample::Index>(),
        ) {
            let edited = edited.index(tests.len());
            let file = |edit: &str| -> String {
                let test = |(at, (body, decorated)): (usize, &(&str, bool))| {
                    let decorator = if *decorated { "@mark(\n    1,\n)\n" } else { "" };
                    format!("{decorator}def test_{at}():\n{body}{}\n", if at == edited { edit } else { "" })
                };
                tests.iter().enumerate().map(test).collect()
            };
            let (new, name) = (format!("import x\n{}", file("    assert x\n")), format!("test_{edited}"));
            prop_assert_eq!(changed_tests(&file("").replace('\n', "\r\n"), &new), Some(vec![name.as_str()]));
        }
    }

    #[test]
    fn a_changed_helper_or_table_may_affect_any_test() {
        let old = "CASES = [1]\ndef helper():\n    return 1\ndef test_a():\n    pass\n";
        for (from, to) in
            [("[1]", "[2]"), ("return 1", "return 2"), ("CASES", "class Sums(Case): pass\nCASES")]
        {
            assert_eq!(changed_tests(old, &old.replace(from, to).replace("    pass", "    1")), None);
        }
    }
}
