//! The runs see the commit and the artifact, and leave nothing behind.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use pact_testkit::projects::{BUGGY, FAKE_TEST, FIXED, REAL_TEST, needing, python};
use pact_testkit::{Checkout, Run};

use crate::paths;

/// Every file but the store's, with its bytes and time.
fn snapshot(folder: &Path, files: &mut BTreeMap<PathBuf, (Vec<u8>, SystemTime)>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_file() {
            files.insert(
                path.clone(),
                (fs::read(&path).unwrap(), path.metadata().unwrap().modified().unwrap()),
            );
        } else if !path.ends_with(".git/pact") {
            snapshot(&path, files);
        }
    }
}

#[test]
fn proposing_changes_nothing_and_sees_nobody_elses_edits() {
    let Some(repo) = python(&[("conftest.py", ""), ("notes.txt", "1")]) else { return };
    let (claude, codex) = (repo.claude("1"), repo.codex("2"));
    repo.write("notes.txt", "stashed");
    repo.git(&["stash", "-q"]);
    repo.write("notes.txt", "staged");
    repo.git(&["add", "notes.txt"]);
    claude.fix_calc();
    Run::of(&mut repo.command("pytest")).ok();
    codex.write("conftest.py", "this is not Python\n");

    let (mut before, mut after) = Default::default();
    snapshot(repo.root(), &mut before);
    assert_eq!(paths(&claude.proposes(&["fix"], "red")), ["calc.py", "tests/test_calc.py"]);
    snapshot(repo.root(), &mut after);
    assert!(before.keys().any(|path| path.extension() == Some("pyc".as_ref())));
    assert_eq!(before, after);
}

#[test]
fn an_editable_install_does_not_lead_to_the_live_code() {
    let files = [("lib/calc.py", BUGGY), ("pyproject.toml", ""), (".gitignore", ".venv/\n")];
    let Some(repo) = needing("pytest", &files) else { return };
    Run::of(repo.command("python3").args(["-m", "venv", "--without-pip", ".venv"])).ok();
    let ask = |python: &str, code| Run::of(repo.command(python).args(["-c", code])).ok().stdout;
    let python = repo.path(".venv/bin/python");
    let site = ask(python.to_str().unwrap(), "import site; print(site.getsitepackages()[0], end='')");
    let pytest = ask("python3", "import os, pytest; print(os.path.dirname(pytest.__path__[0]))");
    fs::write(Path::new(&site).join("calc.pth"), format!("{pytest}{}\n", repo.path("lib").display()))
        .unwrap();

    let claude = repo.claude("1");
    claude.write("lib/calc.py", FIXED);
    claude.write("tests/test_calc.py", REAL_TEST);
    claude.proposes(&["fix", "--", ".venv/bin/python", "-m", "pytest"], "red");
}

#[test]
fn policy_brings_in_ignored_files_and_a_setup_command() {
    let policy = "[tests]\nlink = ['data']\nsetup = ['cp', 'data/one', 'made']\nfiles = ['checks/']\n";
    let Some(repo) = python(&[(".pact/policy.toml", policy), (".gitignore", "data/\n")]) else { return };
    repo.write("data/one", "1");
    let claude = repo.claude("1");
    claude.write("calc.py", FIXED);
    claude.write("checks/sums.py", &REAL_TEST.replace("2, 1", "2, int(open('made').read())"));
    claude.proposes(&["fix"], "red");
}

#[test]
fn what_one_run_leaves_is_gone_before_the_next() {
    let Some(repo) = python(&[("data.txt", "")]) else { return };
    let claude = repo.claude("1");
    claude.write("calc.py", FIXED);
    let litter = "    assert not os.path.exists('left') and not open('data.txt').read()\n    \
                  open('left', 'w'); open('data.txt', 'w').write('x')\n";
    claude.write("tests/test_calc.py", &format!("import os\n{FAKE_TEST}{litter}"));
    claude.proposes(&["fix"], "fake");
}

#[test]
fn a_warm_tree_follows_a_new_commit() {
    let Some(repo) = python(&[]) else { return };
    let claude = repo.claude("1");
    claude.fix_calc();
    claude.proposes(&["fix"], "red");
    repo.commit_all("Fix");
    claude.write("tests/test_more.py", REAL_TEST);
    claude.proposes(&["more"], "fake");
}

#[test]
fn a_record_holds_no_path_of_this_machine_and_no_secret() {
    let Some(repo) = python(&[]) else { return };
    let claude = repo.claude("1");
    claude.write("calc.py", FIXED);
    let test =
        REAL_TEST.replace("== 3", "== 3, os.environ['API_TOKEN'] + os.environ['HOME'] + '/x' + __file__");
    claude.write("tests/test_calc.py", &format!("import os\n{test}"));
    let mut propose = claude.command("pact");
    propose.args(["propose", "fix", "--", "env", "DB_PASSWORD=hunter2", "pytest"]).arg(repo.path("tests"));
    let shown = Run::of(propose.env("API_TOKEN", "sesame-sesame")).exits(0, "[hidden]~/x").stdout;
    repo.codex("2").accept("fix").ok();
    let record = repo.read(claude.pact(&["record", "fix"]).ok().stdout.trim());
    for private in ["sesame", "hunter2", repo.home().parent().unwrap().to_str().unwrap(), "pact-runs"] {
        assert!(!record.contains(private) && !shown.contains(private), "{private} in {record}{shown}");
    }
}

/// A project whose test starts a process outside its group, says where both are, and hangs.
fn hanging(policy: &str) -> Checkout {
    let repo = Checkout::with(&[("a", "1"), (".pact/policy.toml", policy)]);
    let (report, done) = (repo.outside("report"), repo.outside("done"));
    let script =
        format!("setsid sleep 600 &\necho $! $$ $PWD > {report:?}; mv {report:?} {done:?}\nexec sleep 600\n");
    repo.claude("1").write("tests/hang.sh", &script);
    repo
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "never happened: {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

fn assert_nothing_is_left(repo: &Checkout) {
    let report = fs::read_to_string(repo.outside("done")).unwrap();
    let [stray, test, tree] = report.trim().splitn(3, ' ').collect::<Vec<_>>()[..] else {
        panic!("{report}")
    };
    for pid in [stray, test] {
        eventually("the process ends", || {
            fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default().is_empty()
        });
    }
    assert!(!Path::new(tree).exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_timeout_leaves_no_process_and_no_tree() {
    let repo = hanging("tests.timeout = '5s'\n");
    let refused = repo.claude("1").proposes(&["hang", "--", "sh", "tests/hang.sh"], "inconclusive");
    assert!(refused["receipt"]["reason"].as_str().unwrap().contains("timed out"));
    assert_nothing_is_left(&repo);
}

#[test]
#[cfg(target_os = "linux")]
fn ctrl_c_leaves_no_process_and_no_tree() {
    let repo = hanging("");
    let mut propose = repo.claude("1").command("pact");
    let propose = propose
        .args(["propose", "hang", "--", "sh", "tests/hang.sh"])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("the test starts", || repo.outside("done").exists());
    Run::of(repo.command("sh").args(["-c", &format!("kill -INT {}", propose.id())])).ok();
    Run::from(propose.wait_with_output().unwrap()).exits(3, "run 1/3, the new code").exits(3, "interrupted");
    assert_nothing_is_left(&repo);
}
