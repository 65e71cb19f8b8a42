//! The harnesses, and the traces by which every part of Pact knows them.

use strum::{Display, EnumString, IntoStaticStr};

/// The program that runs an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Harness {
    /// Claude Code.
    Claude,
    /// Codex CLI.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// GitHub Copilot CLI.
    Copilot,
    /// OpenCode.
    Opencode,
    /// Cursor.
    Cursor,
    /// A script or an agent without hooks, named by `--as`.
    Script,
    /// The person at the terminal.
    Human,
}

crate::stored_as_text!(Harness);

/// What a harness with hooks leaves in a work tree and in its commands' environment.
#[derive(Clone, Copy, Debug)]
pub struct Traces {
    /// The harness.
    pub harness: Harness,
    /// The settings file that starts the hook.
    pub settings: &'static str,
    /// Whether `pact init` writes that file even where the harness is not in use.
    pub always: bool,
    /// The variable in which it gives its session's id to commands.
    pub variable: &'static str,
    /// Whether the variable may tell only that one of its agents is at work. Gemini and Cursor set
    /// theirs to 1, and a Copilot subagent's holds an id that no event has.
    pub vague: bool,
}

impl Traces {
    /// One row for each harness with hooks. Where the variables of several are set, and no hook has
    /// seen any of their sessions, the last one is taken for the caller.
    #[rustfmt::skip]
    pub const ALL: &[Self] = &[
        Self { harness: Harness::Gemini,   settings: ".gemini/settings.json",       always: false, variable: "GEMINI_CLI",               vague: true },
        Self { harness: Harness::Cursor,   settings: ".cursor/hooks.json",          always: false, variable: "CURSOR_AGENT",             vague: true },
        Self { harness: Harness::Copilot,  settings: ".github/hooks/pact.json",     always: false, variable: "COPILOT_AGENT_SESSION_ID", vague: true },
        Self { harness: Harness::Opencode, settings: ".opencode/plugins/pact.ts",   always: false, variable: "PACT_OPENCODE_SESSION",    vague: false },
        Self { harness: Harness::Claude,   settings: ".claude/settings.local.json", always: true,  variable: "CLAUDE_CODE_SESSION_ID",   vague: false },
        Self { harness: Harness::Codex,    settings: ".codex/hooks.json",           always: true,  variable: "CODEX_THREAD_ID",          vague: false },
    ];

    /// Those of `harness`, if it has hooks.
    pub fn of(harness: Harness) -> Option<&'static Self> {
        Self::ALL.iter().find(|traces| traces.harness == harness)
    }
}
