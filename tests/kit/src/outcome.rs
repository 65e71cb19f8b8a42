use std::process::{Command, Output};

use serde_json::Value;

/// A finished program.
#[derive(Clone, Debug)]
pub struct Run {
    /// Its exit status, unless a signal ended it.
    pub code: Option<i32>,
    /// What it printed.
    pub stdout: String,
    /// Its diagnostics.
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Run {
    /// Runs `command` to its end.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    /// Asserts the exit status, and that the output holds `text`.
    #[track_caller]
    pub fn exits(self, code: i32, text: &str) -> Self {
        let said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(
            self.code == Some(code) && said,
            "expected exit {code} and {text:?}, got {:?}\n{}{}",
            self.code,
            self.stdout,
            self.stderr
        );
        self
    }

    /// Asserts success.
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0, "")
    }

    /// Asserts a refusal that says `text`.
    #[track_caller]
    pub fn refused(self, text: &str) -> Self {
        self.exits(1, text)
    }

    /// The output, as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// The hook's answer to one event.
#[derive(Clone, Debug)]
pub struct Reply(pub Run);

impl Reply {
    /// Asserts a pass: exit 0, and no "allow" that would skip the user's permission prompt.
    #[track_caller]
    pub fn passed(&self) -> &Self {
        assert!(
            self.0.code == Some(0) && !self.0.stdout.contains("permissionDecision"),
            "expected a pass: {:#?}",
            self.0
        );
        self
    }

    /// Asserts a denial whose reason holds `text`.
    #[track_caller]
    pub fn denied(&self, text: &str) -> &Self {
        assert!(
            self.0.code == Some(2) && self.0.stderr.contains(text),
            "expected a denial with {text:?}: {:#?}",
            self.0
        );
        self
    }

    /// What the model is told beside the decision.
    #[track_caller]
    pub fn context(&self) -> String {
        if self.0.stdout.is_empty() {
            return String::new();
        }
        self.0.json()["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().into()
    }

    /// Asserts that the model is told `text`.
    #[track_caller]
    pub fn tells(&self, text: &str) -> &Self {
        assert!(self.context().contains(text), "expected to be told {text:?}: {:#?}", self.0);
        self
    }
}
