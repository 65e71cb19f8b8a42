//! What `git clean` would delete. Its rules for folders and patterns are many, so git's own dry run says.

use pact_store::git::Git;
use pact_store::{Links, Repo, RepoPath, Result, resolve};

use super::Step;
use super::history::Paths;
use super::options::Word;

/// Those of `files` that it would delete. `flags` are Pact's own spelling of its options.
pub fn deleted<'p>(
    repo: &Repo,
    step: &Step,
    paths: &[Word],
    flags: &[String],
    files: impl Iterator<Item = &'p RepoPath>,
) -> Result<Paths> {
    let dry_run = Git::new(&step.folder, "clean").arg("--dry-run").args(flags).arg("--");
    let output = dry_run
        .args(paths.iter().map(|path| path.as_deref().unwrap_or(":/")))
        .env("LC_ALL", "C")
        .env("GIT_CONFIG_PARAMETERS", "'core.quotepath=false'")
        .output()?;
    let (mut whole, mut starts) = (Paths::new(), Vec::new());
    let locate = |name: &str| repo.relative(&resolve(&step.folder.join(name), Links::Keep));
    for name in
        String::from_utf8_lossy(&output.stdout).lines().filter_map(|line| line.strip_prefix("Would remove "))
    {
        // There is no `-z`. A name that git has to quote is matched up to its first escape.
        match name.strip_prefix('"').and_then(|quoted| quoted.split('\\').next()) {
            Some(start) => starts.extend(
                locate(&format!("{start}_")).map(|path| path.as_str()[..path.as_str().len() - 1].to_owned()),
            ),
            None => whole.extend(locate(name)),
        }
    }
    let whole: std::collections::HashSet<_> = whole.iter().map(RepoPath::as_str).collect();
    let is_listed = |file: &&RepoPath| {
        file.ancestors().any(|path| whole.contains(path))
            || starts.iter().any(|start| file.as_str().starts_with(start))
    };
    Ok(files.filter(is_listed).cloned().collect())
}
