//! What a harness said and what Pact answers, in no harness's words.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pact_lease::lifetime;
use pact_store::heard::{self, Kind};
use pact_store::{Agent, Error, Harness, Local, Policy, Process, Result, Sighting, Tx, agents};

use crate::effect::{Access, Effects, Links, Target, Write};
use crate::{patch, shell};

/// One hook event.
#[derive(Clone, Debug)]
pub struct Event {
    /// The program that sent it.
    pub harness: Harness,
    /// The harness's name for it, which a reply may have to repeat.
    pub name: String,
    /// The session's id.
    pub session: String,
    /// The id of the subagent that acts.
    pub subagent: Option<String>,
    /// The model's name.
    pub model: Option<String>,
    /// The transcript's path.
    pub transcript: Option<String>,
    /// The size of the model's context, in tokens.
    pub context_window: Option<u32>,
    /// The absolute folder that relative paths start from.
    pub cwd: PathBuf,
    /// What happened.
    pub moment: Moment,
    /// How this harness behaves.
    pub habits: Habits,
}

/// The ways in which harnesses differ that the rules must allow for.
#[derive(Clone, Copy, Debug)]
pub struct Habits {
    /// Finds the harness's process.
    pub process: fn() -> Option<Process>,
    /// A command may go on running after its turn, with no event to say so.
    pub leaves_commands_running: bool,
    /// A command may run in another folder than its event names.
    pub hides_folder: bool,
    /// Whether the harness hands the model what the hook says at this moment.
    pub hears: fn(&Moment) -> bool,
}

/// A point in a session.
#[derive(Clone, Debug)]
pub enum Moment {
    /// The session starts or resumes.
    SessionStart {
        /// It continues one that the user cleared.
        cleared: bool,
    },
    /// The session ends.
    SessionEnd {
        /// It will continue under a new id.
        clearing: bool,
    },
    /// A turn begins.
    Prompt {
        /// The background call whose end set it off.
        finished: Option<String>,
    },
    /// A tool is about to run.
    Before(ToolCall),
    /// A tool has run.
    After(ToolCall, Outcome),
    /// These calls are over or were refused, and the user's own hooks on them have run.
    BatchDone(Vec<ToolCall>),
    /// A turn ends.
    Stop {
        /// Commands or subagents go on working.
        background: bool,
        /// The turn can be made to go on. It cannot after an interrupt, or twice in a row.
        resumable: bool,
    },
    /// A subagent has finished.
    SubagentStop,
    /// This settings file changed, and the harness is about to load it.
    SettingsChange(PathBuf),
    /// This file, which the harness watches, changed.
    FileChanged(PathBuf),
    /// Something that is only a sign of life.
    Other,
    /// Something that another event tells too, or that tells nothing.
    Ignored,
}

/// One use of a tool.
#[derive(Clone, Debug)]
pub struct ToolCall {
    /// The harness's id for it.
    pub id: String,
    /// The tool's name.
    pub tool: String,
    /// What it does.
    pub action: Action,
    /// The call that it replaces, which gets no post event of its own.
    pub replaces: Option<String>,
}

/// What a tool does.
#[derive(Clone, Debug)]
pub enum Action {
    /// Nothing to the work tree.
    Read,
    /// What its arguments show.
    Known(Effects),
    /// It applies this patch.
    Patch(String),
    /// It runs this shell command.
    Shell(String),
}

/// How a call ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    /// The harness says that it failed.
    pub failed: bool,
    /// It is still running.
    pub in_background: bool,
    /// How long it ran, without the wait for permission.
    pub took: Option<Duration>,
}

/// Pact's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Go on, and tell the model these things.
    Pass(Vec<String>),
    /// The call or the change must not happen.
    Deny(Error),
    /// The model must read these things now: its turn goes on, or a new one starts.
    Resume(Vec<String>),
}

impl Event {
    /// An event that changes nothing.
    pub fn ignored(harness: Harness, habits: Habits) -> Self {
        let (name, session, cwd) = Default::default();
        Self {
            harness,
            habits,
            moment: Moment::Ignored,
            name,
            session,
            cwd,
            subagent: None,
            model: None,
            transcript: None,
            context_window: None,
        }
    }

    /// Whether the model reads what the hook says here without its turn being prolonged.
    pub fn reaches_model(&self) -> bool {
        self.moment.reaches_model() && (self.habits.hears)(&self.moment)
    }

    /// Finds or registers its agent, for whom it is a sign of life.
    pub fn check_in(&self, tx: &Tx<Local>) -> Result<Agent> {
        let agent = agents::check_in(tx, &self.sighting())?;
        self.note_arrival(tx)?;
        lifetime::resume(tx, &agent).map(|()| agent)
    }

    /// Records, for `pact doctor`, that an event like this one reaches the hook.
    fn note_arrival(&self, tx: &Tx<Local>) -> Result<()> {
        match &self.moment {
            Moment::Before(call) => heard::note(tx, self.harness, &call.tool, call.kind()),
            Moment::After(..) | Moment::BatchDone(_) => Ok(()),
            _ => heard::note(tx, self.harness, "", Kind::Turn),
        }
    }

    /// What it shows of its agent.
    fn sighting(&self) -> Sighting<'_> {
        Sighting {
            harness: self.harness,
            session: &self.session,
            subagent: self.subagent.as_deref(),
            model: self.model.as_deref(),
            transcript: self.transcript.as_deref(),
            context_window: self.context_window,
            starting: matches!(self.moment, Moment::SessionStart { .. }),
            cleared: matches!(self.moment, Moment::SessionStart { cleared: true }),
            process: self.habits.process,
        }
    }
}

impl ToolCall {
    fn kind(&self) -> Kind {
        match &self.action {
            _ if self.tool.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("mcp")) => Kind::Mcp,
            Action::Known(effects) if !effects.pact.is_empty() => Kind::Mcp,
            Action::Read => Kind::Read,
            Action::Known(effects) if effects.unknown => Kind::Unknown,
            Action::Known(_) | Action::Patch(_) => Kind::File,
            Action::Shell(_) => Kind::Shell,
        }
    }
}

impl Action {
    /// A write to `target` and nothing else.
    pub fn on(target: Target, access: Access) -> Self {
        Self::Known(Effects { writes: vec![Write { target, access }], ..Effects::default() })
    }

    /// A write to the file that the absolute `path` leads to.
    pub fn on_file(path: PathBuf, access: Access) -> Self {
        Self::on(Target::File(path, Links::Follow), access)
    }

    /// What it would do when started in `cwd`.
    pub fn effects(&self, cwd: &Path, policy: &Policy) -> Result<Effects> {
        match self {
            Self::Read => Ok(Effects::default()),
            Self::Known(effects) => Ok(effects.clone()),
            Self::Patch(text) => Ok(Effects { writes: patch::writes(text, cwd)?, ..Effects::default() }),
            Self::Shell(command) => shell::analyse(command, cwd, policy),
        }
    }
}

impl Moment {
    /// Whether it comes before a call that could write.
    pub fn may_write(&self) -> bool {
        matches!(self, Self::Before(call) if !matches!(call.action, Action::Read))
    }

    fn reaches_model(&self) -> bool {
        matches!(
            self,
            Self::SessionStart { .. }
                | Self::Prompt { .. }
                | Self::Before(_)
                | Self::After(..)
                | Self::BatchDone(_)
        )
    }
}
