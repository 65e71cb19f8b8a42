//! Harnesses that also run the hooks in Claude Code's settings.

use std::path::Path;

use pact_store::{Repo, Result};
use serde_json::Value;

use super::{copilot, cursor};
use crate::event::Event;

/// The event in `json`, if another harness than Claude Code sent it. Where that harness has Pact's
/// hook in its own settings, each event comes twice, and this copy is ignored.
pub fn parse(json: &str) -> Option<Result<Event>> {
    let fields: Value = serde_json::from_str(json).ok()?;
    let claudes_own = std::env::var("CLAUDE_CODE_SESSION_ID").is_ok_and(|id| fields["session_id"] == id);
    let (adapter, folder) = if !fields["cursor_version"].is_null() {
        (cursor::ADAPTER, fields["workspace_roots"][0].as_str().map(Into::into))
    } else if !fields["timestamp"].is_null() && !claudes_own {
        let repo = fields["cwd"].as_str().and_then(|cwd| Repo::guarding(Path::new(cwd)));
        // Copilot in an editor has no variable like this, and may not read the CLI's settings.
        (
            copilot::ADAPTER,
            repo.filter(|_| std::env::var_os("COPILOT_CLI").is_some()).map(|repo| repo.root().to_owned()),
        )
    } else {
        return None;
    };
    let twice = folder.is_some_and(|folder| adapter.is_set_up(&folder));
    Some(
        (adapter.parse)(json)
            .map(|event| if twice { Event::ignored(event.harness, event.habits) } else { event }),
    )
}
