//! Eight agents make random moves through the real programs, beside a model of what each may do.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Child, Command};
use std::{fs, thread};

use fastrand::Rng;
use pact_testkit::{Agent, Checkout, Run};

const AGENTS: usize = 8;
const FILES: usize = 12;

#[test]
fn random_moves_never_give_two_writers_a_self_accept_or_a_loss() {
    simulate(1, 700);
}

#[test]
#[ignore = "takes minutes"]
fn a_hundred_thousand_random_moves_never_do() {
    thread::scope(|threads| {
        for half in 0..2 {
            threads.spawn(move || (0..10).for_each(|seed| simulate(2 + half * 10 + seed, 5_000)));
        }
    });
}

/// A session's number. The agent in its seat is of one vendor if the seat is even, else of the other.
type Session = usize;

#[derive(Default)]
struct File {
    holder: Option<Session>,
    claimant: Option<Session>,
    /// The live sessions with uncommitted work in it.
    authors: BTreeSet<Session>,
}

impl File {
    /// Whether it is another's to write, or with `whole` to replace or commit.
    fn is_anothers(&self, me: Session, whole: bool) -> bool {
        self.holder
            .iter()
            .chain(&self.claimant)
            .chain(self.authors.iter().filter(|_| whole))
            .any(|other| *other != me)
    }
}

struct Seat<'a> {
    session: Session,
    agent: Agent<'a>,
    process: Child,
}

impl<'a> Seat<'a> {
    fn new(repo: &'a Checkout, session: Session) -> Self {
        let process = Command::new("sleep").arg("9999").spawn().unwrap();
        let agent = match session % 2 {
            0 => repo.claude(&session.to_string()).with_pid(process.id()),
            _ => repo.codex(&session.to_string()),
        };
        Self { session, agent: agent.start(), process }
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

struct World<'a> {
    repo: &'a Checkout,
    random: Rng,
    files: [File; FILES],
    /// The newest proposal: its topic, its proposer and its authors.
    proposal: Option<(String, Session, BTreeSet<Session>)>,
}

/// Documents go to review without a test run.
fn path(file: usize) -> String {
    format!("docs/{file}.md")
}

fn simulate(seed: u64, moves: usize) {
    let paths: Vec<_> = (0..FILES).map(path).collect();
    let repo = Checkout::with(&Vec::from_iter(paths.iter().map(|path| (&**path, "first\n"))));
    let mut world =
        World { repo: &repo, random: Rng::with_seed(seed), files: Default::default(), proposal: None };
    let mut seats: Vec<_> = (0..AGENTS).map(|session| Seat::new(&repo, session)).collect();
    let mut tally = BTreeMap::new();
    for step in 0..moves {
        let (seat, file, text) =
            (&mut seats[world.random.usize(..AGENTS)], world.random.usize(..FILES), format!("{seed} {step}"));
        let (me, agent) = (seat.session, &seat.agent);
        let dice = world.random.u32(..100);
        println!("seed {seed}, move {step}: session {me} throws {dice} for {}", path(file));
        let outcome = match dice {
            0..35 => ("write", world.write(me, agent, file, &text)),
            35..42 => ("script", world.script(agent, me, file, &text)),
            42..57 => ("git", world.git(me, agent, file)),
            57..65 => ("claim", world.claim(me, agent, file)),
            65..70 => ("propose", world.propose(me, agent, file, format!("t{step}"))),
            70..76 => ("accept", world.accept(me, agent)),
            76..95 => {
                while agent.stop().passed().0.stdout.contains("block") {}
                world.files.iter_mut().for_each(|file| _ = file.holder.take_if(|holder| *holder == me));
                ("stop", true)
            }
            _ => {
                // Only Claude Code tells its process; it dies with no event.
                if me % 2 == 1 {
                    agent.end();
                }
                *seat = Seat::new(&repo, me + AGENTS);
                for file in &mut world.files {
                    (file.holder, file.claimant) =
                        (file.holder.filter(|id| *id != me), file.claimant.filter(|id| *id != me));
                    file.authors.remove(&me);
                }
                ("crash", true)
            }
        };
        *tally.entry(outcome).or_insert(0) += 1;
    }
    assert_eq!(tally.len(), 14, "each move that can go two ways has: {tally:?}");
}

impl World<'_> {
    fn bytes(&self) -> Vec<Option<Vec<u8>>> {
        (0..FILES).map(|file| fs::read(self.repo.path(&path(file))).ok()).collect()
    }

    fn wrote(&mut self, me: Session, file: usize) {
        self.files[file].holder = Some(me);
        self.files[file].authors.insert(me);
    }

