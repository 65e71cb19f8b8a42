//! Joining a team on a server, and leaving it.

use std::fs;
use std::time::Duration;

use pact_store::link::mailbox::{Ask, Turn};
use pact_store::link::{self, File, copy};
use pact_store::{Caller, Error, Harness, IoContext, Result, Store};

use crate::address::Address;

fn check(caller: &Caller) -> Result<()> {
    if !matches!(caller.agent.harness, Harness::Human | Harness::Script) {
        return Err(Error::refused(
            "an agent may not change where the team's state is kept",
            "ask the human to run this command",
        ));
    }
    link::url_from_environment().map_or(Ok(()), |_| {
        Err(Error::usage(
            format_args!("{} is set, which connects by itself", link::URL_VARIABLE),
            "unset it first",
        ))
    })
}

/// Moves the team's state to the server at `url`, and keeps the URL. Returns the server and the team's name.
pub fn connect(store: &Store, caller: &Caller, url: &str) -> Result<(String, String)> {
    check(caller)?;
    let (repo, url) = (store.repo(), url.trim());
    if repo.git_dir().is_none() {
        let next_step = format!("set {} instead", link::URL_VARIABLE);
        return Err(Error::refused(
            "without git there is no place outside the project's folder for the URL",
            next_step,
        ));
    }
    let (address, former) = (Address::parse(url, repo)?, link::url(repo));
    let mut turn = Turn::take(repo)?;
    File::Url.write(repo, url.as_bytes())?;
    if let Err(error) = turn.ask(Ask::CatchUp) {
        match former {
            Some(former) => File::Url.write(repo, former.as_bytes())?,
            None if link::host(repo).is_some() => {}
            None => fs::remove_file(File::Url.path(repo)).cannot("delete", File::Url.path(repo))?,
        }
        return Err(error);
    }
    pact_lease::team::mirror(store).map(|()| (address.server(), address.team))
}

/// Makes the copy of the team's state this store's own again. If the server cannot be reached,
/// the copy stays as it last was, and the cause is returned.
pub fn disconnect(store: &Store, caller: &Caller) -> Result<Option<Error>> {
    check(caller)?;
    let (repo, team) = (store.repo(), store.team()?);
    if !link::is_on(repo) {
        return Err(Error::refused("this checkout is not connected", "`pact connect URL` connects it"));
    }
    let _ = pact_journal::send(store);
    if team.read(copy::has_inherited)? {
        return Err(Error::refused(
            "what this store held has not been merged into the team's state yet",
            "try again when the server can be reached",
        ));
    }
    let mut turn = Turn::take(repo)?;
    let fault = turn.ask(Ask::Leave);
    // A relay that a hook has started meanwhile ends when the URL is gone.
    let _ = fs::remove_file(File::Url.path(repo));
    let _running = crate::sole_relay(repo, Duration::from_secs(10))?;
    copy::leave(team)?;
    store.local().write_durably(pact_lease::team::forget)?;
    fs::remove_dir_all(link::folder(repo)).cannot("delete", link::folder(repo))?;
    pact_journal::send(store).map(|()| fault.err())
}
