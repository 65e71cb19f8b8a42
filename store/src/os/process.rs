//! Proof that a process has ended, from Linux's `/proc`. Where there is no `/proc` no process is
//! recorded, and leases end by their time.

use std::path::PathBuf;
use std::str::FromStr;
use std::{fmt, fs, io};

/// One run of one program: a pid alone is reused, and means nothing in another namespace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Process {
    pid: u32,
    started: u64,
    place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Place {
    host: String,
    boot: String,
    namespace: String,
}

/// The fields of `/proc/PID/stat` that matter here. See proc_pid_stat(5).
struct Stat {
    program: String,
    zombie: bool,
    parent: u32,
    started: u64,
}

impl Process {
    /// The running process with this pid.
    pub fn of(pid: u32) -> Option<Self> {
        Some(Self { pid, started: Stat::of(pid).ok()?.started, place: Place::here()? })
    }

    /// This process's parent or grandparent, if its program's name starts with `program`.
    /// A harness starts its hooks directly or through one shell.
    pub fn parent_named(program: &str) -> Option<Self> {
        let parent = |pid: &u32| Some(Stat::of(*pid).ok()?.parent);
        let mut ancestors = std::iter::successors(Some(std::process::id()), parent).skip(1).take(2);
        Self::of(ancestors.find(|pid| Stat::of(*pid).is_ok_and(|stat| stat.program.starts_with(program)))?)
    }

    /// The program that it runs, even if that file has since been replaced.
    pub fn program(&self) -> Option<PathBuf> {
        (Self::of(self.pid).as_ref() == Some(self)).then(|| format!("/proc/{}/exe", self.pid).into())
    }

    /// Whether the process has certainly ended. From another namespace or host, nothing is certain.
    pub fn is_dead(&self) -> bool {
        match Place::here() {
            Some(here) if here == self.place => match Stat::of(self.pid) {
                Ok(stat) => stat.zombie || stat.started != self.started,
                Err(error) => error.kind() == io::ErrorKind::NotFound,
            },
            Some(here) => here.host == self.place.host && here.boot != self.place.boot,
            None => false,
        }
    }
}

impl Place {
    fn here() -> Option<Self> {
        // A sandbox may have its own pid namespace and still show the outer `/proc`.
        if fs::read_link("/proc/self").ok()?.to_str()? != std::process::id().to_string() {
            return None;
        }
        let kernel =
            |name| Some(fs::read_to_string(format!("/proc/sys/kernel/{name}")).ok()?.trim().to_owned());
        let namespace = fs::read_link("/proc/self/ns/pid").ok()?.to_str()?.into();
        Some(Self { host: kernel("hostname")?, boot: kernel("random/boot_id")?, namespace })
    }
}

impl Stat {
    fn of(pid: u32) -> io::Result<Self> {
        let text = fs::read_to_string(format!("/proc/{pid}/stat"))?;
        let read = || {
            let (program, rest) = text.split_once('(')?.1.rsplit_once(") ")?;
            let fields: Vec<_> = rest.split(' ').collect();
            Some(Self {
                program: program.into(),
                zombie: *fields.first()? == "Z",
                parent: fields.get(1)?.parse().ok()?,
                started: fields.get(19)?.parse().ok()?,
            })
        };
        read().ok_or_else(|| io::ErrorKind::InvalidData.into())
    }
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Place { host, boot, namespace } = &self.place;
        write!(f, "{} {} {boot} {namespace} {host}", self.pid, self.started)
    }
}

impl FromStr for Process {
    type Err = io::Error;

    fn from_str(text: &str) -> io::Result<Self> {
        let mut fields = text.splitn(5, ' ');
        let mut read = || {
            let (pid, started) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
            let place = Place {
                boot: fields.next()?.into(),
                namespace: fields.next()?.into(),
                host: fields.next()?.into(),
            };
            Some(Self { pid, started, place })
        };
        read().ok_or_else(|| io::ErrorKind::InvalidData.into())
    }
}

crate::stored_as_text!(Process);

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn only_proof_counts_as_death() {
        let me = Process::of(std::process::id()).unwrap();
        assert_eq!(me.to_string().parse::<Process>().unwrap(), me);
        assert!(!me.is_dead());

        let earlier_owner_of_my_pid = Process { started: me.started - 1, ..me.clone() };
        assert!(earlier_owner_of_my_pid.is_dead());

        let mut in_another_namespace = earlier_owner_of_my_pid;
        in_another_namespace.place.namespace = "pid:[1]".into();
        assert!(!in_another_namespace.is_dead());

        let mut before_a_reboot = me;
        before_a_reboot.place.boot = "another".into();
        assert!(before_a_reboot.is_dead());
    }
}
