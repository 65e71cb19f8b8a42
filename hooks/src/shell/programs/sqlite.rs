//! `sqlite3`, which writes its database only if its SQL does.

use crate::shell::Shell;
use crate::shell::files::Change;
use crate::shell::options::{Options, lists};
use crate::shell::value::is_known;

const READS: &str = "select with values explain pragma begin commit end rollback";
const DOT_READS: &str = ".schema .tables .indexes .indices .dump .databases .dbinfo .fullschema .mode .headers .header \
                         .width .separator .nullvalue .timer .timeout .print .help .show .quit .exit";
/// These leave the database alone, but may write other files.
const DOT_EXPORTS: &str = ".output .once .backup .save .clone";

impl Shell<'_> {
    pub(super) fn sqlite(&mut self, _: &str, arguments: &[String]) {
        // Its options are whole words, after one dash or two.
        let spelt = |word: &String| {
            if word.starts_with('-') { format!("--{}", word.trim_start_matches('-')) } else { word.clone() }
        };
        let arguments: Vec<_> = arguments.iter().map(spelt).collect();
        let options = Options::parse(&arguments, "--cmd --init --separator --newline --nullvalue --vfs");
        let Some((database, statements)) = options.operands.split_first() else { return self.unknown() };
        let mut script: Vec<String> =
            options.values("--cmd").chain(statements.iter().copied()).map(String::from).collect();
        script.extend(options.values("--init").map(|name| self.read_file(name)));
        if statements.is_empty() {
            script.push(self.read_stdin());
        }
        self.effects.unknown |=
            script.iter().any(|sql| !is_known(sql) || sql.lines().any(|line| line.starts_with('.')));
        if !options.has("--readonly") && script.iter().any(|sql| changes_database(sql)) {
            self.write_database(database);
        }
    }

    /// Records a change to the database that `name`, a path or a `file:` URI, stands for.
    pub(super) fn write_database(&mut self, name: &str) {
        let (path, query) =
            name.strip_prefix("file:").map_or((name, ""), |uri| uri.split_once('?').unwrap_or((uri, "")));
        if path != ":memory:" && !query.contains("mode=ro") && !query.contains("mode=memory") {
            self.write(path, Change::EDIT);
        }
    }
}

/// Whether `sql` holds anything but the statements that are known to read.
pub fn changes_database(sql: &str) -> bool {
    let (dots, lines): (Vec<_>, Vec<_>) = sql.lines().map(str::trim).partition(|line| line.starts_with('.'));
    let is_harmless = |name| lists(DOT_READS, name) || lists(DOT_EXPORTS, name);
    let code = lines.into_iter().filter(|line| !line.starts_with("--")).collect::<Vec<_>>().join(" ");
    let code = code.split('\'').step_by(2).collect::<String>().to_lowercase();
    let changes = |statement: &str| {
        let mut words = statement
            .split(|letter: char| letter.is_whitespace() || "()".contains(letter))
            .filter(|word| !word.is_empty());
        match words.next() {
            Some("with") => words.any(|word| lists("insert update delete", word)),
            Some("pragma") => statement.contains('='),
            first => first.is_some_and(|first| !lists(READS, first)),
        }
    };
    !dots.iter().filter_map(|line| line.split(' ').next()).all(is_harmless) || code.split(';').any(changes)
}
