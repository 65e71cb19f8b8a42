//! The part of Telegram's Bot API that the bridge uses. The token is in every URL, so no URL and
//! no unscrubbed error leaves this file.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use pact_store::{Error, Result, Sha256};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::http::{Response, Uri};
use ureq::tls::TlsConfig;
use ureq::{Agent, Body};

use crate::MAX_BYTES;
use crate::bridge::Log;

/// The longest text of a message, in UTF-16 units.
pub const TEXT_LIMIT: usize = 4096;
const POLL_SECONDS: u64 = 25;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
pub struct Update {
    pub update_id: i64,
    pub message: Option<ChatMessage>,
}

#[derive(Deserialize)]
pub struct ChatMessage {
    pub message_id: i64,
    pub chat: Id,
    pub from: Option<Id>,
    pub forward_origin: Option<Value>,
    #[serde(alias = "caption")]
    pub text: Option<String>,
    pub document: Option<Document>,
}

#[derive(Deserialize)]
pub struct Id {
    pub id: i64,
}

#[derive(Deserialize)]
pub struct Document {
    file_id: String,
    file_size: Option<usize>,
}

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    result: Value,
    #[serde(default)]
    description: String,
    #[serde(default)]
    parameters: Value,
}

/// A bot's connection.
#[derive(Clone)]
pub struct Bot {
    agent: Agent,
    server: String,
    token: String,
}

impl Bot {
    /// A connection to the Bot API at `server`, which must use TLS unless it is on this machine.
    pub fn new(server: &str, token: &str) -> Result<Self> {
        let token = token.trim();
        let plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        if !token
            .split_once(':')
            .is_some_and(|(id, key)| id.parse::<u64>().is_ok() && !key.is_empty() && key.chars().all(plain))
        {
            return Err(Error::usage(
                "the token is not a bot's token",
                "copy it from BotFather; it looks like 123456:ABC-def",
            ));
        }
        let uri = server.parse::<Uri>().unwrap_or_default();
        let local = matches!(uri.host(), Some("127.0.0.1" | "localhost" | "[::1]"));
        if uri.scheme_str() != Some("https") && !(local && uri.scheme_str() == Some("http")) {
            return Err(Error::usage(
                "the Bot API's address must be https, or on this machine",
                "leave out --api",
            ));
        }
        #[expect(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build())
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(Duration::from_secs(POLL_SECONDS + 20)));
        let config = if local { config.proxy(None) } else { config };
        Ok(Self {
            agent: config.build().into(),
            server: server.trim_end_matches('/').into(),
            token: token.into(),
        })
    }

    /// The bot's public id, which is the token's first part.
    pub(super) fn id(&self) -> &str {
        self.token.split(':').next().unwrap_or_default()
    }

    /// The next page of updates. Asking from `offset` makes Telegram forget all before it.
    pub(super) fn updates(&self, offset: i64, log: Log) -> Result<Vec<Update>> {
        let query =
            json!({"offset": offset, "limit": 100, "timeout": POLL_SECONDS, "allowed_updates": ["message"]});
        self.call("getUpdates", &query, log)
    }

    /// Sends plain text, in which Telegram interprets no markup.
    pub(super) fn send_text(&self, chat: i64, text: &str, log: Log) -> Result<()> {
        let message = json!({"chat_id": chat, "text": text, "link_preview_options": {"is_disabled": true}});
        self.call::<Value>("sendMessage", &message, log).map(drop)
    }

    pub(super) fn send_file(
        &self,
        chat: i64,
        name: &str,
        content: &str,
        caption: &str,
        log: Log,
    ) -> Result<()> {
        // No text holds its own hash.
        let boundary = Sha256::of(format!("{caption}{content}"));
        let part = |field: &str, value: &str| {
            format!("--{boundary}\r\nContent-Disposition: form-data; name={field}\r\n\r\n{value}\r\n")
        };
        let document =
            format!("\"document\"; filename=\"{name}\"\r\nContent-Type: text/plain; charset=utf-8");
        let parts =
            [part("\"chat_id\"", &chat.to_string()), part("\"caption\"", caption), part(&document, content)];
        let (form, kind) = (
            format!("{}--{boundary}--\r\n", parts.concat()),
            format!("multipart/form-data; boundary={boundary}"),
        );
        self.persist("sendDocument", log, || {
            self.agent.post(self.url("sendDocument")).content_type(&kind).send(&form)
        })
        .map(drop)
    }

    /// A document's bytes. One that is too large is a refusal.
    pub(super) fn download(&self, document: &Document, log: Log) -> Result<Vec<u8>> {
        if document.file_size.is_some_and(|size| size > MAX_BYTES) {
            return Err(Error::refused(
                format_args!("the file has more than {MAX_BYTES} bytes"),
                "send a shorter one",
            ));
        }
        let again = |error: Error| Error::refused(error.message, "send the file again");
        let file: Value = self.call("getFile", &json!({"file_id": document.file_id}), log).map_err(again)?;
        let url = format!(
            "{}/file/bot{}/{}",
            self.server,
            self.token,
            file["file_path"].as_str().unwrap_or_default()
        );
        self.persist("the download", log, || self.agent.get(&url).call()).map_err(again)
    }

    fn url(&self, method: &str) -> String {
        format!("{}/bot{}/{method}", self.server, self.token)
    }

    fn call<T: DeserializeOwned>(&self, method: &str, parameters: &Value, log: Log) -> Result<T> {
        let bytes = self.persist(method, log, || self.agent.post(self.url(method)).send_json(parameters))?;
        serde_json::from_slice(&bytes)
            .and_then(|answer: Answer| serde_json::from_value(answer.result))
            .map_err(|error| {
                Error::undecided(
                    self.scrub(format!("Telegram's answer to {method} cannot be read: {error}")),
                    "check --api",
                )
            })
    }

    /// Repeats a request for as long as the trouble is the kind that passes.
    fn persist(
        &self,
        what: &str,
        log: Log,
        send: impl Fn() -> Result<Response<Body>, ureq::Error>,
    ) -> Result<Vec<u8>> {
        let mut pause = Duration::from_secs(1);
        loop {
            let cause = match send()
                .and_then(|mut response| Ok((response.status().as_u16(), response.body_mut().read_to_vec()?)))
            {
                Ok((200, bytes)) => return Ok(bytes),
                Ok((status, bytes)) => {
                    let answer = serde_json::from_slice::<Answer>(&bytes).ok();
                    let said = answer.as_ref().map_or("", |answer| &answer.description);
                    let cause = self.scrub(format!("Telegram answered {what} with {status} {said}"));
                    match status {
                        429 => {
                            let seconds = answer.and_then(|answer| answer.parameters["retry_after"].as_u64());
                            pause = seconds.map_or(pause, Duration::from_secs);
                        }
                        500.. => {}
                        409 => {
                            return Err(Error::refused(
                                cause,
                                "one process reads a bot's updates: stop the other, or delete its webhook",
                            ));
                        }
                        401 | 404 => {
                            return Err(Error::undecided(cause, "check the token in PACT_TELEGRAM_TOKEN"));
                        }
                        _ => {
                            return Err(Error::undecided(
                                cause,
                                "check the chat's id, and that the bot is in that chat",
                            ));
                        }
                    }
                    cause
                }
                Err(error) => self.scrub(format!("{what} failed: {error}")),
            };
            log(&format!("{cause}; trying again in {}s", pause.as_secs()));
            thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    fn scrub(&self, text: String) -> String {
        text.replace(self.token.rsplit(':').next().unwrap_or(&self.token), "<token>")
    }
}
