//! Who may accept what. `pact accept` asks before it writes a record, and the gate asks again of
//! each record, under the base's policy.

use pact_store::policy::Reviewer;
use pact_store::{AgentId, Error, Policy, Result, Timestamp};
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::{Author, Grade, Manifest, Receipt};

/// How far a reviewer is from the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Independence {
    /// An agent whose model is another company's.
    OtherVendor,
    /// Another session, of the same vendor or an unknown one.
    OtherSession,
    /// The human.
    Human,
    /// An author. Only the human may be that, for a waiver.
    OwnWork,
}

impl Independence {
    pub(crate) fn of(reviewer: &Author, proposer: &Author, authors: &[Author]) -> Self {
        if authors.iter().chain([proposer]).any(|author| author.family == reviewer.family) {
            return Self::OwnWork;
        }
        if reviewer.id == AgentId::HUMAN {
            return Self::Human;
        }
        let differs = |author: &Author| author.vendor.is_some() && author.vendor != reviewer.vendor;
        // The human has no vendor, and an agent that lost its environment looks like the human.
        let other = match proposer.id {
            AgentId::HUMAN => authors.iter().filter(|author| author.id != AgentId::HUMAN).all(differs),
            _ => differs(proposer),
        };
        if other && reviewer.vendor.is_some() { Self::OtherVendor } else { Self::OtherSession }
    }
}

/// One artifact's ACCEPT: the predicate of its record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Acceptance {
    /// What it is about.
    pub topic: String,
    /// When it was accepted.
    pub accepted: Timestamp,
    /// Who accepted it.
    pub reviewer: Author,
    /// How far that is from the work.
    pub independence: Independence,
    /// Whether it settled a topic on which the agents could not agree.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ruling: bool,
    /// Who proposed it.
    pub proposer: Author,
    /// Who wrote it.
    pub authors: Vec<Author>,
    /// The files.
    pub manifest: Manifest,
    /// What the tests did.
    pub receipt: Receipt,
}

impl Acceptance {
    /// Refuses unless `policy` lets this reviewer accept this work.
    pub fn check(&self, policy: &Policy) -> Result<()> {
        let Self { reviewer, proposer, receipt, topic, .. } = self;
        let by_human = reviewer.id == AgentId::HUMAN;
        let independence = Independence::of(reviewer, proposer, &self.authors);
        if independence == Independence::OwnWork && !(by_human && receipt.grade == Grade::Waived) {
            return Err(self.own_work());
        }
        if !matches!(receipt.grade, Grade::Red | Grade::ExitOnly | Grade::ReviewOnly | Grade::Waived) {
            return Err(Error::refused(
                format_args!("the receipt's grade is {}, which nobody can accept", receipt.grade),
                "propose the change again, with a test that fails on the old code",
            ));
        }
        if by_human {
            return Ok(());
        }
        if let Some(reason) = self.needs_human(policy) {
            return Err(Error::refused(
                format_args!("only the human may accept {topic}: {reason}"),
                format_args!(
                    "ask the human to run `pact review {topic}` and `pact accept` in their own terminal"
                ),
            ));
        }
        if independence == Independence::OtherSession && policy.review.reviewer == Reviewer::OtherVendor {
            return Err(self.same_vendor());
        }
        Ok(())
    }

