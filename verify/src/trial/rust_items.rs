//! The test items of a Rust file, found by its tokens, so that they can move onto its old version.

use std::ops::Range;
use std::slice;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// An item of a file, module or `impl` block.
struct Item {
    /// Where it is, with its attributes.
    range: Range<usize>,
    /// Its tokens before its body, without attributes, as in `mod parser`.
    header: String,
    /// All of its tokens, which comments and layout do not change.
    tokens: String,
    /// Where its documentation is, which may hold examples.
    docs: Vec<Range<usize>>,
    /// Whether only test builds have it.
    for_tests: bool,
    /// Its name, if it is a test function.
    test: Option<String>,
    /// Where the inside of its braces begins and the items there, for a module or an `impl` block.
    body: Option<(usize, Vec<Item>)>,
}

fn parse(text: &str) -> Option<Vec<Item>> {
    Some(items(text.parse().ok()?))
}

fn items(stream: TokenStream) -> Vec<Item> {
    let tokens: Vec<_> = stream.into_iter().collect();
    let (mut rest, mut found) = (tokens.as_slice(), Vec::new());
    while !rest.is_empty() {
        let (attributes, length) = extent(rest);
        found.push(item(&rest[..length], attributes));
        rest = &rest[length..];
    }
    found
}

fn is_punct(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}

/// How many of the leading tokens are outer attributes, and how many the whole item has.
fn extent(tokens: &[TokenTree]) -> (usize, usize) {
    if matches!(tokens, [hash, bang, _, ..] if is_punct(hash, '#') && is_punct(bang, '!')) {
        return (0, 3);
    }
    let attributes = 2 * tokens.chunks_exact(2).take_while(|pair| is_punct(&pair[0], '#')).count();
    let mut needs_semicolon = None;
    let end = tokens.iter().skip(attributes).position(|token| match token {
        TokenTree::Ident(word) => {
            match word.to_string().as_str() {
                "fn" | "impl" | "struct" | "enum" | "trait" | "mod" => needs_semicolon = Some(false),
                "use" | "const" | "static" | "type" => _ = needs_semicolon.get_or_insert(true),
                _ => {}
            }
            false
        }
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace && needs_semicolon != Some(true),
        _ => is_punct(token, ';'),
    });
    (attributes, end.map_or(tokens.len(), |end| attributes + end + 1))
}

fn item(tokens: &[TokenTree], attributes: usize) -> Item {
    let text = |tokens: &[TokenTree]| tokens.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    let marks: Vec<_> = tokens[..attributes].iter().map(|token| token.to_string().replace(' ', "")).collect();
    let is_test = marks.iter().any(|mark| {
        let name = mark.split(['(', ']', '=']).next().unwrap_or_default();
        matches!(name.rsplit([':', '[']).next(), Some("test" | "rstest" | "test_case" | "quickcheck"))
    });
    let is_gated = |mark: &String| {
        let all = mark.strip_prefix("[cfg(all(").and_then(|rest| rest.strip_suffix("))]"));
        mark == "[cfg(test)]" || all.is_some_and(|all| all.split(',').any(|condition| condition == "test"))
    };
    let (last, head) = tokens[attributes..].split_last().unwrap_or((&tokens[0], &[]));
    let keyword =
        |word: &str| head.iter().position(|token| matches!(token, TokenTree::Ident(is) if is == word));
    let body = match last {
        TokenTree::Group(group)
            if keyword("fn").is_none() && keyword("mod").or(keyword("impl")).is_some() =>
        {
            Some((group.span_open().byte_range().end, items(group.stream())))
        }
        _ => None,
    };
    let is_inner = matches!(tokens, [hash, bang, _] if is_punct(hash, '#') && is_punct(bang, '!'));
    let is_doc = |mark: &&[TokenTree]| mark[mark.len() - 1].to_string().starts_with("[doc =");
    let place =
        |mark: &[TokenTree]| mark[0].span().byte_range().start..mark[mark.len() - 1].span().byte_range().end;
    let own_marks = if is_inner { tokens.chunks(3) } else { tokens[..attributes].chunks(2) };
    Item {
        docs: own_marks.filter(is_doc).map(place).collect(),
        range: tokens[0].span().byte_range().start..last.span().byte_range().end,
        header: text(head),
        tokens: text(tokens),
        for_tests: is_test || marks.iter().any(is_gated),
        test: keyword("fn").filter(|_| is_test).and_then(|at| head.get(at + 1)).map(ToString::to_string),
        body,
    }
}

