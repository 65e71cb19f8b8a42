//! What agents and the journal are told about the changes that a check found.

use std::collections::BTreeMap;

use pact_journal::Finding;
use pact_lease::work;
use pact_store::log::{self, Action};
use pact_store::text::quoted;
use pact_store::{Agent, AgentId, Local, RepoPath, Result, Tx, agents, notices};

use super::changes::Change;

/// One agent is told about this many files, and the rest are counted.
const TOLD: usize = 10;

/// Why the caller had no right to change a file.
pub enum Wrong {
    Protected,
    Theirs(Box<Agent>),
    ReadOnly,
}

/// What one check has to say.
pub struct Report<'a> {
    tx: &'a Tx<'a, Local>,
    caller: &'a Agent,
    notices: BTreeMap<AgentId, Vec<String>>,
    notes: Vec<String>,
    unattributed: Vec<String>,
    unclaimed: Vec<String>,
    /// The files of each finding, by its class and its text.
    findings: BTreeMap<(&'static str, String), Vec<String>>,
}

/// The part of a report that outlives the transaction.
pub struct Sent {
    /// What the caller is told only if its turn goes on anyway.
    pub notes: Vec<String>,
    pub findings: Vec<Finding>,
}

/// The note for a caller that discards what an ended session left uncommitted.
pub fn discarded(path: &RepoPath, author: &Agent, version: u32) -> String {
    let (path, name) = (quoted(path), &author.name);
    format!(
        "this replaces uncommitted work that {name} left in {path}. `pact restore {path} --version {version}` brings it back."
    )
}

impl<'a> Report<'a> {
    pub fn new(tx: &'a Tx<'a, Local>, caller: &'a Agent) -> Self {
        let (notices, findings) = Default::default();
        Self {
            tx,
            caller,
            notices,
            findings,
            notes: Vec::new(),
            unattributed: Vec::new(),
            unclaimed: Vec::new(),
        }
    }

    fn tell(&mut self, agent: &Agent, text: String) {
        self.notices.entry(agent.id).or_default().push(text);
    }

    pub fn notes(&mut self, notes: Vec<String>) {
        self.notes.extend(notes);
    }

    /// A change that the caller had no right to make. Only a `certain` one reaches the journal.
    pub fn wrong(
        &mut self,
        change: &Change,
        wrong: Wrong,
        certain: bool,
        rival: Option<&Agent>,
    ) -> Result<()> {
        let (path, caller, undo) = (quoted(&change.path), self.caller, undo(change));
        let overlap = rival.map(|rival| format!(", and so did a call by {}", rival.name)).unwrap_or_default();
        let (class, whose) = match &wrong {
            Wrong::Protected => ("protected-file-changed", "which only the human may change".into()),
            Wrong::Theirs(owner) => ("held-file-changed", format!("which belongs to {}", owner.name)),
            Wrong::ReadOnly => ("read-only-agent-wrote", format!("which a {} may not change", caller.role)),
        };
        self.tell(
            caller,
            format!("{path}, {whose}, changed while your command ran{overlap}. If your command did that, undo it: {undo}. If not, leave it."),
        );
        let told = format!(
            "{path} changed while a command by {} ran{overlap}. Read it again; if the change is wrong, {undo}.",
            caller.name
        );
        match &wrong {
            Wrong::Theirs(owner) => self.tell(owner, format!("your file {told}")),
            _ => {
                for other in agents::live(self.tx)?.iter().filter(|other| other.parent.is_none()) {
                    if other.id != caller.family() && !other.role.is_read_only() {
                        self.tell(other, told.clone());
                    }
                }
            }
        }
        if certain {
            log::add(self.tx, &caller.name, Action::Overwrote, change.path.as_str(), &whose)?;
            let text =
                format!("{whose}, changed while a command by {} ran, and no other call did", caller.name);
            self.findings.entry((class, text)).or_default().push(change.path.to_string());
        }
        Ok(())
    }

