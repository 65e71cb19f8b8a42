//! Keeping this machine's paths and secrets out of a receipt.

use std::env;
use std::path::Path;

const HIDDEN: &str = "[hidden]";
const TAIL_LINES: usize = 25;
const TAIL_BYTES: usize = 2_000;

/// Rewrites text for a receipt.
pub struct Scrubber {
    /// Longest first, so that a folder goes before the one above it.
    replacements: Vec<(String, String)>,
}

/// Whether a variable or an option with this name is likely to hold a secret.
fn is_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ["TOKEN", "SECRET", "PASSW", "CREDENTIAL", "AUTH"].iter().any(|word| name.contains(word))
        || name.split(['_', '-']).any(|word| matches!(word, "KEY" | "APIKEY" | "PASS" | "DSN"))
}

impl Scrubber {
    /// Paths below `roots` become relative, and those below the home folder start with `~`.
    pub fn new(roots: &[&Path]) -> Self {
        let mut replacements = Vec::new();
        for root in roots.iter().map(|root| root.display()) {
            replacements.extend([(format!("{root}/"), String::new()), (root.to_string(), ".".into())]);
        }
        if let Some(home) = env::home_dir().filter(|home| home.parent().is_some()) {
            replacements.push((format!("{}/", home.display()), "~/".into()));
        }
        for (name, value) in env::vars_os() {
            // A short value, such as `true`, would match ordinary words.
            if is_secret(&name.to_string_lossy()) && value.len() >= 8 {
                replacements.push((value.to_string_lossy().into(), HIDDEN.into()));
            }
        }
        replacements.sort_by_key(|(from, _)| std::cmp::Reverse(from.len()));
        Self { replacements }
    }

    pub fn text(&self, text: &str) -> String {
        self.replacements.iter().fold(text.into(), |text, (from, to)| text.replace(from, to))
    }

    /// A command's word, which may also spell out a secret: `API_TOKEN=…`, or a URL with a password.
    pub fn word(&self, word: &str) -> String {
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        let hide = |part: &str| {
            if let Some((name, _)) = part.split_once('=').filter(|(name, _)| is_name(name) && is_secret(name))
            {
                return format!("{name}={HIDDEN}");
            }
            match part.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?))) {
                Some((scheme, (login, host))) if login.contains(':') => format!("{scheme}://{HIDDEN}@{host}"),
                _ => part.into(),
            }
        };
        self.text(word).split(' ').map(hide).collect::<Vec<_>>().join(" ")
    }

    /// The end of `output`, without the stack frames of runners and libraries.
    pub fn tail(&self, output: &str) -> String {
        let is_foreign_frame = |line: &str| {
            line.trim_start().starts_with("at ") && (line.contains("node:") || line.contains("node_modules"))
        };
        let lines = output.trim_end().lines().rev().filter(|line| !is_foreign_frame(line));
        let mut lines: Vec<_> = lines.take(TAIL_LINES).collect();
        lines.reverse();
        let text = self.text(lines.join("\n").trim_start_matches('\n'));
        text[text.ceil_char_boundary(text.len().saturating_sub(TAIL_BYTES))..].into()
    }
}
