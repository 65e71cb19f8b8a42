//! `find`: which files reach each of its actions.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use super::printers::lines;
use super::search::{Dialect, Search};
use crate::effect::Filter;
use crate::shell::files::Change;
use crate::shell::sets::{FileSet, Origin, joined};
use crate::shell::value::{UNKNOWN, base_name, is_known};
use crate::shell::{Shell, Status, pattern};

/// The longest expression that is followed, in arguments other than those of `-exec`.
const MOST_TERMS: usize = 200;

type Test = Box<dyn Fn(&Found) -> Status>;

enum Term {
    All(Vec<Term>),
    Any(Vec<Term>),
    Not(Box<Term>),
    Test(Test),
    Prune,
    /// The action with this number, and whether it succeeds.
    Act(usize, Status),
}

enum Action {
    Print,
    /// Output that is not a list of names.
    Report,
    Delete,
    /// A command, and whether it runs in each file's folder.
    Run(Vec<String>, bool),
}

/// A file under test.
struct Found {
    /// Its name as `find` prints it.
    name: String,
    path: PathBuf,
}

impl Found {
    fn metadata(&self) -> Option<Metadata> {
        self.path.symlink_metadata().ok()
    }
}

impl Term {
    /// The term's truth. `reached` hears of each action that may run, and of a prune as `None`.
    fn evaluate(&self, file: &Found, certain: bool, reached: &mut dyn FnMut(Option<usize>)) -> Status {
        match self {
            Self::All(terms) | Self::Any(terms) => {
                let decisive = matches!(self, Self::Any(_));
                let mut status = Some(!decisive);
                for term in terms {
                    match term.evaluate(file, certain && status.is_some(), reached) {
                        Some(truth) if truth == decisive => return Some(decisive),
                        Some(_) => {}
                        None => status = None,
                    }
                }
                status
            }
            Self::Not(term) => term.evaluate(file, certain, reached).map(|truth| !truth),
            Self::Test(test) => test(file),
            Self::Prune => {
                if certain {
                    reached(None);
                }
                Some(true)
            }
            Self::Act(number, status) => {
                reached(Some(*number));
                *status
            }
        }
    }
}

/// A command line of `find`, as it is being read.
struct Query<'a> {
    rest: &'a [String],
    cwd: Rc<Path>,
    terms: usize,
    actions: Vec<Action>,
    outputs: Vec<&'a str>,
    depths: (usize, usize),
    /// Whether the files are cheap to list and their choice is certain.
    exact: bool,
}

