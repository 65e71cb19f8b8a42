//! What a tool call would do, before any rule is applied.

use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use pact_lease::Access;
pub use pact_store::Links;

/// All that one call would do. The default is a call that only reads.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// The writes that can be told from the call's text.
    pub writes: Vec<Write>,
    /// The git commands, in order. What they touch depends on the repository's state.
    pub git: Vec<GitCall>,
    /// The `pact` and `verify-sha` commands.
    pub pact: Vec<PactCall>,
    /// Whether it may write more than is listed, so that the work tree is checked afterwards.
    pub unknown: bool,
}

/// One write.
#[derive(Clone, Debug)]
pub struct Write {
    /// Where. Its paths are absolute, and their links and `..` are not yet resolved.
    pub target: Target,
    /// How much of what is there survives.
    pub access: Access,
}

/// The file or files that a write lands on.
#[derive(Clone, Debug)]
pub enum Target {
    /// One file, which need not exist. It is leased to the caller.
    File(PathBuf, Links),
    /// Those files at or below a folder that the filter accepts, as with `rm -r`, `find -delete`
    /// or a glob too large to list. Nothing is leased in advance: the filter is asked only about
    /// held and protected files, and the call is checked afterwards.
    Among(PathBuf, Filter),
}

/// Says whether a write reaches a file, given the file's path from the target's folder.
#[derive(Clone)]
pub struct Filter(Rc<dyn Fn(&Path) -> bool>);

impl Filter {
    /// A filter that asks `accepts`.
    pub fn new(accepts: impl Fn(&Path) -> bool + 'static) -> Self {
        Self(Rc::new(accepts))
    }

    /// Accepts every file.
    pub fn all() -> Self {
        Self::new(|_| true)
    }

    /// Whether the write reaches `path`, which is relative to the target's folder.
    pub fn accepts(&self, path: &Path) -> bool {
        self.0(path)
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Filter")
    }
}

/// One run of `git`, after the shell has expanded its words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GitCall {
    /// The folder that it starts in.
    pub cwd: PathBuf,
    /// The arguments after `git`. One whose value cannot be known is `None`.
    pub args: Vec<Option<String>>,
    /// The `GIT_*` variables that the command sets for it, with `None` for an unknown value.
    pub env: Vec<(String, Option<String>)>,
    /// Its standard input, when that is a heredoc or a file that could be read.
    pub stdin: Option<String>,
    /// How many of [`Effects::writes`] come before it.
    pub writes_before: usize,
    /// The program that the agent typed, if it is another than git.
    pub typed: Option<String>,
}

impl GitCall {
    /// Stands for the subcommand of a program that takes the unstaged changes away while it runs.
    pub const SET_ASIDE: &str = "(set aside)";
}

/// One run of `pact` or `verify-sha`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PactCall {
    /// The arguments after the program's name. One whose value cannot be known is empty.
    pub args: Vec<String>,
    /// Whether the command sets or clears a variable that says who runs it, as `env -i` does.
    pub changes_identity: bool,
}
