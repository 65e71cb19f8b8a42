//! Git, and the programs that drive it. What a call touches is worked out in [`crate::git`].

use pact_store::Repo;

use super::search::{GREP_VALUES, Search};
use crate::effect::{Filter, GitCall};
use crate::git::lists::{self, Shape};
use crate::shell::Shell;
use crate::shell::options::Options;
use crate::shell::sets::{FileSet, Origin};
use crate::shell::value::{UNKNOWN, is_known, known};

/// Git's own options that take a value.
const GIT_VALUES: &str = "-C -c --git-dir --work-tree --namespace";

impl Shell<'_> {
    pub(super) fn git(&mut self, _: &str, arguments: &[String]) {
        let mut call = self.git_call(arguments);
        let (_, rest) = Options::leading(arguments, GIT_VALUES);
        let patches = rest.first().is_some_and(|name| name == "apply" || name == "am");
        let mut input = None;
        // What the disk holds of a patch that the command itself writes is out of date.
        for word in call.args.iter_mut().filter(|_| patches) {
            if let Some(text) = word.as_deref().and_then(|name| self.written_text(name)) {
                input.get_or_insert_with(String::new).push_str(&text);
                *word = Some("-".into());
            }
        }
        // Reading a pipe costs time, and few git commands take one.
        let takes_input = |word: &String| matches!(word.as_str(), "-" | "--stdin") || word.ends_with("=-");
        let input = input.or_else(|| (patches || rest.iter().any(takes_input)).then(|| self.read_stdin()));
        match input {
            Some(text) if is_known(&text) => call.stdin = Some(text),
            Some(diff)
                if patches
                    && !Options::parse(rest, "").has("--check --stat --numstat --summary --cached") =>
            {
                self.apply_diff(&diff, "", Some(1), None);
            }
            _ => {}
        }
        self.record(call);
    }

    /// The programs that do what a git command does, under another name.
    pub(super) fn through_git(&mut self, program: &str, arguments: &[String]) {
        self.unknown();
        let options = Options::parse(arguments, "-c --config");
        let words = match (program, &options.operands[..]) {
            _ if options.has("-h --help") => return,
            ("gh", _) => vec!["switch".into(), UNKNOWN.into()],
            ("lint-staged", _) if !options.has("--no-stash --diff") => vec![GitCall::SET_ASIDE.into()],
            ("pre-commit" | "prek", [] | ["run", ..]) if !options.has("-a --all-files --files") => {
                vec![GitCall::SET_ASIDE.into()]
            }
            _ => return,
        };
        let typed = if program == "gh" { "gh pr checkout" } else { program };
        let call = GitCall { typed: Some(typed.into()), ..self.git_call(&words) };
        self.record(call);
    }

    fn git_call(&mut self, arguments: &[String]) -> GitCall {
        let words = |argument: &String| match self.set_of(argument).map(|set| &set.origin) {
            // A glob that is too large to list selects what these pathspecs do.
            Some(Origin::Glob(glob, _)) => {
                vec![Some(format!(":(glob){glob}")), Some(format!(":(glob){glob}/**"))]
            }
            _ => vec![known(argument).map(String::from)],
        };
        let mut args: Vec<_> = arguments.iter().flat_map(words).collect();
        if self.scope.cwd.is_none() {
            args.splice(..0, [Some("-C".into()), None]);
        }
        self.spend(self.scope.variables.len());
        GitCall {
            cwd: self.scope.cwd.as_deref().unwrap_or(&self.start).into(),
            args,
            env: self.scope.git_variables(),
            writes_before: self.effects.writes.len(),
            ..GitCall::default()
        }
    }

    fn record(&mut self, call: GitCall) {
        self.attempts += 1;
        self.effects.git.push(call);
    }

    /// The files that git names in its output, as a filter on those names.
    pub(super) fn git_list(&mut self, arguments: &[String]) -> Option<(Shape, Filter)> {
        // Each list costs a few runs of git once it is used.
        self.spend(20_000);
        let listed = self.with_globs_listed(arguments);
        lists::printed(&self.git_call(&listed))
    }

    pub(super) fn git_output(&mut self, arguments: &[String]) -> Option<String> {
        let cwd = self.scope.cwd.clone()?;
        let (global, rest) = Options::leading(arguments, GIT_VALUES);
        let (shape, holds) = match rest {
            _ if global.has("-C --git-dir --work-tree") => return None,
            [command, flag] if command == "rev-parse" && flag == "--show-toplevel" => {
                self.spend(200);
                return Some(Repo::find_or_plain(&cwd).ok()?.root().to_str()?.to_owned() + "\n");
            }
            [command, rest @ ..] if command == "grep" => {
                let mut options = Options::parse(rest, GREP_VALUES);
                let search = Search::parse("grep", &mut options)
                    .filter(|_| options.has("-l --name-only --files-with-matches"))?;
                let words: Vec<_> =
                    ["ls-files", "--"].iter().chain(&options.operands).map(|word| (*word).into()).collect();
                let ((shape, tracked), folder) = (self.git_list(&words)?, cwd.clone());
                (shape, Filter::new(move |path| tracked.accepts(path) && search.finds_in(&folder.join(path))))
            }
            _ => self.git_list(arguments)?,
        };
        let mark = self.mark(FileSet { cwd, start: String::new(), holds, origin: Origin::AtMost });
        match shape {
            Shape::Names => Some(mark + "\n"),
            Shape::Status => Some(format!(" {UNKNOWN} {mark}\n")),
            Shape::Patch => Some(format!("--- a/{mark}\n+++ b/{mark}\n@@\n{UNKNOWN}\n")),
            Shape::Archive => None,
        }
    }
}
