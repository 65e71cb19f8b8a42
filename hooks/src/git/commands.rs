//! The subcommands that change the index or tracked files, each with its table of options.

use super::action::{Action, Mode, Takes};
use super::line::{Line, is_true};
use super::options::{Options, Word};

type Reader = fn(&Options, &Line) -> Action;

const SEQUENCE: &str = "n|no-commit m|mainline= X|strategy-option= S|gpg-sign? strategy= cleanup= empty= \
    continue abort skip quit";

fn table(name: &str) -> Option<(&'static str, Reader)> {
    Some(match name {
        "add" | "stage" => (
            "n|dry-run u|update A|all p|patch i|interactive e|edit renormalize refresh chmod= pathspec-from-file=",
            add,
        ),
        "commit" => (
            "a|all i|include o|only p|patch interactive n|no-verify dry-run short porcelain long amend \
             m|message= F|file= C|reuse-message= c|reedit-message= t|template= S|gpg-sign? u|untracked-files? \
             author= date= fixup= squash= trailer= cleanup= pathspec-from-file=",
            commit,
        ),
        "checkout" => (
            "b= B= orphan= f|force m|merge p|patch d|detach t|track? overlay conflict= pathspec-from-file=",
            checkout,
        ),
        "switch" => {
            ("c|create= C|force-create= orphan= f|force discard-changes m|merge t|track? conflict=", switch)
        }
        "restore" => ("s|source= S|staged W|worktree overlay p|patch conflict= pathspec-from-file=", restore),
        "reset" => ("soft mixed hard merge keep p|patch pathspec-from-file=", reset),
        "rm" => ("n|dry-run cached pathspec-from-file=", remove),
        "clean" => ("n|dry-run f|force e|exclude= d x X", clean),
        "merge" => (
            "m|message= F|file= s|strategy= X|strategy-option= S|gpg-sign? into-name= cleanup= autostash \
             squash no-commit abort continue quit",
            merge,
        ),
        "pull" => (
            "r|rebase? autostash dry-run s|strategy= X|strategy-option= S|gpg-sign? j|jobs? o|server-option= \
             depth= deepen= shallow-since= shallow-exclude= upload-pack= refmap= negotiation-tip= cleanup=",
            pull,
        ),
        "rebase" => (
            "onto= autostash root continue skip abort quit edit-todo show-current-patch x|exec= s|strategy= \
             X|strategy-option= S|gpg-sign? r|rebase-merges? C= whitespace= empty=",
            rebase,
        ),
        "cherry-pick" | "revert" => (SEQUENCE, pick),
        "stash" => ("u|include-untracked a|all S|staged m|message= pathspec-from-file=", stash),
        "read-tree" => ("u m reset n|dry-run prefix= index-output=", read_tree),
        "checkout-index" => ("a|all f|force stdin temp prefix= stage=", checkout_index),
        "update-index" => ("add stdin g|again index-info cacheinfo= chmod= index-version=", update_index),
        _ => return None,
    })
}

/// What the subcommand `name` does, if it is one of these.
pub fn action(name: &str, line: &Line) -> Option<Action> {
    let (options, reader) = table(name)?;
    let options = Options::read(options, &line.args);
    Some(if options.has("help dry-run") { Action::Read } else { reader(&options, line) })
}

fn word(text: &str) -> Word {
    Some(text.into())
}

/// The operands from `start` on, and those in the file or input that the options name.
fn paths(options: &Options, line: &Line, start: usize) -> Vec<Word> {
    let mut paths = options.operands.get(start..).unwrap_or_default().to_vec();
    if let Some(file) =
        options.value("pathspec-from-file").or_else(|| options.has("stdin").then(|| word("-")))
    {
        match super::files::input(line, file) {
            Some(text) => paths.extend(text.split('\0').flat_map(str::lines).map(word)),
            None => paths.push(None),
        }
    }
    paths
}

fn add(options: &Options, line: &Line) -> Action {
    let paths = paths(options, line, 0);
    let tracked_only = options.has("update patch interactive edit renormalize");
    if options.has("refresh") || (paths.is_empty() && !tracked_only && !options.has("all")) {
        return Action::Read;
    }
    Action::Stage { paths, untracked: !tracked_only }
}

