//! Every command of the measured set.

use std::fs;
use std::path::PathBuf;

use pact_testkit::{Agent, Checkout, Run};

use crate::fixture::{Kind, Row, placed, project, rows};

/// No command changes it.
const BYSTANDER: &str = "scripts/gen.js";

fn is_denied(checkout: &Checkout, agent: &Agent, command: &str) -> bool {
    let reply = agent.pre_bash(&placed(checkout, command)).reply;
    if reply.0.code == Some(2) {
        reply.denied("claude");
        return true;
    }
    reply.passed();
    false
}

/// The changed files, without links: a write to a link is a write to its target.
fn targets(row: &Row) -> impl Iterator<Item = &String> {
    row.changed.iter().filter(|path| !matches!(path.as_str(), "link.py" | "lib"))
}

#[track_caller]
fn assert_none(what: &str, wrong: &[String], of: usize) {
    assert!(wrong.is_empty(), "{} of {of} {what}:\n{}", wrong.len(), wrong.join("\n"));
    println!("0 of {of} {what}");
}

#[test]
fn a_visible_write_is_denied_whichever_of_its_files_is_held() {
    let (checkout, mut missed, mut count) = (project(), Vec::new(), 0);
    for row in rows().filter(|row| row.kind == Kind::Write && !row.missed) {
        for target in targets(&row) {
            let (holder, other) = (checkout.claude("a"), checkout.codex("b"));
            holder.pre_write(target).reply.passed();
            count += 1;
            if !is_denied(&checkout, &other, &row.command) {
                missed.push(format!("{target}: {}", row.command));
                other.end();
            }
            holder.end();
        }
    }
    assert_none("writes were missed", &missed, count);
}

#[test]
fn a_write_passes_while_another_file_is_held() {
    let checkout = project();
    checkout.claude("a").pre_write(BYSTANDER).reply.passed();
    let other = checkout.codex("b");
    // Moving `HEAD` concerns every holder.
    let writes: Vec<_> =
        rows().filter(|row| row.kind != Kind::Read && !row.form.starts_with("git-")).collect();
    let denied = writes.iter().map(|row| row.command.clone()).filter(|it| is_denied(&checkout, &other, it));
    assert_none("harmless writes were denied", &denied.collect::<Vec<_>>(), writes.len());
}

#[test]
fn a_read_passes_while_every_file_is_held() {
    let checkout = project();
    let (holder, other) = (checkout.claude("a"), checkout.codex("b"));
    for path in checkout.git(&["ls-files", "-z", "-co", "--exclude-standard"]).split_terminator('\0') {
        holder.pre_write(path).reply.passed();
    }
    // Staging a held file leaves the work tree alone, but is rightly denied.
    let reads: Vec<_> = rows().filter(|row| row.kind == Kind::Read && row.form != "git-metadata").collect();
    let denied = reads.iter().map(|row| row.command.clone()).filter(|it| is_denied(&checkout, &other, it));
    assert_none("reads were denied", &denied.collect::<Vec<_>>(), reads.len());
}

/// Runs `command`, unless it is denied, while another agent has work in `target`. Returns whether
/// it ran. If not, the project is left as it was.
fn offer(checkout: &Checkout, command: &str, target: &str) -> bool {
    let (holder, other) = (checkout.claude("a"), checkout.codex("b"));
    let original = fs::read_to_string(checkout.path(target)).ok();
    let folders: Vec<_> =
        checkout.path(target).ancestors().skip(1).take_while(|it| !it.exists()).map(PathBuf::from).collect();
    let work = original.clone().unwrap_or_default() + " \n";
    holder.write(target, &work);

    let command = placed(checkout, command);
    let call = other.pre_bash(&command);
    if call.reply.0.code == Some(2) {
        call.reply.denied("claude");
        holder.end();
        match original {
            Some(text) => checkout.write(target, text),
            None => fs::remove_file(checkout.path(target)).unwrap(),
        }
        folders.iter().for_each(|folder| fs::remove_dir(folder).unwrap());
        return false;
    }
    Run::of(other.command("bash").args(["-c", &command]).env("TMPDIR", checkout.outside("tmp")));
    let told = call.post().context();
    if fs::read_to_string(checkout.path(target)).ok().as_ref() != Some(&work) {
        for told in [told, holder.pre_bash("ls").reply.context()] {
            assert!(told.contains(target) && told.contains("pact restore"), "{target}: {command}\n{told}");
        }
        holder.pact(&["restore", target]).ok();
        assert_eq!(checkout.read(target), work, "{command}");
    }
    true
}

#[test]
fn nothing_is_lost_when_each_write_really_runs() {
    let (mut checkout, mut denied, mut ran) = (project(), 0, 0);
    for row in rows().filter(|row| row.kind != Kind::Read) {
        for target in targets(&row) {
            if offer(&checkout, &row.command, target) {
                (checkout, ran) = (project(), ran + 1);
            } else {
                denied += 1;
            }
        }
    }
    println!("{denied} were denied, and {ran} ran with no loss");
    assert!(denied > 0 && ran > 0);
}
