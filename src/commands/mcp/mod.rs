//! `pact mcp`. Each call runs its command in a process of its own, so that it can be cancelled and
//! never touches the protocol's stdin or stdout.

mod tools;

use std::path::PathBuf;
use std::process::Stdio;

use pact_store::{Error, Harness, IoContext, Name, Result, ToolUse, Traces};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};

use crate::context::Context;
use tools::Tool;

const INSTRUCTIONS: &str = "Pact coordinates the agents in this checkout. Each tool is the `pact` command of \
    that name, and paths start from the folder in which the session began. Run `pact propose`, `pact rerun`, \
    `pact commit` and `pact restore` in your shell, since they run the project's code or write its files.";

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  claude mcp add pact -- pact mcp\n  codex mcp add pact -- pact mcp")]
pub struct Mcp {}

struct Server {
    pact: PathBuf,
    tools: Vec<Tool>,
    alias: Option<Name>,
}

impl Mcp {
    pub fn run(self, context: &Context) -> Result<()> {
        let pact = std::env::current_exe().cannot("find", "the running program")?;
        let server = Server { pact, tools: tools::all(), alias: context.alias.clone() };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.cannot("start", "the server")?;
        let served = runtime.block_on(async {
            let running = server.serve(rmcp::transport::stdio()).await.map_err(|error| error.to_string())?;
            running.waiting().await.map(drop).map_err(|error| error.to_string())
        });
        // A read of stdin may still be pending, and cannot be interrupted.
        runtime.shutdown_background();
        served.map_err(|cause| {
            Error::usage(
                format_args!("the MCP session failed: {cause}"),
                "have an MCP client start it, as after `claude mcp add pact -- pact mcp`",
            )
        })
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("pact", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(Tool::describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.tools.iter().find(|tool| tool.name == request.name);
        let tool = tool
            .ok_or_else(|| ErrorData::invalid_params(format!("there is no tool {:?}", request.name), None))?;
        let called = self.call(tool, request.arguments.unwrap_or_default().into(), &context).await;
        let refusal = |error: Error| {
            CallToolResult::error(vec![ContentBlock::text(format!(
                "pact: {error}\nnext: {}",
                error.next_step
            ))])
        };
        Ok(called.unwrap_or_else(refusal).into())
    }
}

impl Server {
    async fn call(
        &self,
        tool: &Tool,
        input: Value,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResult> {
        let meta = |key| context.meta.get(key).and_then(Value::as_str);
        let tool_use = ToolUse {
            id: meta("claudecode/toolUseId").map(Into::into),
            args: ToolUse::args(&tool.name, &input),
            stranger: format!("mcp-{}", std::process::id()).parse()?,
        };
        let mut command = tokio::process::Command::new(&self.pact);
        command.arg(format!("--tool-use={}", json!(tool_use)));
        command.args(self.alias.iter().map(|name| format!("--as={name}"))).args(tool.command_line(&input)?);
        // Codex names the calling thread in each request, and not in the server's environment.
        command.envs(Traces::of(Harness::Codex).map(|traces| traces.variable).zip(meta("threadId")));
        command.stdin(Stdio::null()).kill_on_drop(true);
        let output = context.ct.run_until_cancelled(command.output()).await;
        let output = output.ok_or_else(|| Error::refused("the call was cancelled", "call it again"))?;
        let output = output.cannot("run", &self.pact)?;
        let text =
            vec![ContentBlock::text(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()))];
        Ok(if output.status.success() { CallToolResult::success(text) } else { CallToolResult::error(text) })
    }
}
