//! `.pact/policy.toml`: what a team can change.

mod programs;
mod review;
mod testing;

use std::io;

use globset::{GlobBuilder, GlobSet};
use schemars::JsonSchema;
use serde::Deserialize;

pub use programs::{Program, Writes};
pub use review::{Gate, Review, Reviewer};
pub use testing::{Runner, Suite, Testing};

use crate::{Error, IoContext, Repo, RepoPath, Result};

/// The team's settings. A missing key has its default, and an unknown one is an error.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// Deny a write outside the writer's own claims.
    pub require_claim: bool,
    /// Paths whose artifacts only the human may accept.
    pub tier2: Globs,
    /// How often one agent may be rung in an hour.
    pub wakes_per_hour: Option<u32>,
    /// Who grants allowances, if not the human.
    pub budget_manager: Option<crate::Name>,
    /// Who may accept.
    pub review: Review,
    /// What the gate lets through.
    pub gate: Gate,
    /// Files that go to review without a test, in place of the usual ones.
    pub review_only: Option<Globs>,
    /// How proposals are tested.
    pub tests: Testing,
    /// What the team's own programs write, which goes before the built-in table.
    pub programs: Vec<Program>,
}

const MAX_BYTES: u64 = 1 << 20;

impl Policy {
    /// Where the policy is, from the repository's root.
    pub const PATH: &str = ".pact/policy.toml";

    /// The work tree's policy.
    pub fn load(repo: &Repo) -> Result<Self> {
        let path = repo.root().join(Self::PATH);
        match crate::input::read(&path, MAX_BYTES) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            read => Self::parse(&read.cannot("read", path)?),
        }
    }

    /// The policy in `bytes`, such as a commit's copy of the file.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        if bytes.len() as u64 > MAX_BYTES {
            return Err(crate::input::too_large(MAX_BYTES)).cannot("read", Self::PATH);
        }
        let wrong = |offset: usize, cause: &str, cure: &str| {
            let line = bytes.iter().take(offset).filter(|byte| **byte == b'\n').count() + 1;
            Error::undecided(format_args!("{} line {line}: {cause}", Self::PATH), cure)
        };
        let text = str::from_utf8(bytes).map_err(|error| {
            wrong(error.valid_up_to(), "the text is not UTF-8", "the human saves the file as UTF-8")
        })?;
        toml::from_str(text).map_err(|error| {
            let cure = "the human corrects that line, or deletes it to get the default";
            wrong(error.span().map_or(0, |span| span.start), error.message().trim(), cure)
        })
    }
}

/// A list of path patterns, read as in `.gitignore`: one without a `/` matches at any depth, `*`
/// stays within a folder, and a folder stands for all below it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>")]
#[schemars(with = "Vec<String>")]
pub struct Globs {
    globs: Vec<globset::Glob>,
    /// Compiled on first use, since the hook reads the policy on every write.
    set: std::sync::OnceLock<GlobSet>,
}

impl Globs {
    /// Parses `patterns`.
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, globset::Error> {
        let parse = |pattern: &str| {
            let pattern = pattern.trim_end_matches('/');
            let from_root = pattern.strip_prefix("./").unwrap_or(pattern).trim_start_matches('/');
            let depth = if pattern.contains('/') { "" } else { "**/" };
            GlobBuilder::new(&format!("{depth}{from_root}")).literal_separator(true).build()
        };
        let globs = patterns.into_iter().map(|pattern| parse(pattern.as_ref())).collect::<Result<_, _>>()?;
        Ok(Self { globs, ..Self::default() })
    }

    /// Whether there are no patterns.
    pub fn is_empty(&self) -> bool {
        self.globs.is_empty()
    }

    /// Whether any pattern matches `path` or a folder above it.
    pub fn matches(&self, path: &RepoPath) -> bool {
        let set = self.set.get_or_init(|| GlobSet::new(&self.globs).expect("parsed globs compile"));
        path.ancestors().take_while(|path| *path != ".").any(|path| set.is_match(path))
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        Self::new(patterns)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_as_people_save_it_reads_the_same() {
        assert!(!Policy::parse(b"").unwrap().require_claim);
        for text in [
            "require_claim = true",
            "\u{feff}require_claim = true\n",
            "# ours\r\n\r\nrequire_claim=true \r\n",
        ] {
            assert!(Policy::parse(text.as_bytes()).unwrap().require_claim, "{text:?}");
        }
    }

    #[test]
    fn a_wrong_file_gives_its_line() {
        for (bytes, cause) in [
            (&b"\n\nrequire_claims = true"[..], "line 3: unknown field `require_claims`"),
            (b"\nrequire_claim = \"yes\"", "line 2: invalid type"),
            (b"\xff\xfer\0", "line 1: the text is not UTF-8"),
        ] {
            let message = Policy::parse(bytes).unwrap_err().message;
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    fn patterns_read_as_in_gitignore() {
        let globs = Globs::new(["*.md", "/Cargo.lock", "gen/", "src/*.py"]).unwrap();
        let matches = |path: &str| globs.matches(&path.parse().unwrap());
        assert!(["a/b.md", "Cargo.lock", "x/gen/a/b.c", "src/a.py"].into_iter().all(matches));
        assert!(!["a/Cargo.lock", "general.c", "src/util/c.py"].into_iter().any(matches));
    }
}
