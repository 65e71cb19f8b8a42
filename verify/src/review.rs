//! What a reviewer looks at: the frozen bytes, hashed again.

use std::time::Duration;

use pact_store::text::one_line;
use pact_store::{Agent, AgentId, Error, RepoPath, Result, Sha256, Store, Team, Tx};
use rusqlite::params;
use serde::Serialize;
use strum::Display;

use crate::content::{self, Content, Files};
use crate::verdicts::{self, Verdict};
use crate::{Artifact, artifacts, checksum};

/// After this long on one file, the diff settles for larger hunks.
const DIFF_PATIENCE: Duration = Duration::from_secs(2);

/// How a working file stands to its frozen bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Working {
    #[strum(to_string = "same")]
    Same,
    #[strum(to_string = "differs only in line endings")]
    LineEndings,
    #[strum(to_string = "has another mode")]
    Mode,
    #[strum(to_string = "is missing")]
    Missing,
    #[strum(to_string = "has changed")]
    Changed,
}

impl Working {
    fn of(frozen: Option<&Content>, now: Option<&Content>) -> Self {
        let endings = |content: &Content| checksum::with_each_line_ending(content.bytes.as_slice()).ok();
        match (frozen, now) {
            _ if frozen == now => Self::Same,
            (_, None) => Self::Missing,
            (Some(frozen), Some(now)) if frozen.bytes == now.bytes => Self::Mode,
            (Some(frozen), Some(now)) if endings(frozen) == endings(now) => Self::LineEndings,
            _ => Self::Changed,
        }
    }
}

/// One file of an artifact, compared with the work tree.
#[derive(Clone, Debug, Serialize)]
pub struct FileState {
    /// The file.
    pub path: RepoPath,
    /// The hash of its frozen bytes, unless the artifact deletes it.
    pub sha256: Option<Sha256>,
    /// How the working file stands to them.
    pub working: Working,
}

/// The newest artifact on a topic, whose frozen bytes have just been seen to give its hash.
#[derive(Debug, Serialize)]
pub struct Inspection {
    /// The artifact.
    #[serde(flatten)]
    pub artifact: Artifact,
    /// Its files.
    pub files: Vec<FileState>,
    /// The verdicts on it, and on the proposals that it replaced.
    pub verdicts: Vec<Verdict>,
    #[serde(skip)]
    sides: [Files; 2],
}

impl Inspection {
    /// Hashes the frozen bytes and the working files of the newest artifact on `topic`.
    pub fn of(store: &Store, topic: &str) -> Result<Self> {
        let (artifact, sides, verdicts) = store.team()?.read(|tx| {
            let artifact = artifacts::latest(tx, topic)?;
            let mut given = Vec::new();
            for earlier in artifacts::on_topic(tx, topic)? {
                if earlier.replaced_by.is_some() || earlier.sha256 == artifact.sha256 {
                    given.extend(verdicts::on(tx, earlier.sha256)?);
                }
            }
            let sides = frozen_sides(tx, &artifact)?;
            Ok((artifact, sides, given))
        })?;
        let working = content::working(store.repo(), &artifact.manifest.paths())?;
        let state = |entry: &crate::Entry| FileState {
            path: entry.path.clone(),
            sha256: entry.after.map(|after| after.sha256),
            working: Working::of(sides[1][&entry.path].as_ref(), working[&entry.path].as_ref()),
        };
        Ok(Self { files: artifact.manifest.entries.iter().map(state).collect(), artifact, verdicts, sides })
    }

    /// The files whose working copy is no longer what was frozen.
    pub fn moved_on(&self) -> impl Iterator<Item = &FileState> {
        self.files.iter().filter(|file| file.working != Working::Same)
    }

    /// Why `verify-sha` fails: `typed` is not the artifact's hash, or the working files moved on.
    pub fn mismatch(&self, store: &Store, typed: Option<&str>) -> Result<Option<Error>> {
        let compare = |typed| store.team()?.read(|tx| Ok(compare_hash(tx, &self.artifact, typed).err()));
        let moved = self.moved_on().next().map(|FileState { path, working, .. }| {
            Error::refused(
                format_args!(
                    "the working files have moved on since the proposal: {} {working}",
                    one_line(path.as_str())
                ),
                format_args!(
                    "review the frozen bytes with `pact review {}`, not the files on disk",
                    self.artifact.topic
                ),
            )
        });
        Ok(typed.map(compare).transpose()?.flatten().or(moved))
    }