    /// Runs `command` if the hook lets it. Returns whether it did.
    fn try_bash(&self, agent: &Agent, command: &str) -> bool {
        let call = agent.pre_bash(command);
        let passes = call.reply.0.code == Some(0);
        if passes {
            Run::of(agent.command("bash").args(["-c", command]));
            call.post();
        } else {
            call.reply.denied("Next: ");
        }
        passes
    }

    /// A known write is denied if, and only if, the file is another's.
    fn write(&mut self, me: Session, agent: &Agent, file: usize, text: &str) -> bool {
        let (path, whole) = (path(file), self.random.bool());
        let passed = if self.random.bool() {
            self.try_bash(agent, &format!("echo {text} {} {path}", if whole { ">" } else { ">>" }))
        } else {
            let call = if whole { agent.pre_write(&path) } else { agent.pre_edit(&path) };
            call.reply.0.code == Some(0) && {
                self.repo.write(&path, text);
                call.post();
                true
            }
        };
        assert_eq!(passed, !self.files[file].is_anothers(me, whole));
        if passed {
            self.wrote(me, file);
        }
        passed
    }

    /// An unknown write to another's file is told, and undone to the byte.
    fn script(&mut self, agent: &Agent, me: Session, file: usize, text: &str) -> bool {
        let (path, before, call) = (path(file), self.bytes(), agent.pre_bash("make"));
        call.reply.passed();
        self.repo.write(&path, text);
        let reply = call.post();
        if !self.files[file].is_anothers(me, true) {
            self.wrote(me, file);
            return true;
        }
        reply.tells(&format!("pact restore {path}"));
        agent.pact(&["restore", &path]).ok();
        assert_eq!(self.bytes(), before);
        false
    }

    /// A git command that passes neither changes nor commits another's work.
    fn git(&mut self, me: Session, agent: &Agent, file: usize) -> bool {
        let command = match self.random.u32(..8) {
            0 => "git reset -q --hard".into(),
            1 => "git stash -q && git stash drop -q".into(),
            2 => "git add -A && git commit -qm all".into(),
            3 => format!("git checkout -q -- {}", path(file)),
            4 => format!("git commit -qm one -- {}", path(file)),
            _ => "pact commit -m mine".into(),
        };
        let (before, head) = (self.bytes(), self.repo.git(&["rev-parse", "HEAD"]));
        let passed = self.try_bash(agent, &command);
        let (after, dirty) = (self.bytes(), self.repo.git(&["status", "--porcelain"]));
        let committed = self.repo.git(&["diff", "--name-only", head.trim(), "HEAD"]);
        for (index, file) in self.files.iter_mut().enumerate().filter(|(_, file)| !file.authors.is_empty()) {
            let is_clean = !dirty.contains(&path(index));
            if file.authors.iter().any(|author| *author != me) {
                assert!(
                    before[index] == after[index] && !is_clean && !committed.contains(&path(index)),
                    "{command}: {index}"
                );
            } else if is_clean {
                // Whether its lease outlasts a discard is left open.
                agent.pact(&["release", &path(index)]).ok();
                *file = File { claimant: file.claimant, ..File::default() };
            }
        }
        passed
    }

    fn claim(&mut self, me: Session, agent: &Agent, index: usize) -> bool {
        let (file, unit) = (&mut self.files[index], format!("unit{index}"));
        if file.claimant.take_if(|claimant| *claimant == me).is_some() {
            return agent.pact(&["unclaim", &unit]).ok().code == Some(0);
        }
        let is_free = !file.is_anothers(me, false);
        agent.pact(&["claim", &unit, &path(index)]).exits(i32::from(!is_free), "");
        file.claimant = if is_free { Some(me) } else { file.claimant };
        is_free
    }

    fn propose(&mut self, me: Session, agent: &Agent, file: usize, topic: String) -> bool {
        let own = (0..FILES).find(|file| self.files[*file].authors.contains(&me)).unwrap_or(file);
        let run = agent.pact(&["propose", &topic, &path(own)]);
        assert!(matches!(run.code, Some(0 | 1)), "{run:?}");
        if run.code == Some(0) {
            self.proposal = Some((topic, me, self.files[own].authors.clone()));
        }
        run.code == Some(0)
    }

    /// Neither an author nor the proposer's vendor can accept.
    fn accept(&mut self, me: Session, agent: &Agent) -> bool {
        let Some((topic, proposer, authors)) = &self.proposal else { return false };
        let run = agent.accept(topic);
        if authors.contains(&me) || me % 2 == proposer % 2 {
            run.clone().refused("");
        }
        self.proposal.take_if(|_| run.code == Some(0)).is_some()
    }
}
