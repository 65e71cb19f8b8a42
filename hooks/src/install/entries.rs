//! Pact's entries in a `hooks` table, and the commands in them.

use std::path::{Path, PathBuf};

use pact_store::{Error, Result};
use serde_json::{Deserializer, Value, json};

use super::json::{Misshapen, Object, in_list, in_object};
use super::site::text_of;
use crate::Adapter;

pub const PROGRAM: &str = "pact-hook";

/// The hook gives up after 20 seconds. A harness that gave up first would let the call through.
pub const TIMEOUT_SECONDS: u32 = 30;

/// The shell commands that start the hook for one harness.
pub struct Commands {
    /// For the event before a tool call. With the program gone, it blocks and says what to delete.
    pub guarding: String,
    /// For the others, where a block would swallow a prompt or keep a turn from ending.
    pub plain: String,
}

impl Commands {
    /// The commands that run the program `hook`.
    pub fn new(hook: &Path, adapter: &Adapter) -> Result<Self> {
        let quote = |text: &str| match shlex::try_quote(text) {
            Ok(quoted) => Ok(quoted.into_owned()),
            Err(error) => Err(Error::usage(error, "install Pact in another folder")),
        };
        let program = quote(text_of(hook)?)?;
        let gone = gone(adapter.files[0]);
        let explain = match adapter.printed_denial {
            Some(denial) => format!("echo {}", quote(&denial(&gone).to_string())?),
            None => format!("echo {} >&2", quote(&gone)?),
        };
        let plain = format!("exec {program} {}", adapter.harness);
        Ok(Self { guarding: format!("test -x {program} || {{ {explain}; exit 2; }}; {plain}"), plain })
    }
}

/// What a blocked call is told once the program has been removed.
pub fn gone(settings: &str) -> String {
    format!(
        "Pact is no longer installed, so this call is blocked. The user must install it and run pact init, \
         or delete the {PROGRAM} entries from {settings}."
    )
}

/// Whether `handler` runs Pact's hook, from wherever it was installed.
pub fn is_ours(handler: &Value) -> bool {
    let words = handler["command"].as_str().and_then(shlex::split).unwrap_or_default();
    words.iter().any(|word| is_hook(Path::new(word)))
}

fn is_hook(program: &Path) -> bool {
    program.file_stem().is_some_and(|name| name == PROGRAM)
        && program.extension().is_none_or(|extension| extension == "exe")
}

/// The copies of the hook that the file at `path` names in a JSON string, alone or in a command.
pub fn hooks_named(path: &Path) -> Vec<PathBuf> {
    let text = pact_store::input::settings(path).unwrap_or_default();
    let string_at = |(at, _)| Deserializer::from_str(&text[at..]).into_iter::<String>().next()?.ok();
    let strings = text.match_indices('"').filter_map(string_at);
    let words = strings.flat_map(|string| match Path::new(&string).is_absolute() {
        true => vec![string],
        false => shlex::split(&string).unwrap_or_default(),
    });
    words.map(PathBuf::from).filter(|word| word.is_absolute() && is_hook(word)).collect()
}

/// How a harness lays out the handlers of one event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// As a plain list.
    Flat,
    /// In groups, each with an optional matcher.
    Grouped,
    /// In groups whose positions must not shift, since the user's trust is recorded by position.
    Numbered,
}

/// Makes `wanted`, which pairs events with handlers, Pact's only entries. The user's stay as they are.
pub fn set(settings: &mut Object, layout: Layout, wanted: &[(&str, Value)]) -> Result<(), Misshapen> {
    in_object(settings, "hooks", |hooks| {
        let listed = hooks.iter().filter(|(_, groups)| groups.is_array()).map(|(event, _)| event.clone());
        let events: Vec<_> = listed.chain(wanted.iter().map(|(event, _)| event.to_string())).collect();
        events.iter().try_for_each(|event| {
            let handlers = wanted.iter().filter(|(name, _)| name == event).map(|(_, handler)| handler);
            in_list(hooks, event, |list| match layout {
                Layout::Flat => set_flat(list, handlers.collect()),
                Layout::Grouped | Layout::Numbered => set_groups(list, layout, handlers.collect()),
            })
        })
    })
}

fn set_flat(list: &mut Vec<Value>, handlers: Vec<&Value>) {
    if !list.iter().filter(|handler| is_ours(handler)).eq(handlers.iter().copied()) {
        list.retain(|handler| !is_ours(handler));
        list.extend(handlers.into_iter().cloned());
    }
}

fn set_groups(groups: &mut Vec<Value>, layout: Layout, handlers: Vec<&Value>) {
    let mut vacated = Vec::new();
    for (index, group) in groups.iter_mut().enumerate() {
        if let Some(Value::Array(list)) = group.get_mut("hooks")
            && list.iter().any(is_ours)
        {
            list.retain(|handler| !is_ours(handler));
            vacated.extend(list.is_empty().then_some(index));
        }
    }
    let mut vacated = vacated.into_iter();
    // A group without a matcher sees every tool, also those of later versions.
    for group in handlers.into_iter().map(|handler| json!({"hooks": [handler]})) {
        match vacated.next() {
            Some(index) => groups[index] = group,
            None => groups.push(group),
        }
    }
    for index in vacated.rev() {
        if layout != Layout::Numbered || index + 1 == groups.len() {
            groups.remove(index);
        }
    }
}
