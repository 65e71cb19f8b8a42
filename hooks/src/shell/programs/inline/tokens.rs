//! The names, strings and signs of a script. Comments and regular expressions are dropped.

use crate::shell::programs::editors::{identifier, quoted};
use crate::shell::syntax::unescape;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    Perl,
    Ruby,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    Name(&'a str),
    /// A string's body as it is spelt, and what opens a value inside it.
    Text(&'a str, Option<&'static str>),
    Sign(char),
}

/// A piece of a string: text, or the code of a value that is put in.
pub enum Piece<'a> {
    Text(String),
    Value(&'a str),
}

pub fn tokens(language: Language, code: &str) -> Vec<Token<'_>> {
    let comment = if language == Language::JavaScript { "//" } else { "#" };
    let (mut tokens, mut rest) = (Vec::new(), code);
    while let Some(letter) = rest.chars().next() {
        let after = &rest[letter.len_utf8()..];
        let starts_value =
            matches!(tokens.last(), None | Some(Token::Sign('(' | ',' | '=' | ':' | '!' | '&' | '|' | '~')));
        let (token, after) = match letter {
            ' ' | '\t' | '\r' | '\\' => (None, after),
            _ if rest.starts_with(comment) => (None, rest.trim_start_matches(|letter| letter != '\n')),
            '/' if after.starts_with('*') => (None, after.split_once("*/").unwrap_or_default().1),
            '/' if starts_value && language != Language::Python => {
                (Some(Token::Name("")), quoted(after, '/').1)
            }
            '"' | '\'' | '`' => {
                let prefix = tokens
                    .pop_if(|last| matches!(last, Token::Name("f" | "r" | "b" | "rb" | "rf" | "fr" | "u")));
                let opener = match (language, letter) {
                    (Language::Python, _) if matches!(prefix, Some(Token::Name("f" | "rf" | "fr"))) => {
                        Some("{")
                    }
                    (Language::JavaScript, '`') => Some("${"),
                    (Language::Ruby, '"') => Some("#{"),
                    (Language::Perl, '"') => Some("$"),
                    _ => None,
                };
                let (body, after) = match rest.get(..3).filter(|it| matches!(*it, "'''" | "\"\"\"")) {
                    Some(fence) => rest[3..].split_once(fence).unwrap_or((&rest[3..], "")),
                    None => quoted(after, letter),
                };
                (Some(Token::Text(body, opener)), after)
            }
            '$' | '@' if language == Language::Perl => (None, after),
            _ if letter.is_ascii_alphanumeric() || letter == '_' => {
                let (name, after) = identifier(rest);
                (Some(Token::Name(name)), after)
            }
            _ => (Some(Token::Sign(letter)), after),
        };
        tokens.extend(token);
        rest = after;
    }
    tokens
}

pub fn pieces<'a>(mut body: &'a str, opener: Option<&str>) -> Vec<Piece<'a>> {
    let mut pieces = Vec::new();
    while let Some((text, rest)) = opener.and_then(|opener| body.split_once(opener)) {
        let (code, rest) =
            if opener == Some("$") { identifier(rest) } else { rest.split_once('}').unwrap_or((rest, "")) };
        pieces.extend([Piece::Text(unescape(text)), Piece::Value(code)]);
        body = rest;
    }
    pieces.push(Piece::Text(unescape(body)));
    pieces
}
