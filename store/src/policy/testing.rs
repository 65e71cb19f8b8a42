//! The `[tests]` table and `review_only`: how proposals are tested, and which need no test.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use strum::Display;

use super::{Globs, Policy};
use crate::{RepoPath, parse_duration};

/// How a command's results are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Runner {
    Cargo,
    Nextest,
    Pytest,
    Go,
    Node,
    Jest,
    Vitest,
    Junit,
    ExitOnly,
}

/// A named way to run tests.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// How to read its results, where the command does not show that.
    pub runner: Option<Runner>,
    /// Where it runs.
    #[serde(default = "RepoPath::root")]
    pub folder: RepoPath,
    /// The JUnit XML files that it writes.
    #[serde(default)]
    pub junit: Vec<String>,
    /// A proposal that changes one of these uses this suite without naming it.
    #[serde(default)]
    pub paths: Globs,
    /// How long one of its runs may take.
    #[serde(default, deserialize_with = "duration")]
    #[schemars(with = "Option<String>")]
    pub timeout: Option<Duration>,
}

/// The `[tests]` table.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Testing {
    /// Tests and fixtures, besides those with the usual names.
    pub files: Globs,
    /// Code, though it has a name usual for tests.
    pub not_files: Globs,
    /// Ignored files and folders that the tests need from the work tree.
    pub link: Vec<RepoPath>,
    /// A command that prepares the scratch tree before each run.
    pub setup: Vec<String>,
    /// How long one run may take.
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "Option<String>")]
    pub timeout: Option<Duration>,
    /// The named suites.
    pub suites: BTreeMap<String, Suite>,
}

fn duration<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
    let parsed = parse_duration(&String::deserialize(from)?);
    parsed.map(Some).map_err(|error| de::Error::custom(format_args!("{error}; {}", error.next_step)))
}

const REVIEW_ONLY: &[&str] = &[
    "{README,CHANGELOG,CHANGES,HISTORY,NEWS}",
    "{README,Readme,readme,CHANGELOG,Changelog,changelog,CHANGES,HISTORY,History,NEWS}.{md,rst,txt,adoc}",
    "/{docs,doc}",
    "{Cargo.lock,Cargo.toml,go.mod,go.sum,Gemfile,Gemfile.lock,composer.json,composer.lock}",
    "{package.json,package-lock.json,pnpm-lock.yaml,yarn.lock,bun.lock}",
    "{pyproject.toml,requirements*.txt,uv.lock,poetry.lock,pdm.lock,Pipfile,Pipfile.lock}",
];

/// These steer agents as code steers a machine.
const INSTRUCTIONS: &[&str] = &[
    "{AGENTS,AGENTS.override,CLAUDE,CLAUDE.local,GEMINI,SKILL,copilot-instructions}.md",
    "{.claude,.codex,.agents,.cursor,.gemini,.pact,.cursorrules,.mcp.json}",
];

impl Policy {
    /// Whether a change to just `paths` goes to review without a test.
    pub fn is_review_only<'a>(&self, paths: impl IntoIterator<Item = &'a RepoPath>) -> bool {
        let built_in = |patterns| Globs::new(patterns).expect("the built-in patterns are valid");
        let listed = self.review_only.clone().unwrap_or_else(|| built_in(REVIEW_ONLY));
        let instructions = built_in(INSTRUCTIONS);
        paths.into_iter().all(|path| listed.matches(path) && !instructions.matches(path))
    }
}
