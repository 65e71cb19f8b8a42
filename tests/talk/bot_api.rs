//! A Bot API on loopback, which behaves as Telegram documents it.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tiny_http::{Request, Response, Server};

pub const TOKEN: &str = "123456:made-up-SECRET";

/// A message that the bot sent.
#[derive(Clone, Debug)]
pub struct Sent {
    pub chat: i64,
    /// The text, or a file's caption.
    pub text: String,
    pub file: Option<String>,
}

#[derive(Default)]
pub struct State {
    pub sent: Vec<Sent>,
    /// The updates that no poll has confirmed.
    pub updates: Vec<Value>,
    /// The statuses with which the next sends fail.
    pub failures: Vec<u16>,
    /// How many sends came before their `retry_after` had passed.
    pub too_early: usize,
    /// Whether a long poll is held open.
    pub polling: bool,
    /// Whether each page starts with the last confirmed update again.
    pub repeats: bool,
    confirmed: Option<Value>,
    flood_until: Option<Instant>,
    polls: usize,
    last_id: i64,
    files: Vec<String>,
}

pub struct BotApi {
    pub url: String,
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

type Answer = Result<Value, (u16, &'static str)>;

impl BotApi {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let api = Self {
            url: format!("http://{}", server.server_addr()),
            server: server.clone(),
            state: Arc::default(),
        };
        let state = api.state.clone();
        thread::spawn(move || {
            for request in server.incoming_requests() {
                let state = state.clone();
                thread::spawn(move || serve(&state, request));
            }
        });
        api
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// A user writes in a chat. `fields` holds the text, or the caption and the document.
    pub fn post(&self, chat: i64, user: i64, mut fields: Value) {
        let mut state = self.state();
        state.last_id += 1;
        let id = state.last_id;
        (fields["message_id"], fields["chat"], fields["from"]) =
            (json!(id), json!({"id": chat}), json!({"id": user}));
        state.updates.push(json!({"update_id": 700 + id, "message": fields}));
    }

    /// Stores a file, and gives the `document` of a message that holds it.
    pub fn upload(&self, content: &str) -> Value {
        let mut state = self.state();
        state.files.push(content.into());
        json!({"file_id": (state.files.len() - 1).to_string(), "file_size": content.len()})
    }
}

impl Drop for BotApi {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn serve(state: &Mutex<State>, mut request: Request) {
    let mut body = String::new();
    let length = request.as_reader().read_to_string(&mut body).ok();
    // The client was killed while it sent this.
    if length.is_none() || length != request.body_length().or(length) {
        return;
    }
    if let Some(id) = request.url().strip_prefix(&format!("/file/bot{TOKEN}/documents/")) {
        let content = state.lock().unwrap().files[id.parse::<usize>().unwrap()].clone();
        return drop(request.respond(Response::from_string(content)));
    }
    let query: Value = body.parse().unwrap_or_default();
    let answer = match request.url().strip_prefix(&format!("/bot{TOKEN}/")) {
        None => Err((401, "Unauthorized")),
        Some("getUpdates") => poll(state, &query),
        Some("getFile") => {
            Ok(json!({"file_path": format!("documents/{}", query["file_id"].as_str().unwrap())}))
        }
        Some("sendMessage") => {
            let (chat, text) = (query["chat_id"].as_i64().unwrap(), query["text"].as_str().unwrap().into());
            send(state, Sent { chat, text, file: None }, 4096)
        }
        Some("sendDocument") => {
            let kind = request.headers().iter().find(|header| header.field.equiv("Content-Type")).unwrap();
            let boundary = format!("\r\n--{}", kind.value.as_str().split_once("boundary=").unwrap().1);
            let part = |name: &str| {
                let mut parts = body.split(&boundary).filter_map(|part| part.split_once("\r\n\r\n"));
                parts.find(|(head, _)| head.contains(&format!("; name=\"{name}\""))).unwrap().1.to_owned()
            };
            send(
                state,
                Sent {
                    chat: part("chat_id").parse().unwrap(),
                    text: part("caption"),
                    file: Some(part("document")),
                },
                1024,
            )
        }
        Some(_) => Err((404, "Not Found")),
    };
    let (status, answer) = match answer {
        Ok(result) => (200, json!({"ok": true, "result": result})),
        Err((429, said)) => (
            429,
            json!({"ok": false, "error_code": 429, "description": said, "parameters": {"retry_after": 2}}),
        ),
        Err((status, said)) => (status, json!({"ok": false, "error_code": status, "description": said})),
    };
    let _ = request.respond(Response::from_string(answer.to_string()).with_status_code(status));
}

/// An offset confirms all updates before it. A second poll ends the one that is held open.
fn poll(state: &Mutex<State>, query: &Value) -> Answer {
    let ticket = {
        let mut state = state.lock().unwrap();
        let confirmed =
            state.updates.partition_point(|update| update["update_id"].as_i64() < query["offset"].as_i64());
        let last = state.updates.drain(..confirmed).next_back();
        state.confirmed = last.or(state.confirmed.take());
        state.polls += 1;
        state.polls
    };
    let until = Instant::now() + Duration::from_secs(query["timeout"].as_u64().unwrap_or(0));
    loop {
        let mut state = state.lock().unwrap();
        if state.polls != ticket {
            return Err((409, "Conflict: terminated by other getUpdates request"));
        }
        state.polling = state.updates.is_empty() && Instant::now() < until;
        if !state.polling {
            let page = state.confirmed.iter().filter(|_| state.repeats).chain(&state.updates);
            return Ok(page
                .take(query["limit"].as_u64().unwrap_or(100).min(100) as usize)
                .cloned()
                .collect());
        }
        drop(state);
        thread::sleep(Duration::from_millis(10));
    }
}

fn send(state: &Mutex<State>, message: Sent, limit: usize) -> Answer {
    let mut state = state.lock().unwrap();
    state.too_early += usize::from(state.flood_until.is_some_and(|until| Instant::now() < until));
    match state.failures.pop() {
        Some(429) => {
            state.flood_until = Some(Instant::now() + Duration::from_secs(2));
            Err((429, "Too Many Requests: retry after 2"))
        }
        Some(status) => Err((status, "Bad Gateway")),
        None if message.text.encode_utf16().count() > limit => Err((400, "Bad Request: message is too long")),
        None => {
            state.sent.push(message);
            Ok(json!({"message_id": 1_000_000 + state.sent.len()}))
        }
    }
}
