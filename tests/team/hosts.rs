//! Three hosts and the server, each in a network namespace, with TLS between them.

use std::fs;
use std::process::{Command, Stdio};

use pact_testkit::postgres::{PASSWORD, Postgres};
use pact_testkit::{Agent, Run, program, projects, skipped};

use crate::machine;

/// The server's address, which exists only in these namespaces.
const SERVER: &str = "192.0.2.1";

/// The server's namespace with a bridge in it, and one for each host.
struct Network([String; 4]);

fn ip(args: &str) -> Run {
    Command::new("ip")
        .args(args.split(' '))
        .output()
        .map_or(Run { code: None, stdout: String::new(), stderr: String::new() }, Run::from)
}

impl Network {
    fn new() -> Option<Self> {
        let network = Self([0, 1, 2, 3].map(|n| format!("pact-test-{}-{n}", std::process::id())));
        if skipped(
            "the right to make network namespaces",
            network.0.iter().all(|name| ip(&format!("netns add {name}")).code == Some(0)),
        ) {
            return None;
        }
        let hub = &network.0[0];
        for step in
            ["link add hub type bridge", &format!("address add {SERVER}/24 dev hub"), "link set hub up"]
        {
            ip(&format!("-n {hub} {step}")).ok();
        }
        for (n, host) in network.0.iter().enumerate().skip(1) {
            ip(&format!("-n {hub} link add port{n} up master hub type veth peer name eth0 netns {host}"))
                .ok();
            ip(&format!("-n {host} address add 192.0.2.1{n}/24 dev eth0")).ok();
            ip(&format!("-n {host} link set eth0 up")).ok();
        }
        Some(network)
    }

    /// `pact` on the host with this index, started by `ip`.
    fn pact(&self, host: usize, mut ip: Command, args: &[&str]) -> Command {
        ip.args(["netns", "exec", &self.0[host + 1]]).arg(program("pact")).args(args);
        ip
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        self.0.iter().for_each(|name| drop(ip(&format!("netns delete {name}"))));
    }
}

fn serve_with_tls(server: &mut Postgres, network: &Network) {
    let request = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=server -keyout data/server.key \
         -out data/server.crt -addext subjectAltName=IP:{SERVER} -addext basicConstraints=critical,CA:FALSE"
    );
    Run::of(server.command("openssl").args(request.split(' '))).ok();
    server.configure(&format!("ssl=on\nlisten_addresses='{SERVER}'"));
    fs::write(server.path("data/pg_hba.conf"), "hostssl all all 192.0.2.0/24 scram-sha-256\n").unwrap();
    server.move_to(&network.0[0]);
    server.start();
}

#[test]
fn three_hosts_race_for_a_claim_and_share_a_review() {
    let (Some(mut server), Some(origin), Some(network)) =
        (Postgres::prepared(), projects::python(&[]), Network::new())
    else {
        return;
    };
    serve_with_tls(&mut server, &network);
    let hosts = [(); 3].map(|()| machine(&origin));
    let by_human =
        |host: usize, args: &[&str]| Run::of(&mut network.pact(host, hosts[host].command("ip"), args));
    let url = format!("postgresql://pact:{PASSWORD}@{SERVER}/postgres");
    by_human(0, &["connect", &url]).exits(3, "certificate");
    for host in 0..3 {
        by_human(
            host,
            &["connect", &format!("{url}?sslrootcert={}", server.path("data/server.crt").display())],
        )
        .ok();
    }

    let command = |host, agent: &Agent, args: &[&str]| network.pact(host, agent.command("ip"), args);
    let racers: Vec<_> = (0..48).map(|n| (n % 3, hosts[n % 3].claude(&format!("racer {n}")))).collect();
    for round in 0..100 {
        let start = |(host, agent): &(usize, Agent)| {
            command(*host, agent, &["claim", "unit"])
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap()
        };
        let running: Vec<_> = racers.iter().map(start).collect();
        let runs = running.into_iter().map(|racer| Run::from(racer.wait_with_output().unwrap()));
        let (winners, losers): (Vec<_>, Vec<_>) = runs.zip(&racers).partition(|(run, _)| run.code == Some(0));
        let [(_, (host, winner))] = &winners[..] else {
            panic!("{} winners in round {round}", winners.len())
        };
        losers.into_iter().for_each(|(run, _)| drop(run.refused("is claimed by claude")));
        Run::of(&mut command(*host, winner, &["unclaim", "unit"])).ok();
    }

    let (author, reviewer) = (hosts[0].claude("author"), hosts[1].codex("reviewer"));
    author.fix_calc();
    let proposal = Run::of(&mut command(0, &author, &["propose", "calc", "--json"])).ok().json();
    for args in [
        &["review", "calc"][..],
        &["rerun", "calc"],
        &["accept", "calc", proposal["sha256"].as_str().unwrap()],
    ] {
        Run::of(&mut command(1, &reviewer, args)).ok();
    }
    Run::of(&mut command(0, &author, &["commit", "-m", "Mend add"])).ok();
    hosts[2].git(&["pull", "-q", hosts[0].root().to_str().unwrap()]);
    by_human(2, &["gate", "--base", "origin/main"]).ok();
    assert_eq!(hosts[2].read("calc.py"), projects::FIXED);
}
