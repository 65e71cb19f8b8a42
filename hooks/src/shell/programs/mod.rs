//! What each program writes. Most are rows of [`rows::ROWS`]; those that need more have a file here.

mod archives;
mod calls;
mod copy;
mod editors;
mod find;
mod git;
mod inline;
mod printers;
mod rows;
mod search;
mod sqlite;
mod table;
mod transfers;
mod wrappers;

use super::files::Change;
use super::options::Options;
use super::value::{base_name, is_known};
use super::{Shell, Status};

impl Shell<'_> {
    /// Walks the program named by the first of `arguments`.
    pub(super) fn program(&mut self, arguments: &[String]) -> Status {
        let (typed, rest) = arguments.split_first()?;
        let name = program_name(typed);
        if let Some(row) = table::from_policy(self.policy, typed, name, rest) {
            self.print_output_of(arguments);
            self.apply(row);
            return None;
        }
        if rows::only_reads(name) {
            self.print_output_of(arguments);
            return None;
        }
        self.spend(150);
        if let Some(status) = self.nested(|shell| shell.wrapper(name, rest)) {
            return status;
        }
        self.print_output_of(arguments);
        let walk: fn(&mut Self, &str, &[String]) = match name {
            "git" => Self::git,
            _ if matches!(base_name(typed), "pact" | "verify-sha") => Self::pact,
            _ if matches!(rest, [only] if only == "--version" || only == "--help") && !name.is_empty() => {
                return None;
            }
            "apply_patch" | "applypatch" => Self::apply_patch,
            "cp" | "mv" | "install" | "ln" | "link" | "scp" => Self::copy,
            "lint-staged" | "pre-commit" | "prek" => Self::through_git,
            "gh" if table::after_name("gh pr checkout, gh co", name, rest).is_some() => Self::through_git,
            "sqlite3" => Self::sqlite,
            "split" | "csplit" => Self::split,
            "zipfile" | "tarfile" => Self::archive_module,
            "rsync" => Self::rsync,
            "mkdir" => Self::mkdir,
            "touch" => Self::touch,
            "tee" => Self::tee,
            "dd" => Self::dd,
            "chmod" => Self::chmod,
            "sed" => Self::sed,
            "find" => Self::find,
            "fd" | "fdfind" => Self::fd,
            "tar" | "bsdtar" => Self::tar,
            "unzip" => Self::unzip,
            "gzip" | "gunzip" | "bzip2" | "bunzip2" | "xz" | "unxz" | "zstd" | "unzstd" => Self::compressor,
            "patch" => Self::patch,
            "curl" => Self::curl,
            "wget" => Self::wget,
            "rename" => Self::rename,
            "perl" | "ruby" => Self::perl,
            "node" | "nodejs" | "tsx" | "ts-node" | "bun" => Self::node,
            "deno" if rest.first().is_some_and(|first| first == "eval") => Self::node,
            "awk" | "gawk" | "mawk" | "nawk" => Self::awk,
            "ed" | "ex" | "vi" | "vim" | "nvim" => Self::line_editor,
            _ => {
                match table::built_in(name, rest) {
                    Some(row) => self.apply(row),
                    None => self.unknown(),
                }
                return None;
            }
        };
        // Readers such as `sed -n` list a glob only once they turn out to write.
        let lists_late = matches!(name, "sed" | "awk" | "gawk" | "mawk" | "nawk" | "find" | "perl");
        let listed = (!lists_late).then(|| self.with_globs_listed(rest));
        walk(self, name, listed.as_deref().unwrap_or(rest));
        None
    }

    /// Records `change` to each of `names`, with globs listed.
    fn write_operands(&mut self, names: &[&str], change: Change) {
        let names = self.listed(names);
        self.write_all(names, change);
    }

    fn listed(&mut self, names: &[&str]) -> Vec<String> {
        self.with_globs_listed(&names.iter().map(|name| (*name).to_owned()).collect::<Vec<_>>())
    }

    fn exists(&mut self, name: &str) -> bool {
        self.spend(10);
        self.path(name).is_some_and(|path| path.symlink_metadata().is_ok())
    }

    /// Whether `name` is certain to be there when this step runs.
    fn stays(&mut self, name: &str) -> bool {
        self.exists(name) && self.path(name).is_some_and(|path| self.is_untouched(&path))
    }

    fn mkdir(&mut self, _: &str, arguments: &[String]) {
        for name in Options::parse(arguments, "-m --mode").operands {
            self.path(name).into_iter().for_each(|path| self.make_folder(&path));
        }
    }

    /// A new time on a file harms nobody's work, so only a file that `touch` creates is written.
    fn touch(&mut self, _: &str, arguments: &[String]) {
        let options = Options::parse(arguments, "-r -d -t -A --reference --date");
        for name in options.operands.iter().filter(|_| !options.has("-c --no-create")) {
            if !self.stays(name) && self.set_of(name).is_none() {
                self.write(name, Change::EDIT);
            }
        }
    }

    fn tee(&mut self, _: &str, arguments: &[String]) {
        let options = Options::parse(arguments, "");
        let appends = options.has("-a --append");
        for name in options.operands {
            self.write(name, if appends { Change::EDIT } else { Change::OVERWRITE });
            if let Some(path) = self.path(name).filter(|_| !appends) {
                self.fill(path, self.stdin.clone());
            }
        }
    }

    fn dd(&mut self, _: &str, arguments: &[String]) {
        let keeps =
            arguments.iter().any(|argument| argument.starts_with("conv=") && argument.contains("notrunc"));
        let outputs = arguments.iter().filter_map(|argument| argument.strip_prefix("of="));
        self.write_all(outputs, if keeps { Change::EDIT } else { Change::OVERWRITE });
    }

    /// A mode such as `-x` looks like an option.
    fn chmod(&mut self, _: &str, arguments: &[String]) {
        let options = Options::parse(arguments, "--reference");
        let modes = usize::from(!options.has("--reference -r -w -x -X -s -t"));
        let gentle = modes == 1 && options.operands.first().is_some_and(|mode| keeps_use(mode));
        self.write_all(
            options.operands.iter().skip(modes),
            Change::EDIT.recursive(options.has("-R --recursive")).gentle(gentle),
        );
    }
}