    fn needs_human(&self, policy: &Policy) -> Option<&'static str> {
        let paths = || self.manifest.entries.iter().map(|entry| &entry.path);
        if paths().any(|path| path.as_str().eq_ignore_ascii_case(Policy::PATH)) {
            return Some("it changes the policy");
        }
        if paths().any(|path| policy.tier2.matches(path)) {
            return Some("policy's tier2 lists one of its files");
        }
        match self.receipt.grade {
            Grade::Waived => Some("its test was waived"),
            Grade::ReviewOnly if !policy.is_review_only(paths()) => {
                Some("it has no test, and policy's review_only does not list all of its files")
            }
            Grade::ExitOnly if !policy.tests.suites.contains_key(&self.receipt.suite) => {
                Some("its runner names no tests, and policy does not list its suite")
            }
            _ => None,
        }
    }

    fn own_work(&self) -> Error {
        let Self { reviewer, proposer, topic, .. } = self;
        let tie = if reviewer.id == proposer.id {
            "proposed it".into()
        } else if self.authors.iter().any(|author| author.id == reviewer.id) {
            "wrote in its files".into()
        } else {
            let kin = self.authors.iter().find(|author| author.family == reviewer.family);
            format!("shares a session with {}", kin.unwrap_or(proposer).name)
        };
        let next_step = match reviewer.id {
            AgentId::HUMAN => "have an agent review it, or propose it with --waive REASON and accept that",
            _ => "ask another vendor's agent, or the human, to review it",
        };
        Error::refused(
            format_args!(
                "{} is an author of {topic} (it {tie}), and nobody accepts their own work",
                reviewer.name
            ),
            next_step,
        )
    }

    fn same_vendor(&self) -> Error {
        let Self { reviewer, proposer, .. } = self;
        let writers =
            || [proposer].into_iter().chain(&self.authors).filter(|agent| agent.id != AgentId::HUMAN);
        let close = writers().find(|agent| agent.vendor.is_none() || agent.vendor == reviewer.vendor);
        let close = close.unwrap_or(proposer);
        let relax = format!(
            "with only one vendor, the human adds `review.reviewer = \"other-session\"` at the top of {}",
            Policy::PATH
        );
        match (&reviewer.vendor, &close.vendor) {
            (Some(vendor), Some(_)) => Error::refused(
                format_args!("{} and {} have the same vendor, {vendor}", reviewer.name, close.name),
                format_args!("ask another vendor's agent, or the human, to review it; {relax}"),
            ),
            (known, _) => {
                let unknown = if known.is_none() { &reviewer.name } else { &close.name };
                Error::refused(
                    format_args!("the vendor of {unknown} is unknown, and so is not another vendor"),
                    format_args!("the human can set it with `pact join {unknown} --vendor VENDOR`; {relax}"),
                )
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use pact_store::Harness;

    use super::*;
    use crate::Entry;

    /// `a1` and `a2` are sessions of vendor `a`, `a1.sub` is a subagent, and `x1` has no known vendor.
    fn agent(name: &str) -> Author {
        let id = |name| if name == "human" { AgentId::HUMAN } else { AgentId::of(Harness::Script, name) };
        let vendor = name.starts_with(['a', 'b']).then(|| format!("vendor-{name:.1}").parse().unwrap());
        Author {
            id: id(name),
            family: id(name.trim_end_matches(".sub")),
            name: name.parse().unwrap(),
            vendor,
        }
    }

    /// The refusal of an ACCEPT of `a.py`, by its first author's proposal and the suite `none`.
    fn refusal(reviewer: &str, authors: &[&str], grade: Grade, policy: &str) -> Option<String> {
        let entry = Entry { path: "a.py".parse().unwrap(), before: None, after: None };
        let acceptance = Acceptance {
            topic: "t".into(),
            accepted: Timestamp::now(),
            reviewer: agent(reviewer),
            independence: Independence::OwnWork,
            ruling: false,
            proposer: agent(authors[0]),
            authors: authors.iter().map(|name| agent(name)).collect(),
            manifest: Manifest::new(String::new(), Vec::new(), vec![entry]),
            receipt: Receipt::without_runs(grade, ""),
        };
        let error = acceptance.check(&Policy::parse(policy.as_bytes()).unwrap()).err()?;
        Some(format!("{}; {}", error.message, error.next_step))
    }

    #[test]
    fn who_may_accept_whose_work() {
        for (reviewer, authors, grade, cause) in [
            ("b1", &["a1"][..], Grade::Red, None),
            ("b1", &["human", "a1"], Grade::Red, None),
            ("b1", &["human", "a1", "b2"], Grade::Red, Some("b1 and b2 have the same vendor")),
            ("b1", &["human", "x1"], Grade::Red, Some("the vendor of x1 is unknown")),
            ("a1", &["a1"], Grade::Waived, Some("(it proposed it)")),
            ("a1.sub", &["b1", "a1"], Grade::Red, Some("(it shares a session with a1)")),
            ("human", &["human"], Grade::Red, Some("propose it with --waive")),
            ("human", &["human"], Grade::Waived, None),
            ("b1", &["a1"], Grade::ReviewOnly, Some("review_only does not list")),
            ("b1", &["a1"], Grade::ExitOnly, Some("does not list its suite")),
        ] {
            let found = refusal(reviewer, authors, grade, "");
            let fits = found.as_ref().zip(cause).is_some_and(|(found, cause)| found.contains(cause));
            assert!(fits || (found.is_none() && cause.is_none()), "{reviewer} on {authors:?}: {found:?}");
        }
        assert_eq!(refusal("b1", &["a1"], Grade::ExitOnly, "tests.suites.none.command = ['make']"), None);
    }
}
