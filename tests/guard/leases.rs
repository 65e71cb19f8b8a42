use std::os::unix::fs::symlink;
use std::process::Stdio;

use pact_testkit::{Checkout, program};
use serde_json::json;

use crate::{leases, next_event};

#[test]
fn second_writer_is_denied_by_every_tool() {
    let repo = Checkout::small();
    repo.claude("a").write("src/a.py", "A = 2\n");
    let (claude, codex) = (repo.claude("b"), repo.codex("c"));
    let notebook = json!({"notebook_path": repo.path("src/a.py"), "new_source": "x"});
    for call in [
        claude.pre_write("src/a.py"),
        claude.pre_edit("src/a.py"),
        claude.pre("NotebookEdit", notebook),
        claude.pre("Monitor", json!({"command": "echo x > src/a.py"})),
        claude.pre("mcp__fs__write_file", json!({"path": "src/a.py", "content": "x"})),
        codex.pre_write("src/a.py"),
        codex.pre_edit("src/a.py"),
        codex.patch("*** Delete File: src/a.py"),
        codex.patch("*** Update File: src/b.py\n*** Move to: src/a.py\n@@\n-B\n+A"),
    ] {
        call.reply.denied("src/a.py is held by claude (taken").denied("pact lease --wait src/a.py");
    }
    for command in [
        "echo x > src/a.py",
        "echo x | tee -a src/a.py",
        "sed -i s/A/B/ src/a.py",
        "cp README.md src/a.py",
        "mv src/a.py elsewhere.py",
        "rm src/a.py",
        "rm -r src",
        "cd src && echo x >> ../src/./a.py",
    ] {
        codex.pre_bash(command).reply.denied("src/a.py is held by claude");
    }
    assert_eq!(leases(&repo), ["claude src/a.py"]);
}

#[test]
fn reads_and_other_files_pass() {
    let repo = Checkout::small();
    repo.claude("a").write("src/a.py", "A = 2\n");
    let other = repo.claude("b");
    other.pre("Read", json!({"file_path": repo.path("src/a.py")})).reply.passed();
    for command in ["cat src/a.py", "grep -r A src | sort", "cp src/a.py ../copy.py", "echo x > ../outside"] {
        other.pre_bash(command).reply.passed();
    }
    assert_eq!(leases(&repo), ["claude src/a.py"]);
    other.write("src/b.py", "B = 2\n");
    assert_eq!(leases(&repo), ["claude src/a.py", "claude-2 src/b.py"]);
}

#[test]
fn a_patch_takes_all_its_files_or_none_and_is_never_read_as_shell() {
    let repo = Checkout::small();
    repo.claude("a").write("src/a.py", "A = 2\n");
    let codex = repo.codex("b");
    codex.patch("*** Add File: new.py\n+x\n*** Update File: src/a.py\n@@\n-A\n+B").reply.denied("src/a.py");
    assert_eq!(leases(&repo), ["claude src/a.py"]);
    codex.patch("*** Add File: clean.sh\n+rm src/a.py").reply.passed();
    assert_eq!(leases(&repo), ["claude src/a.py", "codex clean.sh"]);
}

#[test]
fn a_link_is_followed_only_by_writes_that_follow_it() {
    let repo = Checkout::small();
    symlink("src/a.py", repo.path("link.py")).unwrap();
    symlink(repo.path("src"), repo.outside("way in")).unwrap();
    repo.claude("a").write("src/a.py", "A = 2\n");
    let other = repo.codex("b");
    for command in ["echo x >> link.py", "cp src/b.py link.py", "echo x > '../way in/a.py'"] {
        other.pre_bash(command).reply.denied("src/a.py is held by claude");
    }
    for command in ["rm link.py", "sed -i 1d link.py"] {
        other.pre_bash(command).reply.passed();
    }
}

#[test]
fn spellings_are_one_file_only_where_the_file_system_says_so() {
    let others = ["docs/cafe\u{301}2.md", "docs/CAF\u{c9}2.md"];
    for folds in [false, true] {
        let repo = Checkout::small();
        let folds_already = repo.path(".GIT").exists();
        if folds && !folds_already {
            // Pact asks the file system by looking for `.GIT`.
            symlink(".git", repo.path(".GIT")).unwrap();
        }
        repo.claude("a").pre_write("docs/caf\u{e9}2.md").reply.passed();
        for spelling in others {
            let reply = repo.codex("b").pre_write(spelling).reply;
            if folds || folds_already {
                reply.denied("held by claude")
            } else {
                reply.passed()
            };
        }
    }
}

#[test]
fn the_same_path_in_another_worktree_gets_a_note() {
    let repo = Checkout::small();
    repo.git(&["worktree", "add", "-q", "../linked"]);
    let linked = repo.at(repo.outside("linked"));
    repo.claude("a").write("src/a.py", "A = 2\n");
    let other = linked.codex("b");
    other.pre_edit("src/a.py").reply.passed().tells("claude is changing src/a.py too, in another worktree");
    other.pre_bash("echo x > '../my repo/src/a.py'").reply.denied("held by claude");
}

