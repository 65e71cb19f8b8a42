//! `pact mcp`, through the official Rust client.

use std::process::{Command, Stdio};

use pact_testkit::Checkout;
use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};

struct Client {
    session: RunningService<RoleClient, ()>,
    server: tokio::process::Child,
}

impl Client {
    async fn of(mut pact: Command) -> Self {
        pact.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = tokio::process::Command::from(pact).kill_on_drop(true).spawn().unwrap();
        let pipes = (server.stdout.take().unwrap(), server.stdin.take().unwrap());
        Self { session: ().serve(pipes).await.unwrap(), server }
    }

    /// The tool's text, as an error if it says that it failed.
    async fn call(&self, tool: &'static str, input: Value) -> Result<String, String> {
        let request = CallToolRequestParams::new(tool).with_arguments(rmcp::model::object(input));
        let result = self.session.call_tool(request).await.unwrap();
        let text = result.content[0].as_text().unwrap().text.clone();
        if result.is_error == Some(true) { Err(text) } else { Ok(text) }
    }
}

#[tokio::test]
async fn the_tools_have_schemas_and_none_runs_code_or_writes_files() {
    let mut client = Client::of(Checkout::small().command("pact")).await;
    let tools = client.session.list_all_tools().await.unwrap();
    let schema =
        |name: &str| tools.iter().find(|tool| tool.name == name).map(|tool| tool.schema_as_json_value());
    let lease = schema("pact_lease").unwrap();
    assert_eq!(
        (&lease["required"], &lease["properties"]["paths"]["type"]),
        (&json!(["paths"]), &json!("array"))
    );
    assert_eq!(schema("pact_read").unwrap()["properties"]["ids"]["items"]["type"], "integer");
    for name in ["propose", "rerun", "commit", "restore", "record", "gate", "init", "journal_import"] {
        assert_eq!(schema(&format!("pact_{name}")), None);
    }
    assert!(client.session.call_tool(CallToolRequestParams::new("pact_commit")).await.is_err());
    client.session.cancel().await.unwrap();
    assert!(client.server.wait().await.unwrap().success());
}

#[tokio::test]
async fn a_lease_taken_by_a_tool_binds_others_and_a_refusal_is_the_commands() {
    let checkout = Checkout::small();
    let (claude, codex) = (checkout.claude("one"), checkout.codex("two"));
    let client = Client::of(claude.command("pact")).await;
    client
        .call("pact_lease", json!({"paths": ["src/a.py"], "for": "1h", "reason": "--my work"}))
        .await
        .unwrap();
    codex.pre_edit("src/a.py").reply.denied("--my work");
    claude.pre_edit("src/a.py").reply.passed();

    codex.write("src/b.py", "B = 2\n");
    let refusal = client.call("pact_lease", json!({"paths": "src/b.py"})).await.unwrap_err();
    assert!(refusal.contains("codex") && refusal.contains("next: "), "{refusal}");
}

#[tokio::test]
async fn a_reviewer_reads_and_accepts_by_tools_alone() {
    let checkout = Checkout::small();
    let claude = checkout.claude("one");
    claude.write("README.md", "# Better\n");
    let sha256 = claude.pact(&["propose", "title", "--json"]).ok().json()["sha256"].clone();
    let client = Client::of(checkout.codex("two").command("pact")).await;
    let accept = || client.call("pact_accept", json!({"topic": "title", "sha256": sha256}));
    assert!(accept().await.unwrap_err().contains("has not checked"));
    assert!(client.call("pact_review", json!({"topic": "title"})).await.unwrap().contains("+# Better"));
    assert!(accept().await.unwrap().contains("by codex"));
}

#[tokio::test]
async fn a_subagent_is_told_from_its_parent_by_the_hook() {
    let checkout = Checkout::small();
    let claude = checkout.claude("one").start();
    let client = Client::of(claude.command("pact")).await;
    let input = json!({"reason": "mine", "paths": ["src/a.py"]});
    let call = claude.subagent("helper").pre("mcp__pact__pact_lease", input);
    client.call("pact_lease", json!({"paths": ["src/a.py"], "reason": "mine"})).await.unwrap();
    call.post();
    checkout.codex("two").pre_edit("src/a.py").reply.denied("claude.sub");
}

#[tokio::test]
async fn a_client_without_hooks_is_never_the_human() {
    let checkout = Checkout::small();
    let status = Client::of(checkout.command("pact")).await.call("pact_status", json!({})).await.unwrap();
    assert!(status.starts_with("mcp-") && status.contains("(you)"), "{status}");
    let mut named = checkout.command("pact");
    named.args(["--as", "desktop"]);
    assert!(Client::of(named).await.call("pact_status", json!({})).await.unwrap().contains("desktop (you)"));
}

#[tokio::test]
async fn arguments_stay_values_and_wrong_ones_are_named() {
    let checkout = Checkout::small();
    checkout.codex("two").write("src/b.py", "B = 2\n");
    let client = Client::of(checkout.claude("one").command("pact")).await;
    let released = client.call("pact_release", json!({"paths": ["--force"]})).await;
    assert_eq!(released.unwrap(), "there was no lease to release\n");
    for (tool, input, cause) in [
        ("pact_release", json!({"force": true}), "no argument \"force\""),
        ("pact_say", json!({"envelope": "x", "file": "README.md"}), "no argument \"file\""),
        ("pact_say", json!({"envelope": "-"}), "next: "),
        ("pact_accept", json!({"sha256": "0"}), "topic is missing"),
        ("pact_status", json!({"all": "yes"}), "all cannot be"),
        ("pact_lease", json!({"paths": ["a"], "for": "soon"}), "soon"),
    ] {
        let refusal = client.call(tool, input).await.unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[tokio::test]
async fn a_call_that_waits_holds_up_no_other() {
    let checkout = Checkout::small();
    let client = Client::of(checkout.claude("one").start().command("pact")).await;
    let ask = async {
        client.call("pact_status", json!({})).await.unwrap();
        checkout
            .codex("two")
            .pact(&["say", "[codex->claude][retry][QUESTION] How often?", "answer_form=a number"])
            .ok();
    };
    let (woken, ()) = tokio::join!(client.call("pact_wait", json!({"timeout": "1m"})), ask);
    let id: i64 = woken.unwrap().trim().parse().unwrap();
    assert!(client.call("pact_read", json!({"ids": [id]})).await.unwrap().contains("How often?"));
}
