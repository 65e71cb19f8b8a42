//! The commands that the shell runs itself.

use std::mem;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use super::flow::Jump;
use super::options::Options;
use super::output::Stream;
use super::syntax::is_name;
use super::value::{UNKNOWN, is_known, known};
use super::{Shell, Status};

impl Shell<'_> {
    /// Walks a function, a builtin or a program.
    pub(super) fn command(&mut self, arguments: &[String]) -> Status {
        let (name, rest) = arguments.split_first()?;
        match self.scope.functions.get(name.as_str()).cloned() {
            Some(body) => self.call(name, &body, rest),
            None => self.builtin(arguments),
        }
    }

    fn call(&mut self, name: &str, body: &str, rest: &[String]) -> Status {
        // A function that calls itself is followed once; the inner call is a program like any other.
        let functions = Rc::clone(&self.scope.functions);
        self.spend(functions.len() + body.len() / 2);
        Rc::make_mut(&mut self.scope.functions).remove(name);
        let outer = self.scope.arguments.replace([&[UNKNOWN.into()], rest].concat().into());
        self.script(body);
        self.jump.take_if(|jump| *jump == Jump::Return);
        (self.scope.arguments, self.scope.functions) = (outer, functions);
        None
    }

    fn builtin(&mut self, arguments: &[String]) -> Status {
        let (name, rest) = arguments.split_first()?;
        match name.as_str() {
            "cd" => return self.change_folder(rest),
            "pushd" => {
                let here = self.scope.cwd.clone();
                if self.change_folder(rest) == Some(false) {
                    return Some(false);
                }
                self.spend(self.scope.pushed.len());
                Rc::make_mut(&mut self.scope.pushed).push(here);
            }
            "popd" => {
                self.spend(self.scope.pushed.len());
                let folder = Rc::make_mut(&mut self.scope.pushed).pop().flatten();
                self.scope.enter(folder);
            }
            "true" | ":" => {}
            "false" => return Some(false),
            "test" => return self.test(rest),
            "[" => return self.test(rest.split_last()?.1),
            "exit" => self.jump = Some(Jump::Exit),
            "return" => self.jump = Some(Jump::Return),
            "break" => self.jump = Some(Jump::Break),
            "continue" => self.jump = Some(Jump::Continue),
            "eval" => {
                let code = self.with_globs_listed(rest).join(" ");
                return self.code(&code);
            }
            "trap" => {
                _ = self.subshell(|shell| {
                    shell.code(Options::leading(rest, "").1.first().filter(|_| rest.len() > 1)?)
                })
            }
            "source" | "." => {
                // It may define anything.
                self.scope.in_doubt = true;
                return self.script_file(rest.first()?);
            }
            "command" | "builtin" => {
                let (options, inner) = Options::leading(rest, "");
                if !options.has("-v -V") {
                    return self.nested(|shell| shell.builtin(inner));
                }
                // What `$(command -v sed)` prints runs as the name itself would.
                self.print(Stream::text(inner.join("\n")));
                return None;
            }
            "unset" => Options::parse(rest, "").operands.iter().for_each(|name| self.unset(name)),
            "read" => return self.read_variables(rest),
            "mapfile" | "readarray" => {
                let lines: Vec<_> =
                    self.read_stdin().split_terminator(['\n', '\0']).map(String::from).collect();
                self.spend(lines.len());
                self.set_all(Options::parse(rest, "-d -n -O -s -u").operands.first()?, &lines, false);
            }
            "printf" if rest.first().is_some_and(|flag| flag == "-v") => {
                let text = self.printed_by(&[&arguments[..1], rest.get(2..)?].concat());
                self.set(&rest[1], text.as_deref().unwrap_or(UNKNOWN), false);
            }
            "let" | "getopts" => {
                self.forget_variables_in(&(rest.join(" ") + "="));
                return None;
            }
            "set" => {
                let (_, operands) = Options::leading(rest, "-o");
                if operands.first().is_some_and(|first| !first.starts_with('+')) {
                    let listed = self.with_globs_listed(operands);
                    self.scope.arguments = Some([vec![UNKNOWN.into()], listed].concat().into());
                }
            }
            "shift" => {
                let count: usize = rest.first().map_or(Some(1), |count| count.parse().ok())?;
                let old = self.scope.arguments.take()?;
                self.spend(old.iter().map(|argument| 1 + argument.len() / 32).sum());
                self.scope.arguments =
                    Some(old[..1].iter().chain(old[1..].iter().skip(count)).cloned().collect());
                self.scope.version += 1;
            }
            "shopt" => {
                let options = Options::parse(rest, "");
                self.scope.globstar |= options.has("-s") && options.operands.contains(&"globstar");
                self.scope.dotglob |= options.has("-s") && options.operands.contains(&"dotglob");
            }
            _ => return self.program(arguments),
        }
        Some(true)
    }

    /// Walks text that a command runs as shell code.
    pub(super) fn code(&mut self, code: &str) -> Status {
        // An unknown piece may hold further commands.
        self.effects.unknown |= code.contains(UNKNOWN);
        self.spend(code.len());
        self.nested(|shell| shell.script(code))
    }

    /// Walks a script that the command itself has just written. Any other is a program whose
    /// writes are unknown.
    pub(super) fn script_file(&mut self, name: &str) -> Status {
        match self.written_text(name) {
            Some(code) => self.code(&code),
            None => {
                self.unknown();
                self.print(Stream::Unknown);
                None
            }
        }
    }

    /// The content of `name`, if the command supplies it.
    pub(super) fn written_text(&mut self, name: &str) -> Option<String> {
        let supplied = matches!(name, "-" | "/dev/stdin") || self.made.contains_key(&self.path(name)?);
        supplied.then(|| self.read_file(name))
    }

    /// `export NAME`, or `export "NAME=value"`, whose quotes hid the assignment from the parser.
    pub(super) fn declare(&mut self, arguments: &[String], export: bool) -> Status {
        for argument in arguments.iter().filter(|argument| !argument.starts_with('-')) {
            match argument.split_once('=') {
                Some((name, value)) => self.set(name, value, export),
                None if export => {
                    let values = self.scope.values(argument);
                    self.spend(values.iter().map(|value| 1 + value.len() / 32).sum());
                    self.set_all(argument, &values, true);
                }
                None => {}
            }
        }
        Some(true)
    }

    fn change_folder(&mut self, arguments: &[String]) -> Status {
        let (options, operands) = Options::leading(arguments, "");
        let name = match self.with_globs_listed(operands).into_iter().next() {
            None => self.scope.value("HOME"),
            Some(name) if name == "-" => self.scope.value("OLDPWD"),
            Some(name) => name,
        };
        let folder = self.path(&name).map(|path| if options.has("-P") { path } else { without_dots(&path) });
        let exists = folder.as_ref().is_some_and(|folder| self.is_folder(folder));
        if !exists && folder.as_ref().is_some_and(|folder| self.is_untouched(folder)) {
            self.assumes = true;
            return Some(false);
        }
        self.scope.enter(folder.map(Rc::from));
        exists.then_some(true)
    }

    fn read_variables(&mut self, arguments: &[String]) -> Status {
        let options = Options::parse(arguments, "-a -d -i -n -N -p -t -u");
        let input = mem::take(&mut self.stdin);
        let text = if options.has("-u -n -N") { UNKNOWN.into() } else { self.read(&input) };
        let separators = known(&self.scope.value("IFS")).unwrap_or(" \t").to_owned();
        let is_separator = |letter| separators.contains(letter);
        let mut rest = text.lines().next().unwrap_or_default();
        options.value("-a").into_iter().for_each(|name| self.set(name, UNKNOWN, false));
        let names = if options.operands.is_empty() { &["REPLY"] } else { options.operands.as_slice() };
        for (index, name) in names.iter().enumerate() {
            rest = rest.trim_matches(is_separator);
            let fields = rest.split_once(is_separator).filter(|_| index + 1 < names.len());
            let (value, after) = fields.unwrap_or((rest, if is_known(rest) { "" } else { UNKNOWN }));
            self.set(name, value, false);
            rest = after;
        }
        None
    }

    /// Arithmetic is not worked out, so what it may assign becomes unknown.
    pub(super) fn forget_variables_in(&mut self, expression: &str) {
        if ["=", "++", "--"].iter().any(|operator| expression.contains(operator)) {
            let names = expression.split(|letter: char| !letter.is_ascii() || !is_name(letter as u8));
            for name in names.filter(|name| name.starts_with(|first: char| !first.is_ascii_digit())) {
                self.set(name, UNKNOWN, false);
            }
        }
    }

    /// The simple forms of `test`, which decide what a loop over files skips.
    pub(super) fn test(&mut self, words: &[String]) -> Status {
        let words: Vec<&str> = words.iter().map(|word| known(word)).collect::<Option<_>>()?;
        let (negated, words) = words.strip_prefix(&["!"]).map_or((false, &words[..]), |rest| (true, rest));
        let holds = match *words {
            [left, "=" | "==", right] => left == right,
            [left, "!=", right] => left != right,
            ["-z", text] => text.is_empty(),
            ["-n", text] => !text.is_empty(),
            // A file that is missing now may be another agent's by the time the command runs.
            [kind @ ("-e" | "-f" | "-d"), name] => {
                let found = self.path(name).filter(|path| self.is_untouched(path))?.metadata().ok()?;
                self.assumes = true;
                kind == "-e" || found.is_dir() == (kind == "-d")
            }
            _ => return None,
        };
        Some(holds != negated)
    }
}

/// `cd` takes `..` off the path as typed, whatever links it passes through.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = plain.pop(),
            other => plain.push(other),
        }
    }
    plain
}
