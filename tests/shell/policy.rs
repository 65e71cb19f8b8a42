//! A team's own rows in the table of programs.

use pact_testkit::Checkout;

const POLICY: &str = r#"
[[programs]]
name = "./scripts/stamp.sh"
writes = "operands"
unless = ["--check"]
values = ["--template"]

[[programs]]
name = "codegen build"
writes = "nothing"
outputs = ["-o"]
"#;

#[test]
fn a_row_turns_an_unknown_program_into_a_known_write() {
    let checkout = Checkout::small();
    checkout.claude("a").write("src/a.py", "A = 2\n");
    let other = checkout.codex("b");
    let writes =
        ["scripts/stamp.sh src/a.py", "./scripts/stamp.sh src/*.py", "timeout 9 codegen build -o src/a.py"];
    for command in writes {
        other.pre_bash(command).reply.passed();
    }
    checkout.write(".pact/policy.toml", POLICY);
    for command in writes {
        other.pre_bash(command).reply.denied("src/a.py is held by claude");
    }
    for command in [
        "scripts/stamp.sh --check src/a.py",
        "scripts/stamp.sh --template src/a.py src/b.py",
        "codegen build src/a.py",
    ] {
        other.pre_bash(command).reply.passed();
    }
}