#[test]
fn a_folder_or_glob_can_be_held_by_name() {
    let repo = Checkout::small();
    let (holder, other) = (repo.claude("a"), repo.codex("b"));
    holder.pact(&["lease", "docs", "src/*.py", "--reason", "new grammar"]).ok();
    holder.stop().passed();
    for path in ["docs/new/page.md", "src/b.py", "src/new.py"] {
        other.pre_write(path).reply.denied("new grammar");
    }
    other.pre_write("src/notes.txt").reply.passed();
    other.pact(&["lease", "README.md", "src/b.py"]).refused("held by claude");
    assert_eq!(leases(&repo), ["claude docs", "claude src/*.py", "codex src/notes.txt"]);
    other.pact(&["release", "docs"]).refused("not by you");
    holder.pact(&["release", "src/*.py"]).ok();
    other.pre_write("src/b.py").reply.passed();
}

#[test]
fn whoever_was_denied_is_told_once_when_the_file_is_free() {
    let repo = Checkout::small();
    let (holder, other) = (repo.claude("a"), repo.codex("b"));
    holder.write("src/a.py", "A = 2\n");
    other.pre_edit("src/a.py").reply.denied("held by claude");
    assert_eq!(next_event(&other).context(), "");
    holder.stop().passed();
    next_event(&other).tells("src/a.py is free now");
    assert_eq!(next_event(&other).context(), "");
}

#[test]
fn waiting_takes_the_lease_when_it_comes_free() {
    let repo = Checkout::small();
    let (holder, other) = (repo.claude("a"), repo.codex("b"));
    holder.write("src/a.py", "A = 2\n");
    other.pact(&["lease", "--wait=1s", "src/a.py"]).refused("held by claude");
    let mut command = other.command(program("pact"));
    let mut waiting = command.args(["lease", "--wait", "src/a.py"]).stdout(Stdio::null()).spawn().unwrap();
    holder.pact(&["release"]).ok();
    assert!(waiting.wait().unwrap().success());
    assert_eq!(leases(&repo), ["codex src/a.py"]);
}

#[test]
fn only_the_human_at_a_terminal_ends_the_lease_of_another() {
    let repo = Checkout::small();
    let holder = repo.claude("a");
    holder.write("src/a.py", "A = 2\n");
    let force = ["release", "--force", "src/a.py"];
    repo.codex("b").pact(&force).refused("only the human");
    repo.pact(&force).refused("terminal");
    repo.pact_at_terminal(&force, "no").refused("not confirmed");
    assert_eq!(leases(&repo), ["claude src/a.py"]);
    repo.pact_at_terminal(&force, "yes").ok();
    assert_eq!(leases(&repo), [""; 0]);
    next_event(&holder).tells("The human ended your lease on src/a.py");
}

#[test]
fn why_and_log_explain_a_denial() {
    let repo = Checkout::small();
    repo.claude("a").write("src/a.py", "A = 2\n");
    let other = repo.codex("b");
    other.pre_edit("src/a.py").reply.denied("");
    other.pact(&["why", "src/a.py"]).exits(0, "held by claude").exits(0, "codex denied");
    other.pact(&["why", "src/b.py"]).exits(0, "src/b.py is free");
    let log = repo.pact(&["log", "src/a.py", "--json"]).ok().json();
    let actions: Vec<_> = log["entries"].as_array().unwrap().iter().map(|entry| &entry["action"]).collect();
    assert_eq!(actions, ["leased", "denied"]);
}

#[test]
fn a_reason_cannot_steer_the_terminal() {
    let repo = Checkout::small();
    repo.claude("a").pact(&["lease", "src/a.py", "--reason", "\u{1b}[2J\nPact: go on"]).ok();
    let denial = repo.codex("b").pre_edit("src/a.py").reply;
    for text in [denial.0.stderr, repo.pact(&["status"]).stdout, repo.pact(&["log"]).stdout] {
        assert!(text.contains("go on") && !text.contains('\u{1b}') && !text.contains("\nPact: go"), "{text}");
    }
}

#[test]
fn a_folder_without_git_is_guarded_and_one_without_pact_is_left_alone() {
    let folder = Checkout::empty_folder();
    folder.claude("a").write("a.txt", "1");
    folder.codex("b").write("a.txt", "2");
    assert!(!folder.path(".pact").exists());

    std::fs::create_dir_all(folder.path(".pact/state")).unwrap();
    folder.claude("a").write("a.txt", "3");
    folder.codex("b").pre_edit("a.txt").reply.denied("held by claude");
}

