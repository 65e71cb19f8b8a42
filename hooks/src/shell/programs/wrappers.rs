//! Programs that run another command: `env`, `sudo`, `npx`, `sh -c`, `xargs` and their like.

use std::rc::Rc;

use super::table::after_name;
use crate::shell::files::Change;
use crate::shell::options::Options;
use crate::shell::output::Stream;
use crate::shell::value::{UNKNOWN, is_known};
use crate::shell::{Shell, Status};

/// A program that runs the rest of its arguments. Its lists of options are separated by spaces.
struct Wrapper {
    names: &'static str,
    /// Options that take a value.
    values: &'static str,
    /// Options whose value is the folder to run in.
    folder: &'static str,
    /// Options whose value is a command for the shell.
    code: &'static str,
    /// How many operands come before the command.
    skips: usize,
    /// Whether it may write files of its own, such as a lockfile.
    writes: bool,
}

const PLAIN: Wrapper = Wrapper { names: "", values: "", folder: "", code: "", skips: 0, writes: false };

#[rustfmt::skip]
static WRAPPERS: &[Wrapper] = &[
    Wrapper { names: "env", values: "-u --unset -P", folder: "-C --chdir", code: "-S --split-string", ..PLAIN },
    Wrapper { names: "sudo, doas", values: "-u -g -h -p -U --user --group", folder: "-D --chdir", ..PLAIN },
    Wrapper { names: "timeout", values: "-s -k --signal --kill-after", skips: 1, ..PLAIN },
    Wrapper { names: "nice, ionice, stdbuf", values: "-n -c -i -o -e --adjustment", ..PLAIN },
    Wrapper { names: "time", values: "-f -o --format --output", ..PLAIN },
    Wrapper { names: "exec", values: "-a", ..PLAIN },
    Wrapper { names: "nohup, setsid, busybox, caffeinate, chronic, unbuffer, noglob, coproc, shx, cross-env", ..PLAIN },
    Wrapper { names: "flock", values: "-w -E --timeout", code: "-c --command", skips: 1, ..PLAIN },
    Wrapper { names: "taskset, direnv exec", skips: 1, ..PLAIN },
    Wrapper { names: "npx, bunx, pnpx, npm exec, pnpm exec, pnpm dlx, yarn exec, yarn dlx, bun x", values: "-p --package", code: "-c --call", ..PLAIN },
    Wrapper { names: "uvx, uv tool run, pipx run", values: "-p --python --from --with --spec", ..PLAIN },
    Wrapper { names: "uv run", values: "-p --python --with --extra --group --package --project --env-file", folder: "--directory", writes: true, ..PLAIN },
    Wrapper { names: "poetry run, pipenv run, pdm run, rye run, hatch run, pixi run, bundle exec, asdf exec, go tool, xcrun", ..PLAIN },
    Wrapper { names: "conda run, mamba run, micromamba run", values: "-n -p --name --prefix", folder: "--cwd", ..PLAIN },
    Wrapper { names: "mise exec, mise x", folder: "-C --cd", code: "-c --command", ..PLAIN },
    Wrapper { names: "doppler run, dotenv, dotenvx run, op run", values: "-p -c -e -f --project --config --env-file", ..PLAIN },
    Wrapper { names: "rtk proxy, rtk err, rtk test, rtk summary, rtk", ..PLAIN },
    // These run a package's program, or else a script of that name.
    Wrapper { names: "pnpm, yarn", folder: "-C --dir --cwd", writes: true, ..PLAIN },
];

