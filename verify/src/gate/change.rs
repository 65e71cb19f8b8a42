//! A change, sorted into the files that need review and the records that it brings.

use std::collections::BTreeMap;

use pact_lease::protected::is_record;
use pact_store::{Policy, Repo, RepoPath, Result};

use super::chain::Chain;
use super::objects::{self, Difference, Listed, Objects, RAW, Range, git};
use super::{Fault, Problem};
use crate::Mode;

pub(super) struct Change {
    /// The base's policy.
    pub policy: Policy,
    /// The files that changed, with no steps yet.
    pub files: BTreeMap<RepoPath, Chain>,
    /// The text of each record that is new.
    pub records: Vec<(RepoPath, Vec<u8>)>,
    /// What was done to records that the base has.
    pub problems: Vec<Problem>,
}

impl Change {
    pub fn read(repo: &Repo, range: &Range) -> Result<Self> {
        let raw = git(repo, "diff-tree").args(RAW).args([&range.merge_base, &range.head, "--"]).bytes()?;
        let (mut files, mut added, mut problems) = (Vec::new(), Vec::new(), Vec::new());
        for difference in objects::differences(&raw)? {
            match difference {
                file if !is_record(&file.path) => files.push(file),
                Difference {
                    path,
                    old: None,
                    new: Some(new @ Listed { mode: Mode::File | Mode::Executable, .. }),
                } => {
                    added.push((path, new));
                }
                Difference { path, old: None, .. } => {
                    problems.push(Problem::new(
                        path,
                        Fault::BadRecord,
                        "it is not a plain file",
                        "remove it",
                    ));
                }
                Difference { path, new, .. } => {
                    let (fault, what) = match new {
                        Some(_) => (Fault::RecordEdited, "an existing record was edited"),
                        None => (Fault::RecordRemoved, "an existing record was removed"),
                    };
                    let restore =
                        format!("restore it with `git checkout {:.12} -- .pact/accepted`", range.merge_base);
                    problems.push(Problem::new(path, fault, what, restore));
                }
            }
        }

        let policy = format!("{}:{}", range.base, Policy::PATH);
        let sides = files.iter().flat_map(|file| [&file.old, &file.new]).flatten();
        let names = sides.chain(added.iter().map(|(_, file)| file)).filter_map(Listed::blob);
        let (policy, files, records) =
            Objects::read(repo, [policy.as_str()].into_iter().chain(names), |objects| {
                let policy = objects.optional()?;
                let mut chains = BTreeMap::new();
                for Difference { path, old, new } in &files {
                    let mut state =
                        |side: &Option<Listed>| side.as_ref().map(|file| objects.version(file)).transpose();
                    chains.insert(
                        path.clone(),
                        Chain { base: state(old)?, head: state(new)?, ..Chain::default() },
                    );
                }
                let records = added.iter().map(|(path, file)| Ok((path.clone(), objects.bytes(file)?)));
                Ok((policy, chains, records.collect::<std::io::Result<_>>()?))
            })?;
        let policy = Policy::parse(&policy.unwrap_or_default())
            .map_err(|error| pact_store::Error { message: format!("in the base, {error}"), ..error })?;
        Ok(Self { policy, files, records, problems })
    }
}
