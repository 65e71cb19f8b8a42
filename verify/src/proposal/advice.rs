//! Each refusal of a proposal, with its next step.

use pact_store::text::one_line;
use pact_store::{Error, Policy};

use super::{Request, method};
use crate::trial::{Change, sides};
use crate::{Break, Grade, Receipt, shell_words};

/// Why `receipt` does not go to review, with the break that the next step shows, if it shows one.
pub fn refusal(
    policy: &Policy,
    change: &Change,
    receipt: &Receipt,
    request: &Request,
) -> Option<(Error, Option<Break>)> {
    let topic = &request.topic;
    let is_broken = receipt.broken.is_some();
    let wants_break = !is_broken
        && match receipt.grade {
            Grade::BuildRed | Grade::Untested | Grade::Fake => true,
            Grade::Inconclusive => receipt.exits.len() == 2,
            _ => false,
        };
    let suggested = wants_break.then(|| sides::suggest_break(change, method::code(policy, change))).flatten();
    let with_break = match &suggested {
        Some(Break { path, old, new }) => {
            let depth = request.folder.ancestors().take_while(|folder| *folder != ".").count();
            let path = "../".repeat(depth) + path.as_str();
            format!("`pact propose {topic} --break {}`", shell_words(&[&path, old, new]))
        }
        None => format!("`pact propose {topic} --break FILE OLD NEW`, where NEW gives a wrong result"),
    };
    let narrow = format!("`pact propose {topic} -- COMMAND`");
    let already_failed = receipt.tests.iter().any(|test| test.new.is_failure() && test.old.is_failure());
    let next_step = match receipt.grade {
        Grade::Red | Grade::ReviewOnly | Grade::Waived => return None,
        Grade::ExitOnly if policy.tests.suites.contains_key(&receipt.suite) => return None,
        Grade::ExitOnly => format!(
            "use a runner that names its tests, or ask the human to list the command under [tests.suites.NAME] in {}",
            Policy::PATH
        ),
        Grade::BuildRed if is_broken => "choose a --break that still builds, and gives a wrong result".into(),
        Grade::BuildRed => format!("show that the test catches a fault in the new code: {with_break}"),
        Grade::Untested | Grade::Fake if is_broken => {
            "add an assertion that this break trips, or break a line that the tests reach".into()
        }
        Grade::Untested => format!(
            "add a test that fails without the change. For a refactor, show that the present tests guard it: \
             {with_break}. If a present test fails without it, run that one: {narrow}"
        ),
        Grade::Fake => format!(
            "make the test assert what the change alters. If behaviour is meant to stay the same: {with_break}"
        ),
        Grade::Failing if already_failed => format!(
            "mend the code or the test. To leave out tests that failed before this change, name the others: {narrow}"
        ),
        Grade::Failing => "mend the code or the test. The runs see only the commit and the proposed files; \
             policy's tests.link and tests.setup bring in more"
            .into(),
        Grade::Inconclusive if receipt.steps.is_empty() => format!("give the test command: {narrow}"),
        Grade::Inconclusive if is_broken && receipt.exits.len() == 2 => {
            "choose a --break that gives a wrong result, for an assertion to catch".into()
        }
        Grade::Inconclusive if wants_break => format!(
            "a hang or an early exit on the old code is no failed test. Name a fault that the test catches: {with_break}"
        ),
        Grade::Inconclusive => format!(
            "make a test run and end the same way each time, or give its command: {narrow}. \
             Policy's tests.timeout allows a longer run"
        ),
    };
    let message = format!("{topic} is refused as {}: {}", receipt.grade, one_line(&receipt.reason));
    Some((Error::refused(message, next_step), suggested))
}

/// The refusal of a proposal without a changed file. `below` are the topics that it would stack on.
pub fn nothing_to_propose(request: &Request, below: &[&str]) -> Error {
    let topic = &request.topic;
    match below {
        [] if request.files.is_empty() => Error::refused(
            "you have no changed file to propose",
            format_args!("name the files, `pact propose {topic} FILE...`; for committed work add --base REV"),
        ),
        [] => Error::refused("none of those files has changed", "for committed work, add --base REV"),
        _ => Error::refused(
            format_args!("nothing has changed since your proposal of {}", below.join(", ")),
            "wait for the verdict, or after an ACCEPT run `pact commit -m TEXT`",
        ),
    }
}
