//! From words to arguments: braces, `~`, variables, substitutions and splitting.

use super::sets::FileSet;
use super::syntax::{Expansion, Part, Word};
use super::value::{UNKNOWN, is_known};
use super::{Shell, braces, pattern};

/// The longest value and pattern that `${name%pattern}` and its like are worked out for.
const LONGEST_TRIMMED: usize = 256;

impl Shell<'_> {
    /// The arguments that `words` become. A glob becomes the mark of a set, and is listed only if
    /// something writes to it.
    pub(super) fn arguments(&mut self, words: &[Word]) -> Vec<String> {
        let mut arguments = Vec::with_capacity(words.len());
        for word in words {
            match word.as_slice() {
                [Part::Bare(text)] if !text.contains(['*', '?', '[', '{', '~']) => {
                    arguments.push((*text).into())
                }
                [Part::Quoted(text)] => arguments.push(text.to_string()),
                _ if !self.spend(0) => return Vec::new(),
                _ => self.fields(word, &mut arguments),
            }
        }
        self.spend(arguments.iter().map(|argument| 1 + argument.len() / 32).sum());
        arguments
    }

    fn fields(&mut self, word: &Word, arguments: &mut Vec<String>) {
        // Fields are built as patterns, in which quoted text is escaped.
        let mut fields = Vec::new();
        let mut current: Option<String> = None;
        for part in word {
            match part {
                Part::Bare(text) => current.get_or_insert_default().push_str(text),
                Part::Quoted(text) => pattern::push_escaped(current.get_or_insert_default(), text),
                Part::Expansion(expansion, quoted) => {
                    for (index, value) in self.expansion(expansion).iter().enumerate() {
                        fields.extend(current.take_if(|_| index > 0));
                        if *quoted {
                            pattern::push_escaped(current.get_or_insert_default(), value);
                        } else {
                            self.split_fields(value, &mut current, &mut fields);
                        }
                    }
                }
            }
        }
        fields.extend(current);
        let has_braces = word.iter().any(|part| matches!(part, Part::Bare(text) if text.contains('{')));
        for field in fields {
            let mut work = 0;
            let choices = if has_braces { braces::expand(&field, &mut work) } else { Some(vec![field]) };
            self.spend(work / 4);
            for choice in choices.unwrap_or_else(|| vec![UNKNOWN.into()]) {
                let choice = self.with_home(choice);
                arguments.push(match self.scope.cwd.clone() {
                    _ if !pattern::is_pattern(&choice) => pattern::literal(&choice),
                    Some(cwd) if is_known(&choice) => self.mark(FileSet::glob(&cwd, &choice, &self.scope)),
                    _ => UNKNOWN.into(),
                });
            }
        }
    }

    fn split_fields(&mut self, value: &str, current: &mut Option<String>, fields: &mut Vec<String>) {
        let custom = self.scope.variables.contains_key("IFS").then(|| self.scope.value("IFS"));
        let separators = custom.as_deref().unwrap_or(" \t\n");
        for letter in value.chars() {
            if separators.contains(letter) {
                fields.extend(current.take());
            } else {
                let field = current.get_or_insert_default();
                field.extend(matches!(letter, '\\' | '{' | '}' | ',' | '~').then_some('\\'));
                field.push(letter);
            }
        }
        self.spend(value.len() / 2);
    }

    fn with_home(&self, field: String) -> String {
        let Some(rest) = field.strip_prefix('~') else { return field };
        let (user, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let mut expanded = String::new();
        let variable = match user {
            "" => "HOME",
            "+" => "PWD",
            "-" => "OLDPWD",
            _ => "",
        };
        pattern::push_escaped(&mut expanded, &self.scope.value(variable));
        expanded + rest
    }

    /// A word that is neither split nor globbed, such as the value of an assignment.
    pub(super) fn text(&mut self, word: &Word) -> String {
        self.joined(word, String::push_str)
    }

    /// A word as a pattern, in which quoted text stands for itself.
    pub(super) fn pattern(&mut self, word: &Word) -> String {
        self.joined(word, pattern::push_escaped)
    }

    fn joined(&mut self, word: &Word, push_quoted: fn(&mut String, &str)) -> String {
        let mut text = String::new();
        for part in word {
            match part {
                Part::Bare(bare) if text.is_empty() && bare.starts_with("~/") => {
                    text = self.scope.value("HOME") + &bare[1..];
                }
                Part::Bare(bare) => text.push_str(bare),
                Part::Quoted(quoted) => push_quoted(&mut text, quoted),
                Part::Expansion(expansion, true) => {
                    push_quoted(&mut text, &self.expansion(expansion).join(" "))
                }
                Part::Expansion(expansion, false) => text.push_str(&self.expansion(expansion).join(" ")),
            }
        }
        self.spend(1 + text.len() / 32);
        text
    }

    fn expansion(&mut self, expansion: &Expansion) -> Vec<String> {
        let values: Vec<String> = self.nested(|shell| {
            let printed = match expansion {
                Expansion::Parameter { name, index, operator, operand } => {
                    return shell.parameter(name, *index, operator, operand);
                }
                Expansion::Command(body) => shell.capture(|shell| shell.run(body)),
                Expansion::Backticks(text) => shell.capture(|shell| shell.script(text)),
                Expansion::Process(body) => {
                    let printed = shell.capture(|shell| shell.run(body));
                    return vec![shell.pipe_path(printed)];
                }
                Expansion::Other(inside) => {
                    shell.text(inside);
                    return vec![UNKNOWN.into()];
                }
            };
            vec![shell.read(&printed).trim_end_matches('\n').into()]
        });
        self.spend(values.iter().map(|value| 1 + value.len() / 32).sum());
        values
    }

    fn parameter(&mut self, name: &str, index: Option<&str>, operator: &str, operand: &Word) -> Vec<String> {
        let mut values = self.scope.values(name);
        self.spend(values.iter().map(|value| 1 + value.len() / 32).sum());
        match index.unwrap_or(if matches!(name, "@" | "*") { name } else { "0" }) {
            "@" => {}
            "*" => values = vec![values.join(" ")],
            index if let Ok(index) = index.parse::<usize>() => {
                values = vec![values.into_iter().nth(index).unwrap_or_default()];
            }
            _ => values = vec![UNKNOWN.into()],
        }
        match operator {
            "" => values,
            ":-" | "-" | ":=" | "=" | ":?" | "?" | ":+" => {
                let fallback = self.text(operand);
                let is_empty = values.iter().all(String::is_empty);
                if operator == ":+" {
                    return vec![if is_empty { String::new() } else { fallback }];
                }
                // A variable that the command never set most likely gets its default.
                let is_foreign = values == [UNKNOWN] && !self.scope.variables.contains_key(name);
                if operator.ends_with('?') || !(is_empty || is_foreign) {
                    return values;
                }
                self.scope.in_doubt |= is_foreign;
                if operator.ends_with('=') {
                    self.set(name, &fallback, false);
                }
                vec![fallback]
            }
            _ => {
                let operand = self.pattern(operand);
                let edit = |value: &String| {
                    let small = value.len().max(operand.len()) <= LONGEST_TRIMMED && self.has_room();
                    if !(small && is_known(value) && is_known(&operand)) {
                        return UNKNOWN.into();
                    }
                    self.spend(value.len() * value.len() / 16);
                    edited(value, operator, &operand).unwrap_or_else(|| UNKNOWN.into())
                };
                values.iter().map(edit).collect()
            }
        }
    }
}

/// `${value%pattern}`, `${value#pattern}` or `${value/text/replacement}`.
fn edited(value: &str, operator: &str, operand: &str) -> Option<String> {
    let mut cuts = (0..=value.len()).filter(|at| value.is_char_boundary(*at));
    let prefix = |at: &usize| pattern::matches(operand, &value[..*at]);
    let suffix = |at: &usize| pattern::matches(operand, &value[*at..]);
    Some(match operator {
        "#" => value[cuts.find(prefix).unwrap_or(0)..].into(),
        "##" => value[cuts.rfind(prefix).unwrap_or(0)..].into(),
        "%" => value[..cuts.rfind(suffix).unwrap_or(value.len())].into(),
        "%%" => value[..cuts.find(suffix).unwrap_or(value.len())].into(),
        _ => {
            let (old, new) = operand.split_once('/').unwrap_or((operand, ""));
            if old.is_empty() || old.starts_with(['#', '%']) || pattern::is_pattern(old) || new.contains('/')
            {
                return None;
            }
            let times = if operator == "/" { 1 } else { usize::MAX };
            value.replacen(&pattern::literal(old), &pattern::literal(new), times)
        }
    })
}
