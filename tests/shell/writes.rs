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

#[test]
fn sql_that_changes_the_store_is_denied_and_a_query_passes() {
    let checkout = project();
    let agent = checkout.claude("a").start();
    for command in [
        "sqlite3 .git/pact/team.db 'DROP TABLE journal'",
        "sqlite3 -cmd '.timeout 100' .git/pact/team.db 'select 1; delete from journal'",
        "cd .git/pact && sqlite3 team.db <<EOF\n-- tidy up\nUPDATE journal SET text = ''\nEOF",
        "echo 'PRAGMA user_version = 0' | sqlite3 file:.git/pact/team.db",
        "python3 -c \"import sqlite3; c = sqlite3.connect('.git/pact/team.db'); c.execute('DELETE FROM journal')\"",
    ] {
        agent.pre_bash(command).reply.denied("part of Pact's store");
    }
    for command in [
        "sqlite3 .git/pact/team.db .schema .tables",
        "sqlite3 -header -column .git/pact/team.db \"SELECT * FROM journal WHERE text = 'a; drop it';\"",
        "sqlite3 -readonly .git/pact/team.db \"$QUERY\"",
        "python3 -c \"import sqlite3; print(*sqlite3.connect('.git/pact/team.db').execute('SELECT 1'))\"",
    ] {
        agent.pre_bash(command).reply.passed();
    }
}

#[test]
fn a_patch_that_the_command_writes_first_is_the_one_that_counts() {
    let checkout = project();
    checkout.claude("a").write("src/a.py", "A = 2\n");
    let other = checkout.codex("b");
    let patch =
        "cat > patches/fix.patch <<'EOF'\n--- a/src/a.py\n+++ b/src/a.py\n@@ -1 +1 @@\n-A = 2\n+A = 3\nEOF";
    for apply in ["git apply patches/fix.patch", "patch -p1 < patches/fix.patch"] {
        other.pre_bash(&format!("{patch}\n{apply}")).reply.denied(HELD);
        other.pre_bash(apply).reply.passed();
    }
}

#[test]
fn a_command_that_finds_nothing_in_the_folder_that_codex_names_is_checked_afterwards() {
    for command in [
        "rm *.py",
        "cd util && rm ../a.py",
        "find . -maxdepth 1 -name a.py -delete",
        "test -f README.md || rm a.py",
    ] {
        let checkout = project();
        std::fs::remove_file(checkout.path("link.py")).unwrap();
        let (holder, other) = (checkout.claude("a"), checkout.codex("b"));
        holder.write("src/a.py", "x\n");
        let call = other.pre_bash(command);
        Run::of(other.command("bash").args(["-c", command]).current_dir(checkout.path("src"))).ok();
        assert!(call.post().context().contains("pact restore src/a.py"), "{command}");
    }
}

#[test]
fn a_write_in_an_arrow_function_is_followed_to_its_call() {
    let checkout = project();
    checkout.claude("a").write("src/a.py", "A = 2\n");
    let other = checkout.codex("b");
    let script = |file| {
        format!("node -e \"const put = (f, t) => {{ fs.writeFileSync(f, t) }}; put('{file}', 'src/a.py')\"")
    };
    other.pre_bash(&script("src/a.py")).reply.denied(HELD);
    other.pre_bash(&script("src/b.py")).reply.passed();
}

#[test]
fn a_restore_of_a_folder_points_to_its_files_and_not_to_git() {
    let checkout = project();
    let holder = checkout.claude("a");
    holder.write("src/a.py", "A = 2\n");
    let refusal = holder.pact(&["restore", "src"]).stderr;
    assert!(refusal.contains("`pact restore src/a.py`"), "{refusal}");
}
