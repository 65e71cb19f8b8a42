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
