//! The `pact-hook` program: one event on stdin, a decision in the exit status and on stdout.

use std::io::{self, Write};
use std::time::Duration;
use std::{env, process};

use pact_hooks::{ADAPTERS, Adapter, Reply};
use pact_store::{LastWords, set_deadline, set_last_words};

/// A harness lets the call through when its hook times out. `pact init` allows 30 seconds.
const DEADLINE: Duration = Duration::from_secs(20);

fn main() {
    pact_store::link::play(pact_store::link::Part::Hook);
    let argument = env::args_os().nth(1).unwrap_or_default();
    let Some(adapter) = ADAPTERS.iter().find(|adapter| argument == *adapter.harness.to_string()) else {
        exit(usage(&argument.to_string_lossy()));
    };
    if env::args_os().nth(2).is_some_and(|option| option == pact_hooks::LISTEN) {
        listen(adapter);
    }
    let if_stopped = |may_write| {
        let Reply { stdout, stderr, status } = pact_hooks::gave_up(adapter, may_write);
        set_last_words(Some(LastWords { stdout, stderr, status }));
    };
    if_stopped(true);
    set_deadline(DEADLINE);
    let event = pact_hooks::read(adapter, io::stdin().lock());
    if event.as_ref().is_ok_and(|event| !event.moment.may_write()) {
        if_stopped(false);
    }
    let reply = pact_hooks::answer(adapter, event.as_ref());
    set_last_words(None);
    exit(reply);
}

/// The hook starts itself this way, with nobody to read what it prints.
fn listen(adapter: &Adapter) -> ! {
    let session = env::args().nth(3).unwrap_or_default();
    let repo = env::current_dir().ok().and_then(|folder| pact_store::Repo::guarding(&folder));
    let ended = repo.is_some_and(|repo| pact_hooks::listen(repo, adapter.harness, &session).is_ok());
    process::exit(if ended { 0 } else { 3 });
}

fn usage(argument: &str) -> Reply {
    let harnesses: Vec<_> = ADAPTERS.iter().map(|adapter| adapter.harness.to_string()).collect();
    let help = format!(
        "Reads one hook event on stdin, and exits 0 to pass or 2 to deny. `pact init` installs it.\n\n\
         Usage: pact-hook {}\n\nExample:\n  pact-hook claude < event.json",
        harnesses.join("|")
    );
    match argument {
        "-h" | "--help" => Reply { stdout: help, ..Reply::default() },
        "-V" | "--version" => {
            Reply { stdout: concat!("pact-hook ", env!("CARGO_PKG_VERSION")).into(), ..Reply::default() }
        }
        _ => Reply {
            status: 2,
            stderr: format!("pact-hook: {argument:?} is not a harness\n\n{help}"),
            ..Reply::default()
        },
    }
}

fn exit(reply: Reply) -> ! {
    let mut stdout = io::stdout().lock();
    for (text, stream) in [(reply.stdout, &mut stdout as &mut dyn Write), (reply.stderr, &mut io::stderr())] {
        if !text.is_empty() {
            let _ = stream.write_all(format!("{text}\n").as_bytes());
        }
    }
    process::exit(reply.status.into());
}
