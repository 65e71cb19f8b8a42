//! What the programs print that agents use to compute a path or a list of files.

use std::env;
use std::path::Path;

use pact_store::{Links, resolve};

use super::program_name;
use super::search::is_search;
use super::wrappers::xargs_items;
use crate::shell::Shell;
use crate::shell::options::Options;
use crate::shell::sets::joined;
use crate::shell::syntax::unescape;
use crate::shell::value::{UNKNOWN, base_name, is_known, known};

impl Shell<'_> {
    /// The output of the program in `arguments`, if it can be told.
    pub(in crate::shell) fn printed_by(&mut self, arguments: &[String]) -> Option<String> {
        let (name, rest) = arguments.split_first()?;
        let name = program_name(name);
        Some(match name {
            "echo" => {
                let flags = rest
                    .iter()
                    .take_while(|flag| matches!(flag.as_str(), "-n" | "-e" | "-E" | "-ne" | "-en"));
                let (flags, words) = rest.split_at(flags.count());
                let has = |letter| flags.iter().any(|flag| flag.contains(letter));
                let text = if has('e') { unescape(&words.join(" ")) } else { words.join(" ") };
                text + if has('n') { "" } else { "\n" }
            }
            "printf" => {
                let (format, values) = rest.strip_prefix(&["--".to_owned()]).unwrap_or(rest).split_first()?;
                printf(format, values)?
            }
            "cat" => {
                let options = Options::parse(rest, "");
                self.inputs(&options.operands).filter(|_| options.given.is_empty())?
            }
            "tee" => self.read_stdin(),
            "pwd" => self.scope.value("PWD") + "\n",
            "which" => rest.join("\n"),
            "mktemp" => self.mktemp(rest)?,
            "dirname" | "basename" | "realpath" | "readlink" => self.path_tool(name, rest)?,
            "ls" => self.ls(rest)?,
            "seq" => {
                let numbers: Vec<u32> =
                    rest.iter().map(|number| number.parse().ok()).collect::<Option<_>>()?;
                let range = match numbers[..] {
                    [last @ ..1000] => 1..=last,
                    [first, last @ ..1000] => first..=last,
                    _ => return None,
                };
                lines(range.map(|number| number.to_string()))
            }
            "sort" | "uniq" | "head" | "tail" | "tr" => self.line_tool(name, rest)?,
            "xargs" => {
                let (options, command) = Options::leading(rest, "-n");
                let items = xargs_items(&options, &self.read_stdin());
                let command = if command.is_empty() { &["echo".into()] } else { command };
                self.printed_by(&[command, &items].concat()).filter(|_| !options.has("-I -i"))?
            }
            "cut" | "awk" => self.column(name, rest)?,
            "git" => self.git_output(rest)?,
            "find" => self.find_output(rest)?,
            "fd" | "fdfind" => match self.fd_matches(rest) {
                (marks, []) => lines(marks?),
                _ => String::new(),
            },
            _ if is_search(name) => self.search_output(name, rest)?,
            _ => return None,
        })
    }

    /// The text of `files`, or of the standard input if there are none.
    pub(super) fn inputs(&mut self, files: &[&str]) -> Option<String> {
        let files = self.listed(if files.is_empty() { &["-"] } else { files });
        self.has_room().then(|| files.iter().map(|name| self.read_file(name)).collect())
    }

    /// A temporary name is made up, so that writes to it are seen to be outside the repository.
    fn mktemp(&mut self, arguments: &[String]) -> Option<String> {
        let options = Options::parse(arguments, "-p --suffix");
        let template = options.operands.first().filter(|_| !options.has("-t --tmpdir"));
        let place = options.value("-p --tmpdir").or(template.copied());
        if place
            .is_some_and(|place| !place.starts_with("/tmp") && !Path::new(place).starts_with(env::temp_dir()))
        {
            return None;
        }
        let path = env::temp_dir().join(format!("tmp.{}", self.steps));
        if options.has("-d --directory") {
            self.make_folder(&path);
        }
        Some(path.to_str()?.to_owned() + "\n")
    }

    fn path_tool(&mut self, program: &str, arguments: &[String]) -> Option<String> {
        let options = Options::parse(arguments, "");
        let (name, suffix) = match options.operands[..] {
            [name] => (known(name)?, ""),
            [name, suffix] if program == "basename" => (known(name)?, known(suffix)?),
            _ => return None,
        };
        let printed = match program {
            "basename" => base_name(name).strip_suffix(suffix).unwrap_or(base_name(name)).into(),
            "dirname" => {
                Path::new(name).parent()?.to_str().map(|it| if it.is_empty() { "." } else { it })?.into()
            }
            "readlink" if !options.has("-f -e -m") => return None,
            _ => resolve(&self.path(name)?, Links::Follow).to_str()?.to_owned(),
        };
        Some(printed + "\n")
    }

    fn ls(&mut self, arguments: &[String]) -> Option<String> {
        let options = Options::parse(arguments, "");
        if options.given.iter().any(|(name, _)| name != "-1" && name != "-d") {
            return None;
        }
        let names = self.listed(if options.operands.is_empty() { &["."] } else { &options.operands });
        let mut folders = names.iter().filter_map(|name| self.path(name)).filter(|path| path.is_dir());
        match folders.next().filter(|_| !options.has("-d")) {
            None => Some(lines(names)),
            Some(folder) if names.len() == 1 => {
                let every = joined(known(folder.to_str()?)?, "*");
                let set = crate::shell::sets::FileSet::glob(&folder.into(), &every, &self.scope);
                let mark = self.mark(set);
                Some(lines(self.list(&mark)?.iter().map(|name| base_name(name))))
            }
            Some(_) => None,
        }
    }

    /// `cut -d: -f1`, `cut -c4-` and `awk '{print $2}'`.
    fn column(&mut self, program: &str, arguments: &[String]) -> Option<String> {
        let options = Options::parse(arguments, "-d -f -c -F");
        let (number, files) = match (program, &options.operands[..]) {
            ("cut", files) => (options.value("-f -c")?.to_owned(), files),
            (_, [script, files @ ..]) => {
                (script.replace(' ', "").strip_prefix("{print$")?.strip_suffix('}')?.into(), files)
            }
            _ => return None,
        };
        let index = number.trim_end_matches('-').parse::<usize>().ok()?.checked_sub(1)?;
        let separator = options.value("-d -F").or((program == "cut").then_some("\t"));
        let text = self.inputs(files)?;
        self.spend(text.len() / 4);
        let column = |line: &str| match separator {
            _ if line == UNKNOWN => Some(line.to_owned()),
            _ if options.has("-c") => number.ends_with('-').then(|| line.chars().skip(index).collect()),
            Some(separator) => {
                line.split(separator).nth(index).filter(|_| !number.ends_with('-')).map(String::from)
            }
            None => line.split_whitespace().nth(index).map(String::from),
        };
        Some(lines(text.lines().map(|line| column(line).unwrap_or_else(|| UNKNOWN.into()))))
    }

    /// Tools that pass some of their lines on.
    fn line_tool(&mut self, program: &str, arguments: &[String]) -> Option<String> {
        if program == "tr" {
            let [from, to] = arguments else { return None };
            let (from, to) = (unescape(from).parse::<char>().ok()?, unescape(to).parse::<char>().ok()?);
            return Some(self.read_stdin().replace(from, &to.to_string()));
        }
        let options = Options::parse(arguments, if matches!(program, "head" | "tail") { "-n" } else { "" });
        let text = self.inputs(&options.operands)?;
        let mut all: Vec<String> = text.lines().map(String::from).collect();
        self.spend(all.len());
        let plain = |allowed: &str| options.given.iter().all(|(name, _)| allowed.contains(&**name));
        match program {
            "sort" if plain("-u -z") => all.sort(),
            "uniq" if plain("") => {}
            "head" | "tail" => {
                let short = arguments.first().and_then(|count| count.strip_prefix('-')?.parse().ok());
                let count: usize =
                    short.or_else(|| options.value("-n").filter(|n| !n.starts_with('+'))?.parse().ok())?;
                // The order of a set is not known.
                if !is_known(&text) {
                    return None;
                }
                let skipped = if program == "head" { 0 } else { all.len().saturating_sub(count) };
                return Some(lines(all.iter().skip(skipped).take(count)));
            }
            _ => return None,
        }
        if program == "uniq" || options.has("-u") {
            all.dedup();
        }
        Some(lines(all))
    }
}

pub fn lines<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    items.into_iter().fold(String::new(), |text, item| text + item.as_ref() + "\n")
}

fn printf(format: &str, values: &[String]) -> Option<String> {
    let format = unescape(format);
    let (mut text, mut values) = (String::new(), values.iter());
    loop {
        let before = values.len();
        let mut rest = format.as_str();
        while let Some((plain, after)) = rest.split_once('%') {
            text += plain;
            rest = after.trim_start_matches(|letter: char| !letter.is_ascii_alphabetic() && letter != '%');
            let is_plain = rest.len() == after.len();
            match rest.bytes().next()? {
                b'%' => text.push('%'),
                b's' | b'd' if is_plain => text += values.next().map_or("", String::as_str),
                _ => text += values.next().map_or("", |_| UNKNOWN),
            }
            rest = &rest[1..];
        }
        text += rest;
        if values.len() == 0 || values.len() == before || text.len() > 1 << 21 {
            return (values.len() == 0 || values.len() == before).then_some(text);
        }
    }
}
