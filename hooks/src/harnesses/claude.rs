//! Claude Code.

use std::path::{Path, PathBuf};

use pact_store::{Error, Harness, Links, Process, Repo, Result, resolve};
use pact_talk::bell;
use semver::Version;
use serde::Deserialize;
use serde_json::{Value, json};

use super::payload::{self, Payload};
use super::{Adapter, Reply, context, guests, other_tools};
use crate::answer::home;
use crate::doctor::Fault;
use crate::doorbell::Wake;
use crate::effect::{Access, Filter, Target};
use crate::event::{Action, Decision, Event, Habits, Moment};
use crate::install::Plan;
use crate::install::entries::{self, Commands, Layout, TIMEOUT_SECONDS};
use crate::install::json::{Dialect, Object, in_list, in_object};
use crate::install::site::installed_hook;

pub const ADAPTER: Adapter = Adapter {
    harness: Harness::Claude,
    parse,
    reply,
    signs: &["claude", ".claude"],
    files: &[SETTINGS, SKILL],
    plan,
    write_event,
    wake: Some(Wake::WatchesBell),
    fails_open_until: Some(Version::new(2, 1, 294)),
    printed_denial: None,
};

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

/// Unlike `settings.json`, this one is also loaded from a subfolder and from a linked worktree.
const SETTINGS: &str = ".claude/settings.local.json";

const SKILL: &str = ".claude/skills/pact/SKILL.md";

const DIALECT: Dialect = Dialect { bom: true, comments: false };

const OTHER_EVENTS: &[&str] = &[
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "SessionStart",
    "SessionEnd",
    "UserPromptSubmit",
    "Stop",
    "SubagentStart",
    "SubagentStop",
    "ConfigChange",
];

/// The commands that neither run the project's code nor write its files, with any arguments.
const APPROVED: &[&str] = &[
    "pact status",
    "pact log",
    "pact why",
    "pact join",
    "pact lease",
    "pact release",
    "pact claim",
    "pact unclaim",
    "pact handoff",
    "pact review",
    "pact accept",
    "pact block",
    "pact say",
    "pact inbox",
    "pact read",
    "pact wait",
    "pact topics",
    "pact budget",
    "pact journal add",
    "pact journal list",
    "pact journal families",
    "pact journal amend",
    "pact journal merge",
    "pact journal verify",
    "verify-sha",
];

fn handlers(hook: &Path) -> Result<Vec<(&'static str, Value)>> {
    let Commands { guarding, plain } = Commands::new(hook, &ADAPTER)?;
    let before =
        json!({"type": "command", "command": guarding, "timeout": TIMEOUT_SECONDS, "onFailure": "block"});
    let other = json!({"type": "command", "command": plain, "timeout": TIMEOUT_SECONDS});
    let mut handlers = vec![("PreToolUse", before)];
    handlers.extend(OTHER_EVENTS.iter().map(|event| (*event, other.clone())));
    // With this key, exit status 2 wakes an idle session.
    let bell = json!({"type": "command", "command": plain, "timeout": TIMEOUT_SECONDS, "asyncRewake": true});
    handlers.push(("FileChanged", bell));
    Ok(handlers)
}

fn plan(plan: &mut Plan) -> Result<()> {
    let (site, installs) = (plan.site, plan.installs());
    let path = site.repo.main_root().join(SETTINGS);
    let wanted = if installs { handlers(&site.hook)? } else { Vec::new() };
    let rules: Vec<Value> = APPROVED.iter().map(|command| format!("Bash({command}:*)").into()).collect();
    plan.edit_json(
        &path,
        "Claude Code's hooks, and the pact commands that need no approval",
        DIALECT,
        |settings| {
            entries::set(settings, Layout::Grouped, &wanted)?;
            in_object(settings, "permissions", |permissions| {
                in_list(permissions, "allow", |allowed| {
                    if installs {
                        let missing: Vec<_> =
                            rules.into_iter().filter(|rule| !allowed.contains(rule)).collect();
                        allowed.extend(missing);
                    } else {
                        allowed.retain(|rule| !rules.contains(rule));
                    }
                })
            })
        },
    )?;

    plan.skill(SKILL)?;

    let user = site.user_folder("CLAUDE_CONFIG_DIR", ".claude").map(|folder| folder.join("settings.json"));
    let layers = [Some(path), Some(site.repo.root().join(".claude/settings.json")), user];
    report_switch(plan, Harness::Claude, DIALECT, layers.into_iter().flatten());
    Ok(())
}

/// Reports `disableAllHooks`. The first of the files in `layers` that has the key decides.
pub fn report_switch(
    plan: &mut Plan,
    harness: Harness,
    dialect: Dialect,
    mut layers: impl Iterator<Item = PathBuf>,
) {
    let switch = |path: PathBuf| Some((switched_off(&dialect.load(&path).ok()?)?, path));
    if plan.installs()
        && let Some((true, path)) = layers.find_map(switch)
    {
        let problem = format!("disableAllHooks in {} switches Pact off", path.display());
        plan.ask(harness, Fault::Disabled, problem, "delete that setting");
    }
}

fn switched_off(settings: &Object) -> Option<bool> {
    settings.get("disableAllHooks")?.as_bool()
}

/// Refuses the settings file at `path` if Claude Code, by reloading it, would stop calling the hook.
pub fn still_guards(repo: &Repo, path: &Path) -> Result<()> {
    let ours = resolve(path, Links::Follow) == resolve(&repo.main_root().join(SETTINGS), Links::Follow);
    let refuse = |cause: &str| {
        Err(Error::refused(
            format_args!("{} {cause}, so this session keeps its old settings", path.display()),
            "run `pact init` to repair the file, or restart Claude Code to go on without Pact",
        ))
    };
    let settings = match DIALECT.load(path) {
        Ok(settings) => settings,
        Err(_) if ours => return refuse("is not valid JSON"),
        Err(_) => return Ok(()),
    };
    if switched_off(&settings) == Some(true) {
        return refuse("switches all hooks off");
    }
    let mut repaired = settings.clone();
    let wanted = handlers(&installed_hook()?)?;
    if ours && (entries::set(&mut repaired, Layout::Grouped, &wanted).is_err() || repaired != settings) {
        return refuse("no longer has Pact's hooks as `pact init` wrote them");
    }
    Ok(())
}

fn write_event(session: &str, file: &Path) -> Value {
    json!({
        "hook_event_name": "PreToolUse", "session_id": session, "cwd": file.parent(), "transcript_path": "",
        "tool_use_id": session, "tool_name": "Write", "tool_input": {"file_path": file, "content": ""},
    })
}
