//! What every command has in common.

use std::process::Stdio;

use super::*;

#[test]
fn every_help_has_an_example_whose_arguments_are_right() {
    let checkout = Checkout::empty_folder();
    for name in commands().into_iter().map(|(name, _)| name).chain(["pact-hook".into()]) {
        let help = Run::of(checkout.command("sh").args(["-c", &format!("{name} --help")])).ok().stdout;
        let (_, examples) = help.split_once("\nExample").unwrap_or_else(|| panic!("{name} has no example"));
        assert!(examples.contains(&name), "the example of {name} is about something else");
        // A value in angle brackets is left to the reader.
        for line in examples.lines().filter(|line| !line.contains('<')) {
            assert!(usage_error(line).is_none(), "{line}: {}", usage_error(line).unwrap());
        }
    }
}

#[test]
fn outside_a_project_each_command_that_needs_one_gives_the_next_step() {
    let checkout = Checkout::empty_folder();
    let needs_none = ["pact init", "pact demo", "pact mcp", "pact generate"];
    for (name, command) in commands() {
        let examples = command.get_after_help().unwrap().to_string();
        let example = examples
            .lines()
            .map(str::trim)
            .find(|line| line.starts_with(&name) && !line.contains(['<', '>']));
        let skip = needs_none.iter().any(|free| name.starts_with(free)) || pages::reaches_out(&name);
        let Some(example) = example.filter(|_| !skip && !command.has_subcommands()) else { continue };
        let run = Run::of(checkout.command("sh").args(["-c", example]));
        assert!(matches!(run.code, Some(1..=3)) && run.stderr.contains("\nnext: "), "{example}: {run:?}");
    }
}

#[test]
fn a_reader_that_has_gone_is_no_error() {
    let checkout = Checkout::small();
    checkout.claude("one").write("src/a.py", "A = 2\n");
    checkout.pact(&["journal", "add", "lost-write", "it happened"]).ok();
    for line in [
        "pact --help",
        "pact status",
        "pact log --json",
        "pact why src/a.py",
        "pact inbox",
        "pact journal export",
        "pact generate completions zsh",
        "pact generate schema",
        "verify-sha --help",
        "pact-hook --help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(checkout.command("sh").args(["-c", line]).stdout(Stdio::from(writer)));
        assert_eq!((run.code, &*run.stderr), (Some(0), ""), "{line}");
    }
}

#[test]
fn no_color_goes_before_a_wish_for_colour() {
    let checkout = Checkout::empty_folder();
    for args in ["--help", "--no-such-option"] {
        let is_coloured = |no_color| {
            let run = Run::of(
                checkout.command("pact").arg(args).env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color),
            );
            (run.stdout + &run.stderr).contains('\x1b')
        };
        assert!(is_coloured("") && !is_coloured("1"), "{args}");
    }
}
