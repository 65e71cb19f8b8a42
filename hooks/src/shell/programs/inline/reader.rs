//! Follows strings through a script's assignments, loops and helper functions.
//!
//! The four languages agree on enough for that: names, calls, `.`, `+` and lists.

use std::collections::HashMap;
use std::path::Path;

use super::tokens::{Language, Piece, Token, pieces, tokens};
use crate::shell::files::Change;
use crate::shell::sets::joined;
use crate::shell::value::UNKNOWN;
use crate::shell::{Limit, Shell};

/// The most texts that one value stands for, and the longest of them.
const MOST_TEXTS: usize = 64;
const LONGEST_TEXT: usize = 1024;

#[derive(Clone, Default)]
pub struct Value<'a> {
    /// The texts that it may be, or a list's elements. None of them means anything else.
    pub texts: Vec<String>,
    pub is_list: bool,
    /// Whether the elements are pairs or the like, of which `texts` has the first parts.
    pub is_nested: bool,
    /// Whether it is a `pathlib.Path`, whose methods write.
    pub is_path: bool,
    /// The name that it was reached by, such as `os`.
    pub name: &'a str,
    /// The function and the position of the parameter that it came from.
    pub parameter: Option<(&'a str, usize)>,
}

/// A call's argument, with its keyword if it has one.
pub type Argument<'a> = (&'a str, Value<'a>);

impl Value<'_> {
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            texts: Vec::from_iter(Some(text.into()).filter(|it| it.len() <= LONGEST_TEXT)),
            ..Self::default()
        }
    }

    fn list(elements: Vec<Argument>) -> Self {
        let is_path = elements.iter().all(|(_, element)| element.is_path);
        let is_nested = elements.iter().all(|(_, element)| element.is_list);
        let first = |(_, it): Argument| it.texts.into_iter().next().filter(|_| it.is_list == is_nested);
        let texts = elements.into_iter().map(|it| first(it).unwrap_or_else(|| UNKNOWN.into())).collect();
        Self { texts, is_list: true, is_nested, is_path, ..Self::default() }
    }

    /// Each of its texts with each of `other`'s.
    pub fn with(&self, other: &Self, join: impl Fn(&str, &str) -> String) -> Self {
        let pairs = self.texts.iter().flat_map(|left| other.texts.iter().map(|right| join(left, right)));
        let texts = pairs.take(MOST_TEXTS).filter(|text| text.len() <= LONGEST_TEXT).collect();
        Self { texts, is_path: self.is_path, ..Self::default() }
    }

    pub fn below(&self, other: &Self) -> Self {
        self.with(
            other,
            |folder, name| if name.starts_with('/') { name.into() } else { joined(folder, name) },
        )
    }
}

pub struct Reader<'a, 's, 'p> {
    pub shell: &'s mut Shell<'p>,
    pub language: Language,
    tokens: &'a [Token<'a>],
    variables: HashMap<&'a str, Value<'a>>,
    /// The parameters that the script's own functions write to.
    pub helpers: HashMap<(&'a str, usize), Change>,
    /// The databases that it has opened.
    pub databases: Vec<String>,
    given: Vec<String>,
    depth: usize,
}

pub fn read(shell: &mut Shell, language: Language, code: &str, script: &str, given: Vec<String>) {
    let tokens = tokens(language, code);
    let (helpers, databases) = Default::default();
    let variables = [("__file__", Value::text(script)), ("__dirname", Value::text(folder_of(script)))].into();
    let mut reader =
        Reader { shell, language, tokens: &tokens, variables, helpers, databases, given, depth: 0 };
    while !reader.tokens.is_empty() && reader.shell.spend(0) {
        reader.elements(' ');
    }
}

fn folder_of(path: &str) -> String {
    Path::new(path).parent().map_or(UNKNOWN.into(), |folder| folder.to_string_lossy().into())
}

impl<'a> Reader<'a, '_, '_> {
    fn skip(&mut self, count: usize) {
        self.tokens = self.tokens.get(count..).unwrap_or_default();
    }

    fn eat(&mut self, sign: char) -> bool {
        self.tokens.first() == Some(&Token::Sign(sign)) && self.tokens.split_off_first().is_some()
    }

