//! GitHub Copilot CLI. It sends Claude Code's event and tool names, with its own arguments.

use std::path::{Path, PathBuf};

use pact_store::{Harness, Links, Process, Result, resolve};
use semver::Version;
use serde::Deserialize;
use serde_json::{Value, json};

use super::payload::{self, Payload};
use super::{Adapter, Reply, claude, context, other_tools};
use crate::doctor::Fault;
use crate::effect::Access;
use crate::event::{Action, Decision, Event, Habits, Moment};
use crate::install::entries::{Commands, TIMEOUT_SECONDS};
use crate::install::json::{Dialect, in_list};
use crate::install::site::text_of;
use crate::install::{Goal, Plan};

pub const ADAPTER: Adapter = Adapter {
    harness: Harness::Copilot,
    parse,
    reply,
    signs: &["copilot", ".copilot"],
    files: &[HOOKS],
    plan,
    write_event,
    wake: None,
    fails_open_until: Some(Version::new(1, 0, 56)),
    printed_denial: Some(denial),
};

const HABITS: Habits = Habits {
    // It is built on Node.js, which names the process after its main thread.
    process: || Process::parent_named("MainThread").or_else(|| Process::parent_named("copilot")),
    leaves_commands_running: true,
    hides_folder: false,
    hears: |_| true,
};

/// `sql` works on the session's own notes.
const READERS: &[&str] = &[
    "Agent",
    "AskUserQuestion",
    "Glob",
    "TodoWrite",
    "WebFetch",
    "WebSearch",
    "fetch_copilot_cli_documentation",
    "report_intent",
    "rg",
    "session_store_sql",
    "skill",
    "sql",
    "stop_bash",
    "write_agent",
];

#[derive(Deserialize)]
struct Own {
    hook_event_name: Option<String>,
    parent_agent_id: Option<String>,
    tool_result: Option<ToolResult>,
}

#[derive(Deserialize)]
struct ToolResult {
    #[serde(default)]
    text_result_for_llm: String,
}

fn parse(json: &str) -> Result<Event> {
    let own: Own = payload::parse(json)?;
    let is_subagents = own.parent_agent_id.is_some();
    // A subagent's start comes with no event name, and its end as both Stop and SubagentStop.
    if is_subagents && own.hook_event_name.is_none_or(|name| name == "Stop") {
        return Ok(Event::ignored(Harness::Copilot, HABITS));
    }
    let mut event = payload::parse::<Payload>(json)?.into_event(Harness::Copilot, HABITS, classify)?;
    event.session = own.parent_agent_id.unwrap_or(event.session);
    if let Moment::After(call, outcome) = &mut event.moment {
        let ended = |result: &ToolResult| result.text_result_for_llm.contains("completed with exit code");
        outcome.in_background = call.tool == "Bash" && own.tool_result.is_some_and(|result| !ended(&result));
    }
    Ok(event)
}

fn classify(tool: &str, input: &str, cwd: &Path) -> Result<Action> {
    #[derive(Deserialize)]
    struct File {
        path: PathBuf,
        /// Some models get one tool that views, creates and edits.
        command: Option<String>,
    }
    // A patch comes as bare text, and older versions sent all arguments as JSON in a string.
    let text = input.starts_with('"').then(|| payload::parse::<String>(input)).transpose()?;
    let input = text.as_deref().unwrap_or(input);
    match tool {
        "Write" | "Edit" | "apply_patch" if !input.trim_start().starts_with('{') => {
            Ok(Action::Patch(input.into()))
        }
        "Write" | "Edit" => {
            let File { path, command } = payload::parse(input)?;
            Ok(match (tool, command.as_deref()) {
                (_, Some("view")) => Action::Read,
                ("Write", _) | (_, Some("create")) => Action::on_file(cwd.join(path), Access::Replace),
                _ => Action::on_file(cwd.join(path), Access::Edit),
            })
        }
        "Bash" => payload::command(input).map(Action::Shell),
        _ if READERS.contains(&tool) => Ok(Action::Read),
        _ => Ok(other_tools::classify(tool, input, cwd)),
    }
}

