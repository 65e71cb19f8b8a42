//! The files that `grep`, `rg` and `fd` name, for a command that goes on to change them.

use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;

use regex_lite::Regex;

use super::printers::lines;
use crate::effect::Filter;
use crate::shell::files::small_text;
use crate::shell::options::Options;
use crate::shell::sets::{FileSet, Origin};
use crate::shell::value::{UNKNOWN, is_known};
use crate::shell::{Shell, braces, pattern};

pub const GREP_VALUES: &str = "-e -f -m -A -B -C -d -g -t -T -j --regexp --file --include --exclude --exclude-dir \
    --glob --iglob --type --type-not --max-count --max-depth";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Fixed,
    Basic,
    Extended,
}

/// A search for a regular expression, which is compiled only if a held file has to be searched.
pub struct Search {
    expression: String,
    inverted: bool,
    compiled: OnceCell<Option<Regex>>,
}

impl Search {
    fn new(expression: String, inverted: bool) -> Self {
        Self { expression, inverted, compiled: OnceCell::new() }
    }

    /// Finds only text that `pattern` matches from end to end.
    pub fn whole(pattern: &str, dialect: Dialect) -> Self {
        Self::new(format!("^(?:{})$", translated(pattern, dialect)), false)
    }

    /// The search that a command line of `program` asks for. It takes the pattern off the operands.
    pub fn parse(program: &str, options: &mut Options) -> Option<Self> {
        let mut patterns: Vec<&str> = options.values("-e --regexp").collect();
        if patterns.is_empty() && !options.operands.is_empty() {
            patterns.push(options.operands.remove(0));
        }
        if options.has("-f --file") || patterns.iter().any(|it| !is_known(it) || it.len() > 1024) {
            return None;
        }
        let dialect = match program {
            _ if program == "fgrep" || options.has("-F --fixed-strings") => Dialect::Fixed,
            "grep" if !options.has("-E -P --extended-regexp --perl-regexp") => Dialect::Basic,
            _ => Dialect::Extended,
        };
        let any = patterns.iter().map(|pattern| translated(pattern, dialect)).collect::<Vec<_>>().join("|");
        let case = if options.has("-i -S --ignore-case --smart-case") { "i" } else { "" };
        let (start, end) = match (options.has("-x --line-regexp"), options.has("-w --word-regexp")) {
            (true, _) => ("^", "$"),
            (_, true) => (r"\b", r"\b"),
            _ => ("", ""),
        };
        Some(Self::new(format!("{start}(?{case}:{any}){end}"), options.has("-v --invert-match")))
    }

    /// The search in `grep -q PATTERN {}`, as `find -exec` uses it.
    pub fn as_test(command: &[String]) -> Option<Self> {
        let (program, arguments) = command.split_first().filter(|(name, _)| is_search(name))?;
        let mut options = Options::parse(arguments, GREP_VALUES);
        Self::parse(program, &mut options).filter(|_| options.operands == ["{}"])
    }

    /// Whether a line of `text` is selected. An expression beyond the library's reach selects all.
    pub fn finds(&self, text: &str) -> bool {
        let compiled = self.compiled.get_or_init(|| Regex::new(&self.expression).ok());
        compiled.as_ref().is_none_or(|regex| text.lines().any(|line| regex.is_match(line) != self.inverted))
    }

    pub fn finds_in(&self, path: &Path) -> bool {
        small_text(path).is_some_and(|text| self.finds(&text))
    }
}

pub fn is_search(program: &str) -> bool {
    matches!(program, "grep" | "egrep" | "fgrep" | "rg" | "ag" | "ack")
}

/// In a basic expression, a backslash turns these operators on instead of off.
fn translated(pattern: &str, dialect: Dialect) -> String {
    if dialect != Dialect::Basic {
        return if dialect == Dialect::Fixed { regex_lite::escape(pattern) } else { pattern.into() };
    }
    let mut extended = String::new();
    let mut letters = pattern.chars();
    while let Some(first) = letters.next() {
        let escaped = first == '\\';
        let letter = if escaped { letters.next().unwrap_or(first) } else { first };
        extended.extend((escaped != "|(){}+?".contains(letter)).then_some('\\'));
        extended.push(letter);
    }
    extended
}

