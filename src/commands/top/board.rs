//! What `pact top` lists, as rows of text that is safe to show.

use pact_journal::{Journal, Occurrence, Status};
use pact_lease::{Held, LeaseKind};
use pact_store::log::{self, Action, Entry};
use pact_store::text::one_line;
use pact_store::{Agent, Result, Store, Timestamp, agents, span};
use pact_talk::budget::Budget;
use pact_talk::topic::{self, Phase, Topic};
use pact_talk::{Room, TopicName};

/// How many of the newest denials and findings are listed.
const RECENT: usize = 50;
/// How far back in the activity log denials are looked for.
const SEARCHED: u32 = 2_000;

pub struct Board {
    pub panes: [Pane; 5],
}

pub struct Pane {
    pub title: &'static str,
    /// The headings. The last column takes the room that the others leave.
    pub columns: &'static [&'static str],
    pub rows: Vec<Row>,
}

pub struct Row {
    pub key: String,
    pub cells: Vec<String>,
    /// Whether it waits for the human.
    pub urgent: bool,
    pub subject: Subject,
}

pub enum Subject {
    Topic(TopicName),
    Lease(Box<Held>),
    /// Something that can only be read, in full.
    Text(String),
}

impl Board {
    pub fn load(store: &Store) -> Result<Self> {
        let (agents, held, log) = store.local().write(|tx| {
            pact_lease::work::settle_leased(tx)?;
            Ok((agents::live(tx)?, pact_lease::all_held(tx)?, log::recent(tx, None, None, SEARCHED)?))
        })?;
        let room = Room::open(store)?;
        room.settle()?;
        let (budgets, journal) = (room.budgets()?, Journal::load(store)?);
        let mut topics = store.team()?.read(topic::active)?;
        topics.sort_by_key(|topic| (!needs_human(topic), !topic.awaits_review()));
        let clock = Clock(store.now());
        let agents =
            agents.iter().map(|agent| clock.agent(agent, budgets.iter().find(|of| of.agent == agent.name)));
        let denials = log.iter().rev().filter(|entry| entry.action == Action::Denied).take(RECENT);
        let (findings, _) = journal.newest(None, Some(Status::Open), RECENT)?;
        let pane = |title, columns, rows| Pane { title, columns, rows };
        Ok(Self {
            panes: [
                pane(
                    "Agents",
                    &["name", "role", "vendor", "seen", "tokens", "context", "5h", "week", "state"],
                    agents.collect(),
                ),
                pane("Topics", &[], topics.iter().map(|topic| clock.topic(topic)).collect()),
                pane("Leases and claims", &[], held.into_iter().map(|held| clock.lease(held)).collect()),
                pane(
                    "Denials",
                    &[],
                    denials.enumerate().map(|(index, entry)| clock.denial(index, entry)).collect(),
                ),
                pane("Open findings", &[], findings.iter().rev().map(|found| clock.finding(found)).collect()),
            ],
        })
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.panes.iter().flat_map(|pane| &pane.rows)
    }

    /// The first row of the next pane that has any.
    pub fn after_pane_of(&self, key: &Option<String>) -> Option<String> {
        let at = self.panes.iter().position(|pane| pane.position(key).is_some())?;
        Some(self.panes.iter().cycle().skip(at + 1).find_map(|pane| pane.rows.first())?.key.clone())
    }
}

impl Pane {
    pub fn position(&self, key: &Option<String>) -> Option<usize> {
        self.rows.iter().position(|row| Some(&row.key) == key.as_ref())
    }
}

fn needs_human(topic: &Topic) -> bool {
    let only_the_human = topic.awaits_review() && (topic.tier2 || topic.waived);
    only_the_human || topic.phase == Phase::Escalated || topic.emergency.is_some()
}

fn row<const N: usize>(key: String, cells: [String; N], subject: Subject) -> Row {
    Row { key, cells: cells.iter().map(|cell| one_line(cell).into()).collect(), urgent: false, subject }
}

struct Clock(Timestamp);

impl Clock {
    fn age(&self, of: Timestamp) -> String {
        span(self.0.since(of))
    }

    fn agent(&self, agent: &Agent, budget: Option<&Budget>) -> Row {
        let figures = budget.map(|budget| budget.figures.clone()).unwrap_or_default();
        let known = |text: Option<String>| text.unwrap_or("-".into());
        let percent = |used: Option<f64>| known(used.map(|used| format!("{used:.0}%")));
        let cells = [
            agent.name.to_string(),
            agent.role.to_string(),
            known(agent.vendor.as_ref().map(ToString::to_string)),
            self.age(agent.seen),
            known(figures.tokens_spent.map(|tokens| format!("{}k", tokens.div_ceil(1000)))),
            percent(figures.context_pct),
            percent(figures.five_hour.map(|limit| limit.used_pct)),
            percent(figures.weekly.map(|limit| limit.used_pct)),
            agent.presence.to_string(),
        ];
        let text =
            format!("{}, run by {}\n{}", agent.name, agent.harness, known(budget.map(ToString::to_string)));
        row(format!("agent {}", agent.id), cells, Subject::Text(text))
    }

    fn topic(&self, topic: &Topic) -> Row {
        let cells = [self.age(topic.changed), topic.to_string()];
        Row {
            urgent: needs_human(topic),
            ..row(format!("topic {}", topic.name), cells, Subject::Topic(topic.name.clone()))
        }
    }

    fn lease(&self, held: Held) -> Row {
        let Held { holder, lease } = &held;
        let verb = match lease.kind {
            LeaseKind::Automatic => "writes",
            LeaseKind::Explicit => "holds",
            LeaseKind::Claim => "claims",
        };
        let unit = lease.scope.as_ref().and(lease.unit.as_ref()).map(|unit| format!("for {}", unit.as_str()));
        let tree = (!lease.tree.is_empty()).then(|| format!("in worktree {}", lease.tree));
        let notes = [unit, tree, Some(lease.reason.clone()).filter(|reason| !reason.is_empty())];
        let notes = Vec::from_iter(notes.into_iter().flatten()).join(", ");
        let key = format!("lease {} {verb} {} {}", holder.id, lease.tree, lease.subject());
        let cells = [self.age(lease.since), holder.name.to_string(), verb.into(), lease.subject(), notes];
        row(key, cells, Subject::Lease(held.into()))
    }

    fn denial(&self, index: usize, Entry { at, agent, subject, detail, .. }: &Entry) -> Row {
        let text = format!("{at}: {agent} was denied {subject}\n{detail}");
        row(
            format!("denial {index}"),
            [self.age(*at), agent.to_string(), subject.clone(), detail.clone()],
            Subject::Text(text),
        )
    }

    fn finding(&self, Occurrence { number, at, actor, family, finding, .. }: &Occurrence) -> Row {
        let details = [&finding.conditions, &finding.guess].into_iter().flatten().chain(&finding.parts);
        let details: String = details.map(|detail| format!("\n{detail}")).collect();
        let text = format!("#{number} {family}, by {actor} at {at}\n{}{details}", finding.text);
        let cells = [self.age(*at), actor.clone(), family.to_string(), finding.text.clone()];
        row(format!("finding {number}"), cells, Subject::Text(text))
    }
}