/// Copilot shows the model no stderr, and reads its fields at the top of the reply.
fn reply(event: Option<&Event>, decision: &Decision) -> Reply {
    let reply = payload::reply(event, decision);
    let stdout: Value = match decision {
        Decision::Deny(_) => denial(&reply.stderr),
        Decision::Pass(notes) if !reply.stdout.is_empty() => json!({"additionalContext": context(notes)}),
        _ => return reply,
    };
    Reply { stdout: stdout.to_string(), ..reply }
}

fn denial(reason: &str) -> Value {
    json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
}

const HOOKS: &str = ".github/hooks/pact.json";

/// Each overrides those after it. In the user's own settings, the switch spares a project's hooks.
const PROJECT_SETTINGS: &[&str] = &[
    ".github/copilot/settings.local.json",
    ".github/copilot/settings.json",
    ".claude/settings.local.json",
    ".claude/settings.json",
];

const CONFIG: Dialect = Dialect { bom: false, comments: true };
const TRUSTED: &str = "trustedFolders";

/// Spelled with a capital, an event comes in Claude Code's shape and carries its own name.
const OTHER_EVENTS: &[&str] = &[
    "PostToolUse",
    "PostToolUseFailure",
    "SessionStart",
    "SessionEnd",
    "UserPromptSubmit",
    "Stop",
    "SubagentStop",
];

fn plan(plan: &mut Plan) -> Result<()> {
    let Commands { guarding, plain } = Commands::new(&plan.site.hook, &ADAPTER)?;
    let handlers = |command| json!([{"type": "command", "command": command, "timeoutSec": TIMEOUT_SECONDS}]);
    let mut hooks = json!({"PreToolUse": handlers(&guarding)});
    for event in OTHER_EVENTS {
        hooks[event] = handlers(&plain);
    }
    let text = format!("{:#}\n", json!({"version": 1, "hooks": hooks}));
    plan.work_trees()
        .iter()
        .try_for_each(|root| plan.own_file(&root.join(HOOKS), "Copilot CLI's hooks", &text))?;
    let root = plan.site.repo.root();
    claude::report_switch(
        plan,
        Harness::Copilot,
        CONFIG,
        PROJECT_SETTINGS.iter().map(|file| root.join(file)),
    );
    trust(plan)
}

/// In a folder that it does not trust, Copilot skips the project's hooks without a word.
fn trust(plan: &mut Plan) -> Result<()> {
    let (Goal::Install { trust }, Some(home)) =
        (plan.goal, plan.site.user_folder("COPILOT_HOME", ".copilot"))
    else {
        return Ok(());
    };
    let (root, path) = (plan.site.repo.root(), home.join("config.json"));
    let config = Value::from(CONFIG.load(&path)?);
    let mut trusted = config[TRUSTED].as_array().into_iter().flatten().filter_map(Value::as_str);
    if trusted.any(|folder| root.starts_with(resolve(Path::new(folder), Links::Follow))) {
        return Ok(());
    }
    if !trust {
        let problem = "Copilot CLI skips Pact's hooks, without a warning, until it trusts this folder";
        let next_step = "run `pact init --trust`, or start `copilot` here and have it remember the folder";
        plan.ask(Harness::Copilot, Fault::Untrusted, problem, next_step);
        return Ok(());
    }
    let root = text_of(root)?;
    plan.edit_json(&path, "Copilot CLI trusts this project", CONFIG, |config| {
        in_list(config, TRUSTED, |folders| folders.push(root.into()))
    })
}

fn write_event(session: &str, file: &Path) -> Value {
    json!({
        "hook_event_name": "PreToolUse", "session_id": session, "cwd": file.parent(), "timestamp": "",
        "tool_name": "Write", "tool_input": {"path": file, "file_text": ""},
    })
}