/// Whether a path passes a searcher's options about file names.
fn name_filter(program: &str, options: &Options) -> impl Fn(&Path) -> bool + use<> {
    let (mut wanted, mut unwanted) = (Vec::new(), Vec::new());
    for (name, value) in &options.given {
        let (Some(value), name) = (*value, &**name) else { continue };
        let (list, patterns) = match name {
            "-g" | "--glob" | "--iglob" if let Some(rest) = value.strip_prefix('!') => {
                (&mut unwanted, rest.into())
            }
            "-g" | "--glob" | "--iglob" | "--include" => (&mut wanted, value.to_owned()),
            "--exclude" | "--exclude-dir" | "-E" => (&mut unwanted, value.into()),
            "-t" | "--type" if program == "rg" => (&mut wanted, file_type(value)),
            "-T" | "--type-not" => (&mut unwanted, file_type(value)),
            "-e" | "--extension" if program == "fd" => (&mut wanted, format!("*.{value}")),
            _ => continue,
        };
        let patterns = braces::expand(&patterns, &mut 0).unwrap_or_default();
        list.extend(patterns.iter().map(|it| it.replace("**/", "*").trim_end_matches('/').to_owned()));
    }
    let skips_hidden = !program.ends_with("grep") && !options.has("--hidden -. -H -u");
    move |path| {
        let fits = |patterns: &[String], name: &Path| {
            patterns.iter().any(|it| pattern::matches(it, &name.to_string_lossy()))
        };
        let mut names = path.iter().map(Path::new).chain(path.ancestors());
        (wanted.is_empty()
            || fits(&wanted, path)
            || fits(&wanted, Path::new(path.file_name().unwrap_or_default())))
            && !names.any(|name| fits(&unwanted, name))
            && !(skips_hidden && is_hidden(path))
    }
}

