//! A topic in one line.

use std::fmt;

use pact_store::text::one_line;

use super::{ROUNDS, Topic};

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", one_line(self.name.as_str()), self.phase)?;
        if let Some(basis) = self.basis {
            write!(f, " ({basis})")?;
        }
        if let Some(proposer) = &self.proposer {
            let what = if self.artifact.is_some() { "artifact" } else { "idea" };
            write!(f, ", {}'s {what}, round {}/{ROUNDS}", proposer.name, self.round)?;
        }
        if self.tier2 {
            f.write_str(", tier 2")?;
        }
        if let Some(judge) = &self.judge {
            write!(f, ", waits for {}'s ruling", judge.name)?;
        }
        self.emergency.iter().try_for_each(|subject| write!(f, ", EMERGENCY: {}", one_line(subject)))
    }
}
