//! `pact mcp` under real harnesses, which each tell it in their own way who is calling.

use super::*;

fn lease_is_the_sessions(checkout: &Checkout, cli: Cli, mut session: Session, tool: &str) {
    session.call(tool, json!({"paths": ["src/a.py"], "reason": "by tool"})).says("src/a.py");
    checkout.pact(&["lease", "--as", "other", "src/a.py"]).refused("by tool").refused(&cli.name());
    session.bash("echo 'A = 2' > src/a.py");
    assert_eq!(checkout.read("src/a.py"), HELD);
}

#[test]
fn a_lease_by_tool_belongs_to_the_calling_session() {
    let server = json!({"mcpServers": {"pact": {"command": "pact", "args": ["mcp"]}}});
    let config = server.to_string();
    let codex =
        "mcp_servers.pact={command='pact',args=['mcp'],default_tools_approval_mode='approve',required=true}";
    for (cli, tool, args) in [
        (
            Cli::Claude,
            "mcp__pact__pact_lease",
            vec!["--mcp-config", &config, "--allowedTools", "Bash,mcp__pact"],
        ),
        (Cli::Codex, "mcp__pact.pact_lease", vec!["-c", codex]),
        (Cli::Copilot, "pact-pact_lease", vec!["--additional-mcp-config", &config]),
        (Cli::Gemini, "mcp_pact_pact_lease", vec![]),
        (Cli::OpenCode, "pact_pact_lease", vec![]),
    ] {
        let checkout = Checkout::small();
        checkout.write(".gemini/settings.json", &config);
        checkout.write(
            "opencode.json",
            json!({"mcp": {"pact": {"type": "local", "command": ["pact", "mcp"]}}}).to_string(),
        );
        let Some(checkout) = set_up(checkout, &[cli]) else { return };
        lease_is_the_sessions(&checkout, cli, Session::start_with(&checkout, cli, &args), tool);
    }
}
