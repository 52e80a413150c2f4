//! Copies keys from one TOML document to another, whose other lines stay as they are written.

use std::collections::BTreeSet;

use toml_edit::{DocumentMut, Item, Table};

/// Gives the document `rest` after `copy` has had its way with it. None if that changed nothing,
/// or if `rest` is not TOML.
pub fn edited(tests: &str, rest: &str, copy: fn(&Item, &mut Item) -> bool) -> Option<String> {
    let wanted: DocumentMut = tests.parse().unwrap_or_default();
    let mut document: DocumentMut = rest.parse().ok()?;
    let changed = copy(wanted.as_item(), document.as_item_mut());
    changed.then(|| document.to_string())
}

/// In the table at `path`, makes each chosen key as `from` has it, or lacks it. Gives whether that
/// was a change.
pub fn copy_keys(
    from: Option<&Item>,
    to: &mut Item,
    path: &[&str],
    is_chosen: fn(&str) -> bool,
) -> bool {
    let from = from.and_then(|from| descend(from, path));
    let present = descend(to, path);
    let tables = from
        .into_iter()
        .chain(present)
        .filter_map(Item::as_table_like);
    let keys = tables.flat_map(|table| table.iter().map(|(key, _)| key.to_owned()));
    let mut differing: BTreeSet<_> = keys.filter(|key| is_chosen(key)).collect();
    differing.retain(|key| meaning(from, key) != meaning(present, key));
    if differing.is_empty() {
        return false;
    }
    let Some(table) = descend_or_make(to, path).and_then(Item::as_table_like_mut) else {
        return false;
    };
    for key in &differing {
        table.remove(key);
        if let Some(wanted) = from.and_then(|from| from.get(key)) {
            table.insert(key, wanted.clone());
        }
    }
    true
}

fn descend<'a>(item: &'a Item, path: &[&str]) -> Option<&'a Item> {
    path.iter().try_fold(item, Item::get)
}

fn descend_or_make<'a>(mut item: &'a mut Item, path: &[&str]) -> Option<&'a mut Item> {
    for key in path {
        let table = item.as_table_like_mut()?;
        if !table.contains_key(key) {
            let mut headless = Table::new();
            headless.set_implicit(true);
            table.insert(key, headless.into());
        }
        item = table.get_mut(key)?;
    }
    Some(item)
}

/// A key's value, without what a formatter may change.
fn meaning(table: Option<&Item>, key: &str) -> Option<toml::Table> {
    let mut alone = DocumentMut::new();
    alone.insert(key, table?.get(key)?.clone());
    alone.to_string().parse().ok()
}