    /// Notes that `agent` has seen these bytes, which its ACCEPT needs.
    pub fn credit(&self, store: &Store, agent: &Agent) -> Result<()> {
        let sql = "INSERT INTO checks VALUES (?1, ?2) ON CONFLICT DO NOTHING";
        store.team()?.write(|tx| tx.run(sql, params![self.artifact.sha256, agent.id]).map(drop))
    }

    /// The frozen change, as a unified diff.
    pub fn diff(&self) -> String {
        let [before, after] = &self.sides;
        after.iter().map(|(path, after)| diff(path, before[path].as_ref(), after.as_ref())).collect()
    }
}

pub(crate) fn has_checked(tx: &Tx<Team>, sha256: Sha256, agent: AgentId) -> Result<bool> {
    let sql = "SELECT 1 FROM checks WHERE sha256=?1 AND agent=?2";
    Ok(tx.one(sql, params![sha256, agent], |_| Ok(()))?.is_some())
}

/// The files before and after, if they give the manifest and the manifest gives the artifact's hash.
pub(crate) fn frozen_sides(tx: &Tx<Team>, artifact: &Artifact) -> Result<[Files; 2]> {
    let manifest = &artifact.manifest;
    if manifest.sha256() != artifact.sha256 {
        return Err(Error::refused(
            format_args!("the store's manifest of {} no longer has its hash", artifact.topic),
            "propose the change again",
        ));
    }
    Ok([
        artifacts::side(tx, manifest, |entry| entry.before)?,
        artifacts::side(tx, manifest, |entry| entry.after)?,
    ])
}

/// Refuses unless `typed` is the artifact's whole hash. The refusal never shows the true one.
pub(crate) fn compare_hash(tx: &Tx<Team>, artifact: &Artifact, typed: &str) -> Result<()> {
    let given = checksum::bare(typed);
    if let Some((_, error)) = checksum::slip(&given, artifact.sha256) {
        return Err(error);
    }
    let given: Sha256 = given.parse()?;
    if given == artifact.sha256 {
        return Ok(());
    }
    let topic = &artifact.topic;
    let file =
        artifact.manifest.entries.iter().find(|entry| entry.after.is_some_and(|after| after.sha256 == given));
    let whose = match (artifacts::by_hash(tx, given)?, file) {
        (Some(other), _) if other.topic == *topic => {
            "an earlier proposal, and the files have changed since".into()
        }
        (Some(other), _) => format!("the topic {}", other.topic),
        (None, Some(entry)) => {
            format!("the one file {}, and an artifact's is its manifest's", one_line(entry.path.as_str()))
        }
        (None, None) => "no artifact here".into(),
    };
    Err(Error::refused(
        format_args!("the given hash does not match {topic}: it is that of {whose}"),
        format_args!("run `pact review {topic}`, and use the hash that it recomputes"),
    ))
}

fn diff(path: &RepoPath, before: Option<&Content>, after: Option<&Content>) -> String {
    let path = one_line(path.as_str());
    let mut shown = format!("diff --git a/{path} b/{path}\n");
    shown += &match (before.map(|content| content.mode), after.map(|content| content.mode)) {
        (None, Some(new)) => format!("new file mode {new}\n"),
        (Some(old), None) => format!("deleted file mode {old}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ => String::new(),
    };
    let [old, new] = [before, after].map(|side| side.map_or(&[][..], |content| &content.bytes));
    // Unlike git, a NUL alone does not hide a file from its reviewer.
    if [old, new].iter().any(|bytes| bytes.contains(&0) && str::from_utf8(bytes).is_err()) {
        return shown + &format!("Binary file: {} bytes become {} bytes\n", old.len(), new.len());
    }
    let [old, new] = [old, new].map(text_of);
    let [old, new] = [&old, &new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let name = |side: Option<_>, prefix| side.map_or("/dev/null".into(), |_| format!("{prefix}/{path}"));
    let lines = similar::TextDiff::configure()
        .timeout(DIFF_PATIENCE)
        .newline_terminated(true)
        .diff_slices(&old, &new);
    shown + &lines.unified_diff().header(&name(before, "a"), &name(after, "b")).to_string()
}

/// Spells out bytes that are not UTF-8, so that a change to one shows.
fn text_of(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}
