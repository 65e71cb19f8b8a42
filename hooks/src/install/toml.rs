//! Editing TOML settings while keeping their layout, line ends and comments.

use std::path::Path;

use pact_store::Result;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::Plan;
use super::json::Misshapen;
use super::plan::{read, unreadable};

/// The settings at `path`. A missing file has none.
pub fn load(path: &Path) -> Result<DocumentMut> {
    parse(path, &read(path)?.unwrap_or_default())
}

fn parse(path: &Path, text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let line = text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|byte| *byte == b'\n');
        unreadable(path, format_args!("{} on line {}", error.message().trim(), line.count() + 1))
    })
}

impl Plan<'_> {
    /// Plans to change the settings in `path` as `edit` does.
    pub(crate) fn edit_toml(
        &mut self,
        path: &Path,
        what: &'static str,
        edit: impl FnOnce(&mut DocumentMut) -> Result<(), Misshapen>,
    ) -> Result<()> {
        self.edit(path, what, |text| {
            let mut settings = parse(path, text)?;
            let before = settings.to_string();
            edit(&mut settings).map_err(|cause| unreadable(path, cause))?;
            Ok(match settings.to_string() {
                after if after == before => text.into(),
                after if after.trim().is_empty() => String::new(),
                after if text.contains("\r\n") => after.replace("\r\n", "\n").replace('\n', "\r\n"),
                after => after,
            })
        })
    }
}

/// The item at the end of `keys`.
pub fn get<'a>(settings: &'a DocumentMut, keys: &[&str]) -> Option<&'a Item> {
    keys.iter().try_fold(settings.as_item(), |item, key| item.get(key))
}

/// Edits the table at the end of `keys`. Tables on the way are made if `edit` fills them, and
/// removed if it empties them.
pub fn in_table(
    parent: &mut dyn TableLike,
    keys: &[&str],
    edit: impl FnOnce(&mut dyn TableLike) -> Result<(), Misshapen>,
) -> Result<(), Misshapen> {
    let Some((key, rest)) = keys.split_first() else { return edit(parent) };
    let was_bare = parent.get(key).and_then(Item::as_table_like).is_some_and(TableLike::is_empty);
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, table.into());
    }
    let table = parent.get_mut(key).and_then(Item::as_table_like_mut);
    let table = table.ok_or_else(|| format!("{key:?} is not a table"))?;
    in_table(table, rest, edit)?;
    if table.is_empty() && !was_bare {
        parent.remove(key);
    }
    Ok(())
}

/// Gives `key` this text, and leaves the line alone if it has it already.
pub fn set(table: &mut dyn TableLike, key: &str, text: &str) {
    if table.get(key).and_then(Item::as_str) != Some(text) {
        table.insert(key, toml_edit::value(text));
    }
}
