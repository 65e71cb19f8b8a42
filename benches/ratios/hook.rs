//! The hook's events.

use std::time::{Duration, Instant};

use pact_testkit::{Agent, Checkout};
use serde_json::{Value, json};

use crate::measure::{self, bin_true, compare, time};

const ROUNDS: usize = 1_000;

/// One tool call, with its two events ready to send.
pub struct Call<'a> {
    agent: &'a Agent<'a>,
    pre: String,
    post: String,
}

impl<'a> Call<'a> {
    pub fn new(agent: &'a Agent<'a>, tool: &str, input: Value) -> Self {
        let fields =
            json!({"tool_name": tool, "tool_input": input, "tool_use_id": "toolu_01A09q90qw90lq917835lq9"});
        let [pre, post] =
            ["PreToolUse", "PostToolUse"].map(|name| agent.payload(name, fields.clone()).to_string());
        Self { agent, pre, post }
    }

    pub fn bash(agent: &'a Agent<'a>, command: &str) -> Self {
        Self::new(agent, "Bash", json!({"command": command}))
    }

    pub fn edit(agent: &'a Agent<'a>, checkout: &Checkout, path: &str) -> Self {
        Self::new(
            agent,
            "Edit",
            json!({"file_path": checkout.path(path), "old_string": "1", "new_string": "2"}),
        )
    }

    /// Sends both events with `between` in the middle, and returns the time of each.
    pub fn run(&self, between: impl FnOnce()) -> [Duration; 2] {
        let pre = time(&mut self.agent.hook(), &self.pre, 0);
        between();
        [pre, time(&mut self.agent.hook(), &self.post, 0)]
    }

    /// The time of the pre event.
    pub fn pre(&self) -> Duration {
        self.run(|| {})[0]
    }
}

/// A repository with `count` committed files, 100 to a folder, in which `pact init` has run.
pub fn repository(count: usize) -> Checkout {
    let checkout = Checkout::small();
    for n in 0..count {
        checkout.write(&format!("pkg/m{}/f{n}.py", n / 100), format!("N = {n}\n"));
    }
    checkout.git(&["config", "gc.auto", "0"]);
    // Git reads again each file that is as new as its index.
    std::thread::sleep(Duration::from_millis(1_100));
    checkout.commit_all("Add the package");
    checkout.pact(&["init"]).ok();
    checkout
}

/// Reads and known writes, on a store that has seen 5,000 calls.
pub fn usual_calls() {
    let checkout = repository(1_000);
    let (claude, codex) = (checkout.claude("one").start(), checkout.codex("two").start());
    codex.write("src/b.py", "B = 2\n");
    for n in 0..2_500 {
        Call::new(&claude, "Read", json!({"file_path": checkout.path("src/a.py")})).pre();
        Call::edit(&claude, &checkout, &format!("pkg/m0/f{}.py", n % 50)).pre();
    }
    time_usual_calls(&checkout, &claude, &codex);
}

