//! What a read-only role may run.

use pact_testkit::Checkout;

use crate::run;

#[test]
fn a_reviewer_may_not_change_the_repository_though_nobody_holds_anything() {
    let checkout = Checkout::small();
    checkout.write("src/a.py", "A = 2\n");
    let reviewer = checkout.codex("b").start();
    reviewer.pact(&["join", "codex", "--role", "reviewer"]).ok();
    for command in [
        "git checkout -- src/a.py",
        "git -C src restore a.py",
        "git add .",
        "git commit -am x",
        "git push",
        "git branch -D main",
        "git config core.hooksPath /dev/null",
        "git a-subcommand-from-the-future",
    ] {
        reviewer.pre_bash(command).reply.denied("read-only");
    }
}

#[test]
fn a_reviewer_reads_freely_and_takes_no_lease() {
    let checkout = Checkout::small();
    let reviewer = checkout.codex("b").start();
    reviewer.pact(&["join", "codex", "--role", "reviewer"]).ok();
    let copy = format!("git show HEAD:src/a.py > {}", checkout.outside("a.py").display());
    for command in
        ["git diff", "git log -p", &copy, "git branch -a", "git config user.name", "git blame src/a.py"]
    {
        run(&reviewer, command);
    }
    assert!(!checkout.pact(&["status"]).ok().stdout.contains("a.py"));
    checkout.claude("a").write("src/a.py", "A = 2\n");
}
