//! `pact top` in a real terminal: a tmux server of the test's own.

use std::thread;
use std::time::{Duration, Instant};

use pact_testkit::{Checkout, Run, on_path, skipped};

const PATIENCE: Duration = Duration::from_secs(60);

struct Terminal<'a>(&'a Checkout);

impl<'a> Terminal<'a> {
    /// Runs `command` at 80 by 24, and keeps the screen after it has ended.
    fn start(checkout: &'a Checkout, command: &str) -> Option<Self> {
        if skipped("tmux", on_path("tmux")) {
            return None;
        }
        let (terminal, script) = (Self(checkout), format!("{command}; echo ended with $?; cat"));
        terminal.tmux(&["-f", "/dev/null", "new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", &script]);
        terminal.shows("q quit");
        Some(terminal)
    }

    fn tmux(&self, args: &[&str]) -> String {
        Run::of(self.0.command("tmux").arg("-S").arg(self.0.outside("tmux")).args(args)).ok().stdout
    }

    fn keys(&self, keys: &[&str]) -> &Self {
        self.tmux(&[&["send-keys"], keys].concat());
        self
    }

    #[track_caller]
    fn shows(&self, text: &str) -> &Self {
        let started = Instant::now();
        while !self.screen().contains(text) {
            assert!(started.elapsed() < PATIENCE, "{text:?} never showed:\n{}", self.screen());
            thread::sleep(Duration::from_millis(50));
        }
        self
    }

    fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p"])
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

fn topics(checkout: &Checkout) -> String {
    checkout.pact(&["topics", "--all"]).ok().stdout
}

#[test]
fn it_follows_the_agents_and_a_long_list_crowds_out_no_other() {
    let checkout = Checkout::small();
    let Some(top) = Terminal::start(&checkout, "pact top") else { return };
    top.shows("Agents (0)");
    let (claude, codex) = (checkout.claude("one"), checkout.codex("two"));
    claude.write("src/a.py", "A = 2\n");
    let many: Vec<_> = (0..40).map(|n| format!("src/z{n}.py")).collect();
    Run::of(claude.command("pact").arg("lease").args(many)).ok();
    codex.pre_edit("src/a.py").reply.denied("claude");
    codex.pact(&["budget", "--weekly", "85"]).ok();
    codex.pact(&["journal", "add", "stale-cache", "tests read an old file"]).ok();
    for text in
        ["stale-cache", "anthropic", "85%", "Leases and claims (41)", "Denials (1)", "codex  src/a.py"]
    {
        top.shows(text);
    }
    top.keys(&["q"]).shows("ended with 0");
    assert!(!top.screen().contains("Agents"), "the screen was not given back");
}

#[test]
fn the_human_frees_a_lease_by_typing_yes_and_an_agent_cannot() {
    for (command, outcome, freed) in [
        ("pact top", "Ended claude's lease", true),
        ("CODEX_THREAD_ID=two pact top", "only the human", false),
    ] {
        let checkout = Checkout::small();
        checkout.claude("one").write("src/a.py", "A = 2\n");
        let Some(top) = Terminal::start(&checkout, command) else { return };
        top.keys(&["Tab", "f"])
            .shows("end claude's lease on src/a.py")
            .keys(&["y", "Enter"])
            .shows("not confirmed");
        checkout.pact(&["status"]).exits(0, "src/a.py");
        top.keys(&["f", "yes", "Enter"]).shows(outcome);
        assert_eq!(checkout.pact(&["status", "--json"]).json()["leases"][0].is_null(), freed);
    }
}

#[test]
fn a_verdict_is_on_the_diff_that_was_read() {
    let checkout = Checkout::small();
    let claude = checkout.claude("one");
    let propose = |text| {
        claude.write("src/a.py", text);
        claude.pact(&["propose", "bump", "--waive", "a constant"]).ok();
    };
    propose("A = 2\n");
    let Some(top) = Terminal::start(&checkout, "pact top") else { return };
    top.keys(&["Tab", "Enter"]).shows("+A = 2");
    propose("A = 3\n");
    top.keys(&["a", "yes", "Enter"]).shows("newer proposal");
    top.keys(&["q", "Enter"]).shows("+A = 3").keys(&["b", "say why", "Enter"]).shows("Blocked bump");
    claude.pact(&["review", "bump"]).exits(0, "gate: say why");
    propose("A = 4\n");
    top.keys(&["Enter"]).shows("+A = 4").keys(&["a", "yes", "Enter"]).shows("Accepted bump");
    assert!(topics(&checkout).contains("bump: accepted"));
}

#[test]
fn an_idea_is_blocked_and_accepted_too() {
    let checkout = Checkout::small();
    let say = |text, field| checkout.claude("one").pact(&["say", text, field]).ok();
    say("[claude->human][retry][PROPOSE] Retry three times", "criteria=no fourth request");
    let Some(top) = Terminal::start(&checkout, "pact top") else { return };
    top.keys(&["Tab", "Enter"])
        .shows("Retry three times")
        .keys(&["b", "back off", "Enter"])
        .shows("Blocked retry");
    assert!(topics(&checkout).contains("retry: blocked"));
    say("[claude->human][retry][REVISE] Back off between tries", "changed=a delay");
    top.keys(&["Enter", "a", "yes", "Enter"]).shows("Accepted retry");
    assert!(topics(&checkout).contains("retry: accepted"));
}

#[test]
fn agents_text_cannot_steer_the_terminal_and_no_color_is_honoured() {
    let checkout = Checkout::small();
    let text = "\x1b]2;taken\x07\x1b[31m";
    checkout.claude("one").pact(&["lease", "a", "--reason", text]).ok();
    let Some(top) = Terminal::start(&checkout, "NO_COLOR=1 pact top") else { return };
    top.shows(r"\u{1b}]2;taken").keys(&["Tab", "Enter"]).shows("esc back").shows(r"\u{1b}]2;taken");
    assert!(!top.tmux(&["display-message", "-p", "#{pane_title}"]).contains("taken"));
    let drawn = top.tmux(&["capture-pane", "-p", "-e"]);
    assert!(
        !drawn.contains("\x1b[38") && !drawn.contains("\x1b[36") && !drawn.contains("\x1b[31"),
        "{drawn:?}"
    );
}

#[test]
fn it_survives_any_size_and_refuses_a_pipe() {
    let checkout = Checkout::small();
    checkout.pact(&["top"]).exits(2, "pact status");
    checkout.claude("one").write("src/a.py", "A = 2\n");
    let Some(top) = Terminal::start(&checkout, "pact top") else { return };
    top.tmux(&["resize-window", "-x", "9", "-y", "12"]);
    top.shows("quit").tmux(&["resize-window", "-x", "200", "-y", "60"]);
    top.shows(&"─".repeat(180)).shows("src/a.py");
}
