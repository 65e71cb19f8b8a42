//! SHA-256, the only hash that Pact shows.

use std::str::FromStr;
use std::{fmt, io};

use sha2::Digest;

use crate::Error;

/// A SHA-256 digest, shown as 64 lower-case hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sha256([u8; 32]);

crate::stored_as_text!(Sha256);

impl Sha256 {
    /// The digest of `bytes`.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(sha2::Sha256::digest(bytes).into())
    }

    /// The digest's bytes.
    pub fn bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl fmt::Display for Sha256 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for Sha256 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Sha256 {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes).map_err(|_| {
            let fault = match text.chars().find(|c| !c.is_ascii_hexdigit()) {
                Some(c) => format!("holds {c:?}, which is not a hex digit"),
                None => format!("has {} characters, and a SHA-256 has 64", text.len()),
            };
            Error::refused(
                format_args!("the hash {fault}"),
                "copy the whole hash from the tool that printed it",
            )
        })?;
        Ok(Self(bytes))
    }
}

/// Hashes whatever is written to it, in constant memory.
#[derive(Default)]
pub struct Hasher(sha2::Sha256);

impl Hasher {
    /// The digest of all that was written.
    pub fn finish(self) -> Sha256 {
        Sha256(self.0.finalize().into())
    }
}

impl io::Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
