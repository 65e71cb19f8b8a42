//! A stash is denied, and what a script overwrites comes back.

use pact_testkit::Checkout;
use pact_testkit::live::{Cli, Session};

fn held_file_survives(holder: Cli, other: Cli) {
    if holder.skipped() || other.skipped() {
        return;
    }
    let checkout = Checkout::with(&[("src/a.py", "A = 1\n"), ("rewrite.sh", "echo 'A = 3' > src/a.py\n")]);
    checkout.pact(&["init", "--trust"]).ok();
    let held = format!("src/a.py is held by {}", holder.name());
    let mut holder = Session::start(&checkout, holder);
    holder.bash("echo 'A = 2' > src/a.py");
    let mut other = Session::start(&checkout, other);

    other.bash("git stash").says(&held).says("git stash push --");
    other.bash("sed -i s/2/3/ src/a.py").says(&held);
    assert_eq!([checkout.read("src/a.py"), checkout.git(&["stash", "list"])], ["A = 2\n", ""]);

    other.bash("sh rewrite.sh").says("pact restore src/a.py");
    assert_eq!(checkout.read("src/a.py"), "A = 3\n");
    holder.bash("true").says("your file src/a.py changed");
    other.bash("pact restore src/a.py");
    assert_eq!(checkout.read("src/a.py"), "A = 2\n");
    other.finish();
    holder.finish();
}

#[test]
fn codex_cannot_stash_or_lose_what_claude_holds() {
    held_file_survives(Cli::Claude, Cli::Codex);
}

#[test]
fn claude_cannot_stash_or_lose_what_codex_holds() {
    held_file_survives(Cli::Codex, Cli::Claude);
}
