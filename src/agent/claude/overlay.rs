//! Adds ralph's settings to a user's own `--settings`, since the host reads only the last of them.

use std::ffi::OsString;
use std::mem;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::rules::absolute_path;
use crate::sys::file;

const OPTION: &str = "--settings";
const FILE_LIMIT: usize = 2 << 20;

/// Takes every `--settings` out of a command, and gives the value of the one that would count.
pub fn take_settings(command: &mut Vec<OsString>) -> Option<String> {
    let mut settings = None;
    let mut words = mem::take(command).into_iter();
    while let Some(word) = words.next() {
        match word.to_string_lossy().split_once('=') {
            Some((OPTION, value)) => settings = Some(value.into()),
            None if word == OPTION => settings = words.next()?.into_string().ok(),
            _ => command.push(word.clone()),
        }
    }
    settings
}

pub fn put_settings(command: &mut Vec<OsString>, value: OsString) {
    command.splice(1..1, [OPTION.into(), value]);
}

/// `theirs` is JSON, or the path of a file from `dir`.
pub fn merged(theirs: &str, ours: Map<String, Value>, dir: &Path) -> Result<Value> {
    let read = |json: &str| {
        serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map(Value::Object)
            .context("the --settings after -- are not a JSON object: correct them")
    };
    let mut settings;
    if theirs.trim_start().starts_with('{') {
        settings = read(theirs)?;
        anchor_rules(&mut settings, dir)?;
    } else {
        let path = dir.join(theirs);
        settings = read(&file::read_text(&path, FILE_LIMIT)?)?;
        anchor_rules(&mut settings, path.parent().unwrap_or(dir))?;
    }
    merge(&mut settings, Value::Object(ours));
    Ok(settings)
}

fn merge(theirs: &mut Value, ours: Value) {
    match (theirs, ours) {
        (Value::Object(theirs), Value::Object(ours)) => {
            for (key, value) in ours {
                merge(theirs.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(theirs), Value::Array(ours)) => theirs.extend(ours),
        (theirs, ours) => *theirs = ours,
    }
}

/// `Read(/path)` starts from the folder of its settings file, and the merged file lies elsewhere.
fn anchor_rules(settings: &mut Value, folder: &Path) -> Result<()> {
    let Some(Value::Object(lists)) = settings.get_mut("permissions") else {
        return Ok(());
    };
    let rules = lists.values_mut().filter_map(Value::as_array_mut).flatten();
    for rule in rules {
        if let Some((tool @ ("Read" | "Edit"), path)) =
            rule.as_str().and_then(|rule| rule.split_once("(/"))
            && !path.starts_with('/')
        {
            let folder = absolute_path(&folder.to_string_lossy()).context(
                "the --settings after -- have path rules and are not on a drive: move them to one",
            )?;
            *rule = format!("{tool}({folder}/{path}").into();
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn both_sides_keep_their_settings_and_ralph_wins_a_conflict() {
        let theirs = json!({
            "sandbox": {"enabled": false, "network": {}},
            "permissions": {"allow": ["Read(/docs/**)", "Read(//etc/hosts)"]},
        });
        let ours = json!({"sandbox": {"enabled": true}, "permissions": {"allow": ["Bash"]}});
        let ours = ours.as_object().unwrap().clone();
        assert_eq!(
            merged(&theirs.to_string(), ours, Path::new("/shop")).unwrap(),
            json!({
                "sandbox": {"enabled": true, "network": {}},
                "permissions": {"allow": ["Read(//shop/docs/**)", "Read(//etc/hosts)", "Bash"]},
            })
        );
    }

    #[test]
    fn a_rule_is_anchored_to_a_windows_folder_in_the_posix_form() {
        let theirs = r#"{"permissions": {"deny": ["Edit(/secrets/**)"]}}"#;
        assert_eq!(
            merged(theirs, Map::new(), Path::new(r"C:\My shop")).unwrap(),
            json!({"permissions": {"deny": ["Edit(//c/My shop/secrets/**)"]}})
        );
    }
}
