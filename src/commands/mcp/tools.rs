//! Commands as tools: schemas from their definitions, and command lines from a call's arguments.

use std::any::TypeId;

use clap::{Arg, ArgAction, Command};
use pact_store::{Error, Result};
use rmcp::model::{JsonObject, ToolAnnotations};
use serde_json::{Value, json};

use crate::commands::Pact;

/// The server runs outside the agent's sandbox, so no command here may run the project's code or
/// write its files. Each is paired with whether it changes nothing.
const COMMANDS: &[(&str, bool)] = &[
    ("status", true),
    ("why", true),
    ("log", true),
    ("join", false),
    ("lease", false),
    ("release", false),
    ("claim", false),
    ("unclaim", false),
    ("handoff", false),
    ("review", false),
    ("accept", false),
    ("block", false),
    ("say", false),
    ("inbox", true),
    ("read", false),
    ("wait", false),
    ("topics", true),
    ("budget", false),
    ("journal add", false),
    ("journal list", true),
    ("journal families", true),
    ("journal amend", false),
    ("journal merge", false),
];

/// Options that are the human's, or that read a file which the sandbox may hide.
const WITHHELD: &[&str] = &["file", "force", "vendor"];

pub struct Tool {
    pub name: String,
    words: &'static str,
    read_only: bool,
    command: Command,
}

pub fn all() -> Vec<Tool> {
    let pact = Pact::described();
    let tool = |&(words, read_only): &(&'static str, bool)| {
        let command = words.split(' ').try_fold(&pact, |parent, word| parent.find_subcommand(word));
        let command = command.expect("the listed commands exist").clone();
        Tool { name: format!("pact_{}", words.replace(' ', "_")), words, read_only, command }
    };
    COMMANDS.iter().map(tool).collect()
}

impl Tool {
    fn arguments(&self) -> impl Iterator<Item = &Arg> {
        self.command.get_arguments().filter(|arg| {
            !arg.is_hide_set() && !arg.is_global_set() && !WITHHELD.contains(&key(arg).as_str())
        })
    }

    pub fn describe(&self) -> rmcp::model::Tool {
        let properties: JsonObject = self.arguments().map(|arg| (key(arg), schema(arg))).collect();
        let required: Vec<_> = self.arguments().filter(|arg| arg.is_required_set()).map(key).collect();
        let schema = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        let help = [self.command.get_about(), self.command.get_after_help()];
        let help: Vec<_> = help.into_iter().flatten().map(ToString::to_string).collect();
        rmcp::model::Tool::new(self.name.clone(), help.join("\n\n"), rmcp::model::object(schema))
            .with_annotations(
                ToolAnnotations::new().read_only(self.read_only).destructive(false).open_world(false),
            )
    }

    /// Values stand after `=` or `--`, so that none can be taken for an option.
    pub fn command_line(&self, input: &Value) -> Result<Vec<String>> {
        let keys: Vec<_> = self.arguments().map(key).collect();
        let wrong = |cause: String| Error::usage(cause, format_args!("{} takes {keys:?}", self.name));
        if let Some((unknown, _)) =
            input.as_object().into_iter().flatten().find(|(key, _)| !keys.contains(key))
        {
            return Err(wrong(format!("there is no argument {unknown:?}")));
        }
        let (mut options, mut operands) = (Vec::from_iter(self.words.split(' ').map(Into::into)), Vec::new());
        for arg in self.arguments() {
            let given = &input[key(arg)];
            let values =
                given.as_array().filter(|_| is_list(arg)).map_or(std::slice::from_ref(given), Vec::as_slice);
            for value in values {
                let text = match (value, arg.get_action().takes_values()) {
                    (Value::Null, _) if arg.is_required_set() => {
                        return Err(wrong(format!("{} is missing", key(arg))));
                    }
                    (Value::Null, _) | (Value::Bool(false), false) => continue,
                    (Value::Bool(true), false) => None,
                    (Value::String(text), true) if !text.contains('\0') => Some(text.clone()),
                    (Value::Number(number), true) => Some(number.to_string()),
                    _ => return Err(wrong(format!("{} cannot be {value}", key(arg)))),
                };
                match (arg.get_long(), text) {
                    (Some(long), Some(text)) => options.push(format!("--{long}={text}")),
                    (Some(long), None) => options.push(format!("--{long}")),
                    (None, text) => operands.extend(text),
                }
            }
        }
        Ok([options, vec!["--".into()], operands].concat())
    }
}

fn key(arg: &Arg) -> String {
    arg.get_long().unwrap_or(arg.get_id().as_str()).replace('-', "_")
}

fn is_list(arg: &Arg) -> bool {
    matches!(arg.get_action(), ArgAction::Append)
}

fn schema(arg: &Arg) -> Value {
    let parsed = arg.get_value_parser().type_id();
    let whole = [TypeId::of::<i64>(), TypeId::of::<u64>(), TypeId::of::<u32>(), TypeId::of::<usize>()];
    let kind = match arg.get_action().takes_values() {
        false => "boolean",
        true if whole.iter().any(|number| parsed == *number) => "integer",
        true if parsed == TypeId::of::<f64>() => "number",
        true => "string",
    };
    let mut schema =
        if is_list(arg) { json!({"type": "array", "items": {"type": kind}}) } else { json!({"type": kind}) };
    schema["description"] = arg.get_help().map(ToString::to_string).unwrap_or_default().into();
    schema
}