/// Times each kind of event, for two agents of which `codex` holds `src/b.py`.
pub fn time_usual_calls(checkout: &Checkout, claude: &Agent, codex: &Agent) {
    let row = |what: &str, target, subject: &mut dyn FnMut(usize) -> Duration| {
        compare(ROUNDS, bin_true, subject).print(what, "/bin/true", target);
    };
    let read = Call::new(claude, "Read", json!({"file_path": checkout.path("src/a.py")}));
    let held = Call::edit(claude, checkout, "src/a.py");
    let hunk = "*** Begin Patch\n*** Update File: src/b.py\n@@\n-B = 1\n+B = 2\n*** End Patch";
    let patch = Call::new(codex, "apply_patch", json!({"command": hunk}));
    let search = Call::bash(claude, "git log --oneline -5 && grep -rn 'def main' src | sort | head -20");
    let sed = Call::bash(claude, "sed -i 's/1/2/' src/a.py");
    let new_file = |n| Call::edit(claude, checkout, &format!("src/new/f{n}.py"));

    row("Read", Some(2.7), &mut |_| read.pre());
    row("Edit, under a held lease", Some(2.7), &mut |_| held.pre());
    row("apply_patch, under a held lease", Some(2.7), &mut |_| patch.pre());
    row("Edit, with a new lease", Some(3.5), &mut |n| new_file(n).pre());
    let unknown = Call::bash(claude, "make test");
    compare(30, bin_true, |_| unknown.run(|| {}).iter().sum()).print(
        "both events of an unknown command",
        "/bin/true",
        None,
    );
    row("a command that only reads", Some(2.7), &mut |_| search.pre());
    row("a command that writes a held file", Some(3.5), &mut |_| sed.pre());
    row("a command that writes a new file", Some(3.5), &mut |n| {
        Call::bash(claude, &format!("echo x > src/new/g{n}.py")).pre()
    });
    row("the event after a Read", None, &mut |_| read.run(|| {})[1]);
    row("the event after an Edit", None, &mut |n| {
        held.run(|| checkout.write("src/a.py", format!("A = {n}\n")))[1]
    });
    row("the event after a file's first Edit", None, &mut |n| new_file(ROUNDS + n).run(|| {})[1]);
    measure::print_peak_memory("Edit, under a held lease", &claude.hook(), &held.pre);
    held.pre();
    claude.stop();
    let denied = Call::edit(claude, checkout, "src/b.py");
    row("a denied Edit", None, &mut |_| time(&mut claude.hook(), &denied.pre, 2));
    for (name, fields) in
        [("UserPromptSubmit", json!({"prompt": "go on"})), ("Stop", json!({})), ("SessionStart", json!({}))]
    {
        let payload = claude.payload(name, fields).to_string();
        row(name, None, &mut |_| time(&mut claude.hook(), &payload, 0));
    }
}

/// Both events of a command whose writes are unknown, while another agent holds ten files.
pub fn unknown_commands() {
    for (files, rounds) in [(1_000, 300), (10_000, 100), (100_000, 30)] {
        let checkout = repository(files);
        let (claude, codex) = (checkout.claude("one").start(), checkout.codex("two").start());
        for n in 0..10 {
            codex.write(&format!("pkg/m0/f{n}.py"), "N = -1\n");
        }
        let call = Call::bash(&claude, "make test");
        let budget = || {
            (0..6).map(|_| bin_true()).sum::<Duration>() + time(checkout.command("git").arg("status"), "", 0)
        };
        let what = format!("pre and post, in {files} files");
        compare(rounds, budget, |_| call.run(|| {}).iter().sum()).print(
            &what,
            "6 /bin/true + git status",
            Some(1.0),
        );
    }
}

/// 64 agents that call at once. Each reads, and edits a file of its own, as fast as it can.
pub fn crowd() {
    let checkout = repository(1_000);
    let agents: Vec<_> = (0..64).map(|n| checkout.claude(&n.to_string()).start()).collect();
    let together = |call: &(dyn Fn(&Call) -> Duration + Sync)| {
        let began = Instant::now();
        std::thread::scope(|threads| {
            for (n, agent) in agents.iter().enumerate() {
                let read = Call::new(agent, "Read", json!({"file_path": checkout.path("src/a.py")}));
                let calls = [read, Call::edit(agent, &checkout, &format!("pkg/m0/f{n}.py"))];
                threads.spawn(move || calls.iter().cycle().take(40).map(call).sum::<Duration>());
            }
        });
        began.elapsed()
    };
    let hooks = |_| together(&|call| time(&mut call.agent.hook(), &call.pre, 0));
    let yardstick = || together(&|call| time(&mut call.agent.command("/bin/true"), &call.pre, 0));
    compare(9, yardstick, hooks).print("2,560 calls by 64 agents", "/bin/true, run that way", Some(2.0));
}
