//! Gemini CLI.

use std::path::{Path, PathBuf};

use pact_store::{Harness, Process, Result};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::payload::{self, Payload};
use super::{Adapter, Reply, other_tools};
use crate::doctor::Fault;
use crate::effect::{Access, Filter, Target};
use crate::event::{Action, Decision, Event, Habits, Moment};
use crate::install::Plan;
use crate::install::entries::{self, Commands, Layout, TIMEOUT_SECONDS};
use crate::install::json::Dialect;

pub const ADAPTER: Adapter = Adapter {
    harness: Harness::Gemini,
    parse,
    reply,
    signs: &["gemini", ".gemini"],
    files: &[SETTINGS],
    plan,
    write_event,
    wake: None,
    fails_open_until: None,
    printed_denial: None,
};

const HABITS: Habits = Habits {
    // Newer versions of Node.js name their process after its main thread.
    process: || Process::parent_named("node").or_else(|| Process::parent_named("MainThread")),
    leaves_commands_running: true,
    hides_folder: false,
    hears: |moment| !matches!(moment, Moment::Before(_)),
};

const EVENTS: &[(&str, &str)] = &[
    ("BeforeTool", "PreToolUse"),
    ("AfterTool", "PostToolUse"),
    ("BeforeAgent", "UserPromptSubmit"),
    ("AfterAgent", "Stop"),
];

const READERS: &[&str] = &[
    "activate_skill",
    "ask_user",
    "enter_plan_mode",
    "exit_plan_mode",
    "glob",
    "google_web_search",
    "invoke_agent",
    "update_topic",
    "web_fetch",
    "write_todos",
];

const SHELL: &str = "run_shell_command";

fn parse(json: &str) -> Result<Event> {
    #[derive(Default, Deserialize)]
    struct Response {
        error: Option<IgnoredAny>,
        /// A command that was moved to the background has its pid here.
        data: Option<Data>,
    }
    #[derive(Deserialize)]
    struct Data {
        pid: Option<u32>,
    }
    let mut payload: Payload = payload::parse(json)?;
    payload.start_in(SHELL, "dir_path");
    let response: Response =
        payload.tool_response.and_then(|raw| payload::parse(raw.get()).ok()).unwrap_or_default();
    let asked_for_background = payload.argument("is_background") == true;
    let mut event = payload.into_renamed_event(EVENTS, Harness::Gemini, HABITS, classify)?;
    if let Moment::After(_, outcome) = &mut event.moment {
        outcome.failed = response.error.is_some();
        outcome.in_background = asked_for_background || response.data.is_some_and(|data| data.pid.is_some());
    }
    Ok(event)
}

fn classify(tool: &str, input: &str, cwd: &Path) -> Result<Action> {
    #[derive(Deserialize)]
    struct File {
        file_path: String,
        old_string: Option<String>,
    }
    match tool {
        "write_file" => Ok(Action::on_file(
            cwd.join(meant(&payload::parse::<File>(input)?.file_path, cwd)),
            Access::Replace,
        )),
        "replace" => {
            let File { file_path, old_string } = payload::parse(input)?;
            let path = meant(&file_path, cwd);
            let creates = old_string.is_some_and(|old| old.is_empty());
            if creates || path.is_absolute() || cwd.join(&path).exists() {
                return Ok(Action::on_file(cwd.join(path), Access::Edit));
            }
            // Gemini searches the project for a file whose path ends that way.
            let ending = path.to_string_lossy().into_owned();
            let found = move |file: &Path| {
                file.file_name() == path.file_name() && file.to_string_lossy().ends_with(&ending)
            };
            Ok(Action::on(Target::Among(cwd.into(), Filter::new(found)), Access::Edit))
        }
        SHELL => payload::command(input).map(Action::Shell),
        _ if READERS.contains(&tool) => Ok(Action::Read),
        _ => Ok(other_tools::classify(tool, input, cwd)),
    }
}

