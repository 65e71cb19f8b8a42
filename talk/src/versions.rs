//! Keeping a topic's state true to the messages that it rests on.

use pact_store::{Error, Result, Team, Tx};

use crate::delivery::{self, State};
use crate::room::Draft;
use crate::topic::{self, Move, Phase, Topic};
use crate::{Message, Origin, Verb, message};

/// Refuses agreement that has crossed with a newer version of the idea. An artifact has its hash for that.
pub(crate) fn check_is_current(tx: &Tx<Team>, draft: &Draft, topic: &Topic) -> Result<()> {
    let agrees = matches!(draft.step, Some(Move::Accept(None) | Move::Verify { passed: true }));
    let Some(current) = topic.proposal.filter(|_| agrees && topic.artifact.is_none()) else { return Ok(()) };
    let crossed = match draft.envelope.id_in("reply_to") {
        Some(answered) => answered < current,
        // A chat sends no receipt.
        None if draft.origin == Origin::Telegram => false,
        None => {
            let unread = |copy: &delivery::Delivery| {
                copy.recipient == draft.by.name && copy.state != State::Acknowledged
            };
            let earlier =
                |old: &Message| old.id < current && matches!(old.envelope.verb, Verb::Propose | Verb::Revise);
            delivery::of(tx, current)?.iter().any(unread)
                && message::of_topic(tx, &topic.name)?.iter().any(earlier)
        }
    };
    if crossed {
        return Err(Error::refused(
            format_args!("topic {} has a newer version, in message {current}", topic.name),
            format_args!(
                "run `pact read {current}`, and if you still agree, send it with reply_to={current}"
            ),
        ));
    }
    Ok(())
}

/// Withdraws the message that `correction` names, and what its topic owed to it.
pub(crate) fn withdraw(tx: &Tx<Team>, correction: &Message) -> Result<()> {
    let wrong = |cause| correction.envelope.wrong(cause);
    let id =
        correction.envelope.id_in("withdraws").ok_or_else(|| wrong("withdraws= takes a message's id"))?;
    let old = message::get(tx, id)?;
    if old.sender != correction.sender || old.id == correction.id {
        return Err(wrong("only its sender can withdraw a message"));
    }
    if matches!(
        old.envelope.verb,
        Verb::Accept | Verb::Block | Verb::ArtifactProposed | Verb::Handoff | Verb::Close
    ) {
        let cause = format_args!("a {} has taken effect, and cannot be withdrawn", old.envelope.verb);
        return Err(Error::refused(
            cause,
            "make the move that undoes it; `pact topics` shows which are open",
        ));
    }
    let mut topic = topic::load(tx, &old.envelope.topic)?;
    if topic.proposal == Some(id) {
        return Err(Error::refused(
            format_args!("topic {} rests on message {id}, so it cannot be withdrawn", topic.name),
            "replace it with REVISE, or once it is decided with a new PROPOSE; CLOSE drops it",
        ));
    }
    message::withdraw(tx, id, correction.id)?;
    let checks = |it: &Message| it.envelope.verb == Verb::Verify && Some(it.id) > topic.proposal;
    if topic.phase == Phase::Verified
        && checks(&old)
        && message::of_topic(tx, &topic.name)?
            .iter()
            .all(|it| !checks(it) || it.withdrawn_by.is_some() || it.origin == Origin::Pact)
    {
        topic.phase = Phase::Proposed;
        topic::save(tx, &mut topic)?;
    }
    Ok(())
}
