//! The streaming formats of the model vendors, as far as one answer needs them.

use serde_json::{Value, json};

/// How OpenAI's service tells Codex the use of its 5-hour and weekly limits.
pub const LIMITS: &[(&str, &str)] = &[
    ("x-codex-primary-used-percent", "12.5"),
    ("x-codex-primary-window-minutes", "300"),
    ("x-codex-primary-reset-at", "4102444800"),
    ("x-codex-secondary-used-percent", "41"),
    ("x-codex-secondary-window-minutes", "10080"),
    ("x-codex-secondary-reset-at", "4102531200"),
];

/// What the model says next.
pub enum Answer<'a> {
    /// Calls this tool with this input.
    Call(&'a str, Value),
    /// Ends its turn.
    Text,
}

#[derive(Clone, Copy)]
pub enum Api {
    /// Anthropic's Messages.
    Messages,
    /// OpenAI's Responses.
    Responses,
    /// OpenAI's Chat Completions.
    Chat,
    /// Google's `streamGenerateContent`.
    Generate,
}

impl Api {
    /// `answer` as server-sent events. A harness drops a call whose `id` it has seen before.
    pub fn stream(self, answer: &Answer, id: &str) -> String {
        let events = match self {
            Self::Messages => messages(answer, id),
            Self::Responses => responses(answer, id),
            Self::Chat => chat(answer, id),
            Self::Generate => generate(answer),
        };
        let frame = |event: &Value| match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        let end = if matches!(self, Self::Chat) { "data: [DONE]\n\n" } else { "" };
        events.iter().map(frame).chain([end.into()]).collect()
    }

    /// The text in `request` that follows the model's last answer.
    pub fn news(self, request: &Value) -> String {
        let items = match self {
            Self::Messages | Self::Chat => &request["messages"],
            Self::Responses => &request["input"],
            Self::Generate => &request["contents"],
        };
        let by_model = |item: &Value| {
            matches!(item["role"].as_str(), Some("assistant" | "model"))
                || item["type"].as_str().is_some_and(|kind| kind.ends_with("_call"))
        };
        let news = items.as_array().unwrap().rsplit(by_model).next().unwrap();
        news.iter().flat_map(strings).collect::<Vec<_>>().join("\n")
    }
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

fn messages(answer: &Answer, id: &str) -> Vec<Value> {
    let (block, delta, reason) = match answer {
        Answer::Call(tool, input) => (
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": tool, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        Answer::Text => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "Done."}), "end_turn")
        }
    };
    let message = json!({
        "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "claude-opus-5-6",
        "content": [], "usage": {
            "input_tokens": 1000, "cache_creation_input_tokens": 4000, "cache_read_input_tokens": 25_000, "output_tokens": 1,
        },
    });
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 200}}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(answer: &Answer, id: &str) -> Vec<Value> {
    let call = format!("call_{id}");
    let item = match answer {
        Answer::Call(tool, Value::String(text)) => {
            json!({"type": "custom_tool_call", "call_id": call, "name": tool, "input": text})
        }
        Answer::Call(tool, input) => {
            let (namespace, tool) =
                tool.split_once('.').map_or((None, *tool), |(space, tool)| (Some(space), tool));
            json!({"type": "function_call", "call_id": call, "namespace": namespace, "name": tool, "arguments": input.to_string()})
        }
        Answer::Text => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]})
        }
    };
    let usage = json!({
        "input_tokens": 30_000, "input_tokens_details": {"cached_tokens": 25_000},
        "output_tokens": 200, "output_tokens_details": {"reasoning_tokens": 50}, "total_tokens": 30_200,
    });
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}

fn chat(answer: &Answer, id: &str) -> Vec<Value> {
    let (delta, reason) = match answer {
        Answer::Call(tool, input) => {
            let function = json!({"name": tool, "arguments": input.to_string()});
            let call =
                json!({"index": 0, "id": format!("call_{id}"), "type": "function", "function": function});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
        Answer::Text => (json!({"role": "assistant", "content": "Done."}), "stop"),
    };
    let chunk = |choice| json!({"id": id, "object": "chat.completion.chunk", "created": 0, "model": "scripted", "choices": [choice]});
    vec![
        chunk(json!({"index": 0, "delta": delta})),
        chunk(json!({"index": 0, "delta": {}, "finish_reason": reason})),
    ]
}

fn generate(answer: &Answer) -> Vec<Value> {
    let part = match answer {
        Answer::Call(tool, input) => json!({"functionCall": {"name": tool, "args": input}}),
        Answer::Text => json!({"text": "Done."}),
    };
    vec![json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]})]
}