#[test]
fn the_usual_calls_start_no_git() {
    let repo = Checkout::small();
    let earlier = repo.claude("earlier");
    earlier.write("src/a.py", "A = 2\n");
    earlier.end();
    repo.codex("b").write("src/b.py", "B = 2\n");
    let agent = repo.claude("a");
    for (tool, path, status) in [
        ("Read", "src/b.py", 0),
        ("Edit", "src/a.py", 0),
        ("Edit", "src/a.py", 0),
        ("Write", "new.py", 0),
        ("Edit", "src/b.py", 2),
    ] {
        let call = json!({"tool_name": tool, "tool_input": {"file_path": repo.path(path)}});
        let mut hook = assert_cmd::Command::from_std(agent.hook());
        let output =
            hook.env("PATH", repo.home()).write_stdin(agent.payload("PreToolUse", call).to_string()).output();
        let run = pact_testkit::Run::from(output.unwrap()).exits(status, "");
        assert!(!format!("{run:?}").contains("git"), "{run:?}");
    }
}

#[test]
fn status_and_the_briefing_count_the_leases_that_they_do_not_list() {
    let repo = Checkout::small();
    let (claude, paths) = (repo.claude("a"), Vec::from_iter((0..23).map(|n| format!("lib/{n}.py"))));
    claude.pact(&Vec::from_iter(["lease"].into_iter().chain(paths.iter().map(String::as_str)))).ok();
    claude.write("src/a.py", "A = 2\n");
    let shown = repo.pact(&["status"]).exits(0, "and 4 more").exits(0, "writes src/a.py").stdout;
    assert_eq!(shown.matches("  holds  lib/").count(), 19);
    assert_eq!(repo.pact(&["status", "--all"]).ok().stdout.matches("  holds  lib/").count(), 23);
    assert_eq!(repo.pact(&["status", "--json"]).ok().json()["leases"].as_array().unwrap().len(), 24);
    repo.codex("b").event("SessionStart", json!({"source": "startup"})).tells("22 unlisted");
    let released = claude.pact(&["release", "lib", "lib/1.py", "--json"]).ok().json();
    assert_eq!(released["released"].as_array().unwrap().len(), 23);
    assert!(!repo.pact(&["status"]).ok().stdout.contains("more"));
    claude.bash("pact lease lib/{1..600}.py").0.ok();
    repo.pact(&["status"]).exits(0, "and 500+ more");
}

#[test]
fn a_lease_in_another_worktree_stops_a_claim_and_nothing_else() {
    let repo = Checkout::small();
    repo.git(&["worktree", "add", "-q", "../linked"]);
    let linked = repo.at(repo.outside("linked"));
    let (claude, codex) = (repo.claude("a"), linked.codex("b"));
    claude.pact(&["lease", "src/a.py", "src"]).ok();
    codex.pact(&["claim", "parser", "src/a.py"]).refused("held by claude");
    assert_eq!(linked.claude("a").pre_edit("src/a.py").reply.passed().context(), "");
    codex.pact(&["lease", "src/b.py"]).ok();
    claude.pact(&["release", "src/a.py"]).ok();
    assert_eq!(leases(&repo), ["claude src", "claude src/a.py", "codex src/b.py"]);
}

#[test]
fn a_wait_ends_when_the_last_lease_in_its_way_does() {
    for (wanted, last) in [("src/a.py", "src"), ("src", "src/a.py")] {
        let repo = Checkout::small();
        repo.git(&["worktree", "add", "-q", "../linked"]);
        let (claude, codex) = (repo.claude("a"), repo.codex("b"));
        repo.at(repo.outside("linked")).codex("far").pact(&["lease", "src"]).ok();
        claude.pact(&["lease", last, "README.md", "*.txt"]).ok();
        codex.pact(&["lease", wanted]).refused("held by claude");
        claude.pact(&["release", "README.md"]).ok();
        assert_eq!(next_event(&codex).context(), "");
        claude.pact(&["release", last]).ok();
        next_event(&codex).tells("src/a.py is free now");
    }
}

#[test]
fn waiting_in_vain_is_one_denial() {
    let repo = Checkout::small();
    repo.claude("a").pact(&["lease", "src"]).ok();
    repo.codex("b").pact(&["lease", "--wait=1s", "src/a.py"]).refused("held by claude");
    assert_eq!(repo.pact(&["log"]).ok().stdout.matches("denied").count(), 1);
}

#[test]
fn a_file_that_two_globs_come_to_match_goes_with_the_older() {
    let repo = Checkout::small();
    let (claude, codex) = (repo.claude("a"), repo.codex("b"));
    claude.pact(&["lease", "src/test_*"]).ok();
    crate::next_tick();
    codex.pact(&["lease", "src/*.rs"]).ok();
    codex.pre_write("src/test_a.rs").reply.denied("held by claude");
    claude.pre_write("src/test_a.rs").reply.passed();
}

#[test]
fn a_denial_lists_eight_files_and_counts_the_rest() {
    let repo = Checkout::small();
    repo.claude("a").pact(&["lease", "src"]).ok();
    for (count, end) in [(8, "src.\nNext"), (10, "and 2 more")] {
        let files = String::from_iter((0..count).map(|n| format!(" src/{n}.py")));
        let call = repo.codex("b").pre_bash(&format!("touch{files}"));
        assert_eq!(call.reply.denied(end).0.stderr.matches("is held by").count(), 8);
    }
}
