use std::fs;
use std::process::Command;

use pact_testkit::{Checkout, Run, skipped};
use serde_json::json;

/// A checkout whose store is on a small file system of its own, with a lease and a finding in it.
struct SmallDisk(Checkout);

impl SmallDisk {
    fn new() -> Option<Self> {
        let repo = Checkout::small();
        let mounted = Command::new("mount")
            .args(["-t", "tmpfs", "-o", "size=2m", "small"])
            .arg(repo.path(".git/pact"))
            .output();
        if skipped("the right to mount a file system", mounted.is_ok_and(|output| output.status.success())) {
            return None;
        }
        repo.claude("a").write("src/a.py", "A = 2\n");
        repo.pact(&["journal", "add", "before", "the fault"]).ok();
        Some(Self(repo))
    }

    fn remount(&self, option: &str) {
        Run::of(self.0.command("mount").args(["-o", &format!("remount,{option}"), ".git/pact"])).ok();
    }

    /// While the fault lasts, writes are denied with `cure` and reads pass. After `mend`, all is as it was.
    fn assert_survives(&self, cure: &str, mend: impl FnOnce()) {
        let (repo, agent) = (&self.0, self.0.claude("b"));
        // A write-ahead log may have room for a few calls more.
        let mut replies = (0..100).map(|n| agent.pre_write(&format!("new{n}")).reply);
        replies.find(|reply| reply.0.code != Some(0)).unwrap().denied(cure);
        agent.pre_edit("src/a.py").reply.denied("");
        agent.pre("Read", json!({"file_path": repo.path("src/a.py")})).reply.passed();
        repo.pact(&["journal", "add", "during", &"the fault ".repeat(5_000)]).exits(3, cure);
        mend();
        agent.pre_edit("src/a.py").reply.denied("held by claude");
        repo.pact(&["journal", "add", "after", "the fault"]).exits(0, "finding 2");
        repo.pact(&["journal", "verify"]).ok();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = self.0.command("umount").args(["-l", ".git/pact"]).output();
    }
}

#[test]
fn a_full_disk_stops_writes_and_damages_nothing() {
    let Some(disk) = SmallDisk::new() else { return };
    let filler = disk.0.path(".git/pact/filler");
    fs::write(&filler, vec![0; 4 << 20]).unwrap_err();
    disk.assert_survives("free some disk space", || fs::remove_file(filler).unwrap());
}

#[test]
fn a_read_only_store_stops_writes_and_damages_nothing() {
    let Some(disk) = SmallDisk::new() else { return };
    disk.remount("ro");
    disk.assert_survives("writable", || disk.remount("rw"));
}
