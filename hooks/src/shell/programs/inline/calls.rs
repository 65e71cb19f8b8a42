//! The library calls that write a file, run a command or build a path.

use std::path::Path;
use std::rc::Rc;

use super::reader::{Argument, Reader, Value};
use super::tokens::Language;
use crate::shell::files::Change;
use crate::shell::options::lists;
use crate::shell::programs::sqlite::changes_database;

/// What a call of the file system is made on. `require` stands for `require("fs")`.
const MODULES: &str = "os shutil io codecs gzip fs fsp fse promises require Deno Bun File FileUtils IO";
const REMOVE_TREE: Change = Change::REMOVE.recursive(true);

/// What a function does to its first and second argument.
fn changes(function: &str) -> [Option<Change>; 2] {
    match function.strip_suffix("Sync").unwrap_or(function) {
        "writeFile" | "writeTextFile" | "createWriteStream" | "outputFile" | "writeJson" | "write"
        | "truncate" => [Some(Change::OVERWRITE), None],
        "appendFile" | "chmod" => [Some(Change::EDIT), None],
        "unlink" | "rm_f" | "delete" => [Some(Change::REMOVE), None],
        "remove" | "rm" | "rmtree" | "rm_rf" | "rm_r" => [Some(REMOVE_TREE), None],
        "rename" | "replace" => [Some(REMOVE_TREE), Some(Change::REMOVE)],
        "copyFile" | "copyfile" => [None, Some(Change::OVERWRITE)],
        "symlink" | "link" => [None, Some(Change::REMOVE)],
        _ => [None, None],
    }
}

/// What opening a file in `mode` does to it.
fn opening(mode: &Value) -> Option<Change> {
    let mode = mode.texts.first().filter(|mode| mode.len() <= 4)?;
    if mode.contains(['w', 'x']) || mode == ">" {
        return Some(Change::OVERWRITE);
    }
    mode.contains(['a', '+', '>']).then_some(Change::EDIT)
}

impl<'a> Reader<'a, '_, '_> {
    fn write(&mut self, file: &Value<'a>, change: Option<Change>) {
        let Some(change) = change else { return };
        self.helpers.extend(file.parameter.map(|parameter| (parameter, change)));
        self.shell.write_all(file.texts.iter().filter(|_| !file.is_list), change);
    }

    /// Walks `words` and then each pair of texts as a command, such as `cp -r FROM TO`.
    fn like(&mut self, words: &[&str], from: &Value, to: &Value) {
        for (from, to) in from.texts.iter().flat_map(|from| to.texts.iter().map(move |to| (from, to))) {
            let words = words.iter().copied().chain(["--", from, to]);
            self.shell.program(&words.map(String::from).collect::<Vec<_>>());
        }
    }

