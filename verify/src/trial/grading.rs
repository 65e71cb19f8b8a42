//! From the runs' results to a grade. Nothing here touches a file or a process.

use crate::runners::Results;
use crate::{Grade, Outcome};

/// A grade and why.
pub type Finding = (Grade, String);

/// What stands in for the code before the change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Old {
    Base,
    Broken,
}

impl Old {
    pub fn name(self) -> &'static str {
        if self == Self::Base { "the old code" } else { "the broken code" }
    }
}

/// A shell's exit status for a program that it cannot find.
const NOT_FOUND: i32 = 127;
/// How many tests a reason names.
const NAMED: usize = 3;

fn list(names: &[&str]) -> String {
    let shown = names[..names.len().min(NAMED)].join(", ");
    if names.len() > NAMED { format!("{shown} and {} more", names.len() - NAMED) } else { shown }
}

fn inconclusive(reason: String) -> Finding {
    (Grade::Inconclusive, reason)
}

/// What is wrong with the first run, unless it is that tests failed.
pub fn unusable(new: &Results) -> Option<Finding> {
    if let Some(doubt) = &new.doubt {
        Some(inconclusive(format!("on the new code, {doubt}")))
    } else if new.nameless && new.exit == NOT_FOUND {
        Some(inconclusive("a program that the command calls is not installed".into()))
    } else if new.unbuilt {
        Some((Grade::Failing, "the new code or its tests do not build, import or set up".into()))
    } else if new.nameless {
        (new.exit != 0).then(|| (Grade::Failing, format!("the command exits {} on the new code", new.exit)))
    } else {
        new.named(|outcome| outcome >= Outcome::Passed).is_empty().then(|| inconclusive("no test ran".into()))
    }
}

/// The grade of a usable first run and the second. `Red` and `ExitOnly` still need the third.
pub fn compare(new: &Results, old: &Results, kind: Old) -> Finding {
    let code = kind.name();
    let failing = new.named(Outcome::is_failure);
    if !failing.is_empty() {
        let already: Vec<_> = failing.iter().copied().filter(|name| old.outcome(name).is_failure()).collect();
        let reason = match already.len() {
            0 => format!("{} failed on the new code", list(&failing)),
            all if all == failing.len() => format!("{} failed on the new code and on {code}", list(&failing)),
            _ => format!("{} failed on the new code; {} also on {code}", list(&failing), list(&already)),
        };
        return (Grade::Failing, reason);
    }
    if let Some(doubt) = &old.doubt {
        return inconclusive(format!("on {code}, {doubt}"));
    }
    if new.nameless {
        return match old.exit {
            0 => (Grade::Fake, format!("the command also succeeds on {code}")),
            exit => (
                Grade::ExitOnly,
                format!("the command names no tests, and its exit status went 0, {exit}, 0"),
            ),
        };
    }
    let passed = new.named(|outcome| outcome == Outcome::Passed);
    let on_old = |wanted: &[Outcome]| -> Vec<_> {
        passed.iter().copied().filter(|name| wanted.contains(&old.outcome(name))).collect()
    };
    let proof = match kind {
        Old::Base => on_old(&[Outcome::Failed, Outcome::Crashed]),
        Old::Broken => on_old(&[Outcome::Failed]),
    };
    let (crashed, lacking) = (on_old(&[Outcome::Crashed]), on_old(&[Outcome::MissingName]));
    let unrun = on_old(&[Outcome::Absent, Outcome::Skipped]);
    if !proof.is_empty() {
        (Grade::Red, format!("{} failed on {code}, and passed twice on the new", list(&proof)))
    } else if old.unbuilt {
        (Grade::BuildRed, format!("{code} does not build or import with these tests"))
    } else if !crashed.is_empty() {
        inconclusive(format!("{code} crashed {}, and tripped no assertion of a test", list(&crashed)))
    } else if !lacking.is_empty() {
        (
            Grade::BuildRed,
            format!("{} failed only because {code} lacks a name that this adds", list(&lacking)),
        )
    } else if !unrun.is_empty() {
        (Grade::BuildRed, format!("{} did not run on {code}", list(&unrun)))
    } else {
        (Grade::Fake, format!("{} also passed on {code}", list(&passed)))
    }
}

/// How the third run differs from the first, if it does.
pub fn flaky(new: &Results, again: &Results) -> Option<Finding> {
    if let Some(doubt) = &again.doubt {
        return Some(inconclusive(format!("on the new code again, {doubt}")));
    }
    let mut changed = new.named(|outcome| outcome == Outcome::Passed);
    changed.retain(|name| again.outcome(name) != Outcome::Passed);
    let subject = if changed.is_empty() { "the command".into() } else { list(&changed) };
    (again.exit != 0 || !changed.is_empty())
        .then(|| inconclusive(format!("{subject} passed on the new code only once in two runs")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Outcome::{Failed, Passed};
    use crate::runners::Case;

    /// A run of the tests `a`, `b`, … with these outcomes.
    fn run(outcomes: &[Outcome]) -> Results {
        let case = |outcome| Case { outcome, message: String::new(), output: String::new(), origin: None };
        let cases = ('a'..).zip(outcomes).map(|(name, outcome)| (name.to_string(), case(*outcome)));
        Results { cases: cases.collect(), exit: outcomes.contains(&Failed).into(), ..Results::default() }
    }

    #[test]
    fn the_reason_names_three_tests_and_the_code_that_they_failed_on() {
        for (new, old, kind, reason) in [
            (&[Passed; 3][..], &[Passed; 3][..], Old::Base, "a, b, c also passed on the old code"),
            (&[Passed; 5], &[Passed; 5], Old::Broken, "a, b, c and 2 more also passed on the broken code"),
            (&[Failed], &[Passed], Old::Base, "a failed on the new code"),
            (&[Failed], &[Failed], Old::Base, "a failed on the new code and on the old code"),
            (
                &[Failed; 2],
                &[Passed, Failed],
                Old::Base,
                "a, b failed on the new code; b also on the old code",
            ),
        ] {
            assert_eq!(compare(&run(new), &run(old), kind).1, reason);
        }
    }

    #[test]
    fn the_third_run_must_pass_every_test_again_and_exit_0() {
        let reason = |again: Results| flaky(&run(&[Passed; 2]), &again).map(|finding| finding.1);
        assert_eq!(reason(run(&[Passed; 2])), None);
        assert_eq!(reason(run(&[Passed])).unwrap(), "b passed on the new code only once in two runs");
        assert!(reason(Results { exit: 1, ..run(&[Passed; 2]) }).unwrap().starts_with("the command passed"));
    }
}