fn children(item: &Item) -> &[Item] {
    item.body.as_ref().map_or(&[], |(_, items)| items)
}

/// The outermost items that only test builds have.
fn test_items(items: &[Item]) -> Vec<&Item> {
    items
        .iter()
        .flat_map(|item| if item.for_tests { vec![item] } else { test_items(children(item)) })
        .collect()
}

/// Where the test code of `text` is.
pub fn test_ranges(text: &str) -> Vec<Range<usize>> {
    test_items(&parse(text).unwrap_or_default()).into_iter().map(|item| item.range.clone()).collect()
}

/// Whether `new` has test code that `old` does not.
pub fn has_new_tests(old: &str, new: &str) -> bool {
    let (old, new) = (parse(old).unwrap_or_default(), parse(new).unwrap_or_default());
    let (old, new) = (leaves(test_items(&old)), leaves(test_items(&new)));
    new.iter().any(|item| !old.iter().any(|before| before.tokens == item.tokens))
}

/// Whether `new` has an example in its documentation that `old` does not.
pub fn has_new_examples(old: &str, new: &str) -> bool {
    let examples = |text: &str| -> Vec<String> {
        let docs = text
            .lines()
            .map(str::trim)
            .filter_map(|line| line.strip_prefix("///").or(line.strip_prefix("//!")));
        let docs = docs.collect::<Vec<_>>().join("\n");
        let is_run = |block: &&str| matches!(block.lines().next(), Some("" | "rust" | "should_panic"));
        docs.split("```").skip(1).step_by(2).filter(is_run).map(String::from).collect()
    };
    let old = examples(old);
    examples(new).iter().any(|example| !old.contains(example))
}

fn leaves<'a>(items: impl IntoIterator<Item = &'a Item>) -> Vec<&'a Item> {
    items
        .into_iter()
        .flat_map(|item| if item.body.is_some() { leaves(children(item)) } else { vec![item] })
        .collect()
}

/// The test functions that `new` adds or changes. `None` if they are not all that can be affected:
/// a helper changed, or a macro that may hold tests. `whole` is for a file of nothing but tests.
pub fn changed_tests(old: &str, new: &str, whole: bool) -> Option<Vec<String>> {
    let (old, new) = (parse(old)?, parse(new)?);
    let pick = |items| if whole { leaves(items) } else { leaves(test_items(items)) };
    let (old, new) = (pick(old.as_slice()), pick(new.as_slice()));
    let mut names = Vec::new();
    for item in new.iter().filter(|item| !old.iter().any(|before| before.tokens == item.tokens)) {
        let is_added = !old.iter().any(|before| before.header == item.header);
        let is_inert = item.header.starts_with(['#']) || item.header.starts_with("use ");
        match &item.test {
            Some(name) => names.push(name.clone()),
            None if is_inert || (is_added && !item.header.contains('!') && !item.header.contains("mod ")) => {
            }
            None => return None,
        }
    }
    Some(names)
}

/// `old` with the test items and the documentation of `new` in place of its own.
pub fn with_tests_of(old: &str, new: &str) -> Option<String> {
    let mut edits = Vec::new();
    graft(&parse(old)?, 0, &parse(new)?, new, &mut edits);
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut text, mut copied) = (String::new(), 0);
    for (range, insert) in edits {
        text.extend([old.get(copied..range.start)?, &insert]);
        copied = range.end;
    }
    Some(text + &old[copied..])
}

