//! Repeating a record's runs where there is no store, from the contents that git has.
//!
//! A squash or a rebase can lose the exact bytes that were reviewed. The runs then use the nearest
//! that the branch has, on which the old side may not build.

use pact_store::{IoContext, Repo, RepoPath, Result};

use super::objects::{Range, git};
use super::{Fault, Findings, Problem, Record, rebase};
use crate::content::{self, Content, Files};
use crate::trial::{self, Change, Method, Place, Watch};
use crate::{Entry, Grade, Manifest};

/// Repeats the runs of each record that applies. One that no longer shows its grade is a problem.
pub fn repeat(repo: &Repo, findings: &mut Findings, watch: &Watch) -> Result<()> {
    let cache = tempfile::tempdir().cannot("write in", std::env::temp_dir())?;
    let place = Place { cache: cache.path().into(), warm: false };
    for at in 0..findings.records.len() {
        let Record { path, acceptance, applies, .. } = &findings.records[at];
        let recorded = acceptance.receipt.grade;
        if !applies || !matches!(recorded, Grade::Red | Grade::ExitOnly) {
            continue;
        }
        let (change, is_exact) = rebuild(repo, &findings.range, &acceptance.manifest, &findings.records)?;
        let receipt =
            trial::run(repo, &findings.policy, &place, &change, Method::of(&acceptance.receipt), watch)?;
        if receipt.grade != recorded && (is_exact || receipt.grade != Grade::BuildRed) {
            let message = format!(
                "{} was accepted as {recorded}, and is now {}: {}",
                acceptance.topic, receipt.grade, receipt.reason
            );
            let next_step =
                "install what the tests need before the gate; if they have it, mend them and propose again";
            findings.problems.push(Problem::new(path.clone(), Fault::Rerun, message, next_step));
        }
        findings.records[at].repeated = Some(receipt);
    }
    Ok(())
}

/// The change that `manifest` describes, and whether all of its bytes were found.
fn rebuild(repo: &Repo, range: &Range, manifest: &Manifest, records: &[Record]) -> Result<(Change, bool)> {
    let (paths, sha256) = (manifest.paths(), manifest.sha256());
    let span = format!("{}..{}", range.merge_base, range.head);
    let commits = git(repo, "rev-list").args(["--reverse", "--topo-order", &span]).paths(&paths).text()?;
    let mut landed = None;
    for commit in commits.lines() {
        let files = content::committed(repo, commit, &paths)?;
        if manifest
            .entries
            .iter()
            .all(|entry| files[&entry.path].as_ref().map(Content::version) == entry.after)
        {
            landed = Some((commit, files));
            break;
        }
    }
    let mut is_exact = landed.is_some();
    let (base, after) = match landed {
        Some(landed) => landed,
        None => (range.head.as_str(), content::committed(repo, &range.head, &paths)?),
    };

    // Proposals that were stacked on this one may have landed in the same commit.
    let mut above: Vec<_> = records.iter().map(|record| &record.acceptance.manifest).collect();
    above.retain(|above| is_exact && above.stacked_on.contains(&sha256));
    above.sort_by_key(|above| std::cmp::Reverse(above.stacked_on.len()));
    let mut as_before = |entries: &[Entry]| -> Result<Files> {
        let paths: Vec<RepoPath> = entries.iter().map(|entry| entry.path.clone()).collect();
        let mut files = content::committed(repo, &range.merge_base, &paths)?;
        for Entry { path, before, .. } in entries {
            if files[path].as_ref().map(Content::version) != *before {
                let versions = rebase::history(repo, path, &[&span])?;
                let found = versions.into_iter().find(|content| Some(content.version()) == *before);
                if found.is_some() || before.is_none() {
                    files.insert(path.clone(), found);
                } else {
                    is_exact = false;
                }
            }
        }
        Ok(files)
    };
    let before = as_before(&manifest.entries)?;
    let mut below = Files::new();
    for higher in above {
        below.extend(as_before(&higher.entries)?);
    }
    Ok((Change { base: base.into(), below, before, after }, is_exact))
}
