//! The settings that ralph lays over the user's and the project's. Pure.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::permissions::{Permission, Rules};

/// Each is kept as text, since the order of its keys can matter.
pub type Sections = BTreeMap<String, Box<RawValue>>;

/// `users` is what the user had in the same variable. Its other sections stay.
pub fn content(users: Sections, agent: &str, rules: &Rules, plugin: &Path) -> String {
    let mut sections = BTreeMap::new();
    for (name, section) in users {
        sections.insert(name, section.get().to_owned());
    }
    let tools = rules.iter().map(|(tool, rules)| (tool, actions(rules)));
    let permission = object(tools);
    let definition = format!(r#"{{"mode":"primary","permission":{permission}}}"#);
    let ours = [
        ("agent", object([(agent, definition)])),
        ("plugin", json!([plugin.to_string_lossy()]).to_string()),
        // An overflow that compaction does not cure would be retried, and paid for, without end.
        ("compaction", json!({"auto": false}).to_string()),
        // Or else whatever it would ask a person about ends the run.
        (
            "experimental",
            json!({"continue_loop_on_deny": true}).to_string(),
        ),
    ];
    sections.extend(ours.map(|(name, section)| (name.to_owned(), section)));
    object(sections)
}

fn actions(patterns: &[(String, Permission)]) -> String {
    let spell = |action| json!(action).to_string();
    // Some tools take no patterns.
    if let [(pattern, action)] = patterns
        && pattern == "*"
    {
        return spell(action);
    }
    let fields = patterns.iter().map(|(pattern, it)| (pattern, spell(it)));
    object(fields)
}

/// A JSON object with its keys in this order. The values are JSON already.
fn object(fields: impl IntoIterator<Item = (impl AsRef<str>, String)>) -> String {
    let fields: Vec<_> = fields
        .into_iter()
        .map(|(key, value)| format!("{}:{value}", Value::from(key.as_ref())))
        .collect();
    format!("{{{}}}", fields.join(","))
}