/// The name under which a program is known, or nothing for a project's own script.
fn program_name(typed: &str) -> &str {
    let (folder, name) = typed.rsplit_once('/').unwrap_or_default();
    let installed = folder.ends_with("node_modules/.bin")
        || (folder.ends_with("bin")
            && (folder.starts_with('/') || folder.contains("env") || !is_known(folder)));
    let name = match (typed.contains('/'), installed) {
        (false, _) => typed,
        (true, true) => name,
        (true, false) => "",
    };
    match name.strip_suffix(".exe").unwrap_or(name) {
        // Homebrew's names for the GNU tools.
        gnu @ ("gsed" | "gcp" | "gmv" | "grm" | "gln" | "gtar" | "gfind" | "gxargs" | "ggrep"
        | "gtimeout") => &gnu[1..],
        python if python.strip_prefix("python").is_some_and(is_version) => "python",
        // `npx prettier@3`
        other => other.split('@').next().unwrap_or_default(),
    }
}

/// Whether the owner of a file can still read and write it after `chmod` with this mode.
fn keeps_use(mode: &str) -> bool {
    let spares_owner = |clause: &str| {
        let rest = clause.trim_start_matches(['u', 'g', 'o', 'a']);
        let who = &clause[..clause.len() - rest.len()];
        (rest.starts_with('+') && !rest.contains(['-', '=']))
            || rest.starts_with("=rw")
            || !(who.is_empty() || who.contains(['u', 'a']))
    };
    u32::from_str_radix(mode, 8)
        .map_or_else(|_| mode.split(',').all(spares_owner), |bits| bits & 0o600 == 0o600)
}

fn is_version(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}
