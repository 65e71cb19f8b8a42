//! The payload and reply that Claude Code and Codex have in common.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pact_store::{Error, Harness, IoContext, Result, Sha256};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Reply, context, reason};
use crate::event::{Action, Decision, Event, Habits, Moment, Outcome, ToolCall};

/// A tool's input and response stay unparsed here, since they can hold whole files.
#[derive(Deserialize)]
pub struct Payload<'a> {
    pub hook_event_name: String,
    session_id: String,
    cwd: Option<PathBuf>,
    transcript_path: Option<String>,
    model: Option<String>,
    /// Untyped, so that a change to its shape cannot make a payload unreadable.
    #[serde(default)]
    context_window: serde_json::Value,
    pub agent_id: Option<String>,
    pub agent_type: Option<String>,
    tool_name: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    pub tool_response: Option<&'a RawValue>,
    tool_use_id: Option<String>,
    parent_tool_use_id: Option<String>,
    duration_ms: Option<f64>,
    #[serde(default, borrow)]
    tool_calls: Vec<BatchCall<'a>>,
    source: Option<String>,
    reason: Option<String>,
    #[serde(borrow)]
    pub prompt: Option<&'a RawValue>,
    #[serde(default)]
    stop_hook_active: bool,
    #[serde(default)]
    background_tasks: Vec<IgnoredAny>,
    file_path: Option<PathBuf>,
    /// Only the harnesses that borrow Claude Code's hooks send one of these.
    #[serde(alias = "cursor_version")]
    pub timestamp: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct BatchCall<'a> {
    tool_name: String,
    #[serde(borrow)]
    tool_input: &'a RawValue,
    tool_use_id: String,
}

/// Says what the tool with this name does, given its input as JSON and the folder that it starts in.
pub type Classify = fn(&str, &str, &Path) -> Result<Action>;

/// Reads JSON from a harness.
pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json).map_err(broken)
}

/// The error for a payload that is not what its harness is known to send.
pub fn broken(cause: impl std::fmt::Display) -> Error {
    Error::undecided(
        format_args!("the hook's payload cannot be read: {cause}"),
        "try the call again; if it keeps failing, the human runs `pact doctor`",
    )
}

/// The command of a shell tool.
pub fn command(input: &str) -> Result<String> {
    #[derive(Deserialize)]
    struct Input {
        command: String,
    }
    parse::<Input>(input).map(|input| input.command)
}

