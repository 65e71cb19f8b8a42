//! The programs that other parts of the hook judge: Pact itself and Codex's `apply_patch`.

use crate::effect::PactCall;
use crate::patch;
use crate::shell::Shell;
use crate::shell::options::Options;
use crate::shell::value::{is_known, known};

impl Shell<'_> {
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
            self.write(name, crate::shell::files::Change { access, links, recursive: false, gentle: false });
        }
    }
}
