use std::process::Command;

use pact_testkit::{Agent, Checkout};
use serde_json::json;

use crate::{findings, opaque};

/// Runs a command that must pass, succeed and draw no remark.
#[track_caller]
fn quietly(agent: &Agent, command: &str) {
    let (run, reply) = agent.bash(command);
    run.ok();
    assert_eq!(reply.context(), "", "{command}");
}

#[test]
fn one_persons_day_meets_no_denial() {
    let upstream = Checkout::small();
    upstream.git(&["clone", "-q", ".", "../clone"]);
    let repo = upstream.at(upstream.outside("clone"));
    repo.pact(&["init"]).ok();

    let morning = repo.claude("1").with_pid(std::process::id()).start();
    morning.write("src/a.py", "A = 2\n");
    for (id, path) in [("x", "src/b.py"), ("y", "src/b.py"), ("z", "src/a.py")] {
        let helper = morning.subagent(id);
        helper.write(path, &format!("# {id}\n"));
        helper.stop().passed();
    }
    quietly(&morning, &opaque(&repo, "echo '# formatted' | tee -a src/*.py"));
    quietly(&morning, "git stash -q && git stash pop -q");
    morning.stop().passed();

    morning.event("SessionEnd", json!({"reason": "clear"})).passed();
    let cleared = repo.claude("2").with_pid(std::process::id());
    cleared.event("SessionStart", json!({"source": "clear"})).passed();
    quietly(&cleared, "echo 'A = 3' > src/a.py && git add -A && git commit -qm 'Change a'");
    cleared.write("src/b.py", "B = 3\n");
    cleared.end();

    let mut harness = Command::new("sleep").arg("600").spawn().unwrap();
    let crashing = repo.claude("3").with_pid(harness.id()).start();
    crashing.write("src/c.py", "C = 1\n");
    crashing.pre_edit("src/a.py").reply.passed();
    harness.kill().unwrap();
    harness.wait().unwrap();

    upstream.write("README.md", "# A teammate's title\n");
    upstream.commit_all("Retitle");
    let evening = repo.codex("4").start();
    evening.write("src/a.py", "A = 4\n");
    evening.write("src/c.py", "C = 2\n");
    quietly(&evening, "git add -A && git commit -qm 'Finish' && git pull -q --rebase");
    quietly(&evening, "git switch -qc next && rm -r src && git checkout -q .");
    evening.end();

    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    assert_eq!(repo.read("src/b.py"), "B = 3\n");
    assert!(!repo.pact(&["log", "-n", "1000"]).ok().stdout.contains("denied"));
    assert!(!findings(&repo).contains("changed"));
}