    pub fn call(
        &mut self,
        receiver: Option<Value<'a>>,
        name: &'a str,
        arguments: &[Argument<'a>],
    ) -> Value<'a> {
        let none = Value::default();
        let at =
            |position: usize| arguments.get(position).filter(|it| it.0.is_empty()).map_or(&none, |it| &it.1);
        let named = |keyword: &str, position| {
            arguments.iter().find(|it| it.0 == keyword).map_or(at(position), |it| &it.1)
        };
        let is_bare = receiver.is_none();
        let receiver = receiver.unwrap_or_default();
        let in_library = is_bare || lists(MODULES, receiver.name) || name.ends_with("Sync");
        let joined =
            |first: Value<'a>, rest: &[Argument<'a>]| rest.iter().fold(first, |path, it| path.below(&it.1));
        match name {
            "Path" | "PurePath" | "Pathname" => {
                let first = if arguments.is_empty() { Value::text(".") } else { at(0).clone() };
                return Value { is_path: true, ..joined(first, arguments.get(1..).unwrap_or_default()) };
            }
            "cwd" | "getcwd" => return Value { is_path: true, ..Value::text(".") },
            "items" if receiver.is_list => return Value { is_nested: true, ..receiver },
            "keys" if receiver.is_list => return receiver,
            "with_name" => {
                return receiver
                    .with(at(0), |path, name| Path::new(path).with_file_name(name).to_string_lossy().into());
            }
            "with_suffix" => {
                return receiver.with(at(0), |path, suffix| {
                    [&Path::new(path).with_extension("").to_string_lossy(), suffix].concat()
                });
            }
            "connect" | "Database" | "DatabaseSync" => self.databases = at(0).texts.clone(),
            "execute" | "executemany" | "executescript" | "exec" | "prepare"
                if at(0).texts.iter().any(|sql| changes_database(sql)) =>
            {
                std::mem::take(&mut self.databases).iter().for_each(|name| self.shell.write_database(name));
            }
            "joinpath" => return joined(receiver, arguments),
            "resolve" | "absolute" if receiver.is_path => return receiver,
            "join" | "resolve" | "abspath" | "str"
                if is_bare || lists("path File require", receiver.name) =>
            {
                return joined(at(0).clone(), arguments.get(1..).unwrap_or_default());
            }
            "write_text" | "write_bytes" => self.write(&receiver, Some(Change::OVERWRITE)),
            "open" if receiver.is_path => self.write(&receiver, opening(named("mode", 0))),
            "unlink" if receiver.is_path => self.write(&receiver, Some(Change::REMOVE)),
            "chmod" if receiver.is_path => self.write(&receiver, Some(Change::EDIT)),
            "touch" if receiver.is_path => self.like(&["touch"], &receiver, &receiver),
            "rename" | "replace" if receiver.is_path => self.like(&["mv", "-T"], &receiver, at(0)),
            "open" if self.language == Language::Perl && arguments.len() == 2 => {
                let spelt = at(1).texts.first().map_or("", String::as_str);
                let file = spelt.trim_start_matches('>');
                let mode = Value::text(&spelt[..spelt.len() - file.len()]);
                self.write(&Value::text(file.trim()), opening(&mode));
            }
            "open" if self.language == Language::Perl => self.write(at(2), opening(at(1))),
            "open" | "openSync" if in_library => self.write(named("file", 0), opening(named("mode", 1))),
            "input" | "FileInput" if arguments.iter().any(|it| it.0 == "inplace" && it.1.name != "False") => {
                self.write(&Value { is_list: false, ..named("files", 0).clone() }, Some(Change::REWRITE));
            }
            "to_csv" | "to_json" | "to_parquet" | "to_excel" | "savefig" => {
                self.write(at(0), Some(Change::OVERWRITE))
            }
            "copy" | "copy2" | "cp" if in_library => self.like(&["cp"], named("src", 0), named("dst", 1)),
            "copytree" | "cpSync" => self.like(&["cp", "-rT"], named("src", 0), named("dst", 1)),
            "move" | "mv" if in_library => self.like(&["mv"], named("src", 0), named("dst", 1)),
            "chdir" => {
                let folder = at(0).texts.first().and_then(|name| self.shell.path(name));
                self.shell.scope.enter(folder.map(Rc::from));
            }
            "system" | "execSync" | "run" | "call" | "check_call" | "check_output" | "Popen"
                if (in_library || receiver.name == "subprocess")
                    && arguments.iter().all(|it| it.0 != "cwd") =>
            {
                let command = at(0);
                self.shell.subshell(|shell| match &command.texts[..] {
                    words if command.is_list => shell.program(words),
                    [code] if arguments.len() == 1 || name != "execSync" => shell.code(code),
                    _ => None,
                });
            }
            _ => {
                for position in 0..arguments.len() {
                    let helper = self.helpers.get(&(name, position)).copied().filter(|_| is_bare);
                    let is_common = is_bare && matches!(name, "write" | "replace" | "delete" | "link");
                    let library =
                        changes(name).get(position).copied().flatten().filter(|_| in_library && !is_common);
                    self.write(at(position), helper.or(library));
                }
            }
        }
        Value { name, ..Value::default() }
    }
}
