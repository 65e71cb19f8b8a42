//! Choosing how a change is tested, and the grades that need no run.

use pact_store::policy::{Runner, Suite};
use pact_store::{Error, Policy, Repo, RepoPath, Result};

use super::{Proof, Request};
use crate::trial::{self, Change, Method, Place, Watch, sides};
use crate::{Break, Grade, Receipt, Step, runners};

const NO_TEST: &str = "no test is added or changed";

/// The receipt that `change` earns.
pub fn receipt(
    repo: &Repo,
    policy: &Policy,
    change: &Change,
    request: &Request,
    watch: &Watch,
) -> Result<Receipt> {
    let is_test = sides::test_filter(policy);
    let test_files: Vec<_> = change.after.keys().filter(|path| is_test(path)).cloned().collect();
    let tests = change.changed_tests(&test_files);
    let broken = request.broken.clone();
    broken.iter().try_for_each(|broken| check_break(policy, change, broken))?;
    let (suite, steps) = match &request.proof {
        Proof::Waived(reason) if reason.trim().is_empty() => {
            return Err(Error::usage("--waive needs a reason", "say why no test can show this change"));
        }
        Proof::Waived(reason) => return Ok(Receipt::without_runs(Grade::Waived, reason.trim())),
        Proof::Found if broken.is_none() && policy.is_review_only(change.after.keys()) => {
            return Ok(Receipt::without_runs(Grade::ReviewOnly, "policy's review_only lists every file"));
        }
        Proof::Found if broken.is_none() && tests.is_empty() => {
            return Ok(Receipt::without_runs(Grade::Untested, NO_TEST));
        }
        Proof::Found => {
            let mut paths = tests.iter().chain(change.after.keys());
            let suite = paths
                .find_map(|path| policy.tests.suites.iter().find(|(_, suite)| suite.paths.matches(path)));
            suite.map(|(name, suite)| (Some(name.clone()), vec![step(repo, suite)])).unwrap_or_default()
        }
        Proof::Suite(name) => (Some(name.clone()), vec![step(repo, named(policy, name)?)]),
        Proof::Command(command) => {
            let folder = &request.folder;
            let is_same = |suite: &Suite| suite.command == *command && suite.folder == *folder;
            match policy.tests.suites.iter().find(|(_, suite)| is_same(suite)) {
                Some((name, suite)) => (Some(name.clone()), vec![step(repo, suite)]),
                None => {
                    let runner = runners::recognise(command, &repo.absolute(folder));
                    (
                        None,
                        vec![Step {
                            runner,
                            folder: folder.clone(),
                            command: command.clone(),
                            junit: Vec::new(),
                        }],
                    )
                }
            }
        }
    };
    let method = Method { suite, steps, test_files, broken };
    let receipt = trial::run(repo, policy, &Place::of(repo), change, method, watch)?;
    // Tests that were there before are not this proposal's fakes.
    Ok(match receipt.grade {
        Grade::Fake if tests.is_empty() => Receipt {
            grade: Grade::Untested,
            reason: format!("{NO_TEST}, and {}", receipt.reason),
            ..receipt
        },
        _ => receipt,
    })
}

/// The files of `change` that are neither tests nor of the kind that needs none.
pub fn code<'a>(policy: &Policy, change: &'a Change) -> Vec<&'a RepoPath> {
    let is_test = sides::test_filter(policy);
    change.after.keys().filter(|path| !is_test(path) && !policy.is_review_only([*path])).collect()
}

/// A change of nothing but tests has no code of its own to break, so it may name any.
fn check_break(policy: &Policy, change: &Change, Break { path, .. }: &Break) -> Result<()> {
    let code = code(policy, change);
    let fault = if sides::test_filter(policy)(path) {
        "is a test file"
    } else if !code.is_empty() && !code.contains(&path) {
        "is not among the proposed code"
    } else {
        return Ok(());
    };
    Err(Error::usage(format_args!("--break: {path} {fault}"), "break the code that the proposal is about"))
}

fn named<'a>(policy: &'a Policy, name: &str) -> Result<&'a Suite> {
    policy.tests.suites.get(name).ok_or_else(|| {
        let next_step = match Vec::from_iter(policy.tests.suites.keys().cloned()).join(", ") {
            none if none.is_empty() => format!("the human adds [tests.suites.{name}] to {}", Policy::PATH),
            known => format!("name one of: {known}"),
        };
        Error::usage(format_args!("policy has no suite {name:?}"), next_step)
    })
}

fn step(repo: &Repo, Suite { command, runner, folder, junit, .. }: &Suite) -> Step {
    let runner = runner.or((!junit.is_empty()).then_some(Runner::Junit));
    let runner = runner.unwrap_or_else(|| runners::recognise(command, &repo.absolute(folder)));
    Step { runner, folder: folder.clone(), command: command.clone(), junit: junit.clone() }
}
