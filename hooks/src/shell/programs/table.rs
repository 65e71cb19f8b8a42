//! The shape of a row that says what a program writes, and how a row is applied.

use pact_store::policy::{Program, Writes};

use super::rows::ROWS;
use crate::shell::Shell;
use crate::shell::files::Change;
use crate::shell::options::Options;
use crate::shell::value::is_known;

/// One program. Its lists of options are separated by spaces.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// Its names, each with its subcommand if it has one, separated by commas.
    names: &'a str,
    operands: Operands,
    /// Options that take a value.
    values: &'a str,
    /// Options whose value is a file that is overwritten. They need not be repeated in `values`.
    outputs: &'a str,
    /// The operands are written only with one of these options.
    when: &'a str,
    /// The operands are not written with one of these options.
    unless: &'a str,
    /// Options with which more is written than can be told.
    opaque: &'a str,
}

/// What becomes of a program's operands.
#[derive(Clone, Copy)]
pub enum Operands {
    Read,
    /// It writes files that its command line does not name.
    Unknown,
    All(Change),
    /// All but the first few, which are a mode, a pattern or an input.
    After(usize, Change),
    First(Change),
    Last(Change),
    /// Files that are named are edited. In a folder, it changes only those that need it.
    Formatted,
}

pub const fn row(names: &str, operands: Operands) -> Row<'_> {
    Row { names, operands, values: "", outputs: "", when: "", unless: "", opaque: "" }
}

impl<'a> Row<'a> {
    pub const fn values(self, values: &'a str) -> Self {
        Self { values, ..self }
    }

    pub const fn outputs(self, outputs: &'a str) -> Self {
        Self { outputs, ..self }
    }

    pub const fn when(self, when: &'a str) -> Self {
        Self { when, ..self }
    }

    pub const fn unless(self, unless: &'a str) -> Self {
        Self { unless, ..self }
    }

    pub const fn opaque(self, opaque: &'a str) -> Self {
        Self { opaque, ..self }
    }
}

/// The arguments after the subcommand, if one of the comma-separated `names` is this command.
pub fn after_name<'a>(names: &str, program: &str, arguments: &'a [String]) -> Option<&'a [String]> {
    if program.is_empty() || !names.contains(program) {
        return None;
    }
    names.split(',').find_map(|name| {
        let mut words = name.split_whitespace();
        let arguments = (words.next()? == program).then_some(arguments)?;
        words
            .try_fold(arguments, |rest, word| Some(rest.split_first().filter(|(first, _)| *first == word)?.1))
    })
}

/// The row for this command, and the arguments that it describes.
pub fn built_in<'a>(name: &str, arguments: &'a [String]) -> Option<(Row<'static>, &'a [String])> {
    let mut named = ROWS.iter().filter_map(|row| Some((*row, after_name(row.names, name, arguments)?)));
    let holds = |(row, rest): &(Row, &[String])| {
        row.when.is_empty() || Options::parse(rest, row.values).has(row.when)
    };
    let first = named.next()?;
    Some(if holds(&first) { first } else { named.find(holds).unwrap_or(first) })
}

/// The same from the policy, whose rows may also name a script by its path.
pub fn from_policy<'p, 'a>(
    programs: &'p [Program],
    typed: &str,
    name: &str,
    arguments: &'a [String],
) -> Option<(Row<'p>, &'a [String])> {
    programs.iter().find_map(|program| {
        let names = program.name.trim_start_matches("./");
        let rest = [name, typed.trim_start_matches("./")]
            .iter()
            .find_map(|name| after_name(names, name, arguments))?;
        let operands = match program.writes {
            Writes::Nothing => Operands::Read,
            Writes::Unknown => Operands::Unknown,
            Writes::Operands => Operands::Formatted,
            Writes::First => Operands::First(Change::OVERWRITE),
            Writes::Last => Operands::Last(Change::OVERWRITE),
        };
        let row = row(names, operands).values(&program.values).outputs(&program.outputs);
        Some((row.when(&program.when).unless(&program.unless), rest))
    })
}

impl Shell<'_> {
    pub(super) fn apply(&mut self, (row, arguments): (Row, &[String])) {
        let valued = [row.values, row.outputs].join(" ");
        let options = Options::parse(arguments, &valued);
        self.effects.unknown |= options.has(row.opaque);
        self.write_all(options.values(row.outputs).filter(|name| *name != "-"), Change::OVERWRITE);
        if options.has(row.unless) || !(row.when.is_empty() || options.has(row.when)) {
            return;
        }
        let operands = options.operands.as_slice();
        let (names, change) = match row.operands {
            Operands::Read => return,
            Operands::Unknown => return self.unknown(),
            Operands::Formatted => return self.format(operands),
            Operands::All(change) => (Some(operands), change),
            Operands::After(count, change) => (operands.get(count..), change),
            Operands::First(change) => (operands.get(..1), change),
            Operands::Last(change) => (operands.get(operands.len().saturating_sub(1)..), change),
        };
        let names: Vec<_> = names.unwrap_or_default().iter().copied().filter(|name| *name != "-").collect();
        self.write_operands(&names, change);
    }

    fn format(&mut self, operands: &[&str]) {
        self.effects.unknown |= operands.is_empty();
        for name in self.listed(operands) {
            self.spend(10);
            match self.path(&name) {
                Some(path) if path.is_file() => self.write(&name, Change::EDIT),
                _ if name == "-" => {}
                _ => {
                    self.attempts += usize::from(!is_known(&name));
                    self.unknown();
                }
            }
        }
    }
}
