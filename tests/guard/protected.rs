use pact_testkit::Checkout;

use crate::{findings, opaque};

fn guarded() -> Checkout {
    let repo =
        Checkout::with(&[(".pact/policy.toml", "# ours\n"), (".pact/accepted/a.json", "{}"), ("a.py", "")]);
    repo.pact(&["init"]).ok();
    repo.pact(&["journal", "add", "flaky-test", "it failed once"]).ok();
    repo
}

#[test]
fn no_agent_edits_or_deletes_the_files_of_pact() {
    let repo = guarded();
    let agent = repo.claude("a");
    for (path, instead) in [
        (".git/pact/team.db", "pact journal amend"),
        (".pact/policy.toml", "only the human"),
        (".pact/accepted/a.json", "pact record"),
        (".pact/accepted/new.json", "pact record"),
        (".claude/settings.local.json", "pact init --remove"),
        (".codex/hooks.json", "pact init --remove"),
    ] {
        agent.pre_write(path).reply.denied(instead);
        agent.pre_bash(&format!("rm -f {path}")).reply.denied(instead);
        agent.pre_bash(&format!("cat {path}; cp {path} ../copy; echo {path}")).reply.passed();
    }
    for command in ["rm -rf .pact", "rm -rf .git", "mv .claude ../away"] {
        agent.pre_bash(command).reply.denied("no agent may");
    }
}

#[test]
fn a_script_that_changes_the_policy_is_reported_and_undone() {
    let repo = guarded();
    let agent = repo.claude("a");
    let (_, reply) = agent.bash(&opaque(&repo, "echo > .pact/policy.toml"));
    reply.tells(".pact/policy.toml, which only the human may change");
    assert!(findings(&repo).contains("protected-file-changed"));
    agent.bash("pact restore .pact/policy.toml").0.ok();
    assert_eq!(repo.read(".pact/policy.toml"), "# ours\n");
}

#[test]
fn a_script_that_removes_the_hook_is_reported() {
    for file in [".claude/settings.local.json", ".codex/hooks.json"] {
        let repo = guarded();
        let agent = repo.claude("a");
        let (_, reply) = agent.bash(&opaque(&repo, &format!("touch {file}")));
        assert_eq!(reply.context(), "");
        let (_, reply) = agent.bash(&opaque(&repo, &format!("echo '{{}}' > {file}")));
        reply.tells(file).tells("pact init");
        assert!(findings(&repo).contains("hook-removed"));
    }
}

#[test]
fn a_script_that_deletes_the_store_is_reported_and_the_guard_goes_on() {
    let repo = guarded();
    let agent = repo.claude("a");
    agent.bash(&opaque(&repo, "rm -r .git/pact")).1.tells("store is new");
    agent.write("a.py", "1");
    repo.codex("b").pre_edit("a.py").reply.denied("held by claude");
}

#[test]
fn another_harnesss_settings_are_protected_only_while_they_start_the_hook() {
    let repo = Checkout::small();
    let agent = repo.claude("a");
    repo.write(".gemini/settings.json", "{}");
    agent.pre_write(".gemini/settings.json").reply.passed();
    agent.pre_bash("rm -r .gemini .claude").reply.passed();
    repo.write(".gemini/settings.json", r#"{"command": "pact-hook gemini"}"#);
    agent.pre_write(".gemini/settings.json").reply.denied("hook is installed");
    agent.pre_bash("rm -r .gemini").reply.denied("hook is installed");
    agent.pre_bash("rm -r src").reply.passed();
    agent.pre_write(".pact/state/local.db").reply.denied("Pact's store");
}
