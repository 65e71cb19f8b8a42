//! Editors driven by a script: `sed`, `awk`, `ed` and `ex`.

use crate::shell::Shell;
use crate::shell::files::Change;
use crate::shell::options::Options;
use crate::shell::syntax::unescape;
use crate::shell::value::UNKNOWN;

impl Shell<'_> {
    pub(super) fn sed(&mut self, _: &str, arguments: &[String]) {
        let mut options = Options::parse(arguments, "-e -f -l -i? -I? --expression --file --line-length");
        for (name, _) in
            options.given.iter_mut().filter(|(name, _)| name.len() > 2 && "--in-place".starts_with(&**name))
        {
            *name = "--in-place".into();
        }
        let mut backup = options.value("-i -I --in-place");
        // BSD takes the backup's suffix as an argument of its own.
        let after_flag = arguments.windows(2).find(|pair| {
            pair[0].starts_with('-')
                && pair[0].ends_with(['i', 'I'])
                && options.operands.first() == Some(&&*pair[1])
        });
        if let Some([_, suffix]) = after_flag
            && (suffix.is_empty()
                || (suffix.starts_with('.') && !suffix.contains('/') && !self.exists(suffix)))
        {
            backup = Some(options.operands.remove(0));
        }
        let mut scripts: Vec<String> = options.values("-e --expression").map(String::from).collect();
        scripts.extend(options.values("-f --file").map(|name| self.read_file(name)));
        if scripts.is_empty() && !options.operands.is_empty() {
            scripts.push(options.operands.remove(0).into());
        }
        self.sed_script(&scripts.join("\n"));
        if options.has("-i -I --in-place") {
            let change = if options.has("--follow-symlinks") { Change::EDIT } else { Change::REWRITE };
            self.edit_in_place(&options.operands, backup, change);
        }
    }

    /// Records an edit of each of `names`, and the backup that is named with `suffix`.
    pub(super) fn edit_in_place(&mut self, names: &[&str], suffix: Option<&str>, change: Change) {
        for name in self.listed(names) {
            self.write(&name, change);
            match suffix.unwrap_or_default() {
                "" => {}
                pattern if pattern.contains('*') => self.unknown(),
                suffix => self.write(&(name + suffix), Change::REMOVE),
            }
        }
    }

    /// Finds the `w FILE` and `e` commands and flags.
    fn sed_script(&mut self, script: &str) {
        self.effects.unknown |= script == UNKNOWN;
        let mut letters = script.chars();
        while let Some(letter) = letters.next() {
            let (delimiter, parts) = match letter {
                '/' => (Some('/'), 1),
                '\\' => (letters.next(), 1),
                's' | 'y' => (letters.next(), 2),
                _ => (None, 0),
            };
            for _ in 0..parts {
                while let Some(letter) = letters.next().filter(|letter| Some(*letter) != delimiter) {
                    if letter == '\\' {
                        letters.next();
                    }
                }
            }
            if letter == 's' {
                letters = letters.as_str().trim_start_matches(['g', 'p', 'i', 'I', 'm', 'M']).chars();
            }
            let rest = letters.as_str();
            let length = match letter {
                'b' | 't' | 'T' | ':' => rest.find([';', '\n']),
                'a' | 'i' | 'c' => {
                    rest.match_indices('\n').map(|(at, _)| at).find(|at| !rest[..*at].ends_with('\\'))
                }
                'w' | 'W' | 'r' | 'R' | 'e' | '#' => rest.find('\n'),
                _ => continue,
            };
            let (operand, after) = rest.split_at(length.unwrap_or(rest.len()));
            letters = after.chars();
            match letter {
                'w' | 'W' => self.write(operand.trim(), Change::OVERWRITE),
                'e' => self.unknown(),
                _ => {}
            }
        }
    }

    pub(super) fn awk(&mut self, _: &str, arguments: &[String]) {
        let options =
            Options::parse(arguments, "-F -v -f -i -e --field-separator --assign --file --include --source");
        let mut operands = options.operands.as_slice();
        let mut programs: Vec<String> = options.values("-e --source").map(String::from).collect();
        programs.extend(options.values("-f --file").map(|name| self.read_file(name)));
        if let (true, [program, files @ ..]) = (programs.is_empty(), operands) {
            programs.push((*program).into());
            operands = files;
        }
        self.awk_program(&programs.join("\n"), &options);
        if options.values("-i --include").any(|library| library.starts_with("inplace")) {
            let files: Vec<_> = operands.iter().copied().filter(|operand| !operand.contains('=')).collect();
            let suffix = options
                .values("-v")
                .find_map(|it| it.strip_prefix("inplace::suffix=").or(it.strip_prefix("INPLACE_SUFFIX=")));
            self.edit_in_place(&files, suffix, Change::REWRITE);
        }
    }

    /// Finds `print > FILE`. Outside a `print`, or inside parentheses, `>` compares.
    fn awk_program(&mut self, program: &str, options: &Options) {
        self.effects.unknown |= program == UNKNOWN;
        let (mut rest, mut printing, mut depth, mut last) = (program, false, 0, '(');
        while let Some(letter) = rest.chars().next() {
            let mut after = &rest[letter.len_utf8()..];
            match letter {
                '"' => after = quoted(after, '"').1,
                '/' if "(,~!{};&|\n".contains(last) => after = quoted(after, '/').1,
                '#' => after = after.trim_start_matches(|letter| letter != '\n'),
                '(' | '[' => depth += 1,
                ')' | ']' => depth -= 1,
                ';' | '}' | '\n' => printing = false,
                '|' if after.starts_with('|') => after = &after[1..],
                '|' => {
                    self.unknown();
                    if let Some(code) = after.trim_start().strip_prefix('"').filter(|_| printing) {
                        self.awk_command(code);
                    }
                }
                '>' if printing && depth == 0 => {
                    let change = if after.starts_with('>') { Change::EDIT } else { Change::OVERWRITE };
                    let target = after.trim_start_matches(['>', ' ']);
                    let (name, end) = match target.strip_prefix('"') {
                        Some(literal) => quoted(literal, '"'),
                        None => {
                            let (variable, end) = identifier(target);
                            let value = options
                                .values("-v")
                                .find_map(|it| it.strip_prefix(variable)?.strip_prefix('='));
                            (value.unwrap_or(UNKNOWN), end)
                        }
                    };
                    let is_whole = end.trim_start_matches(' ').starts_with([';', '}', '\n']);
                    self.write(if is_whole { name } else { UNKNOWN }, change);
                    (printing, after) = (false, end);
                }
                'a'..='z' | 'A'..='Z' | '_' => {
                    let word;
                    (word, after) = identifier(rest);
                    if matches!(word, "print" | "printf") {
                        (printing, depth) = (true, 0);
                    }
                    if word == "system" {
                        self.unknown();
                        after.strip_prefix("(\"").into_iter().for_each(|code| self.awk_command(code));
                    }
                }
                _ => {}
            }
            last = if letter == ' ' { last } else { letter };
            rest = after;
        }
    }

    /// Walks the command in the string that `text` continues, with whatever is joined to it unknown.
    fn awk_command(&mut self, text: &str) {
        let (code, after) = quoted(text, '"');
        let is_whole = after.trim_start_matches(' ').starts_with([')', ';', '}', '\n']);
        self.subshell(|shell| shell.code(&(unescape(code) + if is_whole { "" } else { UNKNOWN })));
    }

    pub(super) fn line_editor(&mut self, program: &str, arguments: &[String]) {
        let options =
            Options::parse(arguments, if program == "ed" { "-p" } else { "-c -u -U -i -S -T --cmd" });
        let (commands, files): (Vec<&str>, Vec<&str>) =
            options.operands.iter().filter(|it| **it != "-").partition(|operand| operand.starts_with('+'));
        let mut script = options.values("-c --cmd").chain(commands).collect::<Vec<_>>().join("\n");
        if script.is_empty() {
            script = self.read_stdin();
        }
        // These editors can run anything, so the script is searched only for the plain ways to save.
        self.unknown();
        for line in script.split(['\n', '|']) {
            let command =
                line.trim_start_matches(|letter: char| "+:,%$ ".contains(letter) || letter.is_ascii_digit());
            let (command, name) = command.split_once(' ').unwrap_or((command, ""));
            if matches!(
                command.trim_end_matches('!'),
                "w" | "wq" | "x" | "wa" | "wqa" | "write" | "update" | UNKNOWN
            ) {
                match name.trim() {
                    "" => self.write_all(&files, Change::EDIT),
                    name if !name.contains([' ', '!']) => self.write(name, Change::OVERWRITE),
                    _ => {}
                }
            }
        }
    }
}

/// The text up to an unescaped `end`, and what follows that.
pub fn quoted(text: &str, end: char) -> (&str, &str) {
    let mut letters = text.char_indices();
    while let Some((at, letter)) = letters.next() {
        if letter == end {
            return (&text[..at], letters.as_str());
        } else if letter == '\\' {
            letters.next();
        }
    }
    (text, "")
}

/// The name that `text` starts with, and what follows it.
pub fn identifier(text: &str) -> (&str, &str) {
    text.split_at(
        text.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').unwrap_or(text.len()),
    )
}