fn commit(options: &Options, line: &Line) -> Action {
    if options.has("short porcelain long") {
        return Action::Read;
    }
    let mut paths = paths(options, line, 0);
    // `-m"$text"` is one unknown word, and an agent has no editor to write a message in.
    if !options.has("message file reuse-message fixup amend")
        && let Some(message) = paths.iter().position(Option::is_none)
    {
        paths.remove(message);
    }
    let everything = options.has("all patch interactive");
    Action::Commit {
        staged: everything || options.has("include") || (paths.is_empty() && !options.has("only")),
        paths: (everything || !paths.is_empty()).then_some(paths),
        hooks: !options.has("no-verify"),
    }
}

fn switch(options: &Options, line: &Line) -> Action {
    let create =
        ["b", "B", "create", "force-create", "orphan"].into_iter().find_map(|name| options.value(name));
    let to = options.operands.first().cloned().unwrap_or_else(|| word("HEAD"));
    // `switch --orphan` empties the work tree, where `checkout --orphan` keeps it.
    let empties = options.has("orphan") && line.name.as_deref() == Some("switch");
    Action::Switch { to: to.filter(|_| !empties), create, mode: switch_mode(options) }
}

fn switch_mode(options: &Options) -> Mode {
    if options.has("force discard-changes") { Mode::Hard } else { Mode::Keep }
}

fn checkout(options: &Options, line: &Line) -> Action {
    let revs = options.dashes.or_else(|| options.has("pathspec-from-file").then_some(options.operands.len()));
    let named = paths(options, line, revs.unwrap_or(0));
    if options.has("b B orphan detach track") || (named.is_empty() && !options.has("patch")) {
        switch(options, line)
    } else if revs.is_none() && !named.is_empty() && !options.has("patch") {
        Action::Checkout { operands: named, mode: switch_mode(options) }
    } else {
        let source = options.operands.first().filter(|_| revs.is_some_and(|revs| revs > 0)).cloned();
        Action::Restore {
            index: source.is_some(),
            source,
            paths: named,
            deletes: options.choice("overlay") == Some(false),
        }
    }
}

fn restore(options: &Options, line: &Line) -> Action {
    let (paths, index) = (paths(options, line, 0), options.has("staged"));
    let source = options.value("source").or_else(|| index.then(|| word("HEAD")));
    if paths.is_empty() && !options.has("patch") {
        Action::Read
    } else if index && !options.has("worktree") {
        Action::Unstage { source: source.flatten(), paths }
    } else {
        Action::Restore { source, paths, index, deletes: !options.has("overlay") }
    }
}

fn reset(options: &Options, line: &Line) -> Action {
    let modes = [("hard", Mode::Hard), ("merge", Mode::Merge), ("keep", Mode::Keep), ("soft", Mode::Soft)];
    let mode = modes.into_iter().find(|(name, _)| options.has(name)).map_or(Mode::Mixed, |(_, mode)| mode);
    // Git refuses a name that is both a file and a commit.
    let is_path = |first: &Word| {
        let wild = first.as_ref().is_some_and(|first| first.contains(['*', '?']) || first.starts_with(':'));
        mode == Mode::Mixed && (wild || line.locate(first.clone()).is_some_and(|path| path.exists()))
    };
    let revs = options
        .dashes
        .unwrap_or_else(|| usize::from(options.operands.first().is_some_and(|first| !is_path(first))));
    let to = if revs == 0 { word("HEAD") } else { options.operands[0].clone() };
    match paths(options, line, revs) {
        paths if paths.is_empty() => Action::Reset { to, mode },
        paths => Action::Unstage { source: to, paths },
    }
}

fn remove(options: &Options, line: &Line) -> Action {
    match paths(options, line, 0) {
        paths if paths.is_empty() => Action::Read,
        paths => Action::Remove { paths, cached: options.has("cached") },
    }
}

fn clean(options: &Options, _: &Line) -> Action {
    let letters =
        ["d", "x", "X"].into_iter().filter(|letter| options.has(letter)).map(|letter| format!("-{letter}"));
    let twice = options.values("force").nth(1).map(|_| "-ff".into());
    let excludes = options.values("exclude").flatten().map(|pattern| format!("--exclude={pattern}"));
    Action::Clean { paths: options.operands.clone(), flags: letters.chain(twice).chain(excludes).collect() }
}

/// The options that go on with a merge, rebase or pick that stopped, or that give it up.
pub fn resumed(options: &Options, mode: Mode, back_to: &str) -> Option<Action> {
    if options.has("abort skip") {
        Some(Action::Reset { to: word(if options.has("abort") { back_to } else { "HEAD" }), mode })
    } else if options.has("continue") {
        Some(Action::Commit { staged: true, paths: None, hooks: mode == Mode::Merge })
    } else if options.has("show-current-patch") {
        Some(Action::Read)
    } else {
        options.has("quit edit-todo").then_some(Action::Bookkeeping)
    }
}

