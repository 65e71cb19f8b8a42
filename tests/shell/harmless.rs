//! Work that must pass beside another agent.

use pact_testkit::Checkout;

#[test]
fn a_greater_than_sign_is_not_always_a_redirection() {
    let checkout = Checkout::small();
    checkout.claude("a").pact(&["lease", "."]).ok();
    let other = checkout.codex("b");
    other.pre_bash("echo x > 2").reply.denied("held by claude");
    for command in ["git log --format='%h > %s'", "(( 3 > 2 ))", "[[ z > src/a.py ]]", "echo x >&2"] {
        other.bash(command).0.ok();
    }
}
