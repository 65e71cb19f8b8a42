//! The programs that other parts of the hook judge: git, Pact itself and Codex's `apply_patch`.

use crate::effect::{GitCall, PactCall};
use crate::patch;
use crate::shell::Shell;
use crate::shell::options::Options;
use crate::shell::value::{is_known, known};

impl Shell<'_> {
    pub(super) fn git(&mut self, _: &str, arguments: &[String]) {
        let mut args: Vec<_> = arguments.iter().map(|argument| known(argument).map(String::from)).collect();
        if self.scope.cwd.is_none() {
            args.splice(..0, [Some("-C".into()), None]);
        }
        // Reading a pipe costs time, and few git commands take one.
        let takes_input = arguments.iter().any(|argument| {
            matches!(argument.as_str(), "apply" | "am" | "-" | "--stdin") || argument.ends_with("=-")
        });
        let stdin = takes_input.then(|| self.read_stdin()).filter(|text| is_known(text));
        self.attempts += 1;
        self.spend(self.scope.variables.len());
        self.effects.git.push(GitCall {
            cwd: self.scope.cwd.as_deref().unwrap_or(&self.start).into(),
            args,
            env: self.scope.git_variables(),
            stdin,
            writes_before: self.effects.writes.len(),
        });
    }

    pub(super) fn pact(&mut self, _: &str, arguments: &[String]) {
        let options = Options::parse(arguments, "--as");
        let writes = match options.operands.first().copied().unwrap_or_default() {
            "propose" | "rerun" | "commit" | "restore" | "record" | "init" => true,
            "gate" => options.has("--rerun"),
            other => !is_known(other),
        };
        self.effects.unknown |= writes && !options.has("-h --help --list --check");
        let args = arguments.iter().map(|argument| known(argument).unwrap_or_default().into()).collect();
        self.effects.pact.push(PactCall { args, changes_identity: self.scope.changes_identity });
    }

    pub(super) fn apply_patch(&mut self, _: &str, arguments: &[String]) {
        let text = arguments.first().cloned().unwrap_or_else(|| self.read_stdin());
        let Ok(changes) = patch::changes(&text) else { return self.unknown() };
        for (name, access, links) in changes {
            self.write(name, crate::shell::files::Change { access, links, recursive: false });
        }
    }
}