fn merge(options: &Options, _: &Line) -> Action {
    resumed(options, Mode::Merge, "HEAD").unwrap_or_else(|| Action::Merge {
        revs: if options.operands.is_empty() { vec![word("@{upstream}")] } else { options.operands.clone() },
        autostash: options.choice("autostash"),
        commits: !options.has("squash no-commit"),
    })
}

fn pull(options: &Options, _: &Line) -> Action {
    let fetched = |refspec: &Word| {
        let branch = refspec.as_ref()?.trim_start_matches('+').split(':').next()?;
        options
            .operand(0)
            .map(|remote| if remote == "." { branch.into() } else { format!("{remote}/{branch}") })
    };
    let revs: Vec<_> = options.operands.iter().skip(1).map(fetched).collect();
    Action::Pull {
        revs: if revs.is_empty() { vec![word("@{upstream}")] } else { revs },
        rebase: options.value("rebase").flatten().map(|how| is_true(&how)).or(options.choice("rebase")),
        autostash: options.choice("autostash"),
    }
}

fn rebase(options: &Options, _: &Line) -> Action {
    let upstream = || options.operands.first().cloned().unwrap_or_else(|| word("@{upstream}"));
    resumed(options, Mode::Hard, "ORIG_HEAD").unwrap_or_else(|| Action::Rebase {
        onto: options.value("onto").unwrap_or_else(upstream),
        branch: options.operands.get(usize::from(!options.has("root"))).cloned(),
        autostash: options.choice("autostash"),
    })
}

fn pick(options: &Options, _: &Line) -> Action {
    resumed(options, Mode::Merge, "HEAD").unwrap_or_else(|| Action::Pick {
        revs: options.operands.clone(),
        commits: !options.has("no-commit"),
    })
}

fn stash(options: &Options, line: &Line) -> Action {
    let kinds = [("all", Takes::Ignored), ("include-untracked", Takes::Untracked), ("staged", Takes::Staged)];
    let takes =
        kinds.into_iter().find(|(name, _)| options.has(name)).map_or(Takes::Tracked, |(_, takes)| takes);
    let entry = |index| options.operands.get(index).cloned().unwrap_or_else(|| word("0"));
    match line.args.first().map(Option::as_deref) {
        Some(Some("list" | "show" | "create")) => Action::Read,
        Some(Some("store" | "export" | "import")) => Action::Bookkeeping,
        Some(Some("clear")) => Action::ClearStash,
        Some(Some("apply")) => Action::Unstash { entry: entry(1), applies: true, drops: false },
        Some(Some("pop")) => Action::Unstash { entry: entry(1), applies: true, drops: true },
        Some(Some("branch")) => Action::Unstash { entry: entry(2), applies: true, drops: true },
        Some(Some("drop")) => Action::Unstash { entry: entry(1), applies: false, drops: true },
        Some(Some("save")) => Action::Stash { paths: Vec::new(), takes },
        Some(Some("push")) => Action::Stash { paths: paths(options, line, 1), takes },
        _ => Action::Stash { paths: paths(options, line, 0), takes },
    }
}

fn read_tree(options: &Options, _: &Line) -> Action {
    let source = options.operands.last().cloned().flatten();
    match (options.has("u"), options.has("reset")) {
        (true, true) => {
            Action::Restore { source: Some(source), paths: Vec::new(), index: true, deletes: true }
        }
        (true, false) => Action::Merge { revs: vec![source], autostash: Some(false), commits: false },
        _ if options.has("index-output") => Action::Read,
        _ => Action::Unstage { source, paths: Vec::new() },
    }
}

fn checkout_index(options: &Options, line: &Line) -> Action {
    let paths = if options.has("all") { vec![word(".")] } else { paths(options, line, 0) };
    if options.has("prefix temp") || !options.has("force") || paths.is_empty() {
        return Action::Unknown;
    }
    Action::Restore { source: None, paths, index: false, deletes: false }
}

fn update_index(options: &Options, line: &Line) -> Action {
    match paths(options, line, 0) {
        paths if !paths.is_empty() => Action::Stage { paths, untracked: options.has("add") },
        _ if options.has("again index-info cacheinfo") => Action::Bookkeeping,
        _ => Action::Read,
    }
}
