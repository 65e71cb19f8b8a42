//! The reminder to propose, at the end of a turn.

use pact_testkit::{Agent, Checkout};

fn is_reminded(agent: &Agent) -> bool {
    let reply = agent.stop().0;
    (reply.stdout + &reply.stderr).contains("run `pact propose TOPIC`")
}

#[test]
fn unproposed_work_under_a_claim_is_pointed_out_once_if_a_reviewer_is_here() {
    let repo = Checkout::small();
    let (claude, codex) = (repo.claude("1").start(), repo.codex("2").start());
    claude.write("README.md", "# One\n");
    claude.pact(&["claim", "docs"]).ok();
    assert!(!is_reminded(&claude), "there is no reviewer");
    codex.pact(&["join", "codex", "--role", "reviewer"]).ok();
    assert!(is_reminded(&claude));
    assert!(!is_reminded(&claude), "it was said already");

    claude.proposes(&["docs"], "review-only");
    assert!(!is_reminded(&claude), "all is proposed");
    claude.write("README.md", "# Two\n");
    assert!(is_reminded(&claude));

    let other = repo.claude("3").start();
    other.write("src/a.py", "A = 2\n");
    assert!(!is_reminded(&other), "it has no claim");
}
