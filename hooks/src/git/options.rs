//! A subcommand's arguments, read as gitcli(7) says: bundled, abbreviated, negated and in any order.

/// One argument. `None` is one whose value the shell works out only when it runs.
pub type Word = Option<String>;

/// One entry of a table such as `"n|dry-run m|message= S|gpg-sign? x"`: an optional letter, a
/// name, and `=` if it takes a value or `?` if one may be joined to it.
#[derive(Clone, Copy)]
struct Spec {
    letter: Option<char>,
    name: &'static str,
    needs_value: bool,
    may_have_value: bool,
}

impl Spec {
    fn parse(entry: &'static str) -> Self {
        let names = entry.trim_end_matches(['=', '?']);
        let (letter, name) = names.split_once('|').unwrap_or((names, names));
        Self {
            letter: letter.parse().ok(),
            name,
            needs_value: entry.ends_with('='),
            may_have_value: entry.ends_with(['=', '?']),
        }
    }
}

/// The options and operands of one subcommand.
#[derive(Debug, Default)]
pub struct Options {
    given: Vec<(&'static str, Word)>,
    negated: Vec<&'static str>,
    /// Every argument that is not an option or its value.
    pub operands: Vec<Word>,
    /// How many operands come before `--`, if it is there.
    pub dashes: Option<usize>,
}

impl Options {
    /// Reads `args`. The `table` needs only the options that matter, those that take a value, and
    /// those whose name starts another's. Git refuses an ambiguous abbreviation, so any match will do.
    pub fn read(table: &'static str, args: &[Word]) -> Self {
        let specs = || table.split_whitespace().chain(["h|help"]).map(Spec::parse);
        let long = |name: &str| {
            let named = || specs().filter(|spec| spec.name.len() > 1);
            named()
                .find(|spec| spec.name == name)
                .or_else(|| named().find(|spec| spec.name.starts_with(name)))
        };
        let (mut options, mut args, mut ended) = (Self::default(), args.iter(), false);
        while let Some(arg) = args.next() {
            match arg.as_deref() {
                Some("--") if options.dashes.is_none() => {
                    (options.dashes, ended) = (Some(options.operands.len()), true);
                }
                Some("--end-of-options") if !ended => ended = true,
                Some(text) if !ended && text.starts_with("--") => {
                    let (name, joined) =
                        text[2..].split_once('=').map_or((&text[2..], None), |(n, v)| (n, Some(v)));
                    if let Some(spec) = long(name) {
                        let next = || if spec.needs_value { args.next().cloned().flatten() } else { None };
                        options.set(spec.name, joined.map(String::from).or_else(next));
                    } else if let Some(spec) =
                        name.strip_prefix("no-").map_or_else(|| long(&format!("no-{name}")), long)
                    {
                        options.given.retain(|(given, _)| *given != spec.name);
                        options.negated.push(spec.name);
                    }
                }
                Some(text) if !ended && text.len() > 1 && text.starts_with('-') => {
                    for (at, letter) in text.char_indices().skip(1) {
                        let Some(spec) = specs().find(|spec| spec.letter == Some(letter)) else { continue };
                        let rest = &text[at + letter.len_utf8()..];
                        if spec.may_have_value && !rest.is_empty() {
                            options.set(spec.name, Some(rest.into()));
                            break;
                        }
                        options.set(
                            spec.name,
                            if spec.needs_value { args.next().cloned().flatten() } else { None },
                        );
                    }
                }
                _ => options.operands.push(arg.clone()),
            }
        }
        options
    }

    fn set(&mut self, name: &'static str, value: Word) {
        self.given.push((name, value));
    }

    /// Whether any of the options with these space-separated `names` is in force.
    pub fn has(&self, names: &str) -> bool {
        names.split(' ').any(|name| self.values(name).next().is_some())
    }

    /// Whether the option was switched on or off, if either.
    pub fn choice(&self, name: &str) -> Option<bool> {
        if self.has(name) { Some(true) } else { self.negated.contains(&name).then_some(false) }
    }

    /// Each value given for an option.
    pub fn values(&self, name: &str) -> impl Iterator<Item = &Word> {
        self.given.iter().filter(move |(given, _)| *given == name).map(|(_, value)| value)
    }

    /// The last value of an option, if the option was given.
    pub fn value(&self, name: &str) -> Option<Word> {
        self.values(name).last().cloned()
    }

    /// The operand at `index`, if it is there and known.
    pub fn operand(&self, index: usize) -> Option<&str> {
        self.operands.get(index)?.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Options {
        let args: Vec<_> = line.split(' ').map(|word| (word != "$").then(|| word.into())).collect();
        Options::read("a|all amend m|message= n|no-verify S|gpg-sign?", &args)
    }

    #[test]
    fn every_spelling_of_an_option_reads_the_same() {
        for line in ["-a -m x f", "-qam x f", "-amx f", "f --al --mess x", "--all --message=x -- f"] {
            let options = read(line);
            assert!(options.has("all") && !options.has("amend"), "{line}");
            assert_eq!(options.value("message"), Some(Some("x".into())), "{line}");
            assert_eq!(options.operands, [Some("f".into())], "{line}");
        }
    }

    #[test]
    fn a_value_or_a_path_is_not_an_option() {
        for line in ["-m -a", "-ma", "-Sa", "-- -a", "-a --no-all", "-m $", "--end-of-options -a"] {
            assert!(!read(line).has("all"), "{line}");
        }
        assert!(read("-m $").operands.is_empty());
        assert!(read("--no-ver").has("no-verify") && !read("-n --verify").has("no-verify"));
    }
}
