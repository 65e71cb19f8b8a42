mod stage;

use std::fmt;
use std::process::Command;

use pact_store::Harness::{self, Claude, Codex};
use pact_store::Result;
use pact_verify::shell_words;
use serde::Serialize;

use self::stage::{Stage, expect};
use crate::context::Context;
use crate::output::{self, Report};

#[derive(clap::Args)]
#[command(after_help = "It needs no account and no network.\n\nExample:\n  pact demo")]
pub struct Demo {}

/// A project whose `add` subtracts. Its test has `CASE` and `SUM` to fill in.
struct Project {
    files: &'static [(&'static str, &'static str)],
    code: (&'static str, &'static str),
    test: (&'static str, &'static str),
}

const RUST: Project = Project {
    files: &[
        ("Cargo.toml", "[package]\nname = \"calc\"\nedition = \"2021\"\nversion = \"0.1.0\"\n[workspace]\n"),
        (".pact/policy.toml", ""),
    ],
    code: ("src/lib.rs", "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n"),
    test: ("tests/add.rs", "#[test]\nfn adds() {\n    assert_eq!(calc::add(2, CASE), SUM);\n}\n"),
};

/// For a Pact that was installed without Rust.
const SHELL: Project = Project {
    files: &[(
        ".pact/policy.toml",
        "[tests.suites.sh]\ncommand = [\"sh\", \"tests/add.sh\"]\npaths = [\"*.sh\"]\n",
    )],
    code: ("calc.sh", "add() { a=$1 b=$2; echo $((a - b)); }\n"),
    test: ("tests/add.sh", ". ./calc.sh\n[ \"$(add 2 CASE)\" = SUM ]\n"),
};

/// All that the demo showed.
#[derive(Serialize)]
pub struct Transcript {
    lines: Vec<String>,
    /// Whether each line is printed as it happens.
    #[serde(skip)]
    live: bool,
}

impl Demo {
    pub fn run(self, context: &Context) -> Result<Transcript> {
        let has_rust = Command::new("cargo").arg("--version").output().is_ok_and(|run| run.status.success());
        let project = if has_rust { RUST } else { SHELL };
        let stage = Stage::new()?;
        for (file, text) in project.files.iter().chain([&project.code]) {
            stage.put(file, text)?;
        }
        let git = |words: &[&str]| expect(&mut stage.command("repo", &[&["git"], words].concat()), 0);
        git(&["init"])?;
        git(&["add", "."])?;
        git(&["commit", "-m", "Start"])?;

        let mut shown = Transcript { lines: Vec::new(), live: !context.json };
        shown.collide(&stage, &project)?;
        shown.propose(&stage, &project)?;
        shown.review(&stage)?;

        shown.say("\n# CI checks a fresh clone.\nci$ pact gate --base HEAD~")?;
        git(&["clone", ".", "../clone"])?;
        shown.quote(&expect(&mut stage.command("clone", &["pact", "gate", "--base", "HEAD~"]), 0)?, &[""])?;
        Ok(shown)
    }
}

impl Transcript {
    fn collide(&mut self, stage: &Stage, Project { code: (file, buggy), .. }: &Project) -> Result<()> {
        self.say(&format!(
            "# Claude mends add(), and Codex reaches for the same file.\nclaude: Write {file}"
        ))?;
        stage.write(file, &buggy.replace("a - b", "a + b"))?;
        self.say(&format!("codex: apply_patch {file}"))?;
        let patch = format!("*** Begin Patch\n*** Update File: {file}\n@@\n+\n*** End Patch\n");
        self.quote(&stage.denied("apply_patch", &patch)?, &[""])?;
        stage.shell(Codex, &["pact", "join", "codex", "--role", "reviewer"], 0).map(drop)
    }

    fn propose(&mut self, stage: &Stage, Project { test: (file, test), .. }: &Project) -> Result<()> {
        for (comment, case, status) in
            [("A test that would pass anyway", 0, 1), ("A test that sees the bug", 1, 0)]
        {
            self.say(&format!("\n# {comment}: add(2, {case}) is {}.\nclaude: Write {file}", 2 + case))?;
            stage.write(
                file,
                &test.replace("CASE", &case.to_string()).replace("SUM", &(2 + case).to_string()),
            )?;
            self.run(stage, Claude, &["pact", "propose", "fix-add"], status, &["pact:", "grade:", "tests:"])?;
        }
        Ok(())
    }

    fn review(&mut self, stage: &Stage) -> Result<()> {
        self.say("\n# Only another vendor's agent can accept, and only the bytes that it hashed.")?;
        let checked = self.run(stage, Codex, &["verify-sha", "fix-add"], 0, &["OK"])?;
        let accept = ["pact", "accept", "fix-add", checked.split_whitespace().nth(1).unwrap_or_default()];
        self.run(stage, Claude, &accept, 1, &["pact:"])?;
        self.run(stage, Codex, &accept, 0, &["ACCEPT"])?;
        self.run(stage, Claude, &["pact", "commit", "-m", "Fix add"], 0, &[""]).map(drop)
    }

    /// Shows a command, and those lines of its output that start with one of `starts`.
    fn run(
        &mut self,
        stage: &Stage,
        who: Harness,
        words: &[&str],
        status: i32,
        starts: &[&str],
    ) -> Result<String> {
        self.say(&format!("{who}$ {}", shell_words(words)))?;
        let said = stage.shell(who, words, status)?;
        self.quote(&said, starts).map(|()| said)
    }

    fn quote(&mut self, said: &str, starts: &[&str]) -> Result<()> {
        let mut lines = said.lines().filter(|line| starts.iter().any(|start| line.starts_with(start)));
        lines.try_for_each(|line| self.say(&format!("  {line}")))
    }

    fn say(&mut self, text: &str) -> Result<()> {
        self.lines.extend(text.lines().map(String::from));
        if self.live { output::print(format!("{text}\n").as_bytes()) } else { Ok(()) }
    }
}

impl Report for Transcript {}

impl fmt::Display for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "\nTo use Pact in your own project, run `pact init --trust` there.")
    }
}
