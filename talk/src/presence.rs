//! Who is silent, what they planned, and who waits for them.

use std::time::Duration;

use pact_store::{Agent, AgentId, Name, Result, Team, Timestamp, Tx};
use rusqlite::params;
use serde::Serialize;

use crate::delivery;
use crate::room::pact;
use crate::topic;
use crate::{Envelope, Message, Origin, Room, To, TopicName, Verb, marks, message};

/// An agent with no hook event or command for this long is silent.
pub const SILENT_AFTER: Duration = Duration::from_secs(15 * 60);

/// The steps in an agent's last STATUS that had any.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Plan {
    /// When it was sent.
    pub at: Timestamp,
    /// Its lines: `[x]` done, `[~]` running, `[ ]` pending, `[!]` blocked.
    pub steps: Vec<String>,
}

/// Whether nothing has been heard from `agent` for [`SILENT_AFTER`].
pub fn is_silent(agent: &Agent, now: Timestamp) -> bool {
    now.since(agent.seen) >= SILENT_AFTER
}

/// The last plan sent under this name.
pub fn plan(tx: &Tx<Team>, agent: &Name) -> Result<Option<Plan>> {
    tx.one("SELECT at, plan FROM plans WHERE agent=?1", [agent], |row| {
        Ok(Plan { at: row.get(0)?, steps: row.get::<_, String>(1)?.lines().map(Into::into).collect() })
    })
}

/// The instances that ping-pong bridges have met.
pub fn peers(tx: &Tx<Team>) -> Result<Vec<Name>> {
    tx.all("SELECT name FROM peers ORDER BY name", [], |row| row.get(0))
}

/// Whether `message` is the CHAT that answers what `recipient` asked: the first that follows the
/// question, or the first that names it. No other verb carries an answer, and each question wakes
/// at most twice, so this cannot make a loop.
pub(crate) fn is_answer(tx: &Tx<Team>, message: &Message, recipient: &Name) -> Result<bool> {
    let envelope = &message.envelope;
    if envelope.verb != Verb::Chat {
        return Ok(false);
    }
    let named = envelope.id_in("reply_to").filter(|id| (1..message.id).contains(id));
    let asked = match named {
        Some(id) => message::find(tx, id)?,
        None => message::questions_before(tx, message, recipient)?.into_iter().next(),
    };
    let Some(Message { id, envelope: asked, .. }) = asked else { return Ok(false) };
    let is_question =
        matches!(asked.verb, Verb::Request | Verb::Question) || message.origin == Origin::PingPong;
    let mark = format!("answered {id} {}", envelope.from);
    let earlier_named = marks::get::<bool>(tx, &mark)?;
    let first = is_question
        && asked.from == *recipient
        && earlier_named.is_none_or(|earlier_named| !earlier_named && named.is_some());
    if first {
        marks::set(tx, &mark, named.is_some())?;
    }
    Ok(first)
}

/// An ACK or a STATUS wakes nobody, so it settles a debt only if it is the answer that was asked for.
fn settles(tx: &Tx<Team>, message: &Message) -> Result<bool> {
    let Envelope { verb, to, .. } = &message.envelope;
    let (Verb::Ack | Verb::Status) = verb else { return Ok(true) };
    let To::One(asker) = to else { return Ok(false) };
    let asked = message::questions_before(tx, message, asker)?;
    let form = asked.first().and_then(|asked| asked.envelope.field("answer_form")).unwrap_or_default();
    Ok(form.split(|c: char| !c.is_alphabetic()).any(|word| word.parse().ok() == Some(*verb)))
}

