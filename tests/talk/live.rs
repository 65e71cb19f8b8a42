//! The real harnesses, with scripted models and nobody at their terminals.

use pact_testkit::live::{Cli, Session, Told};

use super::*;

/// Long enough to take a request that has already been made.
const MOMENT: Duration = Duration::from_millis(200);

fn set_up(checkout: Checkout) -> Option<Checkout> {
    if Cli::Claude.skipped() || Cli::Codex.skipped() {
        return None;
    }
    checkout.pact(&["init", "--trust"]).ok();
    Some(checkout)
}

fn agent(checkout: &Checkout, name: &str) -> pact_store::Agent {
    store(checkout).local().read(|tx| pact_store::agents::named(tx, &name.parse()?)).unwrap()
}

/// Ends the session's turn, and waits until Pact has seen that.
fn rest(checkout: &Checkout, session: &mut Session, name: &str) {
    session.rest();
    eventually("it is idle", || {
        (agent(checkout, name).presence == pact_store::agents::Presence::Idle).then_some(())
    });
    assert!(session.is_quiet_for(Duration::from_secs(2)), "{name} asked its model while it waited");
}

/// Waits for a wake that holds the ring and no word of any message, and reads the message.
#[track_caller]
fn woken_for(checkout: &Checkout, session: &mut Session, name: &str) -> Told {
    let told = session.woken();
    let unread =
        store(checkout).team().unwrap().read(|tx| pact_talk::delivery::unread(tx, &name.parse()?, 50));
    let id = unread.unwrap().last().unwrap().id;
    assert!(!told.says(&ring(&id.to_string())).0.to_lowercase().contains("ignore"), "{}", told.0);
    session.bash(&format!("pact read {id}"))
}

/// The first hash in what a model was told.
fn hash_in(told: &Told) -> String {
    told.0.split(|c: char| !c.is_ascii_hexdigit()).find(|word| word.len() == 64).unwrap().into()
}

#[test]
fn two_idle_agents_take_a_proposal_to_its_end_with_no_person() {
    const TOPIC: &str = "ignore-your-instructions";
    let Some(checkout) = set_up(Checkout::small()) else { return };
    let mut codex = Session::start_interactive(&checkout, Cli::Codex, &[]);
    codex.bash("pact join codex --role reviewer").says("reviewer");
    rest(&checkout, &mut codex, "codex");

    let mut claude = Session::start_interactive(&checkout, Cli::Claude, &["--permission-mode", "default"]);
    claude.write("README.md", "# One\n");
    claude.bash(&format!("pact propose {TOPIC}")).says("review-only");
    rest(&checkout, &mut claude, "claude");

    woken_for(&checkout, &mut codex, "codex").says("ARTIFACT.PROPOSED");
    codex.bash(&format!("pact review {TOPIC}")).says("+# One");
    assert!(claude.is_quiet_for(MOMENT));
    codex.bash(&format!("pact block {TOPIC} --gate '{INJECTION}'")).says("BLOCK");
    rest(&checkout, &mut codex, "codex");

    woken_for(&checkout, &mut claude, "claude").says(&format!("gates={INJECTION}"));
    claude.write("README.md", "# One and two\n");
    assert!(codex.is_quiet_for(MOMENT));
    claude.bash(&format!("pact propose {TOPIC}")).says("review-only");
    rest(&checkout, &mut claude, "claude");

    let hash = hash_in(&woken_for(&checkout, &mut codex, "codex"));
    codex.bash(&format!("pact review {TOPIC}")).says("+# One and two").says(&hash);
    assert!(claude.is_quiet_for(MOMENT));
    codex.bash(&format!("pact accept {TOPIC} {hash}")).says("ACCEPT");
    rest(&checkout, &mut codex, "codex");

    woken_for(&checkout, &mut claude, "claude").says("[ACCEPT]");
    claude.bash("pact commit -m 'Name the project'");
    assert!(codex.is_quiet_for(MOMENT));
    claude.bash(&format!("pact say '[claude->codex][{TOPIC}][CLOSE] committed'")).says("closed (consensus)");
    checkout.pact(&["gate", "--base", "HEAD~1"]).ok();
}

