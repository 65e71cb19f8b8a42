//! The manifest: the text whose SHA-256 names an artifact.
//!
//! ```text
//! pact-manifest 1
//! base 5f1e0c…
//! on 9a41d2…
//! 100644 3b7f… 100644 c01d… src/a.py
//! - - 100644 77e2… tests/test_a.py
//! ```

use std::fmt;
use std::str::FromStr;

use pact_store::{Error, RepoPath, Result, Sha256};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

const HEADER: &str = "pact-manifest 1";

pact_store::stored_as_text!(Manifest, Mode);

/// What kind of thing git tracks at a path. It reads and prints as git's six digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
pub enum Mode {
    /// An ordinary file.
    #[strum(serialize = "100644")]
    File,
    /// A file that can be run.
    #[strum(serialize = "100755")]
    Executable,
    /// A symbolic link, whose content is its target.
    #[strum(serialize = "120000")]
    Link,
    /// A submodule, whose content is its commit's id in hex.
    #[strum(serialize = "160000")]
    Submodule,
}

/// One state of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Version {
    /// Its mode.
    pub mode: Mode,
    /// The hash of its content as git would store it.
    pub sha256: Sha256,
}

/// One file's change. A side is `None` where the file does not exist.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// The file.
    pub path: RepoPath,
    /// What it was in the base commit, or in the proposals below this one.
    pub before: Option<Version>,
    /// What is proposed.
    pub after: Option<Version>,
}

/// A change, exactly. It is stored, and serialized, as its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manifest {
    /// The full id of the commit that the change starts from.
    pub base: String,
    /// The uncommitted artifacts that lie between the base and this one, lowest first.
    pub stacked_on: Vec<Sha256>,
    /// The files, ordered by path.
    pub entries: Vec<Entry>,
}

impl Manifest {
    /// The manifest of `entries`, given in any order.
    pub fn new(base: String, stacked_on: Vec<Sha256>, mut entries: Vec<Entry>) -> Self {
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Self { base, stacked_on, entries }
    }

    /// The artifact's hash: that of this manifest's text.
    pub fn sha256(&self) -> Sha256 {
        Sha256::of(self.to_string())
    }

    /// The files' paths.
    pub fn paths(&self) -> Vec<RepoPath> {
        self.entries.iter().map(|entry| entry.path.clone()).collect()
    }
}

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER}\nbase {}", self.base)?;
        self.stacked_on.iter().try_for_each(|below| writeln!(f, "on {below}"))?;
        for Entry { path, before, after } in &self.entries {
            for side in [before, after] {
                match side {
                    Some(Version { mode, sha256 }) => write!(f, "{mode} {sha256} ")?,
                    None => f.write_str("- - ")?,
                }
            }
            match path.as_str() {
                name if name.contains(|c| c < ' ' || c == '"') => writeln!(f, "{}", serde_json::json!(name))?,
                name => writeln!(f, "{name}")?,
            }
        }
        Ok(())
    }
}

impl FromStr for Manifest {
    type Err = Error;

    /// Takes only the text that `Display` writes, so that a change has one hash.
    fn from_str(text: &str) -> Result<Self> {
        parse(text).filter(|manifest| manifest.to_string() == text).ok_or_else(|| {
            Error::refused("the manifest is not one that Pact wrote", "propose the change again")
        })
    }
}

fn parse(text: &str) -> Option<Manifest> {
    let mut lines = text.split_terminator('\n').skip(1).peekable();
    let base = lines.next()?.strip_prefix("base ")?;
    let mut stacked_on = Vec::new();
    while let Some(line) = lines.next_if(|line| line.starts_with("on ")) {
        stacked_on.push(line["on ".len()..].parse().ok()?);
    }
    let entries: Vec<_> = lines.map(parse_entry).collect::<Option<_>>()?;
    let is_commit = matches!(base.len(), 40 | 64) && base.bytes().all(|b| b.is_ascii_hexdigit());
    let ordered = entries.is_sorted_by(|a, b| a.path < b.path);
    (is_commit && ordered).then(|| Manifest { base: base.into(), stacked_on, entries })
}

fn parse_entry(line: &str) -> Option<Entry> {
    let mut fields = line.splitn(5, ' ');
    let mut side = || match (fields.next()?, fields.next()?) {
        ("-", "-") => Some(None),
        (mode, hash) => Some(Some(Version { mode: mode.parse().ok()?, sha256: hash.parse().ok()? })),
    };
    let (before, after) = (side()?, side()?);
    let name = fields.next()?;
    let path = if name.starts_with('"') { serde_json::from_str(name).ok()? } else { name.parse().ok()? };
    Some(Entry { path, before, after })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn adding(names: impl IntoIterator<Item = String>) -> Manifest {
        let entry = |name: String| Entry {
            after: Some(Version { mode: Mode::File, sha256: Sha256::of(&name) }),
            before: None,
            path: name.parse().unwrap(),
        };
        Manifest::new("a".repeat(40), vec![Sha256::of("below")], names.into_iter().map(entry).collect())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_file_name_reads_back(names in prop::collection::btree_set("[a-c \"\\\\\n\r\té-]{1,6}", 1..5)) {
            let manifest = adding(names);
            prop_assert_eq!(manifest.to_string().parse::<Manifest>().unwrap(), manifest);
        }
    }

    #[test]
    fn a_change_has_one_spelling() {
        let text = adding(["a".into(), "b".into()]).to_string();
        for other in [
            text.replace(" b\n", " a\n"),
            text.replace(" a\n", " c\n"),
            text.replace(" a\n", " \"a\"\n"),
            text.replace("manifest 1", "manifest 2"),
            text.replace("base a", "base -"),
            text.trim_end().into(),
        ] {
            assert!(other.parse::<Manifest>().is_err(), "{other}");
        }
    }
}
