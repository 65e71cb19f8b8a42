//! Telling a network file system from a local one.

use std::path::{Component, Path, Prefix};
use std::process::Command;

use super::programs::output_of;

const NETWORK: &[&str] = &[
    "9p",
    "afpfs",
    "afs",
    "ceph",
    "cifs",
    "davfs",
    "gcsfuse",
    "glusterfs",
    "gpfs",
    "lustre",
    "nfs",
    "nfs4",
    "rclone",
    "s3fs",
    "smb3",
    "smbfs",
    "sshfs",
    "vboxsf",
    "webdav",
];

/// The kind of file system that holds `path`, if it is a network's.
pub fn network_file_system(path: &Path) -> Option<String> {
    if let Some(Component::Prefix(prefix)) = path.components().next() {
        return matches!(prefix.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..)).then(|| "a share".into());
    }
    let table = output_of(Command::new("mount"))?;
    kind(&table, path).filter(|kind| NETWORK.contains(&kind.trim_start_matches("fuse."))).map(Into::into)
}

/// Linux lists `SOURCE on FOLDER type KIND (options)`, and the BSDs `SOURCE on FOLDER (KIND, options)`.
fn kind<'a>(table: &'a str, path: &Path) -> Option<&'a str> {
    let mounts = table.lines().filter_map(|line| {
        let (folder, options) = line.split_once(" on ")?.1.rsplit_once(" (")?;
        folder.rsplit_once(" type ").or(Some((folder, options.split([',', ')']).next()?)))
    });
    // Of two mounts on one folder the later counts, and that is the one that `max_by_key` gives.
    Some(mounts.filter(|(folder, _)| path.starts_with(folder)).max_by_key(|(folder, _)| folder.len())?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deepest_mount_above_a_path_decides() {
        let table = "/dev/sda1 on / type ext4 (rw)\nbox:/a on /mnt/my share type nfs4 (rw,hard)\n\
                     tmpfs on /mnt/my share/tmp type tmpfs (rw)\n//me@box/b on /Volumes/b (smbfs, nodev)\n";
        for (path, expected) in [
            ("/mnt/my shared", "ext4"),
            ("/mnt/my share/x", "nfs4"),
            ("/mnt/my share/tmp/x", "tmpfs"),
            ("/Volumes/b/x", "smbfs"),
        ] {
            assert_eq!(kind(table, Path::new(path)), Some(expected), "{path}");
        }
    }
}
