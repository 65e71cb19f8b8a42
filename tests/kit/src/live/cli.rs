//! How each CLI is started against a model on loopback, and what its tools are called.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use super::api::Api;
use crate::{Checkout, program, skipped};

/// A harness that runs without an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cli {
    /// Claude Code.
    Claude,
    /// Codex CLI.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// GitHub Copilot CLI.
    Copilot,
    /// OpenCode.
    OpenCode,
}

impl Cli {
    /// Its program's name, which is also Pact's name for it.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The copy that `.ci/run` installs from npm, or the one under the prefix `PACT_TEST_CLIS`. A
    /// copy on `PATH` may be logged in to someone's account, and is never run.
    pub fn path(self) -> PathBuf {
        let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/clis");
        env::var_os("PACT_TEST_CLIS")
            .map_or_else(default, PathBuf::from)
            .join("node_modules/.bin")
            .join(self.name())
    }

    /// Whether a test that needs it has to be skipped.
    pub fn skipped(self) -> bool {
        skipped(&format!("{} (see .ci/run)", self.name()), self.path().exists())
    }

    pub(super) fn api(self) -> Api {
        match self {
            Self::Claude => Api::Messages,
            Self::Codex => Api::Responses,
            Self::Gemini => Api::Generate,
            Self::Copilot | Self::OpenCode => Api::Chat,
        }
    }

    pub(super) fn command(self, checkout: &Checkout, url: &str, args: &[&str], interactive: bool) -> Command {
        let mut command = checkout.command(self.path());
        let at_home = |path: &str, text: String| {
            let path = checkout.home().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        // Codex will not set up `apply_patch` if its home is inside the temporary folder.
        let temporary = checkout.outside("tmp");
        fs::create_dir_all(&temporary).unwrap();
        command.env("TMPDIR", temporary).env("SHELL", "/bin/bash");
        // Whatever else a CLI tries to fetch ends at the test's server, which refuses it.
        command.env("HTTPS_PROXY", url).env("HTTP_PROXY", url).env("NO_PROXY", "127.0.0.1");
        // Tools run in a login shell, and /etc/profile resets PATH.
        let built = program("pact").parent().unwrap().display().to_string();
        at_home(".profile", format!("PATH='{built}:{}'\n", env::var("PATH").unwrap()));

        match self {
            Self::Claude => {
                command.env("ANTHROPIC_BASE_URL", url).env("ANTHROPIC_API_KEY", "unused");
                command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
                command.args((!interactive).then_some("-p")).arg("Begin.");
                if interactive {
                    let answered = json!({
                        "hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["unused"]},
                        "projects": {checkout.root().to_str().unwrap(): {"hasTrustDialogAccepted": true}},
                    });
                    at_home(".claude.json", answered.to_string());
                }
                if !args.contains(&"--allowedTools") {
                    command.args(["--allowedTools", "Bash,Read,Write,Edit,NotebookEdit"]);
                }
            }
            Self::Codex => {
                fs::create_dir_all(checkout.home().join(".codex")).unwrap();
                let provider = format!(
                    "model_providers.scripted={{name='scripted',base_url='{url}/v1',wire_api='responses',\
                     request_max_retries=0,stream_max_retries=0}}"
                );
                let settings = [
                    &provider,
                    "model_provider='scripted'",
                    "model='gpt-5.5'",
                    "analytics.enabled=false",
                    // The interactive mode would stop to offer a newer model.
                    "notice.model_migrations={'gpt-5.5'='gpt-6-sol'}",
                    "check_for_update_on_startup=false",
                    // The checkout is under /tmp, all of which the sandbox would otherwise open.
                    "sandbox_workspace_write.exclude_slash_tmp=true",
                ];
                // The shared daemon would outlive the test.
                command
                    .args([if interactive { "--no-daemon" } else { "exec" }, "Begin."])
                    .args(settings.iter().flat_map(|setting| ["-c", setting]));
            }
            Self::Gemini => {
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "privacy": {"usageStatisticsEnabled": false},
                    "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
                });
                at_home(".gemini/settings.json", settings.to_string());
                command.env("GOOGLE_GEMINI_BASE_URL", url).env("GEMINI_API_KEY", "unused");
                command.env("GEMINI_CLI_TRUST_WORKSPACE", "true");
                command.args(["--yolo", "--model", "gemini-2.5-pro", "-p", "Begin."]);
            }
            Self::Copilot => {
                command.env("COPILOT_PROVIDER_BASE_URL", format!("{url}/v1")).env("COPILOT_MODEL", "gpt-4.1");
                command.env("COPILOT_OFFLINE", "true").args(["--allow-all-tools", "-p", "Begin."]);
            }
            Self::OpenCode => {
                let provider = json!({
                    "npm": "@ai-sdk/openai-compatible",
                    "options": {"baseURL": format!("{url}/v1"), "apiKey": "unused"},
                    "models": {"kimi-k2": {}, "gpt-5.5": {}},
                });
                let config = json!({"provider": {"scripted": provider}, "model": "scripted/kimi-k2", "autoupdate": false});
                command
                    .env("OPENCODE_CONFIG_CONTENT", config.to_string())
                    .env("OPENCODE_DISABLE_MODELS_FETCH", "1");
                command.env("npm_config_offline", "true").args(["run", "Begin."]);
            }
        }
        command.args(args);
        command
    }

    pub(super) fn shell_call(self, command: &str) -> (&'static str, Value) {
        let described = json!({"command": command, "description": "Run a command"});
        match self {
            Self::Claude => ("Bash", described),
            Self::Codex => ("exec_command", json!({"cmd": command, "yield_time_ms": 30_000})),
            Self::Gemini => ("run_shell_command", described),
            Self::Copilot | Self::OpenCode => ("bash", described),
        }
    }

    pub(super) fn write_call(self, path: &Path, text: &str) -> (&'static str, Value) {
        match self {
            Self::Claude => ("Write", json!({"file_path": path, "content": text})),
            Self::Codex => {
                let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
                let patch =
                    format!("*** Begin Patch\n*** Add File: {}\n{lines}*** End Patch\n", path.display());
                ("apply_patch", patch.into())
            }
            Self::Gemini => ("write_file", json!({"file_path": path, "content": text})),
            Self::Copilot => ("create", json!({"path": path, "file_text": text})),
            Self::OpenCode => ("write", json!({"filePath": path, "content": text})),
        }
    }
}
