//! Reads the value of one key into its field.

use std::ops::Range;

use toml::Spanned;
use toml::de::DeValue;

use super::RunLine;
use super::keys::{Arity, OptionKey};
use crate::text;

const MOST_VALUES: usize = 1000;

/// What is wrong with a value, and where in the file it is.
pub struct BadValue {
    pub span: Range<usize>,
    pub problem: String,
}

fn bad<T>(value: &Spanned<DeValue>, problem: String) -> Result<T, BadValue> {
    let span = value.span();
    Err(BadValue { span, problem })
}

/// Gives the value as messages show it. `false` and `[]` leave the field unset.
pub fn read(
    key: &OptionKey,
    value: &Spanned<DeValue>,
    line: &mut RunLine,
) -> Result<String, BadValue> {
    let name = key.name;
    let is_switch = matches!(key.arity, Arity::Switch | Arity::SwitchOrOne);
    if is_switch && let Some(on) = truth(value.get_ref()) {
        if on {
            add(key, "", value, line)?;
        }
        return Ok(on.to_string());
    }
    if key.arity == Arity::Switch || (is_switch && resembles_truth(value.get_ref())) {
        return bad(
            value,
            format!("{name} is on or off\nhint: write true or false"),
        );
    }
    let mut shown = Vec::new();
    for (written, item) in items(key, value)? {
        add(key, &written, item, line)?;
        shown.push(quoted(&written));
    }
    Ok(match shown.as_slice() {
        [one] => one.clone(),
        all => format!("[{}]", all.join(", ")),
    })
}

/// Each value as it would be typed, with the part of the file that has it.
fn items<'v, 't>(
    key: &OptionKey,
    value: &'v Spanned<DeValue<'t>>,
) -> Result<Vec<(String, &'v Spanned<DeValue<'t>>)>, BadValue> {
    let name = key.name;
    let item = |item| Ok((as_typed(key, item)?, item));
    match value.get_ref() {
        DeValue::Array(_) if matches!(key.arity, Arity::One | Arity::SwitchOrOne) => bad(
            value,
            format!("{name} takes one value\nhint: give it without [ ]"),
        ),
        DeValue::Array(list) if list.len() > MOST_VALUES => bad(
            value,
            format!("{name} has over {MOST_VALUES} values\nhint: give fewer"),
        ),
        DeValue::Array(list) => list.iter().map(item).collect(),
        DeValue::String(words) if key.arity == Arity::Words => match crate::shell::arguments(words)
        {
            Some(words) => Ok(words.into_iter().map(|word| (word, value)).collect()),
            None => bad(value, format!("{name} has an open quote\nhint: close it")),
        },
        _ => Ok(vec![item(value)?]),
    }
}

fn as_typed(key: &OptionKey, value: &Spanned<DeValue>) -> Result<String, BadValue> {
    match value.get_ref() {
        DeValue::String(text) => Ok(text.replace("\r\n", "\n")),
        DeValue::Integer(number) => Ok(number.to_string()),
        DeValue::Float(number) => Ok(number.to_string()),
        other => {
            // A parser answers an empty text with what it wants.
            let wanted = (key.add)(&mut RunLine::default(), "").err();
            let hint = wanted.unwrap_or_else(|| "give a text in quotes".into());
            let kind = other.type_str();
            bad(value, format!("{} takes no {kind}\nhint: {hint}", key.name))
        }
    }
}

fn add(
    key: &OptionKey,
    written: &str,
    value: &Spanned<DeValue>,
    line: &mut RunLine,
) -> Result<(), BadValue> {
    let is_separator = |letter| letter == ',' && key.arity == Arity::Commas;
    for part in written.split(is_separator) {
        if let Err(hint) = (key.add)(line, part) {
            let shown = text::line(written, 60);
            let name = key.name;
            return bad(
                value,
                format!("\"{shown}\" is no value for {name}\nhint: {hint}"),
            );
        }
    }
    Ok(())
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