/// Records the plan that a message holds, the answer that it gives, and the one that it asks for.
pub(crate) fn note(tx: &Tx<Team>, message: &Message, topic_moved: bool) -> Result<()> {
    let envelope = &message.envelope;
    if envelope.verb == Verb::Status || message.origin == Origin::PingPong {
        let lines = std::iter::once(&*envelope.text).chain(envelope.body.lines());
        let is_step =
            |line: &&str| ["[x]", "[X]", "[~]", "[ ]", "[!]"].iter().any(|mark| line.starts_with(mark));
        let steps: Vec<_> =
            lines.map(|line| line.trim().trim_start_matches(['-', '*', ' '])).filter(is_step).collect();
        if !steps.is_empty() {
            let sql = "INSERT INTO plans VALUES (?1,?2,?3) ON CONFLICT (agent) DO UPDATE SET at=?2, plan=?3";
            tx.run(sql, params![envelope.from, message.at, steps.join("\n")])?;
        }
    }
    if topic_moved {
        tx.run("DELETE FROM debts WHERE topic=?1", [&envelope.topic])?;
    } else if settles(tx, message)? {
        tx.run(
            "DELETE FROM debts WHERE topic=?1 AND debtor=?2 AND creditor!='pact'",
            params![envelope.topic, envelope.from],
        )?;
    }
    if let To::One(debtor) = &envelope.to
        && envelope.verb.wants_answer()
        && *debtor != Name::human()
    {
        let sql = "INSERT INTO debts VALUES (?1,?2,?3,?4,?5,0)
            ON CONFLICT (topic, debtor, creditor) DO UPDATE SET message=?4, since=?5, reminded=0";
        tx.run(sql, params![envelope.topic, debtor, envelope.from, message.id, message.at])?;
    }
    Ok(())
}

/// An answer that is overdue from a silent agent.
pub(crate) struct Debt {
    topic: TopicName,
    debtor: Name,
    creditor: Name,
    message: i64,
    reminded: bool,
}

impl Room<'_> {
    pub(crate) fn overdue(&self, tx: &Tx<Team>) -> Result<Vec<Debt>> {
        let sql = "SELECT topic, debtor, creditor, message, reminded FROM debts WHERE since<=?1";
        let mut debts = tx.all(sql, [tx.now() - SILENT_AFTER], |row| {
            let reminded = row.get::<_, i64>(4)? != 0;
            Ok(Debt {
                topic: row.get(0)?,
                debtor: row.get(1)?,
                creditor: row.get(2)?,
                message: row.get(3)?,
                reminded,
            })
        })?;
        debts.retain(|debt| self.named(&debt.debtor).is_none_or(|agent| is_silent(agent, tx.now())));
        Ok(debts)
    }

    /// Rings a silent agent once more for what it owes, and the time after that tells whoever waits.
    pub(crate) fn chase(&self, tx: &Tx<Team>) -> Result<()> {
        for Debt { topic, debtor, creditor, message, reminded } in self.overdue(tx)? {
            if !reminded && self.named(&debtor).is_some() {
                let sql =
                    "UPDATE debts SET reminded=1, since=?4 WHERE topic=?1 AND debtor=?2 AND creditor=?3";
                tx.run(sql, params![topic, debtor, creditor, tx.now()])?;
                delivery::ring_again(tx, message, &debtor)?;
                continue;
            }
            if creditor != pact() {
                let text = format!(
                    "{debtor} is silent, and has not answered message {message}. Can another agent help?"
                );
                self.ask(tx, &creditor, &topic, &text, "none: ask someone else, or take other work")?;
            }
            // Being told of a silence is not a question that the creditor now has to answer.
            let sql = "DELETE FROM debts WHERE topic=?1 AND ((debtor=?2 AND creditor=?3) OR (debtor=?3 AND creditor='pact'))";
            tx.run(sql, params![topic, debtor, creditor])?;
            let mut topic = topic::load(tx, &topic)?;
            let was_judge = |judge: &topic::Party| judge.id != AgentId::HUMAN && judge.name == debtor;
            if topic.judge.as_ref().is_some_and(was_judge) {
                self.escalate(tx, &mut topic, Some("the arbiter stays silent"))?;
                topic::save(tx, &mut topic)?;
            }
        }
        Ok(())
    }
}
