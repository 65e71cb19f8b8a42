//! Whose uncommitted work a file holds, and when that ends.

use pact_testkit::{Agent, Checkout};

use crate::{findings, leases, next_event, next_tick, opaque};

/// A repository in which Claude has written `src/a.py`, and ended its turn.
fn with_work() -> Checkout {
    let repo = Checkout::small();
    repo.claude("a").write("src/a.py", "A = 2\n");
    repo.claude("a").stop().passed();
    next_tick();
    repo
}

/// What `pact propose` takes for the agent's own files.
fn own_files(agent: &Agent) -> Vec<String> {
    let proposal = agent.pact(&["propose", "mine", "--waive", "no test", "--json"]).json();
    let lines = proposal["manifest"].as_str().unwrap_or_default().lines();
    lines.filter_map(|line| Some(line.splitn(5, ' ').nth(4)?.into())).collect()
}

#[test]
fn work_ends_with_its_commit_and_not_with_the_humans_edit_or_another_commit() {
    for (human, is_free) in [
        ("git commit -qam a; echo 3 >> src/a.py", true),
        ("echo 3 >> src/a.py", false),
        ("echo 3 >> src/a.py; git commit -qm b --allow-empty; git add src/a.py", false),
        ("git add src/a.py; touch src/a.py", false),
    ] {
        let repo = with_work();
        pact_testkit::Run::of(repo.command("sh").args(["-c", human])).ok();
        assert_eq!(repo.codex("b").pre_write("src/a.py").reply.0.code == Some(0), is_free, "{human}");
    }
}

#[test]
fn a_script_that_changes_committed_work_overwrites_nothing() {
    let repo = with_work();
    repo.commit_all("a");
    assert_eq!(repo.codex("b").bash(&opaque(&repo, "echo 3 > src/a.py")).1.context(), "");
    assert_eq!((leases(&repo), findings(&repo)), (vec!["codex src/a.py".into()], "no findings\n".into()));
}

#[test]
fn discarded_work_does_not_pass_for_committed() {
    for path in ["src/a.py", "new.py"] {
        let repo = Checkout::small();
        let (claude, other, third) = (repo.claude("a"), repo.codex("b"), repo.codex("c"));
        claude.write(path, "A = 2\n");
        claude.stop().passed();
        let script = other.pre_bash("make");
        next_tick();
        repo.git(&["stash", "-qu"]);
        third.pre_write(path).reply.denied("uncommitted work by claude");
        script.post().tells("belongs to claude");
        third.pre_write(path).reply.denied("uncommitted work by claude");
    }
}

#[test]
fn a_commit_while_a_command_runs_still_ends_the_work() {
    let repo = Checkout::small();
    repo.codex("b").pre_bash("make").reply.passed();
    repo.claude("a").write("src/a.py", "A = 2\n");
    repo.commit_all("a");
    repo.codex("c").pre_write("src/a.py").reply.passed();
}

#[test]
fn a_commit_of_earlier_work_leaves_the_later_its_author() {
    let repo = with_work();
    repo.git(&["add", "src/a.py"]);
    repo.codex("b").write("src/a.py", "A = 3\n");
    repo.codex("b").stop().passed();
    repo.git(&["commit", "-qm", "a"]);
    repo.claude("c").pre_write("src/a.py").reply.denied("uncommitted work by codex");
}

#[test]
fn a_commit_ends_only_its_authors_automatic_lease_in_its_worktree() {
    let repo = Checkout::small();
    repo.git(&["worktree", "add", "-q", "../linked"]);
    let linked = repo.at(repo.outside("linked"));
    let claude = repo.claude("a");
    claude.write("src/a.py", "A = 2\n");
    claude.write("src/b.py", "B = 2\n");
    claude.pact(&["lease", "src/b.py"]).ok();
    linked.claude("a").write("src/a.py", "A = 3\n");
    assert_eq!(leases(&repo).len(), 4);
    repo.commit_all("Both");
    assert_eq!(leases(&repo), ["claude src/a.py", "claude src/b.py"]);
}

#[test]
fn work_in_a_submodule_ends_with_the_commit_there() {
    let repo = Checkout::small();
    let inner = repo.at(repo.path("lib"));
    repo.write("lib/c.py", "C = 1\n");
    inner.git(&["init", "-q"]);
    inner.commit_all("First");
    repo.commit_all("Add lib");
    repo.claude("a").write("lib/c.py", "C = 2\n");
    repo.claude("a").stop().passed();
    repo.codex("b").pre_write("lib/c.py").reply.denied("uncommitted work by claude");
    inner.commit_all("Second");
    repo.codex("b").pre_write("lib/c.py").reply.passed();
}

#[test]
fn work_that_is_taken_over_or_left_by_a_subagent_has_one_owner() {
    let repo = with_work();
    let (claude, codex, third) = (repo.claude("a"), repo.codex("b"), repo.claude("c"));
    for _ in 0..2 {
        codex.pact(&["lease", "src/a.py"]).ok();
    }
    codex.pact(&["release"]).ok();
    assert_eq!(next_event(&codex).context(), "");
    third.pre_write("src/a.py").reply.denied("uncommitted work by codex");
    claude.pact(&["lease", "src/a.py"]).ok();
    claude.pact(&["release"]).ok();
    third.pre_write("src/a.py").reply.denied("uncommitted work by claude");

    next_event(&codex).tells("claude took over");
    let subagent = codex.subagent("1");
    subagent.write("src/b.py", "B = 2\n");
    subagent.stop().passed();
    codex.stop().passed();
    third.pre_write("src/b.py").reply.denied("uncommitted work by codex");
}

