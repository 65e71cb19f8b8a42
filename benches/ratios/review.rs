//! Proposals, `verify-sha` and the gate.

use std::fs::{self, File};
use std::io::Write;

use pact_store::Sha256;
use pact_testkit::projects::{BUGGY, FIXED, REAL_TEST, python};
use pact_testkit::{Checkout, Run};

use crate::measure::{self, compare, time};

/// Writes `count` files of 100 lines under `folder`, each with `edit` in one line.
fn fill(checkout: &Checkout, folder: &str, count: usize, edit: &str) {
    // So many objects would start a repack in the background, while the clock runs.
    checkout.git(&["config", "gc.auto", "0"]);
    for file in 0..count {
        let line =
            |line| format!("value_{line} = compute({file}, {line}){}\n", if line == 50 { edit } else { "" });
        checkout
            .write(&format!("{folder}/{}/{file}.txt", file / 100), (0..100).map(line).collect::<String>());
    }
}

/// A warm proposal in 10,000 files. The quickest test shows Pact's own share at its largest.
pub fn proposal() {
    let Some(checkout) = python(&[]) else { return };
    fill(&checkout, "data", 10_000, "");
    checkout.commit_all("Data");
    checkout.git(&["gc", "-q"]);
    let claude = checkout.claude("1");
    for (what, work) in
        [("one trivial test", ""), ("a test of one second", "    __import__('time').sleep(1)\n")]
    {
        claude.write("calc.py", FIXED);
        claude.write("tests/test_calc.py", &REAL_TEST.replace("    assert", &format!("{work}    assert")));
        claude.proposes(&["fix"], "red");
        let bare = |(code, status)| {
            checkout.write("calc.py", code);
            let mut pytest = checkout.command("pytest");
            pytest.arg("tests/test_calc.py").env("PYTHONPATH", ".").env("PYTHONDONTWRITEBYTECODE", "1");
            time(&mut pytest, "", status)
        };
        let three_runs = || [(FIXED, 0), (BUGGY, 1), (FIXED, 0)].into_iter().map(bare).sum();
        let ratio = compare(7, three_runs, |_| time(claude.command("pact").args(["propose", "fix"]), "", 0));
        ratio.print(&format!("propose, 10,000 files, {what}"), "three runs of pytest", Some(1.2));
    }
}

pub fn verify_sha() {
    let folder = Checkout::empty_folder();
    let mut file = File::create(folder.path("large")).unwrap();
    let block: Vec<u8> = (0..1_000_000u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    (0..1_000).for_each(|_| file.write_all(&block).unwrap());
    let line = Run::of(folder.command("sha256sum").arg("large")).ok().stdout;
    let mut verify = folder.command(pact_testkit::program("verify-sha"));
    verify.args(["large", &line[..64]]);
    let ratio =
        compare(3, || time(folder.command("sha256sum").arg("large"), "", 0), |_| time(&mut verify, "", 0));
    let cpu = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let has_instructions = cpu.split_whitespace().any(|flag| matches!(flag, "sha_ni" | "sha2"));
    ratio.print("verify-sha, 1 GB", "sha256sum", has_instructions.then_some(0.5));
    measure::print_peak_memory("verify-sha, 1 GB", &verify, "");
}

pub fn gate() {
    let checkout = Checkout::with(&[(".pact/policy.toml", "review_only = ['*']\n")]);
    fill(&checkout, "src", 1_000, "");
    for older in 0..10_000 {
        let name = Sha256::of(older.to_string());
        checkout.write(&format!(".pact/accepted/{name}.json"), format!("{{\"older\": \"{name}\"}}\n"));
    }
    checkout.commit_all("Base");
    fill(&checkout, "src", 1_000, " + 1");
    checkout.claude("1").proposes(&["all", "src"], "review-only");
    checkout.codex("2").accept("all").ok();
    checkout.pact(&["record", "all"]).ok();
    checkout.commit_all("Change");
    let clone = checkout.fresh_clone();
    let ratio = compare(
        31,
        || time(clone.command("git").args(["diff", "--stat", "HEAD~", "HEAD"]), "", 0),
        |_| time(clone.command("pact").args(["gate", "--base", "HEAD~"]), "", 0),
    );
    ratio.print("gate, 1,000 changed files, 10,000 older records", "git diff --stat", Some(2.0));
}
