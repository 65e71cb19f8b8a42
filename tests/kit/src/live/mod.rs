//! The real harnesses, with the test playing their model.
//!
//! A session's CLI talks to a server on loopback. Between two calls it waits for the model's next
//! answer, in the middle of its turn, so it keeps its leases while the test drives another.

mod api;
mod cli;
mod terminal;

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;
use tiny_http::{Header, Method, Request, Response, Server};

use crate::Checkout;
use api::Answer;
pub use cli::Cli;

const PATIENCE: Duration = Duration::from_secs(120);

/// One running CLI.
pub struct Session<'a> {
    checkout: &'a Checkout,
    cli: Cli,
    process: Child,
    keyboard: Option<File>,
    output: PathBuf,
    server: Server,
    waiting: Option<Request>,
    answers: usize,
    /// All that the harness sent its model in its latest request.
    pub request: Value,
}

/// What the model received since its last answer: a tool's result, and any text added by a hook.
#[derive(Debug)]
pub struct Told(pub String);

impl Told {
    /// Asserts that the model received `text`.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.0.contains(text), "expected the model to receive {text:?}, but it got:\n{}", self.0);
        self
    }
}

impl<'a> Session<'a> {
    /// Starts `cli` in the checkout, and waits until it asks the model. Run `pact init --trust` first.
    pub fn start(checkout: &'a Checkout, cli: Cli) -> Self {
        Self::start_with(checkout, cli, &[])
    }

    /// Like [`Self::start`], with more arguments for the CLI.
    pub fn start_with(checkout: &'a Checkout, cli: Cli, args: &[&str]) -> Self {
        Self::launch(checkout, cli, args, false)
    }

    /// Starts Claude Code or Codex at a terminal, where it stays, idle, after its turn.
    pub fn start_interactive(checkout: &'a Checkout, cli: Cli, args: &[&str]) -> Self {
        Self::launch(checkout, cli, args, true)
    }

    fn launch(checkout: &'a Checkout, cli: Cli, args: &[&str], interactive: bool) -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let port = server.server_addr().to_ip().unwrap().port();
        let output = checkout.outside(&format!("{cli:?}-{port}.log"));
        let log = File::create(&output).unwrap();
        let mut command = cli.command(checkout, &format!("http://127.0.0.1:{port}"), args, interactive);
        let keyboard = if interactive {
            Some(terminal::attach(&mut command, log))
        } else {
            command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
            None
        };
        let process = command.process_group(0).spawn().unwrap();
        let mut session = Self {
            checkout,
            cli,
            process,
            keyboard,
            output,
            server,
            waiting: None,
            answers: 0,
            request: Value::Null,
        };
        session.expect_request();
        session
    }

    /// Has the model call `tool`. A string as `input` is for a tool that takes free text.
    /// Codex's tools from an MCP server are named `namespace.tool`.
    #[track_caller]
    pub fn call(&mut self, tool: &str, input: Value) -> Told {
        self.answer(&Answer::Call(tool, input));
        self.expect_request()
    }

    /// Has the model run a shell command.
    #[track_caller]
    pub fn bash(&mut self, command: &str) -> Told {
        let (tool, input) = self.cli.shell_call(command);
        self.call(tool, input)
    }

    /// Has the model write a whole file with the harness's own file tool.
    #[track_caller]
    pub fn write(&mut self, path: &str, text: &str) -> Told {
        let (tool, input) = self.cli.write_call(&self.checkout.path(path), text);
        self.call(tool, input)
    }

    /// Has the model end its turn. The CLI then exits, unless a hook keeps the turn going, in
    /// which case this gives what the model was told.
    pub fn end_turn(&mut self) -> Option<Told> {
        self.answer(&Answer::Text);
        self.next_request()
    }

    /// Has the model of an interactive session end its turn.
    pub fn rest(&mut self) {
        self.answer(&Answer::Text);
    }

    /// Presses keys at an interactive session's terminal.
    pub fn press(&mut self, keys: &str) {
        std::io::Write::write_all(self.keyboard.as_mut().unwrap(), keys.as_bytes()).unwrap();
    }

    /// Whether the CLI leaves its model alone for this long.
    pub fn is_quiet_for(&mut self, time: Duration) -> bool {
        self.request_within(time).is_none()
    }

    /// Waits for a resting session's next request.
    #[track_caller]
    pub fn woken(&mut self) -> Told {
        self.expect_request()
    }

    /// Ends turns until the CLI exits, which it must do with success.
    #[track_caller]
    pub fn finish(mut self) {
        assert!((0..5).any(|_| self.end_turn().is_none()), "the turn never ends:\n{}", self.output());
        assert!(self.process.wait().unwrap().success(), "{}", self.output());
    }

    /// What the CLI has printed.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.output).unwrap()).into_owned()
    }

    fn answer(&mut self, answer: &Answer) {
        let request = self.waiting.take().expect("the session is over");
        self.respond(request, answer);
    }

    fn respond(&mut self, request: Request, answer: &Answer) {
        self.answers += 1;
        let id = format!("{}_{}", self.process.id(), self.answers);
        let events = Response::from_string(self.cli.api().stream(answer, &id));
        let headers = [("Content-Type", "text/event-stream")].iter().chain(api::LIMITS);
        let headers = headers.map(|(name, value)| Header::from_bytes(*name, *value).unwrap());
        let _ = request.respond(headers.fold(events, Response::with_header));
    }

    #[track_caller]
    fn expect_request(&mut self) -> Told {
        let told = self.next_request();
        told.unwrap_or_else(|| panic!("{:?} exited:\n{}", self.cli, self.output()))
    }

    /// Waits for the conversation's next request, or for the CLI to exit.
    fn next_request(&mut self) -> Option<Told> {
        let told = self.request_within(PATIENCE);
        let exited = self.process.try_wait().unwrap().is_some();
        assert!(told.is_some() || exited, "{:?} is silent:\n{}", self.cli, self.output());
        told
    }

    fn request_within(&mut self, time: Duration) -> Option<Told> {
        let started = Instant::now();
        while started.elapsed() < time && self.process.try_wait().unwrap().is_none() {
            let Some(mut request) = self.server.recv_timeout(Duration::from_millis(20)).unwrap() else {
                continue;
            };
            let body = match request.method() {
                Method::Post => serde_json::from_reader(request.as_reader()).unwrap_or_default(),
                _ => Value::Null,
            };
            if body["stream"] != true && !request.url().contains("stream") {
                let _ = request.respond(Response::empty(404));
            } else if body["tools"].as_array().is_none_or(Vec::is_empty)
                || self.cli.api().news(&body).contains("single-line task title")
            {
                // A request for a title or the like.
                self.respond(request, &Answer::Text);
            } else {
                let told = Told(self.cli.api().news(&body));
                (self.waiting, self.request) = (Some(request), body);
                return Some(told);
            }
        }
        None
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        if self.process.try_wait().is_ok_and(|status| status.is_none()) {
            let _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
            let _ = self.process.wait();
        }
    }
}