#[test]
fn whoever_may_have_written_a_file_cannot_accept_it() {
    let repo = Checkout::small();
    let (claude, codex) = (repo.claude("a"), repo.codex("b"));
    claude.write("README.md", "Claude's\n");
    let (own, foreign) = (claude.pre_bash("make"), codex.pre_bash("make"));
    next_tick();
    repo.write("README.md", "whose?\n");
    foreign.post();
    own.post();
    claude.stop().passed();
    repo.codex("c").pre_write("README.md").reply.denied("uncommitted work by claude");
    claude.proposes(&["docs"], "review-only");
    codex.accept("docs").refused("wrote in its files");
}

#[test]
fn holding_a_file_makes_an_author_of_a_writer_or_a_script_and_of_nobody_else() {
    let repo = Checkout::with(&[(".pact/policy.toml", "review_only = ['*']\n")]);
    let (writing, holding) = (repo.codex("a").start(), repo.codex("b").start());
    writing.pre_write("one").reply.passed();
    holding.pact(&["lease", "two"]).ok();
    repo.pact(&["--as", "robot", "lease", "three"]).ok();
    let paths = ["one", "two", "three"].map(|path| {
        repo.write(path, "text");
        path.parse().unwrap()
    });
    let store = pact_store::Store::open(pact_store::Repo::find(repo.root()).unwrap()).unwrap();
    let names = |path| {
        Vec::from_iter(pact_lease::authors(&store, &[path]).unwrap().iter().map(|it| it.name.to_string()))
    };
    assert_eq!(paths.map(names), [vec!["codex"], vec![], vec!["robot"]]);
}

#[test]
fn own_files_are_those_written_and_those_held_that_no_live_agent_wrote() {
    let repo = with_work();
    let (codex, gone) = (repo.codex("b"), repo.codex("gone"));
    gone.write("src/left.py", "L = 1\n");
    gone.end();
    repo.write("src/b.py", "B = 2\n");
    repo.write("README.md", "the human's\n");
    codex.pact(&["lease", "src"]).ok();
    assert_eq!(own_files(&codex), ["src/b.py", "src/left.py"]);

    repo.write(".pact/accepted/stray.json", "{}");
    repo.pact(&["commit", "-m", "The human's"]).ok();
    assert_eq!(repo.git(&["show", "--name-only", "--format="]), "README.md\n");
}

#[test]
fn what_a_held_folder_had_before_is_watched_and_kept() {
    for (holder, scope) in [(None, "src"), (None, "src/*.py"), (Some("robot"), "src")] {
        let repo = Checkout::small();
        let lease = || match holder {
            Some(name) => repo.pact(&["--as", name, "lease", scope]).ok(),
            None => repo.claude("a").pact(&["lease", scope]).ok(),
        };
        // A script has no hook, so its later writes are looked for too.
        holder.map(|_| lease());
        repo.write("src/a.py", "uncommitted\n");
        holder.is_none().then(lease);
        next_tick();
        repo.codex("b")
            .bash(&opaque(&repo, "git checkout -q src/a.py"))
            .1
            .tells("src/a.py, which belongs to");
        repo.codex("b").pact(&["restore", "src/a.py"]).ok();
        assert_eq!(repo.read("src/a.py"), "uncommitted\n", "{scope}");
    }
}

#[test]
fn a_sweep_meets_the_work_and_held_files_of_others_alone() {
    let sweep = "find . -name '*.py' -delete";
    let repo = with_work();
    repo.codex("b").pre_bash(sweep).reply.denied("uncommitted work by claude");

    for (scope, objects) in
        [("src", true), ("src/*.py", true), ("src/b.py", true), ("src/*.md", false), ("build", false)]
    {
        let repo = Checkout::small();
        repo.write("build/out.py", "");
        repo.claude("a").pact(&["lease", scope]).ok();
        assert_eq!(repo.codex("b").pre_bash(sweep).reply.0.code == Some(2), objects, "{scope}");
        repo.claude("a").pre_bash(sweep).reply.passed();
    }
}

#[test]
fn work_goes_with_its_worktree() {
    let repo = with_work();
    let add = || repo.git(&["worktree", "add", "-q", "--detach", "../linked"]);
    add();
    let linked = repo.at(repo.outside("linked"));
    linked.codex("b").write("src/b.py", "B = 2\n");
    linked.codex("b").stop().passed();
    linked.claude("c").start().pre_write("src/b.py").reply.denied("uncommitted work by codex");
    repo.git(&["worktree", "remove", "--force", "../linked"]);
    repo.claude("d").start().pre_write("src/a.py").reply.denied("uncommitted work by claude");
    add();
    linked.write("src/b.py", "the human's\n");
    linked.claude("c").pre_write("src/b.py").reply.passed();
}
