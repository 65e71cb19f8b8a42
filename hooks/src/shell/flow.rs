//! Control flow: lists, pipelines, branches, loops and redirections.

use std::mem;
use std::rc::Rc;

use super::files::Change;
use super::output::Stream;
use super::syntax::{Assignment, Node, Parser, Part, Redirect, Word};
use super::value::{UNKNOWN, is_known};
use super::{Shell, Status, pattern};
use crate::effect::Effects;

/// A way out of the commands that would come next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    Continue,
    Break,
    Return,
    Exit,
}

impl Shell<'_> {
    pub(super) fn script(&mut self, text: &str) -> Status {
        let mut parser = Parser::new(text, self.depth / 2);
        let mut status = Some(true);
        while self.jump.is_none()
            && self.exceeded.is_none()
            && let Some(node) = parser.next()
        {
            self.exceeded = parser.exceeded;
            status = self.run(&node);
        }
        self.spend(text.len() / 8);
        self.exceeded = self.exceeded.or(parser.exceeded);
        self.effects.unknown |= parser.malformed;
        status
    }

    pub(super) fn run(&mut self, node: &Node) -> Status {
        if self.jump.is_some() {
            return None;
        }
        self.nested(|shell| match node {
            Node::Simple(assignments, words) => shell.simple(assignments, words),
            Node::Redirected(inner, redirects) => shell.redirected(inner, redirects),
            Node::Sequence(nodes) => {
                nodes.iter().map(|node| shell.run(node)).reduce(|_, last| last).unwrap_or(Some(true))
            }
            Node::AndOr(first, later) => shell.and_or(first, later),
            Node::Pipeline(stages) => shell.pipeline(stages),
            Node::Not(inner) => shell.run(inner).map(|success| !success),
            Node::Subshell(inner) => shell.subshell(|shell| shell.run(inner)),
            Node::If(branches) => shell.choose(branches, |shell, condition| shell.run(condition)),
            Node::Case(subject, arms) => {
                let subject = shell.text(subject);
                shell.choose(arms, |shell, patterns| shell.fits_any(&subject, patterns))
            }
            Node::For(name, words, body) => {
                let items = shell.arguments(words);
                shell.each(&items, &|shell, item| {
                    shell.set(name, item, false);
                    shell.run(body);
                });
                None
            }
            Node::While(condition, body) => shell.repeat(condition, body),
            Node::Function(name, body) => {
                shell.spend(shell.scope.functions.len());
                Rc::make_mut(&mut shell.scope.functions).insert((*name).into(), (*body).into());
                Some(true)
            }
            Node::Test(words) => match words.as_slice() {
                [left, operator, right] if let [Part::Bare(op @ ("=" | "==" | "!="))] = operator[..] => {
                    let left = shell.text(left);
                    shell.fits_any(&left, std::slice::from_ref(right)).map(|fits| fits == (op != "!="))
                }
                _ => {
                    let words: Vec<_> = words.iter().map(|word| shell.text(word)).collect();
                    shell.test(&words)
                }
            },
            Node::Arithmetic(expression) => {
                let expression = shell.text(expression);
                shell.forget_variables_in(&expression);
                None
            }
        })
    }

    fn simple(&mut self, assignments: &[Assignment], words: &[Word]) -> Status {
        let arguments = self.arguments(words);
        let Some(name) = arguments.first() else {
            assignments.iter().for_each(|assignment| self.assign(assignment, false));
            return None;
        };
        if matches!(name.as_str(), "export" | "local" | "declare" | "typeset" | "readonly") {
            let export =
                name == "export" || arguments.iter().any(|flag| flag.starts_with('-') && flag.contains('x'));
            assignments.iter().for_each(|assignment| self.assign(assignment, export));
            // A local's end is not followed, so the outer value may be the one in force later.
            self.scope.in_doubt |= name == "local";
            return self.declare(&arguments[1..], export);
        }
        if assignments.is_empty() {
            return self.command(&arguments);
        }
        let outer = (Rc::clone(&self.scope.variables), self.scope.changes_identity);
        assignments.iter().for_each(|assignment| self.assign(assignment, true));
        let version = self.scope.version;
        let status = self.command(&arguments);
        if self.scope.version == version {
            (self.scope.variables, self.scope.changes_identity) = outer;
        } else if !outer.0.contains_key("IFS") && self.scope.variables.contains_key("IFS") {
            Rc::make_mut(&mut self.scope.variables).remove("IFS");
        }
        status
    }

    fn assign(&mut self, assignment: &Assignment, export: bool) {
        let mut values = if assignment.appends { self.scope.values(assignment.name) } else { Vec::new() };
        self.spend(values.iter().map(|value| 1 + value.len() / 32).sum());
        if assignment.is_array {
            values.extend(self.arguments(&assignment.values));
        } else {
            values = vec![values.concat() + &self.text(&assignment.values[0])];
        }
        self.set_all(assignment.name, &values, export);
    }

    fn redirected(&mut self, inner: &Node, redirects: &[Redirect]) -> Status {
        let outer = self.stdin.clone();
        let (mut diverted, mut file) = (false, None);
        self.spend(40 * redirects.len()).then_some(())?;
        for redirect in redirects {
            match redirect {
                Redirect::Write { descriptor, keeps, file: word } => {
                    for name in self.redirect_names(word) {
                        self.write(&name, if *keeps { Change::EDIT } else { Change::OVERWRITE });
                        if *descriptor == 1 {
                            (diverted, file) = (true, (!keeps).then_some(name));
                        }
                    }
                }
                Redirect::Duplicate(descriptor, word) => {
                    diverted |= *descriptor == 1;
                    let name = self.text(word);
                    if !name.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') {
                        self.write(&name, Change::OVERWRITE);
                    }
                }
                Redirect::Read(descriptor, word) => {
                    let name = self.redirect_names(word).pop().unwrap_or_default();
                    if *descriptor == 0 {
                        self.stdin = self.file_stream(&name);
                    }
                }
                Redirect::HereString(word) => self.stdin = Stream::text(self.text(word) + "\n"),
                Redirect::Heredoc { strips_tabs, body } => {
                    let mut text = body.get().map(|word| self.text(word)).unwrap_or_default();
                    if *strips_tabs {
                        text = text.split_inclusive('\n').map(|line| line.trim_start_matches('\t')).collect();
                    }
                    self.stdin = Stream::text(text);
                }
            }
        }
        let status = match inner {
            // `$(<file)`
            Node::Simple(_, words) if words.is_empty() && !diverted => {
                self.print(self.stdin.clone());
                self.run(inner)
            }
            _ if diverted => {
                let path = file.and_then(|name| self.path(&name));
                let (status, printed) = self.collect(|shell| shell.run(inner));
                path.into_iter().for_each(|path| self.fill(path, printed.clone()));
                status
            }
            _ => self.run(inner),
        };
        self.stdin = outer;
        status
    }

    fn redirect_names(&mut self, word: &Word) -> Vec<String> {
        let names = self.arguments(std::slice::from_ref(word));
        self.with_globs_listed(&names)
    }

    fn pipeline(&mut self, stages: &[Node]) -> Status {
        let (last, earlier) = stages.split_last()?;
        let outer = self.stdin.clone();
        for stage in earlier {
            self.stdin = self.capture(|shell| shell.run(stage));
        }
        let status = self.subshell(|shell| shell.run(last));
        self.stdin = outer;
        status
    }

    fn and_or(&mut self, first: &Node, later: &[(bool, Node)]) -> Status {
        let mut status = self.run(first);
        let mut doubtful = false;
        for (on_success, node) in later {
            match status {
                Some(success) if success != *on_success => {}
                Some(_) => status = self.run(node),
                None => {
                    let version = self.scope.version;
                    let next = self.perhaps(node);
                    doubtful |= self.scope.version != version;
                    self.scope.in_doubt |= doubtful && !on_success;
                    status = next.filter(|success| success != on_success);
                }
            }
        }
        self.scope.in_doubt |= doubtful;
        status
    }

    /// Walks a command that may or may not run.
    fn perhaps(&mut self, node: &Node) -> Status {
        let (before, printed) = (self.jump, self.stdout.as_ref().map(Vec::len));
        let status = self.run(node);
        if self.stdout.as_ref().map(Vec::len) != printed {
            self.scope.in_doubt = true;
        }
        if mem::replace(&mut self.jump, before) == before { status } else { None }
    }

    /// Walks every branch that may be taken, each from the state before the first.
    fn choose<C>(&mut self, branches: &[(C, Node)], holds: impl Fn(&mut Self, &C) -> Status) -> Status {
        let (mut certain, mut changed) = (true, None);
        for (condition, body) in branches {
            let holds = holds(self, condition);
            certain &= holds.is_some();
            if holds == Some(false) {
                continue;
            } else if certain {
                return self.run(body);
            }
            let before = self.scope.clone();
            self.perhaps(body);
            if self.scope.version != before.version {
                changed.get_or_insert(mem::replace(&mut self.scope, before));
            }
            if holds.is_some() {
                break;
            }
        }
        if let Some(scope) = changed {
            self.scope = scope;
            self.scope.in_doubt = true;
        }
        None
    }

    fn fits_any(&mut self, subject: &str, patterns: &[Word]) -> Status {
        let mut status = Some(false);
        for word in patterns {
            let pattern = self.pattern(word);
            let work = subject.len() * pattern.len() / 16;
            if pattern != "*" && !(is_known(subject) && is_known(&pattern) && work < 4096 && self.spend(work))
            {
                status = None;
            } else if pattern::matches(&pattern, subject) {
                return Some(true);
            }
        }
        status
    }

    /// A `while` loop. One that reads lines is walked once per line, and any other just once.
    fn repeat(&mut self, condition: &Node, body: &Node) -> Status {
        let round = |shell: &mut Self| {
            let version = shell.scope.version;
            shell.run(condition);
            let before = (shell.attempts, shell.scope.version);
            shell.perhaps(body);
            // A later round would see other values than this one did.
            let drifts = shell.scope.version != before.1 && before.1 == version;
            shell.effects.unknown |= drifts && shell.attempts != before.0;
            shell.scope.in_doubt |= drifts;
        };
        if !starts_with_read(condition) {
            round(self);
            return None;
        }
        let input = mem::take(&mut self.stdin);
        let lines: Vec<String> = self.read(&input).split_terminator(['\n', '\0']).map(String::from).collect();
        self.each(&lines, &|shell, line| {
            shell.stdin = Stream::text(line);
            round(shell);
        });
        self.stdin = Stream::Unknown;
        None
    }

    /// Walks `body` for each item. The files of a set are listed only if the body writes.
    pub(super) fn each(&mut self, items: &[String], body: &dyn Fn(&mut Self, &str)) {
        for item in items {
            if !self.has_room() {
                body(self, UNKNOWN);
                self.jump.take_if(|jump| matches!(jump, Jump::Continue | Jump::Break));
                return;
            }
            let Effects { writes, git, pact, unknown } = &self.effects;
            let before = (writes.len(), git.len(), pact.len(), *unknown, self.attempts);
            let printed = self.stdout.as_ref().map_or(0, Vec::len);
            let scope = (!is_known(item)).then(|| self.scope.clone());
            body(self, item);
            if let Some(scope) = scope.filter(|_| self.attempts != before.4)
                && let Some(names) = self.list(item)
            {
                self.effects.writes.truncate(before.0);
                self.effects.git.truncate(before.1);
                self.effects.pact.truncate(before.2);
                self.stdout.iter_mut().for_each(|parts| parts.truncate(printed));
                (self.effects.unknown, self.scope, self.jump) = (before.3, scope, None);
                self.assumes |= before.0 > 0 || names.is_empty();
                self.each(&names, body);
            }
            self.jump.take_if(|jump| *jump == Jump::Continue);
            if self.jump.take_if(|jump| *jump == Jump::Break).is_some() || self.jump.is_some() {
                return;
            }
        }
    }
}

fn starts_with_read(condition: &Node) -> bool {
    match condition {
        Node::Simple(_, words) => matches!(words.first().map(Vec::as_slice), Some([Part::Bare("read")])),
        Node::AndOr(first, _) => starts_with_read(first),
        _ => false,
    }
}
