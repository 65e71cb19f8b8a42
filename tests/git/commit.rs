//! `pact commit`.

use std::os::unix::fs::PermissionsExt;
use std::{fs, thread};

use pact_testkit::Checkout;

use crate::{WORK, committed_files, run, two_agents};

pub fn install_hook(checkout: &Checkout, script: &str) {
    checkout.write(".git/hooks/pre-commit", format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(checkout.path(".git/hooks/pre-commit"), fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn it_commits_the_callers_files_and_leaves_what_others_staged() {
    let checkout = Checkout::small();
    let (holder, other) = two_agents(&checkout);
    run(&holder, "git add src/a.py");
    checkout.write("notes.txt", "the human's\n");
    other.write("src/b.py", "B = 2\n");
    other.write("app/[id]/é x.py", "N = 1\n");
    run(&other, "rm README.md");
    assert!(run(&other, "pact commit -m Subject -m Body").contains("src/b.py"));
    let log = checkout.git(&["-c", "core.quotepath=off", "show", "--name-status", "--format=%B"]);
    assert_eq!(log, "Subject\n\nBody\n\n\nD\tREADME.md\nA\tapp/[id]/é x.py\nM\tsrc/b.py\n");
    assert_eq!(checkout.git(&["status", "--short"]), "M  src/a.py\n?? notes.txt\n");
    holder.write("src/b.py", "B = 3\n");
}

#[test]
fn paths_narrow_it_and_never_widen_it() {
    let checkout = Checkout::small();
    let (_, other) = two_agents(&checkout);
    other.pact(&["commit", "-m", "x"]).refused("you have no uncommitted changes");
    other.write("src/b.py", "B = 2\n");
    other.write("README.md", "# New\n");
    other.pact(&["commit", "-m", "x", "src/a.py"]).refused("no uncommitted change in src/a.py");
    other.pact(&["commit", "-m", " "]).exits(2, "message is empty");
    other.pact(&["commit", "-m", "x", "src"]).ok();
    assert_eq!(committed_files(&checkout), "src/b.py\n");
}

#[test]
fn a_file_with_anothers_work_in_it_is_refused() {
    let checkout = Checkout::small();
    let (holder, other) = two_agents(&checkout);
    holder.stop().passed();
    other.write("src/a.py", "A = 2\nMORE = 1\n");
    other.pact(&["commit", "-m", "x"]).refused("uncommitted work by claude");
}

#[test]
fn a_failing_hook_leaves_everything_as_it_was() {
    let checkout = Checkout::small();
    let (holder, _) = two_agents(&checkout);
    install_hook(&checkout, "echo 'line too long'; exit 1");
    holder.pact(&["commit", "-m", "x"]).refused("line too long");
    assert_eq!(checkout.git(&["status", "--short"]), " M src/a.py\n");
}

#[test]
fn a_hook_that_stages_everything_gets_only_the_callers_files() {
    let checkout = Checkout::small();
    let (holder, other) = two_agents(&checkout);
    holder.write("scratch.txt", "note\n");
    other.write("src/b.py", "B = 2\n");
    install_hook(&checkout, "git add -A");
    run(&other, "pact commit -m x");
    assert_eq!((committed_files(&checkout), checkout.read("src/a.py")), ("src/b.py\n".into(), WORK.into()));
}

#[test]
fn it_makes_the_first_commit() {
    let checkout = Checkout::empty_folder();
    checkout.git(&["init", "-q"]);
    checkout.pact(&["init"]).ok();
    let agent = checkout.claude("a").start();
    agent.write("a.py", "A = 1\n");
    agent.pact(&["commit", "-m", "x"]).ok();
    assert_eq!(committed_files(&checkout), "a.py\n");
}

#[test]
fn commits_at_the_same_moment_all_land() {
    let checkout = Checkout::small();
    let agents: Vec<_> = (0..6).map(|n| checkout.claude(&format!("s{n}")).start()).collect();
    agents.iter().enumerate().for_each(|(n, agent)| drop(agent.write(&format!("f{n}.py"), "N = 1\n")));
    thread::scope(|scope| {
        for agent in &agents {
            scope.spawn(|| agent.pact(&["commit", "-m", "x"]).ok());
        }
    });
    assert_eq!(checkout.git(&["status", "--short"]), "");
    assert_eq!(checkout.git(&["rev-list", "--count", "HEAD"]), "7\n");
}

#[test]
fn a_moved_folder_is_committed_with_its_files_in_their_new_place() {
    for command in ["mv docs guide", "git mv docs guide", "mkdir guide && mv docs/deep docs/x.md guide"] {
        let checkout = Checkout::with(&[("docs/x.md", "x\n"), ("docs/deep/y.md", "y\n"), ("src/a.py", "")]);
        let (_, other) = two_agents(&checkout);
        checkout.write("notes/x.md", "the human's\n");
        run(&other, command);
        run(&other, "pact commit -m Move");
        assert_eq!(checkout.git(&["status", "--short"]), " M src/a.py\n?? notes/\n", "{command}");
        assert_eq!(checkout.git(&["show", "HEAD:guide/deep/y.md"]), "y\n");
    }
}