/// Each test item goes after the item that it follows in `new`, since macros must precede their use.
fn graft(old: &[Item], start: usize, new: &[Item], source: &str, edits: &mut Vec<(Range<usize>, String)>) {
    edits.extend(old.iter().filter(|item| item.for_tests).map(|item| (item.range.clone(), String::new())));
    let inner = |items: &[Item]| items.iter().take_while(|item| item.header.starts_with('#')).count();
    let ((old_inner, old), (new_inner, new)) = (old.split_at(inner(old)), new.split_at(inner(new)));
    replace_docs(old_inner, start, new_inner, source, edits);
    let mut unmatched: Vec<_> = old.iter().filter(|item| !item.for_tests).collect();
    let mut after = old_inner.last().map_or(start, |item| item.range.end);
    for item in new {
        if item.for_tests {
            edits.push((after..after, format!("\n{}\n", &source[item.range.clone()])));
        } else if let Some(at) = unmatched.iter().position(|before| before.header == item.header) {
            let before = unmatched.remove(at);
            after = before.range.end.max(after);
            replace_docs(slice::from_ref(before), before.range.start, slice::from_ref(item), source, edits);
            if let Some((start, inside)) = &before.body {
                graft(inside, *start, children(item), source, edits);
            }
        }
    }
    for dropped in unmatched {
        graft(children(dropped), 0, &[], source, edits);
    }
}

/// Puts the documentation of `new` at `start` in place of that of `old`, if it has an example.
fn replace_docs(
    old: &[Item],
    start: usize,
    new: &[Item],
    source: &str,
    edits: &mut Vec<(Range<usize>, String)>,
) {
    let docs: String =
        new.iter().flat_map(|item| &item.docs).flat_map(|doc| [&source[doc.clone()], "\n"]).collect();
    if docs.contains("```") {
        edits.push((start..start, docs));
        edits.extend(old.iter().flat_map(|item| &item.docs).map(|doc| (doc.clone(), String::new())));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const CODE: [&str; 7] = [
        "use a::{b, c};",
        "/// é #[cfg(test)]\npub const fn f() -> &'static str { \"#[test] }\" }",
        "const S: T = T { a: 1 }.b();",
        "impl<I: Iterator<Item = u8>> T for I { fn g() {} }",
        "#[cfg(not(test))] mod real { fn h() {} }",
        "macro_rules! m { () => {}; }",
        "struct U(u8);",
    ];
    const TESTS: [&str; 4] = [
        "#[cfg(test)] use x::{y};",
        "/// Doc.\n#[cfg(all(unix, test))]\nmod tests { #[test] fn t() {} }",
        "#[tokio::test(flavor = \"a\")] async fn u() {}",
        "#[cfg(test)] mod more;",
    ];

    fn file() -> impl Strategy<Value = Vec<&'static str>> {
        prop::sample::subsequence([&CODE[..], &TESTS].concat(), 0..=11).prop_shuffle()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_graft_has_the_old_code_and_the_new_tests(old in file(), new in file(), nested: bool) {
            let text = |items: &[&str]| match nested {
                true => format!("//! Top.\nmod inner {{\n{}\n}}", items.join("\n")),
                false => format!("//! Top.\n{}", items.join("\n")),
            };
            let grafted = with_tests_of(&text(&old), &text(&new)).unwrap();
            prop_assert!(grafted.starts_with("//! Top.\n"));
            for (items, source) in [(&CODE[..], &old), (&TESTS[..], &new)] {
                for item in items {
                    prop_assert_eq!(grafted.matches(item).count(), usize::from(source.contains(item)), "{}", grafted);
                }
            }
        }
    }

    #[test]
    fn examples_in_documentation_move_onto_the_old_code() {
        let file = |example: &str, body: &str| {
            let docs = |mark: &str| format!("{mark} ```\n{mark} {example}\n{mark} ```\n");
            format!("{}#![a]\nimpl T {{\n{}#[b] fn f() {{ {body} }} }}", docs("//!"), docs("///"))
        };
        let grafted = with_tests_of(&file("old()", "1"), &file("new()", "2")).unwrap();
        assert!(grafted.split_whitespace().eq(file("new()", "1").split_whitespace()), "{grafted}");
    }

    #[test]
    fn a_changed_helper_may_affect_any_test() {
        let old = "#[cfg(test)] mod t { fn help() {} #[test] fn a() {} }";
        let changed = |from, to| changed_tests(old, &old.replace(from, to), false);
        assert_eq!(changed("fn a() {}", "fn a() {} #[test] fn b() {}"), Some(vec!["b".into()]));
        assert_eq!(changed("fn a() {}", "fn a() { /* same */ }"), Some(vec![]));
        assert_eq!(changed("help() {}", "help() { 1; }"), None);
    }
}
