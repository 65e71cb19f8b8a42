//! Claude Code.

use std::path::{Path, PathBuf};

use pact_store::{Harness, Process, Repo, Result};
use pact_talk::bell;
use serde::Deserialize;
use serde_json::{Value, json};

use super::payload::{self, Payload};
use super::{Adapter, Reply, context, guests, other_tools};
use crate::answer::home;
use crate::effect::{Access, Filter, Target};
use crate::event::{Action, Decision, Event, Habits, Moment};

pub const ADAPTER: Adapter = Adapter { harness: Harness::Claude, parse, reply };

const HABITS: Habits = Habits {
    process: || Process::of(std::env::var("CLAUDE_PID").ok()?.parse().ok()?),
    leaves_commands_running: false,
    hides_folder: false,
    hears: |_| true,
};

/// The tools that leave the work tree alone. What a subagent or a workflow does has its own events.
const READERS: &[&str] = &[
    "Agent",
    "AskUserQuestion",
    "CronCreate",
    "CronDelete",
    "CronList",
    "EnterPlanMode",
    "EnterWorktree",
    "ExitPlanMode",
    "Glob",
    "Grep",
    "LSP",
    "ListAgents",
    "Read",
    "ReportFindings",
    "ScheduleWakeup",
    "SendMessage",
    "Skill",
    "Task",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskOutput",
    "TaskStop",
    "TaskUpdate",
    "TodoWrite",
    "ToolSearch",
    "WebFetch",
    "WebSearch",
    "Workflow",
];

fn parse(json: &str) -> Result<Event> {
    let payload = payload::parse::<Payload>(json);
    if !payload.as_ref().is_ok_and(|payload| payload.timestamp.is_none())
        && let Some(event) = guests::parse(json)
    {
        return event;
    }
    let mut payload = payload?;
    // Compaction ends with the stop of a subagent that never started.
    if payload.hook_event_name == "SubagentStop" && payload.agent_type.as_deref() == Some("") {
        payload.agent_id = None;
    }
    let (prompt, response) = (payload.prompt, payload.tool_response);
    let mut event = payload.into_event(Harness::Claude, HABITS, classify)?;
    match &mut event.moment {
        Moment::After(call, outcome) if matches!(call.tool.as_str(), "Bash" | "PowerShell" | "Monitor") => {
            outcome.in_background = response.is_some_and(|response| has_task(response.get()));
        }
        Moment::Prompt { finished } => *finished = prompt.and_then(|prompt| finished_call(prompt.get())),
        _ => {}
    }
    Ok(event)
}

fn reply(event: Option<&Event>, decision: &Decision) -> Reply {
    let mut reply = payload::reply(event, decision);
    let Some(event) = event else { return reply };
    match (&event.moment, decision) {
        // The handler is installed with `asyncRewake`, for which this starts a turn.
        (Moment::FileChanged(_), Decision::Resume(notes)) => {
            reply = Reply { status: 2, stderr: context(notes), ..Reply::default() };
        }
        (Moment::SessionStart { .. }, _) => {
            if let (Ok(mut output), Some(repo)) = (reply.stdout.parse::<Value>(), home(event)) {
                let bell = bell::file(&repo, event.harness, &event.session);
                output["hookSpecificOutput"]["watchPaths"] = json!([bell.to_string_lossy()]);
                reply.stdout = output.to_string();
            }
        }
        _ => {}
    }
    reply
}

fn has_task(response: &str) -> bool {
    #[derive(Deserialize)]
    struct Response {
        #[serde(rename = "backgroundTaskId", alias = "taskId")]
        task: Option<String>,
    }
    payload::parse::<Response>(response).is_ok_and(|response| response.task.is_some())
}

/// A background command's end shows only as a prompt that Claude Code writes itself.
fn finished_call(prompt: &str) -> Option<String> {
    let notification =
        prompt.strip_prefix("\"<task-notification>").filter(|text| text.contains("<status>"))?;
    Some(notification.split_once("<tool-use-id>")?.1.split_once('<')?.0.into())
}

fn classify(tool: &str, input: &str, cwd: &Path) -> Result<Action> {
    #[derive(Deserialize)]
    struct File {
        #[serde(alias = "notebook_path")]
        file_path: PathBuf,
    }
    #[derive(Deserialize)]
    struct Leave {
        action: Option<String>,
    }
    let file =
        |access| payload::parse::<File>(input).map(|file| Action::on_file(cwd.join(file.file_path), access));
    match tool {
        "Write" => file(Access::Replace),
        "Edit" | "MultiEdit" | "NotebookEdit" => file(Access::Edit),
        "Bash" => payload::command(input).map(Action::Shell),
        // A monitor may watch a web socket instead of a command.
        "Monitor" => Ok(payload::command(input).map_or(Action::Read, Action::Shell)),
        "ExitWorktree" => {
            let removes = payload::parse::<Leave>(input)?.action.is_some_and(|action| action != "keep");
            let worktree = Repo::guarding(cwd).filter(|repo| removes && !repo.tree().is_empty());
            Ok(worktree.map_or(Action::Read, |repo| {
                Action::on(Target::Among(repo.root().into(), Filter::all()), Access::Replace)
            }))
        }
        _ if READERS.contains(&tool) => Ok(Action::Read),
        _ => Ok(other_tools::classify(tool, input, cwd)),
    }
}
