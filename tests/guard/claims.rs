use pact_testkit::Checkout;

use crate::leases;

#[test]
fn a_unit_has_one_claimant_in_all_worktrees() {
    let repo = Checkout::small();
    repo.git(&["worktree", "add", "-q", "../linked"]);
    let linked = repo.at(repo.outside("linked"));
    let (first, second) = (repo.claude("a"), linked.codex("b"));
    first.pact(&["claim", "Parser", "src", "--reason", "nested lists"]).ok();
    second.pact(&["claim", "parser"]).refused("claimed by claude").refused("nested lists");
    second.pact(&["claim", "lexer", "src/b.py"]).refused("held by claude");
    second.pre_edit("src/b.py").reply.denied("its claim \"parser\"");
    second.pact(&["unclaim", "parser"]).refused("only the human");
    first.pact(&["unclaim", "parser"]).ok();
    second.pact(&["claim", "parser", "src"]).ok();
    first.pre_edit("src/b.py").reply.denied("held by codex");
}

#[test]
fn a_handoff_moves_the_claim_with_its_leases_and_work() {
    let repo = Checkout::small();
    let (first, second) = (repo.claude("a"), repo.codex("b").start());
    first.pact(&["claim", "parser", "src"]).ok();
    first.write("src/a.py", "A = 2\n");
    first.write("README.md", "mine");
    first.pact(&["handoff", "parser", "nobody"]).refused("no agent named nobody");
    first.pact(&["handoff", "parser", "CODEX"]).ok();
    assert_eq!(leases(&repo), ["claude README.md", "codex src/a.py"]);
    second.pre_write("src/a.py").reply.passed();
    first.pre_edit("src/b.py").reply.denied("held by codex");
    second.pact(&["inbox"]).exits(0, "HANDOFF");
}

#[test]
fn policy_can_require_a_claim() {
    let repo = Checkout::small();
    repo.write(".pact/policy.toml", "require_claim = true\n");
    let agent = repo.claude("a");
    agent.pre_edit("src/a.py").reply.denied("pact claim UNIT src/a.py");
    agent.pre_bash("cat src/a.py > build/out").reply.passed();
    agent.pact(&["claim", "parser", "src"]).ok();
    agent.pre_edit("src/a.py").reply.passed();
    agent.subagent("1").pre_edit("src/b.py").reply.passed();
    agent.pre_edit("README.md").reply.denied("outside your claims");
}

#[test]
fn a_unit_a_reason_and_a_glob_may_reach_their_limits_and_not_pass_them() {
    let repo = Checkout::small();
    let agent = repo.claude("a");
    for (over, code) in [(0, 0), (1, 2), (2, 2)] {
        agent.pact(&["claim", &"u".repeat(100 + over)]).exits(code, "");
        agent.pact(&["claim", "unit", "--reason", &"r".repeat(200 + over)]).exits(code, "");
        agent.pact(&["lease", &"?".repeat(512 + over)]).exits(code, "");
        agent.pact(&["lease", &"{a,b}".repeat(4 + over)]).exits(code, "");
    }
    for unit in [" ", "two\nlines"] {
        agent.pact(&["claim", unit]).exits(2, "one line");
    }
    agent.pact(&["unclaim", "Other"]).refused("nobody has claimed other");
}

#[test]
fn a_reviewer_claims_no_paths_and_is_made_implementer_only_by_an_implementers_handoff() {
    let repo = Checkout::small();
    let (claude, codex, third) = (repo.claude("a"), repo.codex("b"), repo.codex("c"));
    for (agent, name) in [(&codex, "first"), (&third, "second")] {
        agent.pact(&["join", name, "--role", "reviewer"]).ok();
    }
    codex.pact(&["claim", "review", "src"]).refused("read-only");
    codex.pact(&["claim", "review"]).ok();
    codex.pact(&["handoff", "review", "second"]).ok();
    third.pre_edit("src/a.py").reply.denied("read-only");

    claude.pact(&["claim", "parser", "src"]).ok();
    claude.write("README.md", "outside the claim\n");
    claude.stop().passed();
    claude.pact(&["handoff", "parser", "first"]).ok();
    codex.pre_edit("src/a.py").reply.passed().tells("claude made you implementer");
    codex.pre_write("README.md").reply.denied("uncommitted work by claude");
}

#[test]
fn the_log_says_how_a_claim_ended() {
    let repo = Checkout::small();
    let agent = repo.claude("a");
    for unit in ["one", "two"] {
        agent.pact(&["claim", unit]).ok();
    }
    agent.pact(&["unclaim", "one"]).ok();
    repo.pact_at_terminal(&["unclaim", "two"], "yes").ok();
    repo.pact(&["log"]).exits(0, "unclaimed  one\n").exits(0, "unclaimed  two (by the human)");
}
