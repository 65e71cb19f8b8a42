//! The scratch repository, and agents that send the hook what their harnesses would.

use std::cell::Cell;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use pact_store::{Error, Harness, IoContext, Result, Traces};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A scratch folder that holds the repository and all that its programs write.
pub struct Stage {
    folder: TempDir,
    programs: PathBuf,
    calls: Cell<u32>,
}

impl Stage {
    pub fn new() -> Result<Self> {
        let folder = tempfile::tempdir().cannot("write in", env::temp_dir())?;
        let own = env::current_exe().cannot("find", "pact")?;
        Ok(Self { folder, programs: own.with_file_name(""), calls: Cell::new(0) })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file of the repository, with no hook.
    pub fn put(&self, file: &str, text: &str) -> Result<()> {
        let path = self.path("repo").join(file);
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder).and_then(|()| fs::write(&path, text)).cannot("write", &path)
    }

    /// A command in the folder `place`, which knows nothing of the user's git or harness.
    pub fn command(&self, place: &str, words: &[&str]) -> Command {
        let mut command = match words[0] {
            "git" => Command::new("git"),
            own => Command::new(self.programs.join(own)),
        };
        for (name, _) in env::vars_os() {
            if ["GIT", "CLAUDE", "CODEX", "PRE_COMMIT", "PACT"]
                .iter()
                .any(|start| name.to_string_lossy().starts_with(start))
            {
                command.env_remove(name);
            }
        }
        for traces in Traces::ALL {
            command.env_remove(traces.variable);
        }
        for who in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{who}_NAME"), "Demo")
                .env(format!("GIT_{who}_EMAIL"), "demo@example.invalid");
        }
        command.env("GIT_CONFIG_GLOBAL", self.path("none")).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("TMPDIR", self.folder.path()).current_dir(self.path(place)).args(&words[1..]);
        command
    }

    /// Runs a command in `harness`'s shell, between the hook's two events.
    pub fn shell(&self, harness: Harness, words: &[&str], status: i32) -> Result<String> {
        let call = self.call("Bash", json!({"command": pact_verify::shell_words(words)}));
        self.event(harness, "PreToolUse", &call, 0)?;
        let identity = Traces::of(harness).map(|traces| (traces.variable, "demo"));
        let said = expect(self.command("repo", words).envs(identity), status)?;
        self.event(harness, "PostToolUse", &call, 0).map(|_| said)
    }

    /// Has Claude write a file.
    pub fn write(&self, file: &str, text: &str) -> Result<()> {
        let call = self.call("Write", json!({"file_path": self.path("repo").join(file), "content": text}));
        self.event(Harness::Claude, "PreToolUse", &call, 0)?;
        self.put(file, text)?;
        self.event(Harness::Claude, "PostToolUse", &call, 0).map(drop)
    }

    /// Has Codex try a call that the hook must deny, and gives the reason.
    pub fn denied(&self, tool: &str, command: &str) -> Result<String> {
        self.event(Harness::Codex, "PreToolUse", &self.call(tool, json!({"command": command})), 2)
    }

    fn call(&self, tool: &str, input: Value) -> Value {
        self.calls.set(self.calls.get() + 1);
        json!({"tool_name": tool, "tool_input": input, "tool_use_id": format!("call_{}", self.calls.get())})
    }

    fn event(&self, harness: Harness, name: &str, call: &Value, status: i32) -> Result<String> {
        let mut payload = call.clone();
        payload["hook_event_name"] = json!(name);
        payload["session_id"] = json!("demo");
        payload["cwd"] = json!(self.path("repo"));
        let input = tempfile::tempfile_in(&self.folder).and_then(|mut file| {
            write!(file, "{payload}")?;
            file.rewind().map(|()| file)
        });
        let mut hook = self.command("repo", &["pact-hook", &harness.to_string()]);
        expect(hook.stdin(input.cannot("write in", &self.folder)?), status)
    }
}

/// Runs `command`, which must exit with `status`, and gives its result or its refusal.
pub fn expect(command: &mut Command, status: i32) -> Result<String> {
    let output = command.output().cannot("run", command.get_program())?;
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if output.status.code() == Some(status) {
        return Ok(if status == 0 { out } else { err }.into());
    }
    let (program, arguments) = (command.get_program().display(), Vec::from_iter(command.get_args()));
    Err(Error::undecided(
        format_args!("the demo expected exit {status} of {program} {arguments:?}, and got:\n{out}{err}"),
        "mend what it reports, and run `pact demo` again",
    ))
}