    /// Reads up to `end`. Each element that is more than one expression has no value.
    fn elements(&mut self, end: char) -> Vec<Argument<'a>> {
        let (mut elements, mut current) = (Vec::new(), None);
        if self.depth > Limit::DEPTH / 2 {
            return elements;
        }
        self.depth += 1;
        while !self.tokens.is_empty() && !self.eat(end) && self.shell.spend(1) {
            if self.eat(',') {
                elements.extend(current.take().filter(|_| elements.len() < MOST_TEXTS));
            } else if !self.eat('\n') {
                let element = self.statement(end == ')');
                // Of a dictionary, only the keys are kept.
                if end == '}' && self.eat(':') {
                    self.expression();
                }
                current = Some(if current.is_none() { element } else { Argument::default() });
            }
        }
        self.depth -= 1;
        elements.extend(current);
        elements
    }

    fn statement(&mut self, in_call: bool) -> Argument<'a> {
        use Token::{Name, Sign};
        while self.language != Language::Python
            && let [Name("const" | "let" | "var" | "my" | "await" | "new"), Name(_) | Sign('['), ..] =
                self.tokens
        {
            self.skip(1);
        }
        match *self.tokens {
            [Name(function), Sign('='), Sign('('), ..] if self.starts_arrow_function() => {
                self.define(function)
            }
            [Name(name), Sign('='), next, ..] if !matches!(next, Sign('=' | '>')) => {
                self.skip(2);
                let value = self.expression();
                if in_call && self.language == Language::Python {
                    return (name, value);
                }
                self.variables.insert(name, value);
            }
            [Name(name), Sign(':'), Name("str" | "Path" | "string"), Sign('='), ..] => {
                self.skip(4);
                let value = self.expression();
                self.variables.insert(name, value);
            }
            [Name(original @ ("Path" | "PurePath")), Name("as"), Name(alias), ..] => {
                self.skip(3);
                self.variables.insert(alias, Value { name: original, ..Value::default() });
            }
            [Name("for"), Name(name), Sign(','), ..]
            | [Name("for"), Sign('('), Name(name), Sign(','), ..]
            | [Sign('['), Name(name), Sign(','), ..]
                if let Some(keyword) = self.loop_keyword() =>
            {
                for token in &self.tokens[..keyword] {
                    if let Name(other) = token {
                        self.variables.remove(other);
                    }
                }
                self.skip(keyword + 1);
                let list = self.expression();
                if list.is_nested {
                    self.variables.insert(name, Value { is_list: false, is_nested: false, ..list });
                }
            }
            [Name(name), Name("in" | "of"), ..] if self.language == Language::JavaScript => {
                self.bind(name, 2)
            }
            [Name("for"), Name(name), Name("in"), ..] => self.bind(name, 3),
            [Name("def" | "function"), Name(function), Sign('('), ..] => self.define(function),
            // The name gets a value that is not followed.
            [Name("for" | "as"), Name(name), ..]
            | [Name(name), Sign('+' | '/' | '='), Sign('=' | '>'), ..]
                if !matches!(self.tokens, [_, Sign('='), Sign('='), ..]) =>
            {
                self.variables.remove(name);
                self.skip(2);
            }
            _ => return ("", self.expression()),
        }
        Argument::default()
    }

    /// Whether `name = (a, b) =>` comes next.
    fn starts_arrow_function(&self) -> bool {
        let rest = &self.tokens[3..];
        let parameters =
            rest.iter().take(16).take_while(|token| matches!(token, Token::Name(_) | Token::Sign(',')));
        rest[parameters.count()..].starts_with(&[')', '=', '>'].map(Token::Sign))
    }

    /// Reads the three tokens that start the definition of `function`, and its parameters.
    fn define(&mut self, function: &'a str) {
        self.skip(3);
        for (position, (keyword, parameter)) in self.elements(')').into_iter().enumerate() {
            let value = Value { parameter: Some((function, position)), ..Value::default() };
            self.variables.insert(if keyword.is_empty() { parameter.name } else { keyword }, value);
        }
    }

    /// Where the `in` or `of` is, if a loop's list of variables comes next.
    fn loop_keyword(&self) -> Option<usize> {
        let header =
            self.tokens.iter().take(16).take_while(|token| {
                matches!(token, Token::Name(_) | Token::Sign(',' | '(' | ')' | '[' | ']'))
            });
        let keyword = if self.language == Language::Python { "in" } else { "of" };
        header
            .into_iter()
            .position(|token| *token == Token::Name(keyword))
            .filter(|_| self.tokens[0] != Token::Sign('[') || keyword == "of")
    }

    /// A loop's variable stands for each element of the list.
    fn bind(&mut self, name: &'a str, header: usize) {
        self.skip(header);
        let list = self.expression();
        self.variables.insert(
            name,
            if list.is_list && !list.is_nested { Value { is_list: false, ..list } } else { Value::default() },
        );
    }

    fn expression(&mut self) -> Value<'a> {
        let mut value = self.operand();
        loop {
            if self.eat('+') {
                value = value.with(&self.operand(), |left, right| [left, right].concat());
            } else if self.eat('|') {
                let other = self.operand();
                // Of the flags of `os.open`, only those that open for writing have a text.
                value = [value, other]
                    .into_iter()
                    .find(|flag| flag.name.starts_with("O_") && !flag.texts.is_empty())
                    .unwrap_or_default();
            } else if self.eat('/') {
                value = value.below(&self.operand());
            } else if self.eat('%') || matches!(self.tokens, [Token::Name("if"), ..] | [Token::Sign('?'), ..])
            {
                return Value::default();
            } else {
                return value;
            }
            self.shell.spend(value.texts.iter().map(|text| 1 + text.len() / 32).sum());
        }
    }

    fn operand(&mut self) -> Value<'a> {
        let mut value = match self.tokens.split_off_first() {
            Some(Token::Text(body, opener)) => self.string(body, *opener),
            Some(Token::Name(name)) => self.named(Value::default(), name, true),
            Some(Token::Sign('(')) => match self.elements(')') {
                mut elements if elements.len() == 1 => elements.remove(0).1,
                elements => Value::list(elements),
            },
            Some(Token::Sign('[')) => Value::list(self.elements(']')),
            Some(Token::Sign('{')) if self.language == Language::Python => Value::list(self.elements('}')),
            _ => return Value::default(),
        };
        while self.shell.spend(value.texts.iter().map(|text| 1 + text.len() / 32).sum()) {
            value = match *self.tokens {
                [
                    Token::Sign('.'),
                    Token::Name("forEach" | "map"),
                    Token::Sign('('),
                    Token::Name(name),
                    Token::Sign('='),
                    ..,
                ]
                | [
                    Token::Sign('.'),
                    Token::Name("forEach" | "map"),
                    Token::Sign('('),
                    Token::Sign('('),
                    Token::Name(name),
                    ..,
                ] => {
                    self.variables.insert(name, Value { is_list: false, ..value });
                    self.skip(5);
                    Value::default()
                }
                [Token::Sign('.'), Token::Name(name), ..] => {
                    self.skip(2);
                    self.named(value, name, false)
                }
                [Token::Sign('['), ..] => {
                    self.skip(1);
                    let index =
                        self.elements(']').pop().and_then(|(_, index)| index.name.parse::<usize>().ok());
                    let element = index
                        .and_then(|index| value.texts.get(index))
                        .filter(|_| value.is_list && !value.is_nested);
                    element.map(Value::text).unwrap_or_default()
                }
                _ => break,
            };
        }
        value
    }

    /// A variable, an attribute or a call.
    fn named(&mut self, receiver: Value<'a>, name: &'a str, is_bare: bool) -> Value<'a> {
        let omits_parentheses =
            self.language == Language::Perl && matches!(name, "open" | "unlink" | "rename");
        if self.eat('(') {
            let arguments = self.elements(')');
            let alias = self
                .variables
                .get(name)
                .map(|value| value.name)
                .filter(|original| is_bare && *original == "Path");
            return self.call((!is_bare).then_some(receiver), alias.unwrap_or(name), &arguments);
        } else if omits_parentheses {
            let mut arguments = Vec::new();
            while arguments.len() < MOST_TEXTS
                && self.depth < Limit::DEPTH
                && (arguments.is_empty() || self.eat(','))
            {
                self.depth += 1;
                arguments.push(self.statement(true));
                self.depth -= 1;
            }
            return self.call(None, name, &arguments);
        }
        let value = match name {
            "argv" | "ARGV" => {
                let script = (name == "argv").then(|| UNKNOWN.to_owned());
                let texts = script.into_iter().chain(self.given.iter().take(MOST_TEXTS).cloned()).collect();
                Value { texts, is_list: true, ..Value::default() }
            }
            "O_WRONLY" | "O_RDWR" => Value::text("r+"),
            "parent" if receiver.is_path => receiver.with(&Value::text(""), |path, _| folder_of(path)),

            _ if is_bare => self.variables.get(name).cloned().unwrap_or_default(),
            _ => Value::default(),
        };
        Value { name, ..value }
    }

    fn string(&mut self, body: &str, opener: Option<&str>) -> Value<'a> {
        if body.len() > LONGEST_TEXT {
            return Value::default();
        }
        pieces(body, opener).into_iter().fold(Value::text(""), |value, piece| {
            let next = match piece {
                Piece::Text(text) => Value::text(text),
                Piece::Value(name) => self.variables.get(name).cloned().unwrap_or_default(),
            };
            self.shell.spend(value.texts.len() * 4);
            value.with(&next, |left, right| [left, right].concat())
        })
    }
}