pub fn is_hidden(path: &Path) -> bool {
    path.iter().any(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// The glob for one of ripgrep's file types. Most are named after their extension.
fn file_type(name: &str) -> String {
    let extensions = match name {
        "python" | "py" => "{py,pyi}",
        "rust" => "rs",
        "js" => "{js,jsx,mjs,cjs,vue}",
        "ts" | "typescript" => "{ts,tsx,mts,cts}",
        "md" | "markdown" => "{md,mdx,markdown}",
        "yaml" => "{yaml,yml}",
        "ruby" => "rb",
        "c" => "{c,h}",
        "cpp" => "{cpp,cc,cxx,h,hpp}",
        other => other,
    };
    format!("*.{extensions}")
}

impl Shell<'_> {
    /// The files at or below `name`, or those of the set that it marks.
    pub(super) fn files_in(&self, name: &str) -> Option<FileSet> {
        let cwd = self.scope.cwd.clone()?;
        let tree = || FileSet { cwd, start: name.into(), holds: Filter::all(), origin: Origin::AtMost };
        if is_known(name) { Some(tree()) } else { self.set_of(name).cloned() }
    }

    /// The mark of those files of `set` that `keeps` accepts, given the set and a path in it.
    pub(super) fn narrowed(
        &mut self,
        set: FileSet,
        keeps: impl Fn(&FileSet, &Path) -> bool + 'static,
    ) -> String {
        let whole = set.clone();
        let holds = Filter::new(move |path| whole.holds.accepts(path) && keeps(&whole, path));
        self.mark(FileSet { holds, origin: Origin::AtMost, ..set })
    }

    pub(super) fn search_output(&mut self, program: &str, arguments: &[String]) -> Option<String> {
        let mut options = Options::parse(arguments, GREP_VALUES);
        let lists_all = options.has("--files");
        let search = if lists_all { None } else { Some(Search::parse(program, &mut options)?) };
        let lacks = options.has("--files-without-match") || (program != "rg" && options.has("-L"));
        let lists = lists_all || lacks || options.has("-l --files-with-matches");
        let recursive = !program.ends_with("grep") || options.has("-r -R --recursive");
        let piped = !lists && options.operands.is_empty() && !options.has("-r -R");
        if piped || (!lists && !recursive && options.operands.len() == 1) {
            let text = self.inputs(&options.operands).filter(|_| !options.has("-o -c -n -q -A -B -C -H"))?;
            return self.matching_lines(&text, search?);
        }
        let passes = name_filter(program, &options);
        let keeps = Rc::new(move |set: &FileSet, path: &Path| {
            let file = set.cwd.join(FileSet::name(&set.start, path));
            let is_start = path.as_os_str().is_empty();
            (is_start || passes(path))
                && file.is_file()
                && search.as_ref().is_none_or(|search| search.finds_in(&file) != lacks)
        });
        let mut printed = String::new();
        for name in self.listed(if options.operands.is_empty() { &[""] } else { &options.operands }) {
            let (set, keeps) = (self.files_in(&name)?, Rc::clone(&keeps));
            let descends = recursive || !is_known(&name);
            printed += &self.narrowed(set, move |set, path| (descends || path == "") && keeps(set, path));
            printed += &if lists { "\n".into() } else { format!(":{UNKNOWN}\n") };
        }
        Some(printed)
    }

    fn matching_lines(&mut self, text: &str, search: Search) -> Option<String> {
        self.spend(500 + text.len());
        let search = Some(Rc::new(search)).filter(|_| self.has_room())?;
        let mut kept = Vec::new();
        for line in text.lines() {
            match self.set_of(line).cloned() {
                Some(set) => {
                    let search = Rc::clone(&search);
                    kept.push(
                        self.narrowed(set, move |set, path| search.finds(&FileSet::name(&set.start, path))),
                    );
                }
                None if !is_known(line) => kept.push(UNKNOWN.into()),
                None => kept.extend(search.finds(line).then(|| line.to_owned())),
            }
        }
        Some(lines(kept))
    }

    /// The marks of the files that `fd` finds, and the command that it runs on them.
    pub(super) fn fd_matches<'a>(&mut self, arguments: &'a [String]) -> (Option<Vec<String>>, &'a [String]) {
        let runs = |word: &String| matches!(word.as_str(), "-x" | "-X" | "--exec" | "--exec-batch");
        let (own, command) = arguments.split_at(arguments.iter().position(runs).unwrap_or(arguments.len()));
        let options = Options::parse(own, "-e -t -E --extension --type --exclude");
        let understood = options.given.iter().all(|(name, _)| {
            crate::shell::options::lists(
                "-e -t -E -g -H -I -0 --extension --type --exclude --glob --hidden",
                name,
            )
        });
        let (pattern, starts) =
            options.operands.split_first().map_or(("", &[][..]), |(first, rest)| (*first, rest));
        let (is_glob, wants_folders) =
            (options.has("-g --glob"), options.value("-t --type").map(|it| it.starts_with('d')));
        let (passes, glob) = (name_filter("fd", &options), pattern.to_owned());
        let search = Search::new(format!("(?i){pattern}"), false);
        let keeps = Rc::new(move |set: &FileSet, path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            !name.is_empty()
                && passes(path)
                && wants_folders.is_none_or(|wanted| set.root().join(path).is_dir() == wanted)
                && if is_glob { pattern::matches(&glob, &name) } else { search.finds(&name) }
        });
        let marks = (if starts.is_empty() { &[""] } else { starts }).iter().map(|start| {
            let (set, keeps) =
                (self.files_in(start).filter(|_| understood && is_known(pattern))?, Rc::clone(&keeps));
            Some(self.narrowed(set, move |set, path| keeps(set, path)))
        });
        (marks.collect(), command.get(1..).unwrap_or_default())
    }

    pub(super) fn fd(&mut self, _: &str, arguments: &[String]) {
        let (marks, command) = self.fd_matches(arguments);
        let mut command: Vec<_> = command.iter().take_while(|word| *word != ";").cloned().collect();
        if command.is_empty() {
            return;
        } else if !command.iter().any(|word| word.contains("{}")) {
            command.push("{}".into());
        }
        for word in &mut command {
            *word = ["{.}", "{/}", "{//}", "{/.}"]
                .iter()
                .fold(word.clone(), |word, part| word.replace(part, UNKNOWN));
        }
        self.each(&marks.unwrap_or_else(|| vec![UNKNOWN.into()]), &|shell, name| {
            shell.run_with(&command, "{}", name)
        });
    }
}
