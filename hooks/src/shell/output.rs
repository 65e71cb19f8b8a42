//! What commands print, for the pipes and substitutions that turn it into paths or code.
//!
//! It is worked out only when something reads it, so `find . | head` touches no file.

use std::mem;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Shell;
use super::files::{Made, small_text};
use super::value::UNKNOWN;

/// The longest chain of commands whose output is followed.
const LONGEST_CHAIN: usize = 16;

#[derive(Clone, Default)]
pub enum Stream {
    #[default]
    Unknown,
    Text(Rc<str>),
    File(PathBuf),
    /// The output of a program, and the length of the chain that ends in it.
    Printed(Rc<Run>, usize),
    Joined(Rc<[Stream]>, usize),
}

/// A program's arguments and surroundings.
pub struct Run {
    pub arguments: Vec<String>,
    pub cwd: Option<Rc<Path>>,
    stdin: Stream,
}

impl Stream {
    pub fn text(text: impl Into<Rc<str>>) -> Self {
        Self::Text(text.into())
    }

    /// The file that it reads, if that is all it does.
    pub fn file(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    /// The program that prints it.
    pub fn run(&self) -> Option<Rc<Run>> {
        if let Self::Printed(run, _) = self { Some(Rc::clone(run)) } else { None }
    }

    fn chain(&self) -> usize {
        match self {
            Self::Printed(_, length) | Self::Joined(_, length) => *length,
            _ => 0,
        }
    }
}

impl Shell<'_> {
    pub(super) fn print(&mut self, stream: Stream) {
        if let Some(parts) = &mut self.stdout {
            parts.push(if stream.chain() > LONGEST_CHAIN { Stream::Unknown } else { stream });
        }
    }

    /// Prints whatever the program in `arguments` prints.
    pub(super) fn print_output_of(&mut self, arguments: &[String]) {
        if self.stdout.is_some() {
            self.spend(6);
            let run =
                Run { arguments: arguments.into(), cwd: self.scope.cwd.clone(), stdin: self.stdin.clone() };
            self.print(Stream::Printed(Rc::new(run), self.stdin.chain() + 1));
        }
    }

    /// The result of `walk`, and what it prints.
    pub(super) fn collect<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> (T, Stream) {
        let outer = self.stdout.replace(Vec::new());
        let result = walk(self);
        let mut parts = mem::replace(&mut self.stdout, outer).unwrap_or_default();
        let chain = parts.iter().map(Stream::chain).max().unwrap_or(0) + 1;
        (result, if parts.len() == 1 { parts.remove(0) } else { Stream::Joined(parts.into(), chain) })
    }

    /// What `walk` prints, in a subshell.
    pub(super) fn capture<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> Stream {
        let (in_doubt, printed) = self.collect(|shell| {
            shell.subshell(|shell| {
                walk(shell);
                shell.scope.in_doubt
            })
        });
        self.scope.in_doubt |= in_doubt;
        printed
    }

    /// The name under which a program reads `stream`, as with `<(...)`.
    pub(super) fn pipe_path(&mut self, stream: Stream) -> String {
        let name = format!("/dev/fd/{}", 63 + self.made.len());
        self.made.insert(name.clone().into(), Made::File(stream));
        name
    }

    /// What a program reads from the file `name`.
    pub(super) fn file_stream(&self, name: &str) -> Stream {
        match name {
            "-" | "/dev/stdin" => self.stdin.clone(),
            "/dev/null" => Stream::text(""),
            _ => self.path(name).map_or(Stream::Unknown, Stream::File),
        }
    }

    pub(super) fn read_file(&mut self, name: &str) -> String {
        self.read(&self.file_stream(name))
    }

    pub(super) fn read_stdin(&mut self) -> String {
        self.read(&self.stdin.clone())
    }

    /// The text of `stream`, with marks for what cannot be told.
    pub(super) fn read(&mut self, stream: &Stream) -> String {
        if let Stream::Text(text) = stream {
            return if self.spend(1 + text.len() / 32) { text.to_string() } else { String::new() };
        }
        if !self.has_room() || self.reading > LONGEST_CHAIN {
            return UNKNOWN.into();
        }
        self.reading += 1;
        let text = match stream {
            Stream::Unknown | Stream::Text(_) => None,
            Stream::Joined(parts, _) => Some(parts.iter().map(|part| self.read(part)).collect()),
            Stream::File(path) => match self.made.get(path).cloned() {
                Some(Made::File(content)) => Some(self.read(&content)),
                Some(_) => None,
                None => small_text(path).inspect(|_| self.steps += 50),
            },
            Stream::Printed(run, _) => {
                let cwd = mem::replace(&mut self.scope.cwd, run.cwd.clone());
                let stdin = mem::replace(&mut self.stdin, run.stdin.clone());
                let text = self.printed_by(&run.arguments);
                (self.scope.cwd, self.stdin) = (cwd, stdin);
                text
            }
        };
        self.reading -= 1;
        self.spend(4 + text.as_ref().map_or(0, String::len) / 32);
        text.unwrap_or_else(|| UNKNOWN.into())
    }
}
