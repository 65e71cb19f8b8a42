//! Reading what others wrote, up to a limit.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// The error for input of more than `limit` bytes.
pub fn too_large(limit: u64) -> io::Error {
    io::Error::new(ErrorKind::FileTooLarge, format!("it is larger than the limit of {} MB", limit >> 20))
}

/// The file's bytes, unless it has more than `limit`.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    // A pipe or a device has no length.
    if file.metadata()?.len() > limit || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large(limit));
    }
    Ok(bytes)
}

/// The text of a settings file, of a harness or of a tool.
pub fn settings(path: &Path) -> io::Result<String> {
    io::read_to_string(read(path, 16 << 20)?.as_slice())
}
