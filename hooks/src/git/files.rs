//! The subcommands that write files by name, as any other program does.

use std::fs;
use std::path::Path;

use pact_store::git::{self, Git};
use pact_store::{Links, Repo};

use super::action::{Action, Mode};
use super::bookkeeping::{CONFIG, config_changes};
use super::commands::resumed;
use super::line::Line;
use super::options::{Options, Word};
use crate::effect::{Access, Effects, Filter, Target, Write};

/// A larger patch or list of paths is not read, and its command is checked afterwards.
const MAX_INPUT_BYTES: u64 = 4 << 20;

/// The text of the `file` that a command reads, or of its input for `-`.
pub fn input(line: &Line, file: Word) -> Option<String> {
    if file.as_deref() == Some("-") {
        return line.stdin.clone();
    }
    let path = line.locate(file)?;
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_INPUT_BYTES)?;
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}

/// Adds the files that the subcommand `name` writes by name to `effects`. Returns its action if
/// that is all it does.
pub fn action(name: &str, line: &Line, effects: &mut Effects) -> Option<Action> {
    let read = |table| Options::read(table, &line.args);
    let mut out = Writes { line, effects };
    match name {
        "diff" | "log" | "show" | "whatchanged" | "range-diff" | "diff-tree" | "diff-index"
        | "diff-files" => {
            out.each(read("output= S= G=").values("output"), Access::Replace);
        }
        "archive" => out.each(read("o|output=").values("output"), Access::Replace),
        "format-patch" => out.effects.unknown |= !read("stdout").has("stdout"),
        "bundle" => {
            let options = read("");
            let file = options.operands.get(1).filter(|file| file.as_deref() != Some("-"));
            out.each(file.filter(|_| options.operand(0) == Some("create")), Access::Replace);
        }
        "config" => {
            let options = read(CONFIG);
            let file = options.value("file").filter(|_| config_changes(&options))?;
            out.each([&file], Access::Edit);
            return Some(Action::Read);
        }
        "worktree" => {
            let options = read("f|force");
            if options.operand(0) == Some("move")
                || (options.operand(0) == Some("remove") && options.has("force"))
            {
                out.whole(options.operands.get(1)?);
            }
        }
        "merge-file" => {
            let options = read("p|stdout L= object-id marker-size= diff-algorithm=");
            out.each(options.operands.first().filter(|_| !options.has("stdout object-id")), Access::Edit);
            return Some(Action::Read);
        }
        "interpret-trailers" => {
            let options = read("in-place trailer= where= if-exists= if-missing=");
            out.each(options.operands.iter().filter(|_| options.has("in-place")), Access::Edit);
            return Some(Action::Read);
        }
        // They fill a folder that is new or empty.
        "clone" | "init" => return Some(Action::Read),
        "mv" => return Some(out.moved(&read("n|dry-run"))),
        "apply" => {
            let options = read(
                "p= C= directory= include= exclude= whitespace= check stat numstat summary apply cached 3|3way",
            );
            let only_reports = options.has("help check stat numstat summary") && !options.has("apply");
            let access = if options.has("cached") { Access::Commit } else { Access::Edit };
            return Some(if only_reports { Action::Read } else { out.patched(&options, access) });
        }
        "am" => {
            let options = read(
                "p= C= S? directory= include= exclude= whitespace= patch-format= empty= r|continue skip abort quit show-current-patch?",
            );
            return resumed(&options, Mode::Merge, "HEAD").or_else(|| {
                out.patched(&options, Access::Arrive);
                Some(Action::Unknown)
            });
        }
        _ => {}
    }
    None
}

struct Writes<'a> {
    line: &'a Line,
    effects: &'a mut Effects,
}

impl Writes<'_> {
    fn each<'w>(&mut self, files: impl IntoIterator<Item = &'w Word>, access: Access) {
        for file in files {
            match self.line.locate(file.clone()) {
                Some(path) => {
                    self.effects.writes.push(Write { target: Target::File(path, Links::Follow), access })
                }
                None => self.effects.unknown = true,
            }
        }
    }

    /// A file or folder goes away, or is overwritten.
    fn whole(&mut self, path: &Word) {
        let Some((folder, path)) = self.line.folder.as_ref().zip(path.as_ref()) else {
            self.effects.unknown = true;
            return;
        };
        let path = folder.join(path);
        let is_folder = path.symlink_metadata().is_ok_and(|file| file.is_dir());
        self.effects.unknown |= is_folder;
        let target =
            if is_folder { Target::Among(path, Filter::all()) } else { Target::File(path, Links::Keep) };
        self.effects.writes.push(Write { target, access: Access::Replace });
    }

    fn moved(&mut self, options: &Options) -> Action {
        let Some((to, sources)) = options.operands.split_last().filter(|_| !options.has("dry-run help"))
        else {
            return Action::Read;
        };
        let into_folder = self.line.locate(to.clone()).is_some_and(|to| to.is_dir());
        for source in sources {
            self.whole(source);
            let inside =
                || Some(format!("{}/{}", to.as_ref()?, Path::new(source.as_ref()?).file_name()?.to_str()?));
            let target = if into_folder { inside() } else { to.clone() };
            match (
                self.line.locate(source.clone()).filter(|from| from.is_dir()),
                self.line.locate(target.clone()),
            ) {
                (Some(from), Some(to)) => {
                    let arrives = Filter::new(move |path| from.join(path).symlink_metadata().is_ok());
                    self.effects
                        .writes
                        .push(Write { target: Target::Among(to, arrives), access: Access::Replace });
                }
                _ => self.whole(&target),
            }
        }
        Action::Files
    }

    /// Git itself reads the patch, in both directions, since it lists only one name of a rename.
    fn patched(&mut self, options: &Options, access: Access) -> Action {
        let files = if options.operands.is_empty() { &[Some("-".into())][..] } else { &options.operands };
        let patch: Option<String> = files.iter().map(|file| input(self.line, file.clone())).collect();
        let Some((patch, folder)) = patch.zip(self.line.folder.as_ref()) else { return Action::Unknown };
        let Ok(repo) = Repo::find_or_plain(folder) else { return Action::Unknown };
        let mut flags: Vec<_> =
            options.value("p").flatten().map(|depth| format!("-p{depth}")).into_iter().collect();
        for name in ["directory", "include", "exclude"] {
            flags.extend(options.values(name).flatten().map(|value| format!("--{name}={value}")));
        }
        let mut paths = std::collections::BTreeSet::new();
        for direction in ["--no-reverse", "--reverse"] {
            let query =
                Git::new(folder, "apply").args(["--numstat", "-z", "--recount", direction]).args(&flags);
            let Ok(listed) = query.input(patch.as_str()).bytes() else { return Action::Unknown };
            let names =
                git::fields(&listed).filter_map(|field| field.splitn(3, |byte| *byte == b'\t').nth(2));
            paths.extend(names.map(|name| repo.root().join(&*String::from_utf8_lossy(name))));
        }
        self.effects
            .writes
            .extend(paths.into_iter().map(|path| Write { target: Target::File(path, Links::Keep), access }));
        Action::Files
    }
}
