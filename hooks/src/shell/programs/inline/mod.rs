//! Interpreters with their code on the command line or in a heredoc.
//!
//! Only the paths that the code spells out are found, so the call is always checked afterwards.

mod calls;
mod reader;
mod tokens;

use crate::shell::files::Change;
use crate::shell::options::Options;
use crate::shell::{Shell, Status};
use tokens::Language;

impl Shell<'_> {
    pub(super) fn python(&mut self, arguments: &[String]) -> Status {
        // What follows the code or the module is the program's own.
        let is_last =
            |word: &String| word.starts_with('-') && !word.starts_with("--") && word.ends_with(['c', 'm']);
        let own = arguments.iter().take_while(|word| word.starts_with('-')).position(is_last);
        let (own, given) = arguments.split_at(own.map_or(arguments.len(), |at| arguments.len().min(at + 2)));
        let (options, rest) = Options::leading(own, "-c -m -W -X");
        if let Some(module) = options.value("-m") {
            return self.program(&[&[module.into()], given].concat());
        }
        self.print_output_of(&["python".into()]);
        if !options.has("-V --version -h --help") {
            self.interpret(Language::Python, options.value("-c").map(String::from), &[rest, given].concat());
        }
        None
    }

    pub(super) fn node(&mut self, program: &str, arguments: &[String]) {
        let (options, rest) =
            Options::leading(arguments, "-e -p -pe -r --eval --print --require --import --input-type");
        match rest {
            [eval, code, rest @ ..] if program == "deno" && eval == "eval" => {
                self.interpret(Language::JavaScript, Some(code.clone()), rest);
            }
            _ if options.has("-v -c --check") => {}
            _ => self.interpret(
                Language::JavaScript,
                options.value("-e -p -pe --eval --print").map(String::from),
                rest,
            ),
        }
    }

    /// Perl and Ruby share `-e` and `-i`.
    pub(super) fn perl(&mut self, program: &str, arguments: &[String]) {
        let (options, rest) = Options::leading(arguments, "-e -E -I -r -i? -M? -m? -F? -C? -x?");
        if options.has("-v -c") {
            return;
        }
        let code = options.has("-e -E").then(|| options.values("-e -E").collect::<Vec<_>>().join("\n"));
        if options.has("-i") {
            let files: Vec<_> = rest.iter().skip(usize::from(code.is_none())).map(String::as_str).collect();
            self.edit_in_place(&files, options.value("-i"), Change::REWRITE);
        }
        const MAY_WRITE: [&str; 14] = [
            "open", "unlink", "rename", "system", "exec", "`", "qx", "::", "File", "truncate", "chmod",
            "require", "use ", "link",
        ];
        let is_filter =
            |code: &String| options.has("-n -p") && !MAY_WRITE.iter().any(|word| code.contains(word));
        if !code.as_ref().is_some_and(is_filter) {
            self.interpret(if program == "perl" { Language::Perl } else { Language::Ruby }, code, rest);
        }
    }

    /// Reads `code`, or else the script that `arguments` starts with if the command supplies it.
    fn interpret(&mut self, language: Language, code: Option<String>, arguments: &[String]) {
        let (code, script, given) = match (code, arguments) {
            (Some(code), given) => (Some(code), "-", given),
            (None, []) => (self.written_text("-"), "-", arguments),
            (None, [script, given @ ..]) => (self.written_text(script), script.as_str(), given),
        };
        if let Some(code) = code.filter(|code| self.spend(code.len() / 4)) {
            let given = self.with_globs_listed(given);
            self.subshell(|shell| reader::read(shell, language, &code, script, given));
        }
        self.unknown();
    }
}
