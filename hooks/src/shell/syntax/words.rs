//! Words: quotes and expansions.

use std::mem;

use super::{Expansion, Parser, Part, Word, ends_word, is_name};

impl<'a> Parser<'a> {
    /// The word that comes next, if one does.
    pub(super) fn word(&mut self) -> Option<Word<'a>> {
        let start = self.at;
        let mut word = Vec::with_capacity(1);
        loop {
            if self.eat("<(") || self.eat(">(") {
                let body = self.substitution();
                self.push(&mut word, Part::Expansion(Box::new(Expansion::Process(body)), true));
            }
            self.unquoted(&mut word, ends_word);
            // An extended glob, such as `!(a|b)`.
            if !(self.text[start..self.at].ends_with(['?', '*', '+', '@', '!']) && self.eat("(")) {
                return (self.at > start).then_some(word);
            }
            let mut inside = Vec::new();
            self.unquoted(&mut inside, |byte| byte == b')');
            self.expect(")");
            self.push(&mut word, Part::Expansion(Box::new(Expansion::Other(inside)), false));
        }
    }

    fn push(&mut self, word: &mut Word<'a>, part: Part<'a>) {
        self.count_piece();
        word.push(part);
    }

    fn unquoted(&mut self, word: &mut Word<'a>, ends: impl Fn(u8) -> bool) {
        while let Some(byte) = self.peek().filter(|byte| !ends(*byte)) {
            let part = if !matches!(byte, b'\\' | b'\'' | b'"' | b'$' | b'`') {
                Part::Bare(self.take_while(|b| !ends(b) && !matches!(b, b'\\' | b'\'' | b'"' | b'$' | b'`')))
            } else if self.eat("\\\n") {
                continue;
            } else if self.eat("\\") {
                Part::Quoted(self.take_char().into())
            } else if self.eat("'") {
                let text = self.take_while(|byte| byte != b'\'');
                self.expect("'");
                Part::Quoted(text.into())
            } else if self.eat("$'") {
                Part::Quoted(unescape(self.escaped_until(b'\'')).into())
            } else if self.eat("\"") || self.eat("$\"") {
                if self.peek() == Some(b'"') {
                    self.push(word, Part::Quoted("".into()));
                }
                self.double_quoted(word, Some(b'"'));
                self.expect("\"");
                continue;
            } else {
                self.expansion(false)
            };
            self.push(word, part);
        }
    }

    fn double_quoted(&mut self, word: &mut Word<'a>, end: Option<u8>) {
        while self.peek().is_some() && self.peek() != end {
            let part = match *self.rest().as_bytes() {
                [b'$' | b'`', ..] => self.expansion(true),
                [b'\\', b'\n', ..] => {
                    self.at += 2;
                    continue;
                }
                [b'\\', next, ..] if matches!(next, b'$' | b'`' | b'\\') || Some(next) == end => {
                    self.at += 1;
                    Part::Quoted(self.take_char().into())
                }
                [b'\\', ..] => Part::Quoted(self.take_char().into()),
                _ => Part::Quoted(
                    self.take_while(|b| !matches!(b, b'$' | b'`' | b'\\') && Some(b) != end).into(),
                ),
            };
            self.push(word, part);
        }
    }

    /// Reads `text` as the body of a heredoc whose delimiter is not quoted.
    pub(super) fn expanding(&mut self, text: &'a str) -> Word<'a> {
        let mut word = Vec::new();
        self.nested(|outer| {
            if outer.exceeded.is_some() {
                return;
            }
            let mut inner = Parser { pieces: outer.pieces, ..Parser::new(text, outer.depth) };
            inner.double_quoted(&mut word, None);
            outer.pieces = inner.pieces;
            outer.malformed |= inner.malformed;
            inner.exceeded.into_iter().for_each(|limit| outer.give_up(limit));
        });
        word
    }

    /// The text up to an `end` that no backslash precedes.
    fn escaped_until(&mut self, end: u8) -> &'a str {
        let start = self.at;
        self.take_while(|byte| byte != end && byte != b'\\');
        while self.eat("\\") {
            self.take_char();
            self.take_while(|byte| byte != end && byte != b'\\');
        }
        let text = &self.text[start..self.at];
        self.malformed |= self.take_char().is_empty();
        text
    }

    fn expansion(&mut self, quoted: bool) -> Part<'a> {
        let expansion = if self.take_char() == "`" {
            let text = self.escaped_until(b'`');
            Expansion::Backticks(text.replace("\\`", "`").replace("\\$", "$").replace("\\\\", "\\"))
        } else if let Some(expression) = self.arithmetic() {
            Expansion::Other(expression)
        } else if self.eat("(") {
            Expansion::Command(self.substitution())
        } else if self.eat("{") {
            self.nested(Self::braced)
        } else {
            let name = match self.peek() {
                Some(b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-') => self.take_char(),
                _ => self.take_while(is_name),
            };
            if name.is_empty() {
                return Part::Quoted("$".into());
            }
            Expansion::Parameter { name, index: None, operator: "", operand: Vec::new() }
        };
        Part::Expansion(Box::new(expansion), quoted)
    }

    fn substitution(&mut self) -> super::Node<'a> {
        let outer = mem::take(&mut self.pending);
        let body = self.list();
        self.expect(")");
        let inner = mem::replace(&mut self.pending, outer);
        self.pending.extend(inner);
        body
    }

    fn braced(&mut self) -> Expansion<'a> {
        const OPERATORS: [&str; 13] =
            [":-", ":=", ":?", ":+", "##", "#", "%%", "%", "//", "/", "-", "=", "?"];
        let name = match self.peek() {
            Some(b'@' | b'*') => self.take_char(),
            _ => self.take_while(is_name),
        };
        let index =
            self.eat("[").then(|| self.take_while(|byte| is_name(byte) || matches!(byte, b'@' | b'*')));
        let closed = index.is_none() || self.eat("]");
        let operator = OPERATORS.into_iter().find(|operator| self.eat(operator)).unwrap_or_default();
        let mut operand = Vec::new();
        self.unquoted(&mut operand, |byte| byte == b'}');
        self.expect("}");
        if name.is_empty() || !closed || (operator.is_empty() && !operand.is_empty()) {
            return Expansion::Other(operand);
        }
        Expansion::Parameter { name, index, operator, operand }
    }

    /// `((` opens arithmetic only if the two parentheses also close together.
    pub(super) fn arithmetic(&mut self) -> Option<Word<'a>> {
        let inside = self.rest().strip_prefix("((")?;
        let mut open = 1;
        // Each failed look ahead is repeated one level down, so it is kept short.
        let length = inside.bytes().take(4096).position(|byte| {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            open == 0
        })?;
        inside[length..].starts_with("))").then(|| {
            self.at += length + 4;
            self.expanding(&inside[..length])
        })
    }
}

/// Resolves the backslash escapes of `$'...'`, `printf` and `echo -e`.
pub fn unescape(text: &str) -> String {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend(before.as_bytes());
        let (skip, radix, most) = match after.bytes().next() {
            Some(b'x') => (1, 16, 2),
            Some(b'u') => (1, 16, 4),
            _ => (0, 8, 3),
        };
        let digits = after[skip..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        rest = &after[skip + digits..];
        match (u32::from_str_radix(&after[skip..skip + digits], radix), after.bytes().next()) {
            (Ok(code), Some(b'u')) => bytes.extend(String::from_iter(char::from_u32(code)).as_bytes()),
            (Ok(code), _) => bytes.push(code as u8),
            (_, Some(letter @ (b'n' | b't' | b'r' | b'\\' | b'\'' | b'"'))) => {
                bytes.push(match letter {
                    b'n' => b'\n',
                    b't' => b'\t',
                    b'r' => b'\r',
                    other => other,
                });
                rest = &after[1..];
            }
            _ => {
                bytes.push(b'\\');
                rest = after;
            }
        }
    }
    bytes.extend(rest.as_bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}
