use pact_testkit::{Checkout, Run, program};

use crate::leases;

#[test]
fn a_reviewer_reads_tests_and_writes_scratch_files_but_no_project_file() {
    let repo = Checkout::small();
    let reviewer = repo.codex("r");
    reviewer.pact(&["join", "checker", "--role", "reviewer"]).ok();
    reviewer.pre_edit("src/a.py").reply.denied("read-only");
    for command in ["echo x > new.py", "rm -r src", "echo x > .git/config"] {
        reviewer.pre_bash(command).reply.denied("read-only");
    }
    for command in ["cat src/a.py", "cargo test", "pytest > build/log", "rm -r build", "echo x > ../notes"] {
        reviewer.pre_bash(command).reply.passed();
    }
    reviewer.pact(&["lease", "src/a.py"]).refused("read-only");
    assert_eq!(leases(&repo), [""; 0]);
}

#[test]
fn the_way_back_needs_the_human_or_another_agent() {
    let repo = Checkout::small();
    let (reviewer, other) = (repo.codex("r"), repo.claude("a").start());
    let step_down = || reviewer.pact(&["join", "codex", "--role", "reviewer"]).ok();
    step_down();
    for role in ["implementer", "arbiter"] {
        reviewer.pact(&["join", "codex", "--role", role]).refused("cannot make itself");
        reviewer.pact(&["handoff", role, "codex"]).refused("cannot make itself");
    }
    reviewer.subagent("1").pre_edit("src/a.py").reply.denied("read-only");
    other.pact(&["handoff", "implementer", "codex"]).ok();
    reviewer.pre_edit("src/a.py").reply.passed();

    step_down();
    repo.pact(&["join", "codex", "--role", "implementer"]).refused("terminal");
    repo.pact_at_terminal(&["join", "codex", "--role", "implementer"], "yes").ok();
    reviewer.pre_edit("src/a.py").reply.passed();
}

#[test]
fn an_agent_cannot_pass_as_someone_else() {
    let repo = Checkout::small();
    let agent = repo.claude("a").start();
    repo.codex("b").start();
    agent.pact(&["--as", "robot", "status"]).refused("--as is for scripts");
    for name in ["human", "Codex", "all"] {
        agent.pact(&["join", name]).refused("taken");
    }
    for command in [
        "env -i pact status",
        "PACT_DATABASE_URL=postgresql://elsewhere pact status",
        "env -u CLAUDE_CODE_SESSION_ID pact status",
        "CODEX_THREAD_ID=b pact release",
        "unset CLAUDE_CODE_SESSION_ID; pact status",
    ] {
        agent.pre_bash(command).reply.denied("who runs it");
    }
    agent.pre_bash("pact init --remove").reply.denied("only the human");
}

#[test]
fn a_command_belongs_to_the_subagent_or_inner_harness_that_runs_it() {
    let repo = Checkout::small();
    let outer = repo.claude("a").start();
    outer.subagent("1").bash("pact lease src/a.py").0.ok();
    let inner = repo.codex("b").start();
    let mut command = inner.command(program("pact"));
    Run::of(command.env("CLAUDE_CODE_SESSION_ID", "a").args(["lease", "src/b.py"])).ok();
    repo.pact(&["--as", "robot", "lease", "README.md"]).ok();
    assert_eq!(leases(&repo), ["claude.sub src/a.py", "codex src/b.py", "robot README.md"]);
}

#[test]
fn a_name_passes_on_without_its_leases_and_the_vendor_is_the_models() {
    let repo = Checkout::small();
    let first = repo.claude("a");
    first.write("src/a.py", "A = 2\n");
    first.pact(&["join", "Parser"]).ok();
    let second = repo.claude("b").with_model("gpt-5.5").start();
    second.pact(&["join", "claude"]).exits(0, "claude: implementer, openai");
    second.pre_edit("src/a.py").reply.denied("held by parser");
}

#[test]
fn a_role_is_no_way_to_end_anothers_leases() {
    let repo = Checkout::small();
    let (holder, other) = (repo.claude("a"), repo.codex("b"));
    holder.write("src/a.py", "A = 2\n");
    other.pact(&["handoff", "reviewer", "claude"]).refused("holds files");
    holder.write("src/a.py", "A = 3\n");
    holder.stop().passed();
    other.pact(&["join", "codex", "--role", "reviewer"]).ok();
    other.pact(&["handoff", "arbiter", "claude"]).refused("read-only");
}

#[test]
fn a_parent_makes_its_subagent_a_reviewer_and_a_reviewer_hands_on_the_arbiters_role() {
    let repo = Checkout::small();
    let (parent, other) = (repo.codex("a").start(), repo.claude("b").start());
    let [first, second] = ["1", "2"].map(|id| parent.subagent(id));
    for subagent in [&first, &second] {
        crate::next_event(subagent);
    }
    first.pact(&["handoff", "reviewer", "codex"]).refused("cannot make itself");
    second.pact(&["join", "second", "--role", "reviewer"]).ok();
    parent.pact(&["handoff", "reviewer", "codex.sub"]).ok();
    first.pre_edit("src/a.py").reply.denied("read-only");

    other.pact(&["join", "claude", "--role", "reviewer"]).ok();
    assert!(!crate::next_event(&other).context().contains("made you"));
    parent.pact(&["inbox"]).exits(0, "[STATUS] claude is now reviewer");
    parent.pact(&["join", "codex", "--role", "reviewer"]).ok();
    other.pact(&["handoff", "arbiter", "codex"]).ok();
    parent.pact(&["inbox"]).exits(0, "[HANDOFF]");
}
