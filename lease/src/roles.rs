//! Who may change whose role.

use pact_store::{Agent, Caller, Error, Local, Result, Role, Store, Tx, agents, notices};
use pact_talk::{Handed, Room};

use crate::lease;
use crate::lifetime::{self, End};

/// The refusal of a read-only `agent` that wants to do `action`.
pub fn read_only(agent: &Agent, action: &str) -> Error {
    Error::refused(
        format_args!("your role is {}, which is read-only, so you may not {action}", agent.role),
        "report what should change with `pact block` or `pact say`; scratch files go in a temporary or ignored folder",
    )
}

/// Gives `agent` the `role`. Anyone may become a reviewer. The way back and the arbiter's role are
/// given by the human, or handed over by an agent of another session.
pub fn grant(store: &Store, caller: &Caller, agent: &Agent, role: Role) -> Result<()> {
    let giver = &caller.agent;
    if agent.role == role {
        return Ok(());
    }
    if let Some(host) = &agent.host {
        return Err(Error::refused(
            format_args!("{} runs on {host}", agent.name),
            "change its role on that machine",
        ));
    }
    if giver.is_human() {
        caller.require_human(&format!("make {} {role}", agent.name))?;
    } else if giver.family() == agent.family() {
        if role != Role::Reviewer || (giver.id != agent.id && giver.parent.is_some()) {
            return Err(Error::refused(
                format_args!("an agent cannot make itself {role}"),
                format_args!(
                    "another agent runs `pact handoff {role} {name}`, or the human runs `pact join {name} --role {role}`",
                    name = agent.name
                ),
            ));
        }
    } else if giver.role.is_read_only() && (role == Role::Implementer || agent.role == Role::Implementer) {
        return Err(read_only(giver, "give or take the implementer's role"));
    }
    let change = |tx: &Tx<Local>| {
        agents::set_role(tx, agent, role)?;
        if giver.id != agent.id {
            notices::post(tx, agent.id, &format!("{} made you {role}.", giver.name))?;
        }
        let mut leases = if role.is_read_only() { lease::of(tx, agent.id)? } else { Vec::new() };
        leases.retain(|lease| lease.scope.is_some());
        if !leases.is_empty() && !giver.is_human() && giver.family() != agent.family() {
            return Err(Error::refused(
                format_args!("{} holds files, which a read-only role would take from it", agent.name),
                "ask it to release them first, or ask the human",
            ));
        }
        lifetime::end(tx, &leases, End::ReadOnly)
    };
    let room = Room::open(store)?;
    store.team()?.write(|tx| {
        match giver.family() == agent.family() {
            true => room.role_changed(tx, giver, &agent.name, role),
            false => room.handoff(tx, giver, &agent.name, Handed::Role(role)),
        }?;
        store.local().write_durably(change)
    })?;
    room.ring();
    Ok(())
}