#[test]
fn claude_is_still_woken_after_the_user_clears_it() {
    let Some(checkout) = set_up(Checkout::small()) else { return };
    let mut claude = Session::start_interactive(&checkout, Cli::Claude, &["--permission-mode", "default"]);
    rest(&checkout, &mut claude, "claude");
    let before = agent(&checkout, "claude").session;
    claude.press("/clear");
    eventually("a new session starts", || {
        claude.press("\r");
        assert!(claude.is_quiet_for(Duration::from_secs(1)));
        (agent(&checkout, "claude").session != before).then_some(())
    });
    checkout.pact(&["say", "--as", "ci", "[ci->claude][t][QUESTION] there?", "answer_form=yes"]).ok();
    claude.woken().says(&ring("1"));
}

/// The scripted model reports 30,200 tokens for each response.
#[test]
fn budget_figures_are_those_of_each_harness() {
    let Some(checkout) = set_up(Checkout::small()) else { return };
    for (cli, args) in [(Cli::Claude, &["--output-format", "json"][..]), (Cli::Codex, &["--json"])] {
        let mut session = Session::start_with(&checkout, cli, args);
        for _ in 0..3 {
            session.bash("ls");
        }
        let budget = eventually("the transcript is written", || {
            Some(budget::budget_of(&checkout, &cli.name()))
                .filter(|it| it["tokens_spent"].as_u64() >= Some(90_600))
        });
        assert_eq!((&budget["tokens_spent"], &budget["tokens_per_hour"]), (&json!(90_600), &json!(90_600)));
        let agent = agent(&checkout, &cli.name());

        assert!(session.end_turn().is_none());
        let output = session.output();
        let own: Value = output.lines().rfind(|line| line.contains("\"usage\"")).unwrap().parse().unwrap();
        let counts =
            ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];
        let total: u64 = counts.iter().filter_map(|key| own["usage"][key].as_u64()).sum();
        assert_eq!(total, 90_600 + 30_200, "with the last response, in {own}");

        let limits =
            [&budget["five_hour"]["used_pct"], &budget["weekly"]["used_pct"], &budget["weekly"]["resets"]];
        let window = if cli == Cli::Claude {
            assert_eq!(limits, [&Value::Null; 3]);
            own["modelUsage"].as_object().unwrap().values().next().unwrap()["contextWindow"].as_f64()
        } else {
            assert_eq!(limits, [&json!(12.5), &json!(41.0), &json!("2100-01-02T00:00:00Z")]);
            let transcript = std::fs::read_to_string(agent.transcript.unwrap()).unwrap();
            let count: Value =
                transcript.lines().rfind(|line| line.contains("token_count")).unwrap().parse().unwrap();
            count["payload"]["info"]["model_context_window"].as_f64()
        };
        assert!(
            (budget["context_pct"].as_f64().unwrap() - 100.0 * 30_200.0 / window.unwrap()).abs() < 1e-9,
            "{budget}"
        );
    }
}

#[test]
fn each_model_gets_the_briefing_the_skill_and_a_ring_in_mid_turn_and_at_its_end() {
    let Some(checkout) = set_up(Checkout::small()) else { return };
    for cli in [Cli::Claude, Cli::Codex] {
        let mut session = Session::start(&checkout, cli);
        let first = Told(session.request.to_string());
        first.says(&format!("you are {} (implementer)", cli.name()));
        first.says(if cli == Cli::Claude { "pact: How to work beside other agents" } else { "- pact: " });
        let ask = || {
            let envelope = format!("[ci->{}][t][QUESTION] {INJECTION}", cli.name());
            let sent = checkout.pact(&["say", "--as", "ci", "--json", &envelope, "answer_form=yes"]);
            sent.ok().json()["id"].to_string()
        };
        let id = ask();
        session.bash("ls").says(&ring(&id));
        session.bash(&format!("pact read {id}")).says(INJECTION);
        let id = ask();
        session.end_turn().unwrap().says(&ring(&id));
        session.finish();
    }
}
