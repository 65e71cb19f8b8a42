//! Editing JSON settings while keeping their layout, line ends and comments.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use pact_store::Result;
use serde_json::{Map, Value};

use super::Plan;
use super::plan::{read, unreadable};

pub type Object = Map<String, Value>;

/// What is wrong with the shape of a file that is valid JSON.
pub type Misshapen = String;

const BOM: &str = "\u{feff}";

/// What a harness accepts beyond plain JSON.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// Where a byte-order mark makes the harness skip the file, it is dropped.
    pub bom: bool,
    pub comments: bool,
}

impl Dialect {
    pub const PLAIN: Self = Self { bom: false, comments: false };

    /// The settings at `path`. A missing or blank file has none.
    pub fn load(self, path: &Path) -> Result<Object> {
        Ok(self.parse(path, &read(path)?.unwrap_or_default())?.1)
    }

    fn parse(self, path: &Path, text: &str) -> Result<(CstRootNode, Object)> {
        let options = ParseOptions {
            allow_comments: self.comments,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let root = CstRootNode::parse(text.trim_start_matches(BOM), &options)
            .map_err(|error| unreadable(path, error))?;
        match root.to_serde_value() {
            None => Ok((root, Object::new())),
            Some(Value::Object(settings)) => Ok((root, settings)),
            Some(_) => Err(unreadable(path, "it does not hold a JSON object")),
        }
    }

    fn rewrite(
        self,
        path: &Path,
        text: &str,
        edit: impl FnOnce(&mut Object) -> Result<(), Misshapen>,
    ) -> Result<String> {
        let (root, before) = self.parse(path, text)?;
        let mut after = before.clone();
        edit(&mut after).map_err(|cause| unreadable(path, cause))?;
        if after != before {
            sync(&root.object_value_or_set().into(), &Value::Object(after.clone()));
        }
        let bom = if self.bom && text.starts_with(BOM) { BOM } else { "" };
        let new = root.to_string();
        if self.parse(path, &new)?.1 != after {
            return Err(unreadable(path, "it has the same key twice"));
        }
        let emptied = after != before && new.split_whitespace().collect::<String>() == "{}";
        Ok(if emptied { String::new() } else { format!("{bom}{new}") })
    }
}

impl Plan<'_> {
    /// Plans to change the JSON object in `path` as `edit` does.
    pub(crate) fn edit_json(
        &mut self,
        path: &Path,
        what: &'static str,
        dialect: Dialect,
        edit: impl FnOnce(&mut Object) -> Result<(), Misshapen>,
    ) -> Result<()> {
        let dialect = Dialect { bom: dialect.bom || !self.installs(), ..dialect };
        self.edit(path, what, |text| dialect.rewrite(path, text, edit))
    }
}

/// Edits the object under `key`, which is made if `edit` fills it and removed if `edit` empties it.
pub fn in_object(
    parent: &mut Object,
    key: &str,
    edit: impl FnOnce(&mut Object) -> Result<(), Misshapen>,
) -> Result<(), Misshapen> {
    let before = match parent.get(key) {
        None | Some(Value::Null) => Object::new(),
        Some(Value::Object(object)) => object.clone(),
        Some(_) => return Err(format!("{key:?} is not an object")),
    };
    let mut after = before.clone();
    edit(&mut after)?;
    if after != before {
        put(parent, key, (!after.is_empty()).then(|| after.into()));
    }
    Ok(())
}

/// Like [`in_object`], for a list.
pub fn in_list(parent: &mut Object, key: &str, edit: impl FnOnce(&mut Vec<Value>)) -> Result<(), Misshapen> {
    let before = match parent.get(key) {
        None | Some(Value::Null) => Vec::new(),
        Some(Value::Array(list)) => list.clone(),
        Some(_) => return Err(format!("{key:?} is not a list")),
    };
    let mut after = before.clone();
    edit(&mut after);
    if after != before {
        put(parent, key, (!after.is_empty()).then(|| after.into()));
    }
    Ok(())
}

fn put(parent: &mut Object, key: &str, value: Option<Value>) {
    match value {
        Some(value) => parent.insert(key.into(), value),
        None => parent.shift_remove(key),
    };
}

/// Makes `node` hold `value`, touching only what differs. It fails if they are not both objects
/// or both lists, and the caller then replaces the node.
fn sync(node: &CstNode, value: &Value) -> bool {
    if node.to_serde_value().as_ref() == Some(value) {
        return true;
    }
    match (node.as_object(), node.as_array(), value) {
        (Some(object), _, Value::Object(fields)) => {
            for property in object.properties() {
                match property.decoded_name().and_then(|name| fields.get(&name)) {
                    None => property.remove(),
                    Some(field) if property.value().is_some_and(|old| sync(&old, field)) => {}
                    Some(field) => property.set_value(input(field)),
                }
            }
            for (name, field) in fields.iter().filter(|(name, _)| object.get(name).is_none()) {
                object.append(name, input(field));
            }
        }
        (_, Some(list), Value::Array(items)) => {
            // The library breaks a one-line list around an object, and would leave the break behind.
            // It writes a number's text as it stands.
            let one_line = !list.elements().is_empty() && !list.to_string().contains('\n');
            let input =
                |item: &Value| if one_line { CstInputValue::Number(item.to_string()) } else { input(item) };
            let mut next = 0;
            for element in list.elements() {
                let old = element.to_serde_value();
                let Some(skipped) = items[next..].iter().position(|item| Some(item) == old.as_ref()) else {
                    element.remove();
                    continue;
                };
                for (index, item) in items.iter().enumerate().skip(next).take(skipped) {
                    list.insert(index, input(item));
                }
                next += skipped + 1;
            }
            for item in &items[next..] {
                list.append(input(item));
            }
        }
        _ => return false,
    }
    true
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, field)| (name.clone(), input(field))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn object() -> impl Strategy<Value = Object> {
        let leaf = prop_oneof![
            Just(Value::Null),
            (0..3).prop_map(Value::from),
            "[a\"\\\\é\n]?".prop_map(Value::from)
        ];
        let value = leaf.prop_recursive(3, 20, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec(("[a-c]", inner), 0..4).prop_map(Value::from_iter),
            ]
        });
        prop::collection::vec(("[a-c]", value), 1..4).prop_map(Object::from_iter)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_edit_gives_the_edited_value(before in object(), after in object(), pretty: bool) {
            let before = Value::from(before);
            let text = if pretty { format!("{before:#}") } else { before.to_string() };
            let replace = |settings: &mut Object| {
                settings.clone_from(&after);
                Ok(())
            };
            let new = Dialect::PLAIN.rewrite(Path::new("a.json"), &text, replace).unwrap();
            prop_assert_eq!(serde_json::from_str::<Object>(&new).unwrap(), after);
        }
    }
}
