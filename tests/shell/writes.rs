//! Ways to write a held file.

use pact_testkit::Run;

use crate::fixture::{placed, project};

const HELD: &str = "src/a.py is held by claude";

#[test]
fn an_agent_refused_its_file_tool_is_refused_the_shell_too() {
    let checkout = project();
    checkout.claude("a").write("src/a.py", "A = 2\n");
    for other in [checkout.codex("b"), checkout.claude("c")] {
        other.pre_edit("src/a.py").reply.denied(HELD);
        for command in
            ["echo x | tee src/a.py", "cat > src/a.py <<EOF\nx\nEOF", "python3 -c \"open('src/a.py','w')\""]
        {
            other.pre_bash(command).reply.denied(HELD);
        }
    }
}

#[test]
fn a_copy_writes_its_destination_and_a_move_its_source_too() {
    let checkout = project();
    checkout.claude("a").write("src/a.py", "A = 2\n");
    let other = checkout.codex("b");
    other.bash(&placed(&checkout, "cp src/a.py /tmp/x")).0.ok();
    for command in ["cp /tmp/x src/a.py", "mv src/a.py /tmp/x"] {
        other.pre_bash(&placed(&checkout, command)).reply.denied(HELD);
    }
}

#[test]
fn a_write_through_a_link_reaches_its_target_and_a_change_of_the_link_does_not() {
    for command in ["rm link.py", "sed -i 1d link.py"] {
        let checkout = project();
        checkout.claude("a").write("src/a.py", "A = 2\n");
        let other = checkout.codex("b");
        other.pre_bash("echo x >> link.py").reply.denied(HELD);
        other.pre_bash("cp src/b.py link.py").reply.denied(HELD);
        other.bash(command).0.ok();
        assert_eq!(checkout.read("src/a.py"), "A = 2\n");
    }
}

#[test]
fn a_write_from_a_folder_that_codex_hides_is_caught_afterwards() {
    let checkout = project();
    let (holder, other) = (checkout.claude("a"), checkout.codex("b"));
    holder.write("src/a.py", "x\n");
    let call = other.pre_bash("sed -i s/x/y/ a.py");
    Run::of(other.command("sed").args(["-i", "s/x/y/", "a.py"]).current_dir(checkout.path("src"))).ok();
    call.post().tells("pact restore src/a.py");
    holder.pre_bash("ls").reply.tells("your file src/a.py changed");
    holder.pact(&["restore", "src/a.py"]).ok();
    assert_eq!(checkout.read("src/a.py"), "x\n");
}
