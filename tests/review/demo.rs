//! `pact demo`.

use std::fs;

use pact_testkit::{Checkout, Run};

#[test]
fn the_demo_runs_from_collision_to_gate_and_leaves_nothing() {
    let folder = Checkout::empty_folder();
    let mut demo = folder.claude("around it").command("pact");
    let shown = Run::of(demo.arg("demo").env("TMPDIR", folder.root())).ok().stdout;
    let mut rest = shown.as_str();
    for step in [
        "apply_patch",
        "claude",
        "refused as fake",
        "tests: cargo red",
        "own work",
        "ACCEPT",
        "gate passed: 2",
    ] {
        rest = rest.split_once(step).unwrap_or_else(|| panic!("no {step} in:\n{shown}")).1;
    }
    assert_eq!(fs::read_dir(folder.root()).unwrap().count(), 0);
}

#[test]
#[cfg(unix)]
fn the_demo_needs_no_rust() {
    let folder = Checkout::empty_folder();
    Run::of(folder.command("sh").args(["-c", "ln -s \"$(command -v git)\" \"$(command -v sh)\" ."])).ok();
    let mut demo = folder.command(pact_testkit::program("pact"));
    Run::of(demo.arg("demo").env("PATH", folder.root()))
        .exits(0, "tests: sh exit-only")
        .exits(0, "gate passed");
}
