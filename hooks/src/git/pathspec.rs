//! Pathspecs, as gitglossary(7) defines them. They are matched here and not by git, because they
//! must also match files that an earlier step of the same command has yet to make.

use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use pact_store::{Links, Repo, RepoPath, resolve};

use super::options::Word;

/// How one pathspec is read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Magic {
    /// Wildcards are plain characters.
    pub literal: bool,
    /// `*` stays within a folder.
    pub glob: bool,
    /// Case is ignored.
    pub icase: bool,
    top: bool,
    exclude: bool,
}

struct Pattern {
    text: String,
    wildcards: Option<GlobMatcher>,
    magic: Magic,
}

/// The files that a command's operands select. With no operand, that is every file.
pub struct Pathspec(Vec<Pattern>);

impl Pathspec {
    /// Reads `words` as typed in `folder`. One that cannot be known may be any file.
    pub fn new(repo: &Repo, folder: &Path, magic: Magic, words: &[Word]) -> Self {
        let parse = |word: &Word| match word {
            Some(word) => Pattern::parse(repo, folder, magic, word),
            None => Pattern { text: ".".into(), wildcards: None, magic: Magic::default() },
        };
        Self(words.iter().map(parse).collect())
    }

    /// Whether it selects `path`.
    pub fn matches(&self, path: &RepoPath) -> bool {
        let of_kind = |exclude| self.0.iter().filter(move |pattern| pattern.magic.exclude == exclude);
        (of_kind(false).next().is_none() || of_kind(false).any(|pattern| pattern.matches(path)))
            && !of_kind(true).any(|pattern| pattern.matches(path))
    }
}

impl Pattern {
    fn parse(repo: &Repo, folder: &Path, mut magic: Magic, word: &str) -> Self {
        let mut rest = word;
        if let Some((names, path)) = word.strip_prefix(":(").and_then(|long| long.split_once(')')) {
            for name in names.split(',') {
                match name {
                    "top" => magic.top = true,
                    "exclude" => magic.exclude = true,
                    "literal" => magic.literal = true,
                    "glob" => magic.glob = true,
                    "icase" => magic.icase = true,
                    _ => {}
                }
            }
            rest = path;
        } else if let Some(short) = word.strip_prefix(':') {
            rest = short.trim_start_matches(['/', '!', '^']);
            let signs = &short[..short.len() - rest.len()];
            (magic.top, magic.exclude) = (signs.contains('/'), signs.contains(['!', '^']));
            rest = rest.strip_prefix(':').unwrap_or(rest);
        }
        let absolute = without_dots(&if magic.top { repo.root() } else { folder }.join(rest));
        let path = repo.relative(&absolute).or_else(|| repo.relative(&resolve(&absolute, Links::Keep)));
        // Git refuses a path outside the work tree, and the empty text matches nothing.
        let text = path.map(|path| path.to_string()).unwrap_or_default();
        let wild = !magic.literal && rest.contains(['*', '?', '[', '\\']);
        let wildcards = (wild || magic.icase).then(|| {
            let start = repo.relative(folder).filter(|start| text.starts_with(&format!("{start}/")));
            let (fixed, typed) =
                text.split_at(if wild { start.map_or(0, |start| start.as_str().len()) } else { text.len() });
            let glob = globset::escape(fixed) + &typed.replace('{', "[{]").replace('}', "[}]");
            GlobBuilder::new(&glob).literal_separator(magic.glob).case_insensitive(magic.icase).build()
        });
        Self { text, wildcards: wildcards.and_then(|glob| Some(glob.ok()?.compile_matcher())), magic }
    }

    fn matches(&self, path: &RepoPath) -> bool {
        let named =
            |part: &str| part == self.text || (self.magic.icase && part.eq_ignore_ascii_case(&self.text));
        path.ancestors().any(named)
            || self.wildcards.as_ref().is_some_and(|glob| glob.is_match(path.as_str()))
    }
}

/// Git takes `..` out of a pathspec without looking at the disk.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(part),
        }
    }
    plain
}
