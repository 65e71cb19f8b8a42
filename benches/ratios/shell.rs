//! Shell commands: git's, which need the repository's state, and outsized ones.

use pact_testkit::{Agent, Checkout};
use serde_json::json;

use crate::hook::{Call, repository};
use crate::measure::{self, bin_true, compare, time};

#[path = "../../tests/shell/fixture/outsized.rs"]
mod outsized;

fn pre_event(agent: &Agent, command: &str) -> String {
    let fields = json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "toolu_1"});
    agent.payload("PreToolUse", fields).to_string()
}

/// The pre events of usual commands, beside an agent that holds a file.
pub fn usual_commands() {
    let checkout = repository(1_000);
    let (claude, codex) = (checkout.claude("one").start(), checkout.codex("two").start());
    codex.write("src/b.py", "B = 2\n");
    claude.write("src/a.py", "A = 2\n");
    for (what, command, target) in [
        ("a loop that only reads", "for f in src/*.py; do sed -n 1,5p \"$f\"; done | head", 2.7),
        ("git status and diff", "git status --short && git diff --stat", 2.7),
        ("a heredoc into a file", "cat > src/a.py <<'EOF'\nA = 3\nEOF", 3.5),
        ("a formatter on a named file", "npx prettier --write src/a.py", 3.5),
    ] {
        let call = Call::bash(&claude, command);
        compare(1_000, bin_true, |_| call.pre()).print(what, "/bin/true", Some(target));
    }
    let status = || time(checkout.command("git").arg("status"), "", 0);
    for (command, exit) in [("git add src/a.py && git commit -m x", 0), ("git stash", 2)] {
        let event = pre_event(&claude, command);
        compare(100, status, |_| time(&mut claude.hook(), &event, exit)).print(command, "git status", None);
    }
}

/// Each is denied, since it writes a held file.
pub fn outsized_commands() {
    let checkout = Checkout::small();
    let (claude, codex) = (checkout.claude("one").start(), checkout.codex("two").start());
    checkout.write(".git/info/exclude", "many/\n");
    (0..100_000).for_each(|n| checkout.write(&format!("many/{n}.txt"), ""));
    codex.write("src/a.py", "A = 2\n");
    codex.write("many/99999.txt", "held\n");
    let globs = [
        ("a glob over 100,000 files", "rm many/*"),
        ("a loop over 100,000 files", "for f in */*.txt; do sed -i 1d $f; done"),
        ("a find over 100,000 files", "find . -name '*.txt' | xargs rm"),
    ];
    let globs = globs.map(|(what, command)| (what, command.to_owned()));
    for (what, command) in outsized::large().into_iter().chain(outsized::extreme()).chain(globs) {
        let event = pre_event(&claude, &command);
        compare(5, bin_true, |_| time(&mut claude.hook(), &event, 2)).print(what, "/bin/true", None);
        measure::print_peak_memory("", &claude.hook(), &event);
    }
}
