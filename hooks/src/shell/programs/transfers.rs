//! Programs whose targets are named by their input: `patch`, `curl`, `wget`, `split` and `rename`.

use std::path::Path;

use regex_lite::Regex;

use super::editors::quoted;
use crate::effect::Filter;
use crate::shell::files::Change;
use crate::shell::options::Options;
use crate::shell::sets::joined;
use crate::shell::value::{base_name, is_known, known};
use crate::shell::{Shell, pattern};

impl Shell<'_> {
    pub(super) fn patch(&mut self, _: &str, arguments: &[String]) {
        let valued =
            "-p -d -i -o -r -F -z -B -V -D --strip --directory --input --output --reject-file --fuzz";
        let options = Options::parse(arguments, valued);
        if options.has("--dry-run --check -C") {
            return;
        }
        let folder = options.value("-d --directory").unwrap_or_default();
        let inside = |name: &str| {
            if name.starts_with('/') || name == "-" { name.into() } else { joined(folder, name) }
        };
        if let Some(output) = options.value("-o --output") {
            return self.write_all((output != "-").then(|| inside(output)), Change::OVERWRITE);
        }
        let backup = options.has("-b --backup").then_some(".orig");
        match options.operands.first() {
            Some(name) => self.edit_in_place(&[&inside(name)], backup, Change::REWRITE),
            None => {
                let diff = self.read_file(&inside(options.value("-i --input").unwrap_or("-")));
                let strip = options.value("-p --strip").and_then(|count| count.parse().ok());
                self.apply_diff(&diff, folder, strip, backup);
            }
        }
    }

    /// Records an edit of each file in `diff`, whose names lose `strip` folders and start in `folder`.
    pub(super) fn apply_diff(
        &mut self,
        diff: &str,
        folder: &str,
        strip: Option<usize>,
        backup: Option<&str>,
    ) {
        let headers = diff_headers(diff);
        self.effects.unknown |= headers.is_empty() || !is_known(diff) || diff.contains("\nrename from ");
        for spellings in headers {
            let stripped =
                spellings.iter().filter(|name| **name != "/dev/null").flat_map(|name| match strip {
                    Some(count) => [name.splitn(count.saturating_add(1), '/').nth(count), None],
                    None => [Some(*name), Some(base_name(name))],
                });
            let candidates: Vec<_> = stripped.flatten().map(|name| joined(folder, name)).collect();
            if let Some(name) = candidates.iter().find(|name| self.exists(name)).or(candidates.first()) {
                self.edit_in_place(&[name], backup, Change::REWRITE);
            }
        }
    }

    pub(super) fn curl(&mut self, _: &str, arguments: &[String]) {
        const OUTPUTS: &str = "-D -c --dump-header --cookie-jar --trace --trace-ascii --stderr";
        let valued = "-o -X -H -d -u -A -b -e -F -T -m -w -x -K -r -C --output --output-dir --request --header --data \
            --data-raw --data-binary --json --user --max-time --retry --connect-timeout --write-out ";
        let options = Options::parse(arguments, &[valued, OUTPUTS].concat());
        self.effects.unknown |= options.has("-K -J --config --remote-header-name");
        let mut names: Vec<_> = options.values("-o --output").collect();
        if options.has("-O --remote-name --remote-name-all") {
            names.extend(options.operands.iter().map(|address| remote_name(address)));
        }
        let folder = options.value("--output-dir").unwrap_or_default();
        self.write_all(
            names.iter().filter(|name| **name != "-").map(|name| joined(folder, name)),
            Change::OVERWRITE,
        );
        self.write_all(options.values(OUTPUTS).filter(|name| *name != "-"), Change::OVERWRITE);
    }

    pub(super) fn wget(&mut self, _: &str, arguments: &[String]) {
        const OUTPUTS: &str = "-O -o -a --output-document --output-file --append-output";
        let options = Options::parse(arguments, &["-P -T -t -U -i -n ", OUTPUTS].concat());
        self.write_all(options.values(OUTPUTS).filter(|name| *name != "-"), Change::OVERWRITE);
        // Left to choose a name, it takes one that is free.
        self.effects.unknown |= !options.has("-O --output-document --spider");
    }

    /// `split` and `csplit` write files whose names are a prefix and a counter.
    pub(super) fn split(&mut self, program: &str, arguments: &[String]) {
        let options =
            Options::parse(arguments, "-a -b -C -f -l -n -t --bytes --lines --number --prefix --digits");
        let prefix = match program {
            "split" => options.operands.get(1).copied().unwrap_or("x"),
            _ => options.value("-f --prefix").unwrap_or("xx"),
        };
        self.unknown();
        let (folder, start) = prefix.split_at(prefix.rfind('/').map_or(0, |slash| slash + 1));
        let digits = program == "csplit" || options.has("-d --numeric-suffixes");
        let pattern = format!("{start}{}", if digits { "[0-9][0-9]" } else { "[a-z][a-z]" });
        if let Some(folder) = self.path(folder) {
            let is_piece = move |path: &Path| pattern::matches(&pattern, &path.to_string_lossy());
            self.among(folder, Filter::new(is_piece), Change::OVERWRITE);
        }
    }

    /// Perl's `rename s/old/new/ FILE...`, or util-linux's `rename OLD NEW FILE...`.
    pub(super) fn rename(&mut self, _: &str, arguments: &[String]) {
        let options = Options::parse(arguments, "");
        if options.has("-n --no-act --nono --dry-run") {
            return;
        }
        self.unknown();
        let (old, files) = match options.operands[..] {
            [script, ref files @ ..] if let Some(rest) = script.strip_prefix("s/") => {
                (quoted(rest, '/').0.into(), files)
            }
            [old, _, ref files @ ..] => (regex_lite::escape(old), files),
            _ => return,
        };
        self.spend(2000);
        if let Some(old) = known(&old).filter(|old| old.len() < 256).and_then(|old| Regex::new(old).ok()) {
            self.write_all(files.iter().filter(|name| old.is_match(name)), Change::REMOVE.recursive(true));
        }
    }
}

/// The new and the old name of each file in a unified or a context diff.
fn diff_headers(diff: &str) -> Vec<[&str; 2]> {
    fn name(line: &str) -> &str {
        line[4..].split('\t').next().unwrap_or_default().trim_end().trim_matches('"')
    }
    let lines: Vec<_> = diff.lines().collect();
    let opens =
        |lines: &[&str], marks: [&str; 3]| lines.iter().zip(marks).all(|(line, mark)| line.starts_with(mark));
    let headers = lines
        .windows(3)
        .filter(|it| opens(it, ["--- ", "+++ ", "@@"]) || opens(it, ["*** ", "--- ", "****"]));
    headers.map(|lines| [name(lines[1]), name(lines[0])]).collect()
}

fn remote_name(address: &str) -> &str {
    base_name(address.split(['?', '#']).next().unwrap_or_default())
}
