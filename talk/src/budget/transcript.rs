//! Real token counts, from the transcripts that the harnesses write.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::time::Duration;

use pact_store::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Figures, Limit};

const MINUTE: i64 = 60_000;
pub(super) const FIVE_HOURS: Duration = Duration::from_secs(5 * 3600);

/// How far a transcript has been read, since one can grow to hundreds of megabytes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Reader {
    path: String,
    offset: u64,
    /// Claude Code writes a line per block of a response, and each repeats the response's usage.
    /// Codex gives a running total. Either way, this is what has been counted under this key.
    counted: (String, u64),
    /// Tokens by the minute, for the last five hours.
    minutes: BTreeMap<i64, u64>,
}

#[derive(Deserialize)]
struct Line {
    timestamp: Timestamp,
    #[serde(default, rename = "isSidechain")]
    sidechain: bool,
    message: Option<ClaudeResponse>,
    payload: Option<CodexCount>,
}

#[derive(Deserialize)]
struct ClaudeResponse {
    id: String,
    usage: ClaudeUsage,
}

#[derive(Deserialize)]
struct ClaudeUsage {
    input_tokens: u64,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: u64,
}

#[derive(Deserialize)]
struct CodexCount {
    info: Option<CodexInfo>,
    rate_limits: Option<CodexLimits>,
}

#[derive(Deserialize)]
struct CodexInfo {
    total_token_usage: CodexUsage,
    last_token_usage: CodexUsage,
    model_context_window: Option<u64>,
}

#[derive(Deserialize)]
struct CodexUsage {
    total_tokens: u64,
}

#[derive(Deserialize)]
struct CodexLimits {
    primary: Option<CodexWindow>,
    secondary: Option<CodexWindow>,
    plan_type: Option<String>,
}

#[derive(Deserialize)]
struct CodexWindow {
    used_percent: f64,
    window_minutes: Option<u64>,
    resets_at: Option<i64>,
}

impl Reader {
    /// Adds what has been written to `path` since the last call. A last line that is still being
    /// written is left for the next.
    pub fn catch_up(&mut self, path: &str, window: Option<u64>, figures: &mut Figures) -> io::Result<()> {
        let mut file = BufReader::new(File::open(path)?);
        if self.path != path {
            (self.path, self.offset, self.counted) = (path.into(), 0, Default::default());
            figures.context_pct = None;
        }
        file.seek(SeekFrom::Start(self.offset))?;
        let mut bytes = Vec::new();
        while file.read_until(b'\n', &mut bytes)? > 0 && bytes.ends_with(b"\n") {
            self.offset += bytes.len() as u64;
            let counts = |text: &&str| text.contains("\"usage\"") || text.contains("\"token_count\"");
            if let Some(Ok(line)) = str::from_utf8(&bytes).ok().filter(counts).map(serde_json::from_str) {
                self.take(line, window, figures);
            }
            bytes.clear();
        }
        Ok(())
    }

    fn take(&mut self, line: Line, window: Option<u64>, figures: &mut Figures) {
        let percent = |used: u64, window: Option<u64>| {
            Some((100.0 * used as f64 / window.filter(|size| *size > 0)? as f64).min(100.0))
        };
        if let Some(ClaudeResponse { id, usage }) = line.message {
            let cached =
                usage.cache_creation_input_tokens.unwrap_or(0) + usage.cache_read_input_tokens.unwrap_or(0);
            let tokens = usage.input_tokens + cached + usage.output_tokens;
            // A response that the harness made up itself, as after an error, has no tokens.
            if tokens > 0 && !line.sidechain {
                figures.context_pct = percent(tokens, window).or(figures.context_pct);
            }
            self.count(id, tokens, line.timestamp, figures);
        }
        let Some(CodexCount { info, rate_limits }) = line.payload else { return };
        if let Some(info) = info {
            figures.context_pct = percent(info.last_token_usage.total_tokens, info.model_context_window);
            self.count(String::new(), info.total_token_usage.total_tokens, line.timestamp, figures);
        }
        let Some(limits) = rate_limits else { return };
        figures.plan = limits.plan_type.or(figures.plan.take());
        for window in [limits.primary, limits.secondary].into_iter().flatten() {
            let resets =
                window.resets_at.and_then(|seconds| Timestamp::from_millis(seconds.saturating_mul(1000)));
            let limit = Some(Limit { used_pct: window.used_percent, resets });
            match window.window_minutes {
                Some(295..=305) => figures.five_hour = limit,
                Some(10_000..=10_100) => figures.weekly = limit,
                _ => {}
            }
        }
    }

    fn count(&mut self, key: String, tokens: u64, at: Timestamp, figures: &mut Figures) {
        let new = tokens.saturating_sub(if self.counted.0 == key { self.counted.1 } else { 0 });
        self.counted = (key, tokens);
        figures.tokens_spent = Some(figures.tokens_spent.unwrap_or(0) + new);
        *self.minutes.entry(at.millis() / MINUTE).or_default() += new;
        self.minutes = self.minutes.split_off(&((at - FIVE_HOURS).millis() / MINUTE));
    }

    /// The tokens spent since `start`, if a transcript has shown any.
    pub fn since(&self, start: Timestamp) -> Option<u64> {
        (!self.minutes.is_empty())
            .then(|| self.minutes.range(start.millis() / MINUTE..).map(|(_, tokens)| tokens).sum())
    }
}
