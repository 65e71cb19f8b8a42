//! Commit hooks that take everyone's unstaged changes out of the work tree while they run.

use std::fs;
use std::path::Path;

use pact_store::Repo;
use pact_store::git::Git;

use super::Step;

/// What a hook's text holds, and the name to tell the agent.
const SIGNS: [(&str, &str); 6] = [
    ("pre_commit", "pre-commit"),
    ("pre-commit run", "pre-commit"),
    ("hook-impl", "pre-commit"),
    ("prek", "prek"),
    ("lint-staged", "lint-staged"),
    ("git stash", "git stash"),
];

/// The program that would stash unstaged changes during the commit that `step` makes, if any.
pub fn stashing_hook(repo: &Repo, step: &Step) -> Option<&'static str> {
    let given = step.line.config.iter().rfind(|(key, _)| key == "core.hookspath");
    let folder = match given.and_then(|(_, folder)| folder.clone()) {
        Some(folder) => folder,
        None => Git::new(repo.root(), "rev-parse").args(["--git-path", "hooks"]).text().ok()?,
    };
    let folder = repo.root().join(folder);
    let mut script = text(&folder.join("pre-commit"))?;
    // Husky's generated hook runs the script of the same name one folder up.
    if folder.ends_with("_") {
        script += &text(&folder.with_file_name("pre-commit")).unwrap_or_default();
    }
    let package = text(&repo.root().join("package.json")).unwrap_or_default();
    let package: serde_json::Value =
        serde_json::from_str(package.trim_start_matches('\u{feff}')).unwrap_or_default();
    let mut commands: Vec<_> = script.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
    let words = commands.iter().flat_map(|line| line.split([' ', '\t', ';', '"', '\'']));
    let called: Vec<_> = words.filter_map(|word| package["scripts"][word].as_str()).collect();
    commands.extend(called.into_iter().chain(package["husky"]["hooks"]["pre-commit"].as_str()));
    commands.retain(|command| !command.contains("--no-stash"));
    SIGNS
        .into_iter()
        .find(|(sign, _)| commands.iter().any(|command| command.contains(sign)))
        .map(|(_, name)| name)
}

fn text(file: &Path) -> Option<String> {
    file.is_file().then(|| fs::read_to_string(file).ok())?
}
