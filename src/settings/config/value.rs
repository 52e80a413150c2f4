//! Reads the value of one key into its field.

use toml::Spanned;
use toml::de::DeValue;

use super::RunLine;
use super::keys::{Arity, OptionKey};
use crate::{shell, text};

const MOST_VALUES: usize = 1000;

/// What is wrong with a value, and where in the file it is.
type BadValue = Spanned<String>;

/// Gives the value as messages show it. `false` and `[]` leave the field unset.
pub fn read(
    key: &OptionKey,
    value: &Spanned<DeValue>,
    line: &mut RunLine,
) -> Result<String, BadValue> {
    let name = key.name;
    let bad = |problem| Spanned::new(value.span(), format!("{name} {problem}"));
    let is_switch = matches!(key.arity, Arity::Switch | Arity::SwitchOrOne);
    if is_switch && let Some(on) = truth(value.get_ref()) {
        if on {
            (key.add)(line, "").map_err(bad)?;
        }
        return Ok(on.to_string());
    }
    if key.arity == Arity::Switch || (is_switch && resembles_truth(value.get_ref())) {
        return Err(bad("is on or off\nhint: write true or false".into()));
    }
    let items = match value.get_ref() {
        DeValue::Array(_) if matches!(key.arity, Arity::One | Arity::SwitchOrOne) => {
            return Err(bad("takes one value\nhint: give it without [ ]".into()));
        }
        DeValue::Array(list) if list.len() > MOST_VALUES => {
            return Err(bad(format!(
                "has over {MOST_VALUES} values\nhint: give fewer"
            )));
        }
        DeValue::Array(list) => list.to_vec(),
        DeValue::String(text) if key.arity == Arity::Words => {
            let open_quote = || bad("has an open quote\nhint: close it".into());
            let words = shell::arguments(text).ok_or_else(open_quote)?;
            let item = |word: String| Spanned::new(value.span(), DeValue::String(word.into()));
            words.into_iter().map(item).collect()
        }
        _ => vec![value.clone()],
    };
    let mut shown = Vec::new();
    for item in items {
        let added = add(key, item.get_ref(), line);
        shown.push(added.map_err(|problem| Spanned::new(item.span(), problem))?);
    }
    Ok(match shown.as_slice() {
        [one] => one.clone(),
        all => format!("[{}]", all.join(", ")),
    })
}

/// Adds one value to the key's field, and gives it as messages show it.
fn add(key: &OptionKey, item: &DeValue, line: &mut RunLine) -> Result<String, String> {
    let name = key.name;
    let written = match item {
        DeValue::String(text) => text.replace("\r\n", "\n"),
        DeValue::Integer(number) => number.to_string(),
        DeValue::Float(number) => number.to_string(),
        other => {
            // A parser answers an empty text with what it wants.
            let wanted = (key.add)(&mut RunLine::default(), "").err();
            let hint = wanted.unwrap_or_else(|| "give a text in quotes".into());
            return Err(format!(
                "{name} takes no {}\nhint: {hint}",
                other.type_str()
            ));
        }
    };
    let is_separator = |letter| letter == ',' && key.arity == Arity::Commas;
    for part in written.split(is_separator) {
        if let Err(hint) = (key.add)(line, part) {
            let shown = text::line(&written, 60);
            return Err(format!("\"{shown}\" is no value for {name}\nhint: {hint}"));
        }
    }
    Ok(quoted(&written))
}

/// Whole, and with escapes for what a terminal would hide, since it may be a command.
fn quoted(value: &str) -> String {
    if value.parse::<f64>().is_ok() {
        return value.into();
    }
    serde_json::Value::from(value).to_string()
}

/// In quotes too, or `review = "false"` would ask for a review by a model of that name.
fn truth(value: &DeValue) -> Option<bool> {
    match value {
        DeValue::Boolean(on) => Some(*on),
        DeValue::String(text) => text.to_lowercase().parse().ok(),
        _ => None,
    }
}

/// Whether it says on or off in another way than TOML's.
fn resembles_truth(value: &DeValue) -> bool {
    match value {
        DeValue::Integer(_) => true,
        DeValue::String(text) => ["yes", "no", "on", "off"].contains(&text.to_lowercase().as_str()),
        _ => false,
    }
}