impl Payload<'_> {
    /// One of the tool's arguments, or null.
    pub fn argument(&self, name: &str) -> Value {
        let arguments =
            self.tool_input.and_then(|input| parse::<HashMap<String, &RawValue>>(input.get()).ok());
        arguments.and_then(|arguments| parse(arguments.get(name)?.get()).ok()).unwrap_or_default()
    }

    /// Moves `cwd` to the folder that a call of the tool `shell` names in `argument`.
    pub fn start_in(&mut self, shell: &str, argument: &str) {
        if self.tool_name.as_deref() == Some(shell)
            && let Value::String(folder) = self.argument(argument)
        {
            self.cwd = Some(self.cwd.take().unwrap_or_default().join(folder));
        }
    }

    /// Like [`Self::into_event`], for a harness with other names for events. `names` pairs each
    /// of those with Claude Code's.
    pub fn into_renamed_event(
        mut self,
        names: &[(&str, &str)],
        harness: Harness,
        habits: Habits,
        classify: Classify,
    ) -> Result<Event> {
        let name = self.hook_event_name.clone();
        if let Some((_, claudes)) = names.iter().find(|(own, _)| *own == name) {
            self.hook_event_name = (*claudes).into();
        }
        Ok(Event { name, ..self.into_event(harness, habits, classify)? })
    }

    /// Where a harness gives calls no id, their content ties the two events of each together.
    fn call_id(&self) -> String {
        self.tool_use_id.clone().unwrap_or_else(|| {
            let (tool, input) = (self.tool_name.as_deref(), self.tool_input.map(RawValue::get));
            Sha256::of([tool, input].map(Option::unwrap_or_default).concat()).to_string()
        })
    }

    pub fn into_event(self, harness: Harness, habits: Habits, classify: Classify) -> Result<Event> {
        let cwd = self.cwd.as_deref().filter(|cwd| !cwd.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let cwd = std::path::absolute(cwd).cannot("find", "the current folder")?;
        Ok(Event {
            moment: self.moment(&cwd, classify)?,
            harness,
            habits,
            cwd,
            name: self.hook_event_name,
            session: self.session_id,
            subagent: self.agent_id,
            model: self.model,
            transcript: self.transcript_path,
            context_window: self.context_window["context_window_size"]
                .as_u64()
                .and_then(|size| size.try_into().ok()),
        })
    }

    fn moment(&self, cwd: &Path, classify: Classify) -> Result<Moment> {
        let call = |action| ToolCall {
            id: self.call_id(),
            tool: self.tool_name.clone().unwrap_or_default(),
            action,
            replaces: self.parent_tool_use_id.clone(),
        };
        let action = || {
            let tool = self.tool_name.as_deref().ok_or_else(|| broken("it names no tool"))?;
            classify(tool, self.tool_input.map_or("{}", RawValue::get), cwd)
        };
        Ok(match self.hook_event_name.as_str() {
            "PreToolUse" => Moment::Before(call(action()?)),
            name @ ("PostToolUse" | "PostToolUseFailure") => {
                let took = self.duration_ms.and_then(|millis| Duration::try_from_secs_f64(millis / 1e3).ok());
                let outcome = Outcome { failed: name != "PostToolUse", in_background: false, took };
                Moment::After(call(action().unwrap_or(Action::Read)), outcome)
            }
            // A batch also lists the calls that were rejected for their input.
            "PostToolBatch" => {
                Moment::BatchDone(Vec::from_iter(self.tool_calls.iter().map(|done| ToolCall {
                    id: done.tool_use_id.clone(),
                    tool: done.tool_name.clone(),
                    action: classify(&done.tool_name, done.tool_input.get(), cwd).unwrap_or(Action::Read),
                    replaces: None,
                })))
            }
            "SessionStart" => Moment::SessionStart { cleared: self.source.as_deref() == Some("clear") },
            "SessionEnd" => Moment::SessionEnd { clearing: self.reason.as_deref() == Some("clear") },
            "UserPromptSubmit" => Moment::Prompt { finished: None },
            "Stop" => Moment::Stop {
                background: !self.background_tasks.is_empty(),
                resumable: !self.stop_hook_active,
            },
            "Interrupt" => Moment::Stop { background: false, resumable: false },
            "SubagentStop" if self.agent_id.is_some() => Moment::SubagentStop,
            "FileChanged" => self.file_path.clone().map_or(Moment::Ignored, Moment::FileChanged),
            "ConfigChange" => {
                self.file_path.as_ref().map_or(Moment::Other, |file| Moment::SettingsChange(cwd.join(file)))
            }
            _ => Moment::Other,
        })
    }
}

/// A pass never says "allow", which would skip the user's permission prompt. Codex runs the tool
/// if a denial has any field that it does not know.
pub fn reply(event: Option<&Event>, decision: &Decision) -> Reply {
    let name = event.map_or("PreToolUse", |event| &event.name);
    let print = |value: Value| Reply { stdout: value.to_string(), ..Reply::default() };
    match decision {
        Decision::Pass(notes) if notes.is_empty() => Reply::default(),
        Decision::Pass(notes) if event.is_some_and(Event::reaches_model) => {
            print(json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context(notes)}}))
        }
        Decision::Pass(notes) => Reply { stderr: context(notes), ..Reply::default() },
        Decision::Resume(notes) => print(json!({"decision": "block", "reason": context(notes)})),
        Decision::Deny(error) => {
            let stderr = reason(error);
            let denial = json!({"hookEventName": name, "permissionDecision": "deny", "permissionDecisionReason": stderr});
            let stdout = if name == "PreToolUse" {
                json!({"hookSpecificOutput": denial}).to_string()
            } else {
                String::new()
            };
            Reply { status: 2, stdout, stderr }
        }
    }
}
