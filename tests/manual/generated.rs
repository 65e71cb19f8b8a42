//! The files that are made from the programs' own definitions.

use std::fmt::Write;
use std::{env, fs};

use pact_testkit::{on_path, skipped};

use super::*;

#[track_caller]
fn assert_current(path: &str, text: &str) {
    if env::var_os("PACT_BLESS").is_some() {
        fs::write(project(path), text).unwrap();
    }
    let is_current = fs::read_to_string(project(path)).unwrap() == text;
    assert!(is_current, "{path} is out of date; run PACT_BLESS=1 cargo test --test manual generated");
}

const PREFACE: &str = "# Commands

This page is generated from the programs' help.

| Exit status | Meaning |
|---|---|
| 0 | Done |
| 1 | Refused, or the check failed |
| 2 | The command line is wrong |
| 3 | Pact could not decide, as with a damaged store or a bad policy |

Results go to stdout. An error goes to stderr, with its next step. The options of `pact` itself work after any command.
";

#[test]
fn the_command_reference_is_up_to_date() {
    let mut page = PREFACE.to_owned();
    for (name, command) in commands() {
        let inherits = name.contains(' ');
        let command =
            command.mut_args(|arg| if inherits && arg.is_global_set() { arg.hide(true) } else { arg });
        let mut command = command.bin_name(&name).disable_help_flag(true).disable_help_subcommand(true);
        let help = command.render_help().to_string();
        let help: Vec<_> = help.lines().map(str::trim_end).collect();
        write!(page, "\n## {name}\n\n```text\n{}\n```\n", help.join("\n")).unwrap();
    }
    assert_current("docs/commands.md", &page);
}

#[test]
fn the_schema_is_up_to_date_and_takes_what_pact_takes() {
    let checkout = Checkout::empty_folder();
    let schema = checkout.pact(&["generate", "schema"]).ok().stdout;
    assert_current("docs/policy.schema.json", &schema);
    if skipped("check-jsonschema", on_path("check-jsonschema")) {
        return;
    }
    checkout.write("schema.json", schema);
    let wrong =
        ["require_claims = true", "tier2 = 'a'", "review.reviewer = 'anyone'", "[[programs]]\nname = 'a'"];
    let right = pages::policies();
    let check = |files: &[String]| {
        Run::of(checkout.command("check-jsonschema").args(["--schemafile", "schema.json"]).args(files))
    };
    let save = |(n, text): (usize, &str)| {
        checkout.write(&format!("{n}.toml"), text);
        format!("{n}.toml")
    };
    check(&Vec::from_iter(right.iter().map(String::as_str).enumerate().map(save))).ok();
    let files = Vec::from_iter(wrong.into_iter().enumerate().map(save));
    let refusal = check(&files);
    for (file, text) in files.iter().zip(wrong) {
        assert!(pact_store::Policy::parse(text.as_bytes()).is_err());
        refusal.clone().refused(file);
    }
}

#[test]
fn bash_completes_commands_and_options() {
    let checkout = Checkout::empty_folder();
    let script = r#"eval "$(pact generate completions bash)"
        COMP_WORDS=(pact "$@") COMP_CWORD=$#; _pact pact "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;
    let complete = |words: &[&str]| {
        Run::of(checkout.command("bash").args(["-c", script, "bash"]).args(words)).ok().stdout
    };
    assert_eq!(complete(&["doc"]), "doctor\n");
    assert_eq!(complete(&["lease", "--rea"]), "--reason\n");
}

#[test]
fn each_command_has_a_man_page() {
    let checkout = Checkout::empty_folder();
    checkout.pact(&["generate", "man", "man/man1"]).ok();
    for (name, _) in commands() {
        assert!(
            checkout.read(&format!("man/man1/{}.1", name.replace(' ', "-"))).contains("Example"),
            "{name}"
        );
    }
}
