//! Commands that hold other commands.

use super::{Expansion, Node, Parser, Part, is_name};

impl<'a> Parser<'a> {
    pub(super) fn compound(&mut self) -> Option<Node<'a>> {
        if let Some(expression) = self.arithmetic() {
            return Some(Node::Arithmetic(expression));
        }
        if self.eat("(") {
            let body = self.list();
            self.expect(")");
            return Some(Node::Subshell(Box::new(body)));
        }
        let keyword = self.keyword()?;
        let rule: fn(&mut Self) -> Node<'a> = match keyword {
            "{" => |parser| parser.list_until("}"),
            "if" => Self::conditional,
            "for" | "select" => Self::for_loop,
            "while" => |parser| Node::While(Box::new(parser.list()), parser.loop_body()),
            "until" => |parser| Node::While(Box::new(Node::Not(Box::new(parser.list()))), parser.loop_body()),
            "case" => Self::case,
            "[[" => Self::test,
            "function" => |parser| {
                let name = parser.take_while(|byte| !super::ends_word(byte));
                parser.blanks();
                parser.eat("()");
                parser.function(name)
            },
            _ => return None,
        };
        self.eat(keyword);
        self.blanks();
        Some(rule(self))
    }

    fn list_until(&mut self, keyword: &str) -> Node<'a> {
        let list = self.list();
        self.malformed |= !self.eat_keyword(keyword);
        list
    }

    fn conditional(&mut self) -> Node<'a> {
        let mut branches = vec![(self.list_until("then"), self.list())];
        while self.eat_keyword("elif") {
            branches.push((self.list_until("then"), self.list()));
        }
        if self.eat_keyword("else") {
            branches.push((Node::Sequence(Vec::new()), self.list()));
        }
        self.malformed |= !self.eat_keyword("fi");
        Node::If(branches)
    }

    fn loop_body(&mut self) -> Box<Node<'a>> {
        self.eat(";");
        self.blank_lines();
        Box::new(if self.eat_keyword("do") { self.list_until("done") } else { self.nested(Self::command) })
    }

    fn for_loop(&mut self) -> Node<'a> {
        if let Some(header) = self.arithmetic() {
            self.blanks();
            return Node::While(Box::new(Node::Arithmetic(header)), self.loop_body());
        }
        let name = self.take_while(is_name);
        self.blank_lines();
        let mut items = Vec::new();
        if self.eat_keyword("in") {
            self.blanks();
            while let Some(word) = self.word() {
                items.push(word);
                self.blanks();
            }
        } else {
            let all = Expansion::Parameter { name: "@", index: None, operator: "", operand: Vec::new() };
            items.push(vec![Part::Expansion(Box::new(all), true)]);
        }
        Node::For(name, items, self.loop_body())
    }

    fn case(&mut self) -> Node<'a> {
        let subject = self.word().unwrap_or_default();
        self.blank_lines();
        self.malformed |= !self.eat_keyword("in");
        let mut arms = Vec::new();
        loop {
            self.blank_lines();
            if self.eat_keyword("esac") {
                break;
            }
            self.eat("(");
            let mut patterns = Vec::new();
            loop {
                self.blanks();
                patterns.extend(self.word());
                self.blanks();
                if !self.eat("|") {
                    break;
                }
            }
            if !self.eat(")") {
                self.malformed = true;
                break;
            }
            self.count_piece();
            let body = self.list();
            // An arm that falls through does not rule out the later ones, so all become possible.
            if self.eat(";;&") || self.eat(";&") {
                patterns = vec![vec![Part::Expansion(Box::new(Expansion::Other(Vec::new())), false)]];
                self.malformed = true;
            }
            self.eat(";;");
            arms.push((patterns, body));
        }
        Node::Case(subject, arms)
    }

    fn test(&mut self) -> Node<'a> {
        let mut words = Vec::new();
        while self.peek().is_some() && !self.eat_keyword("]]") {
            let word = self.word().unwrap_or_else(|| vec![Part::Bare(self.take_char())]);
            self.count_piece();
            words.push(word);
            self.blank_lines();
        }
        self.malformed |= !self.text[..self.at].ends_with("]]");
        Node::Test(words)
    }

    pub(super) fn function(&mut self, name: &'a str) -> Node<'a> {
        self.blank_lines();
        let start = self.at;
        self.nested(Self::command);
        Node::Function(name, &self.text[start..self.at])
    }
}
