//! The subcommands that leave files alone: which forms only read, and which change the repository.

use super::action::{Action, Mode};
use super::line::Line;
use super::options::Options;
use crate::effect::GitCall;

/// These change nothing that an agent relies on. A fetch only adds what a remote already has.
const READS: &str = "annotate archive blame cat-file check-attr check-ignore check-mailmap check-ref-format cherry column \
    commit-tree count-objects describe diff diff-files diff-index diff-tree fast-export fetch fmt-merge-msg for-each-ref \
    format-patch fsck get-tar-commit-id grep hash-object help log ls-files ls-remote ls-tree merge-base merge-tree mktag mktree \
    name-rev patch-id range-diff request-pull rev-list rev-parse shortlog show show-branch show-index show-ref status \
    stripspace var verify-commit verify-pack verify-tag version whatchanged write-tree";

const CHANGES: &str = "commit-graph credential fast-import gc index-pack maintenance multi-pack-index pack-objects pack-refs \
    prune prune-packed push repack replace send-email send-pack unpack-objects update-server-info";

/// Subcommands with subcommands of their own: those that read, and what the others do.
/// `-` stands for none.
const FAMILIES: [(&str, &str, Action); 9] = [
    ("bundle", "create verify list-heads", Action::Bookkeeping),
    ("lfs", "- env ls-files status version logs locks fetch", Action::Unknown),
    ("notes", "- list show get-ref", Action::Bookkeeping),
    ("refs", "list verify exists", Action::Bookkeeping),
    ("remote", "- show get-url update", Action::Bookkeeping),
    ("rerere", "status diff remaining", Action::Unknown),
    ("sparse-checkout", "list check-rules", Action::Unknown),
    ("submodule", "- status summary", Action::Unknown),
    ("worktree", "list", Action::Bookkeeping),
];

fn among(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

/// What the subcommand `name` does, if it is one of these.
pub fn action(name: &str, line: &Line) -> Option<Action> {
    if among(READS, name) {
        return Some(Action::Read);
    }
    let read = |table| Options::read(table, &line.args);
    let plain = read("");
    let verb = plain.operands.first().map_or("-", |verb| verb.as_deref().unwrap_or_default());
    let changes = match name {
        GitCall::SET_ASIDE => return Some(Action::SetAside),
        "branch" | "tag" => {
            let options = read(
                "l|list contains no-contains merged no-merged points-at= sort= format= verify d|delete D m|move M \
                 c|copy C u|set-upstream-to= unset-upstream edit-description n?",
            );
            options.has("delete D move M copy C set-upstream-to unset-upstream edit-description")
                || !(options.operands.is_empty()
                    || options.has("list contains no-contains merged no-merged points-at verify n"))
        }
        "config" => config_changes(&read(CONFIG)),
        "reflog" => among("expire delete drop", verb),
        "symbolic-ref" | "update-ref" => {
            let options = read("d|delete m= stdin");
            if let (Some("HEAD"), Some(to)) = (options.operand(0), options.operands.get(1)) {
                let (to, mode) = (to.clone(), Mode::Soft);
                return Some(if name == "update-ref" {
                    Action::Reset { to, mode }
                } else {
                    Action::Switch { to, create: None, mode }
                });
            }
            options.operands.len() > 1 || options.has("delete stdin")
        }
        "bisect" if among("log view visualize terms help", verb) => false,
        "bisect" if verb == "start" && plain.operands.len() < 3 => true,
        "bisect" => return Some(Action::Switch { to: None, create: None, mode: Mode::Keep }),
        // A second checkout is how a reviewer tries another commit.
        "worktree" if among("add remove prune", verb) => read("b= B=").has("b B"),
        _ if among(CHANGES, name) => !read("n|dry-run").has("dry-run help"),
        _ => {
            let (_, reads, otherwise) = FAMILIES.into_iter().find(|(family, ..)| *family == name)?;
            return Some(if among(reads, verb) || plain.has("help") { Action::Read } else { otherwise });
        }
    };
    Some(if changes { Action::Bookkeeping } else { Action::Read })
}

/// The options of `git config`.
pub const CONFIG: &str = "f|file= blob= t|type= default= comment= value= get get-all get-regexp get-urlmatch get-color \
    get-colorbool l|list unset unset-all remove-section rename-section e|edit";

/// Whether `git config` with these options writes.
pub fn config_changes(options: &Options) -> bool {
    let reads = options.has("get get-all get-regexp get-urlmatch get-color get-colorbool list")
        || matches!(options.operand(0), Some("get" | "list"));
    !reads
        && (options.operands.len() > 1 || options.has("unset unset-all remove-section rename-section edit"))
}
