//! The shell's grammar, read in one pass without backtracking.
//!
//! A hook that hangs or overflows its stack lets the write through, so time and depth are bounded
//! here. A syntax error does not end the reading either: the harness may run zsh, and bash runs
//! the lines before the error.

mod commands;
mod compound;
mod words;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

pub use words::unescape;

use super::Limit;

/// A command.
#[derive(Debug)]
pub enum Node<'a> {
    Simple(Vec<Assignment<'a>>, Vec<Word<'a>>),
    Redirected(Box<Node<'a>>, Vec<Redirect<'a>>),
    Sequence(Vec<Node<'a>>),
    /// Each later command runs if the success of those before it equals its flag.
    AndOr(Box<Node<'a>>, Vec<(bool, Node<'a>)>),
    Pipeline(Vec<Node<'a>>),
    Not(Box<Node<'a>>),
    Subshell(Box<Node<'a>>),
    /// Conditions with their bodies. An `else` has an empty condition.
    If(Vec<(Node<'a>, Node<'a>)>),
    For(&'a str, Vec<Word<'a>>, Box<Node<'a>>),
    While(Box<Node<'a>>, Box<Node<'a>>),
    Case(Word<'a>, Vec<(Vec<Word<'a>>, Node<'a>)>),
    /// A name and the text of the body.
    Function(&'a str, &'a str),
    /// `[[ ... ]]`
    Test(Vec<Word<'a>>),
    /// `(( ... ))`
    Arithmetic(Word<'a>),
}

/// `name=value`, `name+=value` or `name=(values)`.
#[derive(Debug)]
pub struct Assignment<'a> {
    pub name: &'a str,
    pub appends: bool,
    pub is_array: bool,
    pub values: Vec<Word<'a>>,
}

/// A redirection.
#[derive(Debug)]
pub enum Redirect<'a> {
    /// `>`, `>>` or `<>`.
    Write {
        descriptor: u32,
        keeps: bool,
        file: Word<'a>,
    },
    /// `>&`, whose word is a descriptor or a file.
    Duplicate(u32, Word<'a>),
    Read(u32, Word<'a>),
    HereString(Word<'a>),
    /// The body is filled in at the end of the line.
    Heredoc {
        strips_tabs: bool,
        body: Rc<OnceCell<Word<'a>>>,
    },
}

pub type Word<'a> = Vec<Part<'a>>;

/// A piece of a word.
#[derive(Debug)]
pub enum Part<'a> {
    Bare(&'a str),
    Quoted(Cow<'a, str>),
    /// An expansion, and whether it stands in double quotes.
    Expansion(Box<Expansion<'a>>, bool),
}

/// A piece of a word whose text is known only when it runs.
#[derive(Debug)]
pub enum Expansion<'a> {
    /// `${name[index]<operator>operand}`
    Parameter {
        name: &'a str,
        index: Option<&'a str>,
        operator: &'a str,
        operand: Word<'a>,
    },
    Command(Node<'a>),
    Backticks(String),
    /// `<(...)` or `>(...)`
    Process(Node<'a>),
    /// Arithmetic and the like, where only the commands inside matter.
    Other(Word<'a>),
}

/// A heredoc whose body starts after the current line.
struct Pending<'a> {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Word<'a>>>,
}

/// Yields a script's commands one by one, so that a long script is never in memory whole.
pub struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    pieces: usize,
    pending: Vec<Pending<'a>>,
    /// Whether something was skipped or left open.
    pub malformed: bool,
    /// The limit at which the reading stopped.
    pub exceeded: Option<Limit>,
}

impl<'a> Parser<'a> {
    /// Reads `text`, which already stands `depth` levels deep.
    pub fn new(text: &'a str, depth: usize) -> Self {
        Self { text, at: 0, depth, pieces: 0, pending: Vec::new(), malformed: false, exceeded: None }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.text.as_bytes()[self.at..].starts_with(token.as_bytes());
        self.at += if found { token.len() } else { 0 };
        found
    }

    fn expect(&mut self, token: &str) {
        self.malformed |= !self.eat(token);
    }

    /// `accepts` must treat all bytes beyond ASCII alike.
    fn take_while(&mut self, accepts: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().position(|byte| !accepts(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn take_char(&mut self) -> &'a str {
        let rest = self.rest();
        let length = rest.chars().next().map_or(0, char::len_utf8);
        self.at += length;
        &rest[..length]
    }

    /// Jumps to the end, which unwinds every rule.
    fn give_up(&mut self, limit: Limit) {
        self.exceeded.get_or_insert(limit);
        self.at = self.text.len();
    }

    fn count_piece(&mut self) {
        self.pieces += 1;
        if self.pieces > Limit::PIECES {
            self.give_up(Limit::Size);
        }
    }

    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= Limit::DEPTH {
            self.give_up(Limit::Depth);
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    /// Skips spaces, continued lines and a comment.
    fn blanks(&mut self) {
        loop {
            self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r'));
            if self.peek() == Some(b'#') {
                self.take_while(|byte| byte != b'\n');
            }
            if !self.eat("\\\n") {
                return;
            }
        }
    }

    fn blank_lines(&mut self) {
        self.blanks();
        while self.eat("\n") {
            self.heredoc_bodies();
            self.blanks();
        }
    }
}

impl<'a> Iterator for Parser<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        self.pieces = 0;
        let mut nodes = Vec::new();
        self.blank_lines();
        while self.peek().is_some() && (nodes.is_empty() || !self.pending.is_empty()) {
            if self.at_list_end() {
                self.malformed = true;
                self.at += self.keyword().map_or(1, str::len);
            } else {
                nodes.push(self.statement());
            }
            self.blank_lines();
        }
        if nodes.len() > 1 { Some(Node::Sequence(nodes)) } else { nodes.pop() }
    }
}

/// Whether `byte` can be part of a variable's name.
pub fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}