    /// The caller's own file changed while `rival` ran a command too.
    pub fn disputed(&mut self, change: &Change, rival: &Agent) -> Result<()> {
        let (path, undo, caller) = (quoted(&change.path), undo(change), self.caller);
        let name = &rival.name;
        self.tell(caller, format!("your file {path} changed while both your command and one by {name} ran. If yours did not do it, {undo}."));
        let name = &caller.name;
        self.tell(rival, format!("{path}, which belongs to {name}, changed while both its command and yours ran. If yours did it, undo it: {undo}."));
        Ok(())
    }

    /// The work of `owner` went into a commit that it did not make.
    pub fn committed(&mut self, path: &RepoPath, owner: &Agent) {
        let (path, caller) = (quoted(path), self.caller);
        let name = &owner.name;
        self.tell(caller, format!("the work of {name} in {path} was committed while your command ran. If your command did that, ask {name} before you push."));
        let name = &caller.name;
        self.tell(owner, format!("your work in {path} was committed while a command by {name} ran. `git log -1 -- {path}` shows the commit."));
    }

    /// A file that is nobody's went back to what git has.
    pub fn discard(&mut self, change: &Change) -> Result<()> {
        let last = work::on(self.tx, &change.path)?.into_iter().max_by_key(|work| work.at);
        if let Some(work) = last.filter(|work| !self.caller.may_use(work.agent))
            && let Some(before) = change.before.as_ref().filter(|before| before.sha.is_some())
            && let Some(author) = agents::get(self.tx, work.agent)?
        {
            self.notes.push(discarded(&change.path, &author, before.number));
        }
        Ok(())
    }

    /// The settings `file` no longer starts the hook.
    pub fn unguarded(&mut self, file: &str) {
        let caller = self.caller;
        self.tell(caller, format!("Pact's hook left {file} while your command ran. If your command did that, run `pact init` and tell the user."));
        let text = format!("lost Pact's hook while a command by {} ran", caller.name);
        self.findings.entry(("hook-removed", text)).or_default().push(file.into());
    }

    pub fn unattributed(&mut self, path: &RepoPath) {
        self.unattributed.push(quoted(path));
    }

    pub fn unclaimed(&mut self, path: &RepoPath) {
        self.unclaimed.push(quoted(path));
    }

    /// Leaves the notices for their agents.
    pub fn send(self) -> Result<Sent> {
        for (agent, texts) in self.notices {
            shortened(texts).iter().try_for_each(|text| notices::post(self.tx, agent, text))?;
        }
        let mut notes = shortened(self.notes);
        let list = |paths: &[String]| paths[..paths.len().min(TOLD)].join(" ");
        if !self.unattributed.is_empty() {
            let paths = list(&self.unattributed);
            notes.push(format!("files changed while your command ran, but others were at work too. If they are yours, take them: `pact lease {paths}`."));
        }
        if !self.unclaimed.is_empty() {
            let paths = list(&self.unclaimed);
            notes.push(format!("your command wrote outside your claims. Undo that, or claim the work: `pact claim UNIT {paths}`."));
        }
        let finding = |((class, text), mut parts): ((&str, String), Vec<String>)| {
            let more = if parts.len() > 1 { format!(" and {} more", parts.len() - 1) } else { String::new() };
            let text = format!("{}{more}, {text}", parts[0]);
            parts.truncate(TOLD);
            Ok(Finding { parts, ..Finding::new(class, text)? })
        };
        Ok(Sent { notes, findings: self.findings.into_iter().map(finding).collect::<Result<_>>()? })
    }
}

fn shortened(mut texts: Vec<String>) -> Vec<String> {
    if texts.len() > TOLD {
        let more = texts.len() - TOLD;
        texts.truncate(TOLD);
        texts.push(format!("the same goes for {more} more files; `pact log` and `pact why PATH` tell more."));
    }
    texts
}

/// How to get back what the file held before the change.
fn undo(change: &Change) -> String {
    let path = quoted(&change.path);
    match &change.before {
        Some(before) if before.sha.is_some() && change.is_latest => {
            format!("`pact restore {path}` brings back what it held")
        }
        Some(before) if before.sha.is_some() => {
            format!("`pact restore {path} --version {} --to FILE` shows what it held", before.number)
        }
        None if change.untracked => "delete it, since it is new".into(),
        _ => "put it back by hand, since Pact keeps no copy of an ignored or very large file".into(),
    }
}
