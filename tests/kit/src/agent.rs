use std::ffi::OsStr;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use crate::{Checkout, Reply, Run, program};

static CALLS: AtomicU32 = AtomicU32::new(0);

/// A scripted agent, which sends the hook the events that its harness would.
#[derive(Clone)]
pub struct Agent<'a> {
    checkout: &'a Checkout,
    harness: &'static str,
    session: String,
    subagent: Option<String>,
    model: &'static str,
    pid: Option<u32>,
}

/// A tool call whose pre event has been sent.
pub struct Call<'a> {
    agent: Agent<'a>,
    fields: Value,
    /// The hook's answer to the pre event.
    pub reply: Reply,
}

impl<'a> Agent<'a> {
    pub(crate) fn new(checkout: &'a Checkout, harness: &'static str, session: &str) -> Self {
        let model = if harness == "claude" { "claude-opus-5-6" } else { "gpt-5.5" };
        Self { checkout, harness, session: session.into(), subagent: None, model, pid: None }
    }

    /// A subagent of this session.
    pub fn subagent(&self, id: &str) -> Self {
        Self { subagent: Some(id.into()), ..self.clone() }
    }

    /// The same session, running another model.
    pub fn with_model(self, model: &'static str) -> Self {
        Self { model, ..self }
    }

    /// The same Claude session, living in the process `pid`.
    pub fn with_pid(self, pid: u32) -> Self {
        Self { pid: Some(pid), ..self }
    }

    /// The payload of the event `name`, with `fields` beside the common ones.
    pub fn payload(&self, name: &str, fields: Value) -> Value {
        let mut payload = json!({
            "session_id": self.session, "cwd": self.checkout.root(), "hook_event_name": name, "model": self.model,
            "transcript_path": self.checkout.home().join(format!("{}.jsonl", self.session)),
        });
        if let Some(id) = &self.subagent {
            payload["agent_id"] = json!(id);
            payload["agent_type"] = json!("general-purpose");
        }
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        payload
    }

    /// The hook's command, as this harness starts it.
    pub fn hook(&self) -> Command {
        let mut command = self.checkout.command(program("pact-hook"));
        command.arg(self.harness).envs(self.pid.map(|pid| ("CLAUDE_PID", pid.to_string())));
        command
    }

    /// Sends the hook these bytes.
    pub fn send(&self, bytes: impl Into<Vec<u8>>) -> Reply {
        Reply(assert_cmd::Command::from_std(self.hook()).write_stdin(bytes).output().unwrap().into())
    }

    /// Sends the event `name`.
    pub fn event(&self, name: &str, fields: Value) -> Reply {
        self.send(self.payload(name, fields).to_string())
    }

    /// Starts the session.
    #[track_caller]
    pub fn start(self) -> Self {
        self.event("SessionStart", json!({"source": "startup"})).passed();
        self
    }

    /// Ends the turn.
    pub fn stop(&self) -> Reply {
        let name = if self.subagent.is_some() { "SubagentStop" } else { "Stop" };
        self.event(name, json!({"stop_hook_active": false}))
    }

    /// Ends the session.
    #[track_caller]
    pub fn end(&self) {
        self.event("SessionEnd", json!({"reason": "other"})).passed();
    }

    /// Sends a call's pre event.
    pub fn pre(&self, tool: &str, input: Value) -> Call<'a> {
        let id = format!("call_{}", CALLS.fetch_add(1, Ordering::Relaxed));
        let fields = json!({"tool_name": tool, "tool_input": input, "tool_use_id": id});
        Call { agent: self.clone(), reply: self.event("PreToolUse", fields.clone()), fields }
    }

    /// Sends the pre event of writing a whole file with the harness's own file tool.
    pub fn pre_write(&self, path: &str) -> Call<'a> {
        match self.harness {
            "claude" => self.pre("Write", json!({"file_path": self.checkout.path(path), "content": "x"})),
            _ => self.patch(&format!("*** Add File: {path}\n+x")),
        }
    }

    /// Sends the pre event of changing part of a file.
    pub fn pre_edit(&self, path: &str) -> Call<'a> {
        match self.harness {
            "claude" => self.pre(
                "Edit",
                json!({"file_path": self.checkout.path(path), "old_string": "x", "new_string": "y"}),
            ),
            _ => self.patch(&format!("*** Update File: {path}\n@@\n-x\n+y")),
        }
    }

    /// Sends the pre event of an `apply_patch` with these hunks.
    pub fn patch(&self, hunks: &str) -> Call<'a> {
        self.pre("apply_patch", json!({"command": format!("*** Begin Patch\n{hunks}\n*** End Patch\n")}))
    }

    /// Sends the pre event of a shell command.
    pub fn pre_bash(&self, command: &str) -> Call<'a> {
        self.pre("Bash", json!({"command": command}))
    }

    /// Edits or creates a file between the two events, which must both pass.
    #[track_caller]
    pub fn write(&self, path: &str, text: &str) -> Reply {
        let call = if self.checkout.path(path).exists() { self.pre_edit(path) } else { self.pre_write(path) };
        call.reply.passed();
        self.checkout.write(path, text);
        call.post()
    }

    /// Runs a shell command between the two events, which must both pass.
    #[track_caller]
    pub fn bash(&self, command: &str) -> (Run, Reply) {
        let call = self.pre_bash(command);
        call.reply.passed();
        let run = Run::of(self.command("bash").args(["-c", command]));
        (run, call.post())
    }

    /// A command with the variable that this harness gives its shell.
    pub fn command(&self, name: impl AsRef<OsStr>) -> Command {
        let mut command = self.checkout.command(name);
        match self.harness {
            "claude" => command.env("CLAUDE_CODE_SESSION_ID", &self.session),
            _ => command.env("CODEX_THREAD_ID", self.subagent.as_ref().unwrap_or(&self.session)),
        };
        command
    }

    /// Runs `pact` in the agent's shell, with no hook events. Use [`Self::bash`] for a Claude
    /// subagent, which only the hook can tell from its parent.
    pub fn pact(&self, args: &[&str]) -> Run {
        Run::of(self.command(program("pact")).args(args))
    }
}

impl Call<'_> {
    /// Sends the post event, which must pass.
    #[track_caller]
    pub fn post(&self) -> Reply {
        self.post_with("PostToolUse", json!({"tool_response": {}}))
    }

    /// Sends the event `name` about this call, with `fields` added. It must pass.
    #[track_caller]
    pub fn post_with(&self, name: &str, mut fields: Value) -> Reply {
        fields.as_object_mut().unwrap().extend(self.fields.as_object().unwrap().clone());
        let reply = self.agent.event(name, fields);
        reply.passed();
        reply
    }
}