impl<'a> Query<'a> {
    fn next(&mut self) -> Option<&'a str> {
        self.rest.split_off_first().map(String::as_str)
    }

    fn eat(&mut self, words: &[&str]) -> bool {
        self.rest.first().is_some_and(|first| words.contains(&first.as_str())) && self.next().is_some()
    }

    fn alternatives(&mut self) -> Option<Term> {
        let mut any = Vec::new();
        loop {
            let mut all = Vec::new();
            while self.rest.first().is_some_and(|word| !matches!(word.as_str(), "-o" | "-or" | ")")) {
                all.push(self.term()?);
            }
            any.push(Term::All(all));
            if !self.eat(&["-o", "-or"]) {
                return Some(Term::Any(any));
            }
        }
    }

    fn act(&mut self, action: Action, status: Status) -> Term {
        self.actions.push(action);
        Term::Act(self.actions.len() - 1, status)
    }

    fn term(&mut self) -> Option<Term> {
        self.terms = Some(self.terms + 1).filter(|terms| *terms <= MOST_TERMS)?;
        let always = Term::All(Vec::new());
        Some(match self.next()? {
            "(" => self.alternatives().filter(|_| self.eat(&[")"]))?,
            "!" | "-not" => Term::Not(Box::new(self.term()?)),
            "-a" | "-and" | "-true" | "-depth" | "-xdev" | "-mount" | "-follow" | "-noleaf" | "-readable"
            | "-writable" | "-quit" => always,
            "-false" => Term::Any(Vec::new()),
            "-prune" => Term::Prune,
            flag @ ("-mindepth" | "-maxdepth") => {
                let depth = self.next()?.parse().ok()?;
                *(if flag == "-mindepth" { &mut self.depths.0 } else { &mut self.depths.1 }) = depth;
                always
            }
            "-regextype" => self.next().map(|_| always)?,
            "-print" | "-print0" => self.act(Action::Print, Some(true)),
            "-ls" => self.act(Action::Report, Some(true)),
            "-printf" => self.next().map(|_| self.act(Action::Report, Some(true)))?,
            "-delete" => self.act(Action::Delete, Some(true)),
            flag @ ("-fprint" | "-fprint0" | "-fls" | "-fprintf") => {
                let output = self.next()?;
                self.outputs.push(output);
                (flag == "-fprintf").then(|| self.next());
                always
            }
            flag @ ("-exec" | "-execdir" | "-ok" | "-okdir") => {
                let ends = |at: &usize| {
                    self.rest[*at] == ";" || (self.rest[*at] == "+" && self.rest[*at - 1] == "{}")
                };
                let command = self.rest.split_off(..(1..self.rest.len()).find(ends)?)?;
                let is_batch = self.next()? == "+";
                let run = Action::Run(command.into(), flag.ends_with("dir"));
                match Search::as_test(command).filter(|_| !is_batch) {
                    Some(search) => {
                        self.exact = false;
                        let test = Term::Test(Box::new(move |file| Some(search.finds_in(&file.path))));
                        Term::All(vec![self.act(run, Some(true)), test])
                    }
                    None => self.act(run, is_batch.then_some(true)),
                }
            }
            "-empty" => {
                Term::Test(Box::new(|file| file.metadata().map(|found| found.is_file() && found.len() == 0)))
            }
            "-executable" | "-nouser" | "-nogroup" => self.uncertain(),
            flag if flag.starts_with('-') => {
                let value = self.next()?;
                self.test(flag, value).map_or_else(|| self.uncertain(), Term::Test)
            }
            _ => return None,
        })
    }

    fn uncertain(&mut self) -> Term {
        self.exact = false;
        Term::Test(Box::new(|_| None))
    }

    fn test(&self, flag: &str, value: &str) -> Option<Test> {
        let folds = flag.starts_with("-i");
        let fold = move |text: &str| if folds { text.to_lowercase() } else { text.to_owned() };
        let wanted = Some(fold(value)).filter(|value| is_known(value))?;
        Some(match flag {
            "-name" | "-iname" => {
                Box::new(move |file| Some(pattern::matches(&wanted, &fold(base_name(&file.name)))))
            }
            "-path" | "-ipath" | "-wholename" => {
                Box::new(move |file| Some(pattern::matches(&wanted, &fold(&file.name))))
            }
            "-regex" | "-iregex" => {
                // The dialect depends on the system and on options, so either reading counts.
                let [basic, extended] =
                    [Dialect::Basic, Dialect::Extended].map(|it| Search::whole(&wanted, it));
                Box::new(move |file| Some([&basic, &extended].iter().any(|it| it.finds(&fold(&file.name)))))
            }
            "-type" => Box::new(move |file| {
                let kind = |found: Metadata| {
                    if found.is_dir() {
                        'd'
                    } else if found.is_symlink() {
                        'l'
                    } else {
                        'f'
                    }
                };
                Some(wanted.contains(file.metadata().map_or('f', kind)))
            }),
            "-newer" => {
                let reference = self.cwd.join(value).metadata().ok()?.modified().ok()?;
                Box::new(move |file| Some(file.metadata()?.modified().ok()? > reference))
            }
            "-mtime" | "-mmin" => {
                let (order, count) = comparison(value)?;
                let is_days = flag == "-mtime";
                Box::new(move |file| {
                    let age = SystemTime::now()
                        .duration_since(file.metadata()?.modified().ok()?)
                        .unwrap_or_default();
                    let age = if is_days { age.as_secs() / 86_400 } else { age.as_secs() / 60 };
                    Some(age.cmp(&count) == order)
                })
            }
            "-size" => {
                let units = [('c', 1), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
                let with_unit =
                    units.into_iter().find_map(|(letter, unit)| Some((value.strip_suffix(letter)?, unit)));
                let (number, unit) = with_unit.unwrap_or((value, 512));
                let (order, count) = comparison(number)?;
                Box::new(move |file| Some(file.metadata()?.len().div_ceil(unit).cmp(&count) == order))
            }
            _ => return None,
        })
    }
}

/// `+5` is more than five, and `-5` fewer.
fn comparison(text: &str) -> Option<(std::cmp::Ordering, u64)> {
    let order = text.starts_with('+').cmp(&text.starts_with('-'));
    Some((order, text.trim_start_matches(['+', '-']).parse().ok()?))
}

