//! Comparing a hash that someone typed with the true one, and saying why they differ.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use pact_store::{Error, Hasher, IoContext, Result, Sha256};
use serde::Serialize;

/// Small enough to stay in the processor's cache between the read and the hash.
const BUFFER: usize = 128 * 1024;
/// Two unrelated hashes are about 55 edits apart, so one this near was copied from the other.
const TYPO_EDITS: usize = 24;

/// Why a given hash is not the true one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mismatch {
    /// It is too short.
    CutOff,
    /// It is too long, is not hex, or is the true one with a slip.
    Mistyped,
    /// It is that of the same text with other line endings.
    LineEndings,
    /// It is that of other bytes.
    Changed,
}

/// The hash in `typed`, in lower case. It may be bare, follow `sha256:`, or be a line as
/// `sha256sum` prints it, with or without `--tag`.
pub fn bare(typed: &str) -> String {
    let line = typed.trim_start_matches('\u{feff}').trim().trim_start_matches('\\').to_lowercase();
    let hash = match line.rsplit_once(')') {
        Some((tag, hash)) if tag.starts_with("sha2") => hash.trim_start_matches([' ', '=']),
        _ => line.strip_prefix("sha256:").unwrap_or(&line),
    };
    hash.split_whitespace().next().unwrap_or_default().into()
}

/// The fault of `given` itself, if it is malformed or a bad copy of `actual`.
pub(crate) fn slip(given: &str, actual: Sha256) -> Option<(Mismatch, Error)> {
    let actual = actual.to_string();
    let length = given.chars().count();
    let at = given.chars().zip(actual.chars()).take_while(|(a, b)| a == b).count() + 1;
    let (mismatch, fault) = if let Some(c) = given.chars().find(|c| !c.is_ascii_hexdigit()) {
        (Mismatch::Mistyped, format!("is mistyped or shortened: {c:?} is not a hex digit"))
    } else if length < 64 {
        (Mismatch::CutOff, format!("is cut off: it has {length} characters, and a SHA-256 has 64"))
    } else if length > 64 {
        (Mismatch::Mistyped, format!("is mistyped: it has {length} characters, and a SHA-256 has 64"))
    } else if given != actual && strsim::levenshtein(given, &actual) <= TYPO_EDITS {
        (
            Mismatch::Mistyped,
            format!("is mistyped: it is nearly the true one, and first differs at character {at}"),
        )
    } else {
        return None;
    };
    let next_step = "copy the whole hash from the tool that printed it; never retype one";
    Some((mismatch, Error::refused(format_args!("the given hash {fault}"), next_step)))
}

/// A file's hash beside a given one.
#[derive(Clone, Debug, Serialize)]
pub struct FileCheck {
    /// The file's hash.
    pub sha256: Sha256,
    /// How many bytes were hashed.
    pub bytes: u64,
    /// The given hash.
    pub given: String,
    /// Why they differ, if they do.
    pub mismatch: Option<Mismatch>,
    /// The same, with the next step.
    #[serde(skip)]
    pub failure: Option<Error>,
}

/// Hashes the bytes of the file at `path`, in constant memory, and compares that with `typed`.
pub fn check_file(path: &Path, typed: &str) -> Result<FileCheck> {
    let mut hasher = Hasher::default();
    let read = |file| io::copy(&mut BufReader::with_capacity(BUFFER, file), &mut hasher);
    let bytes = File::open(path).and_then(read).cannot("read", path)?;
    let (sha256, given) = (hasher.finish(), bare(typed));
    let fault = match slip(&given, sha256) {
        None if given != sha256.to_string() => Some(explain(path, given.parse()?)?),
        slip => slip,
    };
    let (mismatch, failure) = fault.unzip();
    Ok(FileCheck { sha256, bytes, given, mismatch, failure })
}

fn explain(path: &Path, given: Sha256) -> Result<(Mismatch, Error)> {
    // A pipe cannot be read twice.
    let others = path.is_file().then(|| File::open(path).and_then(with_each_line_ending));
    let others = others.transpose().cannot("read", path)?;
    Ok(match others.into_iter().flatten().zip(["LF", "CRLF"]).find(|(hash, _)| *hash == given) {
        Some((_, ending)) => (
            Mismatch::LineEndings,
            Error::refused(
                format_args!(
                    "only the line endings differ: the given hash is that of this text with {ending}"
                ),
                format_args!("convert the file to {ending}, or copy it again in a way that keeps its bytes"),
            ),
        ),
        None => (
            Mismatch::Changed,
            Error::refused(
                "the file has changed, or the given hash is another file's",
                "get the file again, or ask for the hash of this version",
            ),
        ),
    })
}

/// The hashes that the text would have with every line ending in LF, and in CRLF.
pub(crate) fn with_each_line_ending(text: impl Read) -> io::Result<[Sha256; 2]> {
    let mut text = BufReader::with_capacity(BUFFER, text);
    let (mut lf, mut crlf) = (Hasher::default(), Hasher::default());
    let mut line = Vec::new();
    loop {
        let ended = text.by_ref().take(BUFFER as u64).read_until(b'\n', &mut line)? == 0;
        let complete = line.pop_if(|byte| *byte == b'\n').is_some();
        // A CR at the end of a piece may be the first half of a line ending.
        let held = line.pop_if(|byte| !ended && *byte == b'\r');
        for (hasher, ending) in [(&mut lf, "\n"), (&mut crlf, "\r\n")] {
            hasher.write_all(&line)?;
            hasher.write_all(if complete { ending.as_bytes() } else { b"" })?;
        }
        if ended {
            return Ok([lf.finish(), crlf.finish()]);
        }
        line.clear();
        line.extend(held.filter(|_| !complete));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 48, ..ProptestConfig::default() })]

        #[test]
        fn line_endings_convert_across_the_buffers_edge(short in 0..4usize, tail in "[a\r\n]{0,8}") {
            let text = "x".repeat(BUFFER - short) + &tail;
            let lf = text.replace("\r\n", "\n");
            let expected = [Sha256::of(&lf), Sha256::of(lf.replace('\n', "\r\n"))];
            prop_assert_eq!(with_each_line_ending(text.as_bytes()).unwrap(), expected);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_slip_is_told_from_another_hash(seed in 0..u64::MAX, at in 0..64usize) {
            let actual = Sha256::of(seed.to_le_bytes());
            let kind = |given: &str| slip(given, actual).map(|(mismatch, _)| mismatch);
            let mut given = actual.to_string();
            let dropped = given.remove(at);
            prop_assert_eq!(kind(&given), Some(Mismatch::CutOff));
            given.insert(at, if dropped == '0' { '1' } else { '0' });
            prop_assert_eq!(kind(&given), Some(Mismatch::Mistyped));
            prop_assert_eq!(kind(&Sha256::of(given).to_string()), None);
        }
    }
}
