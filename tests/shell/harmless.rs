//! Work that must pass beside another agent.

use std::fs;

use pact_testkit::{Checkout, on_path, skipped};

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

#[test]
fn a_formatter_over_the_whole_repository_passes() {
    let checkout = Checkout::small();
    checkout.claude("a").write("src/a.py", "A = 2\n");
    let other = checkout.codex("b");
    for command in [
        "npx prettier --write .",
        "prettier --write 'src/**/*.py'",
        "black .",
        "ruff format && ruff check --fix src",
        "cargo fmt --all",
        "gofmt -w .",
        "git ls-files '*.py' | xargs black",
        "pre-commit run --all-files",
    ] {
        let call = other.pre_bash(command);
        call.reply.passed();
        checkout.write("src/b.py", format!("# {command}\n"));
        assert_eq!(call.post().context(), "", "{command}");
    }
    for command in
        ["black src/a.py", "npx prettier --write src/b.py src/a.py", "uv run ruff check --fix src/*.py"]
    {
        other.pre_bash(command).reply.denied("src/a.py is held by claude");
    }
    other.pre_bash("black --check src/a.py").reply.passed();
}

#[test]
fn two_agents_install_dependencies_one_after_the_other() {
    if skipped("npm", on_path("npm")) {
        return;
    }
    let checkout = Checkout::with(&[("package.json", "{}\n"), (".gitignore", "node_modules/\n")]);
    for name in ["left", "right"] {
        fs::create_dir(checkout.outside(name)).unwrap();
        let manifest = format!(r#"{{"name": "{name}", "version": "1.0.0"}}"#);
        fs::write(checkout.outside(name).join("package.json"), manifest).unwrap();
    }
    let (one, other) = (checkout.claude("a").start(), checkout.codex("b").start());
    for (agent, packages) in [(&one, ""), (&other, ""), (&one, "../left"), (&other, "../right")] {
        let (install, told) =
            agent.bash(&format!("npm install --offline --no-audit --no-update-notifier {packages}"));
        install.ok();
        assert!(!packages.is_empty() || told.context().is_empty(), "{told:?}");
    }
    assert!(["left", "right"].iter().all(|name| checkout.read("package-lock.json").contains(name)));
}

#[test]
fn an_agent_alone_may_mend_the_modes_and_owners_of_the_whole_tree() {
    let checkout = Checkout::small();
    checkout.write(".pact/policy.toml", "# Ours\n");
    checkout.write("Cargo.toml", "");
    let agent = checkout.claude("a").start();
    for command in [
        "chmod -R u+w .",
        "chmod -R 755 .",
        "chmod -R u=rwX,go-w .",
        "find . -type f -exec chmod 644 {} +",
        "sudo chown -R $(whoami) .git",
    ] {
        let call = agent.pre_bash(command);
        call.reply.passed();
        call.post();
    }
    assert_eq!(agent.bash("chmod -R u+w .").1.context(), "");
    for command in ["chmod -R a-w .", "chmod -R 444 .", "find . -name '*.toml' -exec sed -i s/a/b/ {} +"] {
        agent.pre_bash(command).reply.denied("no agent may change").denied("leave this one out");
    }
}
