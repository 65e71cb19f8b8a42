//! A program's arguments, sorted into options and operands as `getopt_long` would.

use std::borrow::Cow;

/// Whether the space-separated `list` holds `word`.
pub fn lists(list: &str, word: &str) -> bool {
    !word.is_empty() && list.split(' ').any(|listed| listed == word)
}

#[derive(Default)]
pub struct Options<'a> {
    /// Each option, with its value if it has one.
    pub given: Vec<(Cow<'a, str>, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Options<'a> {
    /// `valued` lists the options that take a value. One that ends in `?` takes only an attached
    /// value, as in `-i.bak`, and one that ends in `!` is a word of its own with no value.
    pub fn parse(arguments: &'a [String], valued: &str) -> Self {
        let mut options = Self::default();
        let mut rest = arguments;
        loop {
            let after = options.take_options(rest, valued);
            if rest[..rest.len() - after.len()].last().is_some_and(|last| last == "--") {
                options.operands.extend(after.iter().map(String::as_str));
                return options;
            }
            let Some((operand, after)) = after.split_first() else { return options };
            options.operands.push(operand);
            rest = after;
        }
    }

    /// The options before the first operand, and the arguments from there on.
    pub fn leading(arguments: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut options = Self::default();
        let rest = options.take_options(arguments, valued);
        (options, rest)
    }

    fn take_options(&mut self, arguments: &'a [String], valued: &str) -> &'a [String] {
        let marked =
            |name: &str, mark| valued.split(' ').any(|listed| listed.strip_suffix(mark) == Some(name));
        let mut rest = arguments.iter();
        while let Some(argument) = rest.as_slice().first().filter(|it| it.len() > 1 && it.starts_with('-')) {
            rest.next();
            if argument == "--" {
                break;
            }
            let (name, attached) =
                argument.split_once('=').map_or((&**argument, None), |(n, v)| (n, Some(v)));
            if name.starts_with("--") || marked(name, '!') || (name.len() > 2 && lists(valued, name)) {
                let next = || lists(valued, name).then(|| rest.next().map(String::as_str)).flatten();
                self.given.push((name.into(), attached.or_else(next)));
                continue;
            }
            // No program has more one-letter options than this.
            for (at, letter) in argument.char_indices().skip(1).take(64) {
                let (name, tail) = (format!("-{letter}"), &argument[at + letter.len_utf8()..]);
                let value = if lists(valued, &name) && tail.is_empty() {
                    rest.next().map(String::as_str)
                } else {
                    (lists(valued, &name) || marked(&name, '?')).then_some(tail)
                };
                self.given.push((name.into(), value));
                if value.is_some() {
                    break;
                }
            }
        }
        rest.as_slice()
    }

    /// Whether any of the space-separated `names` was given.
    pub fn has(&self, names: &str) -> bool {
        self.given.iter().any(|(name, _)| lists(names, name))
    }

    /// The values given to any of `names`.
    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.given.iter().filter(move |(name, _)| lists(names, name)).filter_map(|(_, value)| *value)
    }

    /// The last value given to any of `names`.
    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).last()
    }
}
