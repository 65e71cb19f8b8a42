//! What a subshell inherits and cannot hand back: the folder, variables and functions.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::{env, slice};

use pact_store::{Repo, Traces};

use super::Shell;
use super::value::{UNKNOWN, known};

#[derive(Clone, Default)]
pub struct Scope {
    /// `None` once the command has moved to a folder that cannot be told.
    pub cwd: Option<Rc<Path>>,
    pub previous: Option<Rc<Path>>,
    pub pushed: Rc<Vec<Option<Rc<Path>>>>,
    pub variables: Rc<BTreeMap<Rc<str>, Variable>>,
    pub functions: Rc<BTreeMap<Rc<str>, Rc<str>>>,
    /// `$0`, `$1` and so on.
    pub arguments: Option<Rc<[String]>>,
    /// Whether a variable that says who runs the command was set or cleared.
    pub changes_identity: bool,
    /// Whether the folder or a variable was set in a branch that may not have run.
    pub in_doubt: bool,
    /// Whether `**` crosses folders.
    pub globstar: bool,
    /// Whether `*` matches a leading dot.
    pub dotglob: bool,
    /// How often the folder or a variable has changed.
    pub version: usize,
}

#[derive(Clone)]
pub struct Variable {
    pub values: Rc<[String]>,
    pub exported: bool,
}

impl Scope {
    /// All the elements of a variable. One that the command has not set is unknown, since the
    /// hook's environment is not the shell's.
    pub fn values(&self, name: &str) -> Vec<String> {
        let folder = |path: &Option<Rc<Path>>| Some(path.as_ref()?.to_str()?.to_owned());
        let value = match (name, &self.arguments) {
            ("@" | "*", Some(arguments)) => return arguments.iter().skip(1).cloned().collect(),
            _ if let Some(variable) = self.variables.get(name) => return variable.values.to_vec(),
            (_, Some(arguments)) if let Ok(index) = name.parse::<usize>() => {
                Some(arguments.get(index).cloned().unwrap_or_default())
            }
            ("PWD", _) => folder(&self.cwd),
            ("OLDPWD", _) => folder(&self.previous),
            ("HOME" | "TMPDIR", _) => env::var(name).ok(),
            // Where the shell lacks it, `cd ""` and `git -C ""` stay in the project all the same.
            ("CLAUDE_PROJECT_DIR" | "GEMINI_PROJECT_DIR" | "CURSOR_PROJECT_DIR", _) => env::var(name)
                .ok()
                .or_else(|| folder(&Some(Repo::find_or_plain(self.cwd.as_ref()?).ok()?.root().into()))),
            _ => None,
        };
        vec![value.unwrap_or_else(|| UNKNOWN.into())]
    }

    pub fn value(&self, name: &str) -> String {
        self.values(name).into_iter().next().unwrap_or_default()
    }

    pub fn enter(&mut self, folder: Option<Rc<Path>>) {
        self.previous = std::mem::replace(&mut self.cwd, folder);
        self.version += 1;
    }

    /// The exported `GIT_*` variables.
    pub fn git_variables(&self) -> Vec<(String, Option<String>)> {
        let ours =
            self.variables.iter().filter(|(name, variable)| variable.exported && name.starts_with("GIT_"));
        ours.map(|(name, _)| (name.to_string(), known(&self.value(name)).map(String::from))).collect()
    }
}

impl Shell<'_> {
    /// The variables, to change one of them.
    fn variables_for(&mut self, name: &str) -> &mut BTreeMap<Rc<str>, Variable> {
        let copied = if Rc::strong_count(&self.scope.variables) > 1 { self.scope.variables.len() } else { 0 };
        self.spend(2 + copied);
        self.scope.changes_identity |= name == pact_store::link::URL_VARIABLE
            || Traces::ALL.iter().any(|traces| traces.variable == name);
        self.scope.version += 1;
        Rc::make_mut(&mut self.scope.variables)
    }

    pub(super) fn set_all(&mut self, name: &str, values: &[String], export: bool) {
        let variables = self.variables_for(name);
        let exported = export || variables.get(name).is_some_and(|variable| variable.exported);
        variables.insert(name.into(), Variable { values: values.into(), exported });
    }

    pub(super) fn set(&mut self, name: &str, value: &str, export: bool) {
        self.set_all(name, slice::from_ref(&value.to_owned()), export);
    }

    pub(super) fn unset(&mut self, name: &str) {
        self.variables_for(name).insert(name.into(), Variable { values: Rc::default(), exported: false });
    }

    /// Starts from an empty environment, as `env -i` does.
    pub(super) fn clear_environment(&mut self) {
        self.scope.variables = Rc::default();
        self.scope.changes_identity = true;
    }

    /// Walks something that runs in a process of its own.
    pub(super) fn subshell<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.scope.clone();
        let result = walk(self);
        self.scope = scope;
        self.jump = None;
        result
    }
}