impl Shell<'_> {
    pub(super) fn find(&mut self, _: &str, arguments: &[String]) {
        let acts = |word: &String| {
            ["-exec", "-ok", "-delete", "-fprint", "-fls"].iter().any(|it| word.starts_with(it))
        };
        if !arguments.iter().any(acts) {
            return;
        }
        let Some(actions) = self.find_actions(arguments) else { return self.unknown() };
        let attempts = self.attempts;
        for (action, marks) in actions {
            match action {
                Action::Delete => self.write_all(marks, Change::REMOVE),
                Action::Run(command, beside) => self.each(&marks, &|shell, name| {
                    shell.subshell(|shell| match shell.path(name).filter(|_| beside) {
                        Some(path) => {
                            shell.scope.enter(path.parent().map(Rc::from));
                            shell.run_with(&command, "{}", &joined(".", base_name(name)));
                        }
                        None => shell.run_with(&command, "{}", name),
                    })
                }),
                Action::Print | Action::Report => {}
            }
        }
        // Where the files are too many to list, the folders that such a command runs in are unknown.
        self.effects.unknown |= self.attempts != attempts && arguments.iter().any(|word| word == "-execdir");
    }

    pub(super) fn find_output(&mut self, arguments: &[String]) -> Option<String> {
        let printed = self.find_actions(arguments)?.into_iter().flat_map(|(action, marks)| match action {
            Action::Print => marks,
            Action::Report => vec![UNKNOWN.into()],
            Action::Delete | Action::Run(..) => Vec::new(),
        });
        Some(lines(printed))
    }

    /// Each action, with the marks of the files that reach it.
    fn find_actions(&mut self, arguments: &[String]) -> Option<Vec<(Action, Vec<String>)>> {
        let cwd = self.scope.cwd.clone()?;
        let flags =
            arguments.iter().take_while(|word| matches!(word.as_str(), "-H" | "-L" | "-P" | "-E" | "-x"));
        let arguments = &arguments[flags.count()..];
        let starts = arguments.iter().take_while(|word| !word.starts_with(['-', '(', '!']));
        let (starts, rest) = arguments.split_at(starts.count());
        let starts = if starts.is_empty() { vec![".".into()] } else { self.with_globs_listed(starts) };
        // An unquoted pattern that matches nothing reaches `find` as it is.
        let patterns = self.with_globs_listed(rest);
        let (actions, outputs, depths) = (Vec::new(), Vec::new(), (0, usize::MAX));
        let mut query = Query { rest: &patterns, cwd, terms: 0, actions, outputs, depths, exact: true };
        let mut term = query.alternatives().filter(|_| query.rest.is_empty())?;
        if query.actions.is_empty() {
            term = Term::All(vec![term, query.act(Action::Print, Some(true))]);
        }
        let term = Rc::new(term);
        self.write_all(&query.outputs, Change::OVERWRITE);
        self.spend(query.terms * starts.len() * query.actions.len()).then_some(())?;
        let mut mark = |number, start: &String| {
            if !is_known(start) {
                return UNKNOWN.into();
            }
            let holds =
                reaching(number, Rc::clone(&term), query.depths, Rc::clone(&query.cwd), start.clone());
            let origin = if query.exact { Origin::Exact } else { Origin::AtMost };
            self.mark(FileSet { cwd: Rc::clone(&query.cwd), start: start.clone(), holds, origin })
        };
        let marks: Vec<_> =
            (0..query.actions.len()).map(|n| starts.iter().map(|it| mark(n, it)).collect()).collect();
        Some(query.actions.into_iter().zip(marks).collect())
    }
}

/// Accepts the paths below `start` that reach the action with this number.
fn reaching(number: usize, term: Rc<Term>, depths: (usize, usize), cwd: Rc<Path>, start: String) -> Filter {
    Filter::new(move |path| {
        let reaches = |path: &Path, wanted| {
            let name = FileSet::name(&start, path);
            let mut found = false;
            term.evaluate(&Found { path: cwd.join(&name), name }, true, &mut |reached| {
                found |= reached == wanted
            });
            found
        };
        (depths.0..=depths.1).contains(&path.iter().count())
            && reaches(path, Some(number))
            && !path.ancestors().skip(1).any(|folder| reaches(folder, None))
    })
}
