//! Lists, pipelines, simple commands and redirections.

use std::mem;
use std::rc::Rc;

use super::{Assignment, Node, Parser, Part, Pending, Redirect, Word, ends_word, is_name};

impl<'a> Parser<'a> {
    /// The reserved word that comes next, if any.
    pub(super) fn keyword(&self) -> Option<&'a str> {
        let rest = self.rest();
        let word = rest.get(..rest.bytes().take(9).take_while(|byte| !ends_word(*byte)).count())?;
        let opens = matches!(word, "if" | "for" | "select" | "while" | "until" | "case" | "function");
        let closes = matches!(word, "then" | "elif" | "else" | "fi" | "do" | "done" | "esac");
        (opens || closes || matches!(word, "{" | "}" | "[[" | "]]" | "!" | "in" | "time")).then_some(word)
    }

    pub(super) fn eat_keyword(&mut self, word: &str) -> bool {
        self.keyword() == Some(word) && self.eat(word)
    }

    pub(super) fn at_list_end(&self) -> bool {
        matches!(self.rest().as_bytes(), [] | [b')', ..] | [b';', b';' | b'&', ..])
            || matches!(self.keyword(), Some("then" | "elif" | "else" | "fi" | "do" | "done" | "esac" | "}"))
    }

    pub(super) fn list(&mut self) -> Node<'a> {
        self.nested(|parser| {
            let mut nodes = Vec::new();
            parser.blank_lines();
            while !parser.at_list_end() {
                nodes.push(parser.statement());
                parser.blank_lines();
            }
            if nodes.len() == 1 { nodes.remove(0) } else { Node::Sequence(nodes) }
        })
    }

    pub(super) fn statement(&mut self) -> Node<'a> {
        let start = self.at;
        let mut node = self.pipeline();
        let mut later = Vec::new();
        while let Some(link) = ["&&", "||"].into_iter().find(|link| self.eat(link)) {
            self.blank_lines();
            later.push((link == "&&", self.pipeline()));
        }
        if !later.is_empty() {
            node = Node::AndOr(Box::new(node), later);
        }
        if self.eat("&") {
            node = Node::Subshell(Box::new(node));
        } else if !self.at_list_end() {
            self.eat(";");
        }
        if self.at == start {
            self.malformed = true;
            self.take_char();
        }
        node
    }

    fn pipeline(&mut self) -> Node<'a> {
        let mut negated = false;
        loop {
            self.blanks();
            if self.eat_keyword("!") {
                negated = !negated;
            } else if self.eat_keyword("time") {
                self.eat(" -p ");
            } else {
                break;
            }
        }
        let mut node = self.command();
        let mut stages = Vec::new();
        while !self.rest().starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.blank_lines();
            stages.push(mem::replace(&mut node, self.command()));
        }
        if !stages.is_empty() {
            stages.push(node);
            node = Node::Pipeline(stages);
        }
        if negated { Node::Not(Box::new(node)) } else { node }
    }

    pub(super) fn command(&mut self) -> Node<'a> {
        self.count_piece();
        let mut redirects = Vec::new();
        let node = self.compound().unwrap_or_else(|| self.simple(&mut redirects));
        self.blanks();
        while self.redirect(&mut redirects) {
            self.blanks();
        }
        if redirects.is_empty() { node } else { Node::Redirected(Box::new(node), redirects) }
    }

    fn simple(&mut self, redirects: &mut Vec<Redirect<'a>>) -> Node<'a> {
        let (mut assignments, mut words) = (Vec::new(), Vec::<Word>::new());
        loop {
            self.blanks();
            if self.redirect(redirects) {
                continue;
            }
            let first = words.first().map(Vec::as_slice);
            let assigns = match first {
                Some([Part::Bare(name)]) => {
                    matches!(*name, "export" | "local" | "declare" | "typeset" | "readonly")
                }
                other => other.is_none(),
            };
            if assigns && let Some(assignment) = self.assignment() {
                assignments.push(assignment);
            } else if let Some(word) = self.word() {
                words.push(word);
            } else if let (Some(&[Part::Bare(name)]), 1, true) = (first, words.len(), self.eat("()")) {
                return self.function(name);
            } else {
                self.malformed |= self.peek() == Some(b'(');
                return Node::Simple(assignments, words);
            }
        }
    }

    fn assignment(&mut self) -> Option<Assignment<'a>> {
        let start = self.at;
        let name = self.take_while(is_name);
        let indexed = self.eat("[");
        if indexed {
            self.take_while(|byte| byte != b']' && !ends_word(byte));
            self.eat("]");
        }
        let appends = self.eat("+=");
        if !name.starts_with(|first: char| !first.is_ascii_digit()) || !(appends || self.eat("=")) {
            self.at = start;
            return None;
        }
        self.count_piece();
        let mut values = Vec::new();
        let is_array = self.eat("(");
        if is_array {
            self.blank_lines();
            while let Some(word) = self.word() {
                values.push(word);
                self.blank_lines();
            }
            self.expect(")");
        } else {
            values.push(self.word().unwrap_or_default());
        }
        Some(Assignment { name, appends: appends || indexed, is_array: is_array || indexed, values })
    }

    fn redirect(&mut self, redirects: &mut Vec<Redirect<'a>>) -> bool {
        const OPERATORS: [&str; 12] =
            ["<<<", "<<-", "<<", "<>", "<&", "<", "&>>", "&>", ">>", ">|", ">&", ">"];
        let start = self.at;
        let number = self.take_while(|byte| byte.is_ascii_digit()).parse().ok();
        let operator = match self.rest().as_bytes() {
            [b'<' | b'>', b'(', ..] => None,
            [b'<' | b'>' | b'&', ..] => OPERATORS.into_iter().find(|operator| self.eat(operator)),
            _ => None,
        };
        let Some(operator) = operator else {
            self.at = start;
            return false;
        };
        self.blanks();
        let start = self.at;
        let Some(word) = self.word() else {
            self.malformed = true;
            return true;
        };
        redirects.push(match operator {
            "<<<" => Redirect::HereString(word),
            "<<" | "<<-" => self.heredoc(&self.text[start..self.at], operator == "<<-"),
            "<" | "<&" => Redirect::Read(number.unwrap_or(0), word),
            ">&" => Redirect::Duplicate(number.unwrap_or(1), word),
            _ => {
                let keeps = operator.ends_with(">>") || operator == "<>";
                Redirect::Write { descriptor: number.unwrap_or(1), keeps, file: word }
            }
        });
        true
    }

    fn heredoc(&mut self, spelling: &str, strips_tabs: bool) -> Redirect<'a> {
        let delimiter = spelling.replace(['\'', '"', '\\'], "");
        let body = Rc::default();
        let expands = delimiter == spelling;
        self.pending.push(Pending { delimiter, expands, strips_tabs, body: Rc::clone(&body) });
        Redirect::Heredoc { strips_tabs, body }
    }

    /// Reads the bodies of the heredocs that the line just ended has opened.
    pub(super) fn heredoc_bodies(&mut self) {
        for Pending { delimiter, expands, strips_tabs, body } in mem::take(&mut self.pending) {
            let start = self.at;
            let mut end = self.text.len();
            while self.peek().is_some() {
                let line_start = self.at;
                self.take_while(|byte| strips_tabs && byte == b'\t');
                // Inside `$(...)`, bash lets the parenthesis follow the delimiter on its line.
                if self.eat(&delimiter)
                    && (self.eat("\n") || self.eat("\r\n") || (self.depth > 0 && self.peek() == Some(b')')))
                    || self.text[line_start..].trim_start_matches('\t') == delimiter
                {
                    end = line_start;
                    break;
                }
                self.at += self.rest().find('\n').map_or(self.rest().len(), |length| length + 1);
            }
            let text = &self.text[start..end];
            let word = if expands { self.expanding(text) } else { vec![Part::Quoted(text.into())] };
            body.get_or_init(|| word);
        }
    }
}
