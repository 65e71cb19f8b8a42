//! Asking the budget manager for tokens, and raising an emergency.

use pact_store::{Agent, Caller, Error, Name, Policy, Result, Team, Tx};

use crate::room::Draft;
use crate::topic::Party;
use crate::{Envelope, Message, Origin, Room, To, TopicName, Verb};

pub(crate) fn emergency_topic(subject: &str) -> TopicName {
    TopicName::fitting(&format!("emergency: {subject}"))
}

fn topic_of(agent: &Name) -> TopicName {
    TopicName::fitting(&format!("budget-{agent}"))
}

impl Room<'_> {
    fn manager(&self) -> Result<Name> {
        Ok(Policy::load(self.store.repo())?.budget_manager.unwrap_or_else(Name::human))
    }

    /// Asks the budget manager for `tokens`. A manager's own request goes to the human.
    pub fn request_allowance(&self, by: &Agent, tokens: u64, reason: &str) -> Result<Message> {
        let manager = Some(self.manager()?).filter(|manager| *manager != by.name).unwrap_or_else(Name::human);
        self.budget(&by.name)?;
        let text = format!("BUDGET_REQUEST {tokens} tokens. {reason}");
        let form = format_args!("`pact budget --grant {0}` or `pact budget --refuse {0}`", by.name);
        let envelope = Envelope::new(&by.name, To::One(manager), &topic_of(&by.name), Verb::Request, &text);
        self.send(by, |tx| {
            super::record(tx, &by.name, |figures| figures.requested = Some(tokens))?;
            Ok(envelope.with("answer_form", form))
        })
    }

    /// Grants or refuses what `agent` asked for.
    pub fn answer_allowance(
        &self,
        caller: &Caller,
        agent: &Name,
        granted: bool,
        reason: &str,
    ) -> Result<Message> {
        let by = &caller.agent;
        if by.is_human() || by.name != self.manager()? || by.name == *agent {
            caller.require_human(&format!("answer {agent}'s request for tokens"))?;
        }
        self.send(by, |tx| {
            let mut account = super::load(tx, agent)?;
            let tokens = account.figures.requested.take().ok_or_else(|| {
                Error::refused(
                    format_args!("{agent} has not asked for an allowance"),
                    "`pact budget` shows who has",
                )
            })?;
            if granted {
                account.figures.allowance =
                    Some(account.figures.allowance.unwrap_or(0).saturating_add(tokens));
            }
            super::save(tx, agent, &account)?;
            let answer =
                |verb| Envelope::new(&by.name, To::One(agent.clone()), &topic_of(agent), verb, reason);
            Ok(match granted {
                true => {
                    answer(Verb::Accept).with("accepted", format_args!("an allowance of {tokens} tokens"))
                }
                false => answer(Verb::Block).with("gates", "refused: work within the budget that you have"),
            })
        })
    }

    /// Wakes everyone. The emergency stands until its topic is closed.
    pub fn raise_emergency(&self, by: &Agent, subject: &str) -> Result<Message> {
        let envelope = Envelope::new(&by.name, To::All, &emergency_topic(subject), Verb::Request, subject);
        let envelope = envelope.with("emergency", subject).with("priority", "P0");
        let envelope = envelope.with("answer_form", "STATUS; CLOSE this topic when it is over");
        envelope.check()?;
        self.send(by, |_| Ok(envelope))
    }

    fn send(&self, by: &Agent, compose: impl FnOnce(&Tx<Team>) -> Result<Envelope>) -> Result<Message> {
        let message = self
            .store
            .team()?
            .write(|tx| self.post(tx, Draft::new(Party::of(by), compose(tx)?, Origin::Said)))?;
        self.ring();
        Ok(message)
    }
}