impl Shell<'_> {
    /// The status of the command that `name` runs, or `None` if it is no wrapper.
    pub(super) fn wrapper(&mut self, name: &str, arguments: &[String]) -> Option<Status> {
        let walk: fn(&mut Self, &[String]) -> Status = match name {
            "git" | "sed" | "find" => return None,
            "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" => Self::shell,
            "xargs" => Self::xargs,
            "python" => Self::python,
            _ => {
                let named =
                    |wrapper: &'static Wrapper| Some((wrapper, after_name(wrapper.names, name, arguments)?));
                let (wrapper, rest) = WRAPPERS.iter().find_map(named)?;
                if matches!(name, "pnpm" | "yarn") && wrapper.writes && !runs_package(rest) {
                    return None;
                }
                return Some(self.subshell(|shell| shell.wrapped(name, wrapper, rest)));
            }
        };
        Some(self.subshell(|shell| walk(shell, arguments)))
    }

    fn wrapped(&mut self, name: &str, wrapper: &Wrapper, arguments: &[String]) -> Status {
        let valued = [wrapper.values, wrapper.folder, wrapper.code].join(" ");
        let (mut options, rest) = Options::leading(arguments, &valued);
        // `mise exec node@22 -- command`
        let tools = rest.iter().position(|argument| argument == "--").filter(|_| name == "mise");
        let (more, mut rest) = Options::leading(rest.get(tools.unwrap_or(wrapper.skips)..)?, &valued);
        options.given.extend(more.given);
        self.effects.unknown |= wrapper.writes;
        match name {
            "env" if rest.first().is_some_and(|first| first == "-") => {
                self.clear_environment();
                rest = &rest[1..];
            }
            "env" if options.has("-i --ignore-environment") => self.clear_environment(),
            "env" => options.values("-u --unset").for_each(|name| self.unset(name)),
            "exec" if options.has("-c") => self.clear_environment(),
            "sudo" | "doas" if !options.has("-E --preserve-env") => self.clear_environment(),
            "time" => self.write_all(options.values("-o --output"), Change::OVERWRITE),
            _ => {}
        }
        while let Some((variable, value)) = rest.first().and_then(|first| first.split_once('=')) {
            self.set(variable, value, true);
            rest = &rest[1..];
        }
        if let Some(folder) = options.value(wrapper.folder) {
            self.scope.enter(self.path(folder).map(Rc::from));
        }
        match options.value(wrapper.code) {
            Some(code) => self.code(&[&[code.to_owned()], rest].concat().join(" ")),
            None if rest.is_empty() => {
                self.print(Stream::Unknown);
                None
            }
            None => self.program(rest),
        }
    }

    fn shell(&mut self, arguments: &[String]) -> Status {
        let switched_off =
            arguments.iter().take_while(|word| word.starts_with('+') && word.len() > 1).count();
        let (options, mut rest) = Options::leading(&arguments[switched_off..], "-o -O --rcfile --init-file");
        if options.has("-n --version --help") {
            return None;
        }
        self.spend(self.scope.variables.len());
        Rc::make_mut(&mut self.scope.variables).retain(|_, variable| variable.exported);
        self.scope.globstar = options.values("-O").any(|option| option == "globstar");
        if options.has("-c") {
            let (code, given) = rest.split_first()?;
            let given = self.with_globs_listed(given);
            self.scope.arguments =
                Some(if given.is_empty() { [UNKNOWN.into()].into() } else { given.into() });
            return self.code(code);
        }
        let from_stdin = [&["-".to_owned()], rest].concat();
        if options.has("-s") || rest.is_empty() {
            rest = &from_stdin;
        }
        self.scope.arguments = Some(self.with_globs_listed(rest).into());
        // A script on disk may branch on anything, so what is read of it is never the whole truth.
        self.effects.unknown |= matches!(self.stdin, Stream::File(_)) && rest[0] == "-";
        self.script_file(&rest[0])
    }

    fn xargs(&mut self, arguments: &[String]) -> Status {
        let valued = "-a -d -E -I -J -L -n -P -s -i? -e? -l? --arg-file --delimiter --max-args --max-procs";
        let (options, command) = Options::leading(arguments, valued);
        if command.first().is_none_or(|name| super::rows::only_reads(name)) {
            self.print_output_of(&[&["xargs".into()], arguments].concat());
            return None;
        }
        let input = self.read_file(options.value("-a --arg-file").unwrap_or("-"));
        self.stdin = Stream::text("");
        let items = xargs_items(&options, &input);
        self.spend(items.len());
        let placeholder = options.value("-I -J -i --replace").filter(|text| !text.is_empty());
        if let Some(placeholder) = placeholder.or(options.has("-i --replace").then_some("{}")) {
            self.each(&items, &|shell, item| shell.run_with(command, placeholder, item));
        } else if let Some(count) = options.value("-n -L --max-args").and_then(|count| count.parse().ok()) {
            if count > 1 && items.iter().all(|item| is_known(item)) {
                items.chunks(count).for_each(|batch| self.run_on(command, batch));
            } else {
                self.each(&items, &|shell, item| shell.run_on(command, &[item.into()]));
            }
        } else if items.iter().all(|item| is_known(item)) {
            self.run_on(command, &items);
        } else {
            self.each(&items, &|shell, item| shell.run_on(command, &[item.into()]));
        }
        None
    }

    fn run_on(&mut self, command: &[String], items: &[String]) {
        if self.spend(command.iter().map(|word| 1 + word.len() / 32).sum()) {
            self.program(&[command, items].concat());
        }
    }

    /// Walks `command` with `item` in place of each `placeholder`.
    pub(super) fn run_with(&mut self, command: &[String], placeholder: &str, item: &str) {
        let size = |word: &String| 1 + (word.len() + word.matches(placeholder).count() * item.len()) / 32;
        if self.spend(command.iter().map(size).sum()) {
            self.program(&command.iter().map(|word| word.replace(placeholder, item)).collect::<Vec<_>>());
        }
    }
}

/// Whether `pnpm NAME` names a program of the table and not one of pnpm's own commands.
fn runs_package(arguments: &[String]) -> bool {
    arguments.split_first().is_some_and(|(name, rest)| {
        name != "rm" && name != "unlink" && super::table::built_in(name, rest).is_some()
    })
}

/// The items that `xargs` makes of its input.
pub fn xargs_items(options: &Options, input: &str) -> Vec<String> {
    if options.has("-0 --null -d --delimiter -I -i --replace") {
        let custom = options.value("-d --delimiter").and_then(|text| text.parse().ok()).unwrap_or('\n');
        return input.split(['\n', '\0', custom]).filter(|item| !item.is_empty()).map(String::from).collect();
    }
    shlex::split(input).unwrap_or_else(|| vec![UNKNOWN.into()])
}