/// The path that Gemini makes of what the model wrote: it decodes `%20` and the like, and drops
/// the `@` of a mention unless a name here really starts with it.
fn meant(written: &str, cwd: &Path) -> PathBuf {
    let first = written.split('/').next().unwrap_or_default();
    let mentioned = written.strip_prefix('@').filter(|_| !cwd.join(first).exists());
    let path = mentioned.map_or(written, |path| path.trim_start_matches('/'));
    percent_decode_str(path).decode_utf8().as_deref().unwrap_or(path).into()
}

/// Gemini ignores the denial that Claude Code takes, and writes the file.
fn reply(event: Option<&Event>, decision: &Decision) -> Reply {
    let mut reply = payload::reply(event, decision);
    if let Decision::Deny(_) = decision {
        reply.stdout = json!({"decision": "deny", "reason": reply.stderr}).to_string();
    }
    reply
}

const SETTINGS: &str = ".gemini/settings.json";

const DIALECT: Dialect = Dialect { bom: false, comments: true };

/// What Gemini shows while the hook runs, and what its `/hooks disable` takes.
const NAME: &str = "pact";

const OTHER_EVENTS: &[&str] = &["AfterTool", "SessionStart", "SessionEnd", "BeforeAgent", "AfterAgent"];

fn plan(plan: &mut Plan) -> Result<()> {
    let Commands { guarding, plain } = Commands::new(&plan.site.hook, &ADAPTER)?;
    // Gemini takes any failure but exit status 1 for a denial, so a missing program would block prompts.
    let plain = format!("({plain}) || exit 1");
    let handler = |command| json!({"type": "command", "name": NAME, "command": command, "timeout": TIMEOUT_SECONDS * 1000});
    let mut wanted = vec![("BeforeTool", handler(&guarding))];
    wanted.extend(OTHER_EVENTS.iter().map(|event| (*event, handler(&plain))));
    wanted.retain(|_| plan.installs());
    for root in plan.work_trees() {
        plan.edit_json(&root.join(SETTINGS), "Gemini CLI's hooks", DIALECT, |settings| {
            entries::set(settings, Layout::Grouped, &wanted)
        })?;
    }

    let user = plan.site.user_folder("GEMINI_CLI_HOME", "");
    if plan.installs() && user.as_ref().is_some_and(|user| is_distrusted(user, plan.site.repo.root())) {
        let problem = "Gemini CLI is told not to trust this folder, so it loads none of its hooks";
        plan.ask(
            Harness::Gemini,
            Fault::Untrusted,
            problem,
            "trust the folder under /permissions in `gemini`",
        );
    }
    for path in [Some(plan.site.repo.root().to_owned()), user]
        .into_iter()
        .flatten()
        .map(|folder| folder.join(SETTINGS))
    {
        let settings = Value::from(DIALECT.load(&path).unwrap_or_default());
        let switches = &settings["hooksConfig"];
        let disabled = switches["disabled"].as_array().is_some_and(|names| names.contains(&NAME.into()));
        if plan.installs() && (disabled || switches["enabled"] == false) {
            let problem = format!("hooksConfig in {} switches Pact off", path.display());
            plan.ask(Harness::Gemini, Fault::Disabled, problem, "delete that setting");
        }
    }
    Ok(())
}

/// The rule for the nearest folder decides. With none, Gemini asks before it starts.
fn is_distrusted(user: &Path, root: &Path) -> bool {
    let rules = DIALECT.load(&user.join(".gemini/trustedFolders.json")).unwrap_or_default();
    root.ancestors().find_map(|folder| rules.get(folder.to_str()?)).is_some_and(|rule| rule == "DO_NOT_TRUST")
}

fn write_event(session: &str, file: &Path) -> Value {
    json!({
        "hook_event_name": "BeforeTool", "session_id": session, "cwd": file.parent(),
        "tool_name": "write_file", "tool_input": {"file_path": file, "content": ""},
    })
}
