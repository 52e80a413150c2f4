//! The ways in which authors name the tasks that one waits for.

use std::collections::HashMap;
use std::mem::take;

use anyhow::Result;

use super::numbering::is_counting_word;
use crate::error::refuse;
use crate::plan::Task;
use crate::text;

/// A few bytes can name many tasks, so what all ranges together may name is limited.
const RANGE_LIMIT: usize = 1_000_000;
const THROUGH: [&str; 8] = ["...", "..", "…", "–", "—", "-", "through", "to"];

/// Replaces `T1-T3` or `T1 through T3` by the tasks that stand from one to the other.
pub fn expand_ranges(tasks: &mut [Task]) -> Result<()> {
    let ids: Vec<_> = tasks.iter().map(|task| task.id.to_uppercase()).collect();
    let places: HashMap<_, _> = ids
        .iter()
        .cloned()
        .zip(0..)
        .filter(|(id, _)| !id.is_empty())
        .collect();
    let mut named = 0;
    for index in 0..tasks.len() {
        let mut after = Vec::new();
        for word in joined(take(&mut tasks[index].after)) {
            let Some((first, last)) = ends(&word.to_uppercase(), &places) else {
                after.push(word);
                continue;
            };
            named += last - first;
            if named > RANGE_LIMIT {
                refuse!(
                    format!(
                        "line {}: the ranges up to here name more than {RANGE_LIMIT} tasks",
                        tasks[index].line
                    ),
                    hint = "name only the last task of each"
                );
            }
            for other in first..=last {
                let is_alike = !ids[other].is_empty() && prefix(&ids[other]) == prefix(&ids[first]);
                if is_alike && other != index {
                    after.push(tasks[other].id.clone());
                }
            }
        }
        tasks[index].after = after;
    }
    Ok(())
}

/// spec-kit's authors explain themselves, as in `(depends on T020, T021 - the mixer)`. Once such a
/// remark has begun, only earlier tasks count, so that `blocks T030` makes no cycle.
pub fn drop_remarks(tasks: &mut [Task]) {
    let id = |task: &Task| match task.id.as_str() {
        "" => text::slug(&task.title).to_uppercase(),
        id => id.to_uppercase(),
    };
    let places: HashMap<_, _> = tasks.iter().map(id).zip(0..).collect();
    for (index, task) in tasks.iter_mut().enumerate() {
        let mut in_remark = false;
        task.after.retain(|word| {
            let place = places.get(&word.to_uppercase());
            let is_label =
                prefix(word) == "T" && word.chars().all(|c| c.is_alphanumeric() || c == '-');
            in_remark |= place.is_none() && !is_label;
            !in_remark || place.is_some_and(|&place| place < index)
        });
    }
}

/// Makes one word of `T1 to T3`, and leaves only the id of `Phase 2` and `T4 completion`.
fn joined(words: Vec<String>) -> Vec<String> {
    let mut joined: Vec<String> = Vec::new();
    let mut words = words.into_iter().peekable();
    while let Some(word) = words.next() {
        let number_follows = words
            .peek()
            .is_some_and(|next| next.contains(|c: char| c.is_ascii_digit()));
        if number_follows && is_counting_word(&word) || word == "completion" {
            continue;
        }
        match joined.last_mut() {
            Some(first) if number_follows && THROUGH.contains(&word.as_str()) => {
                first.push('-');
                first.extend(words.next());
            }
            _ => joined.push(word),
        }
    }
    joined
}

/// The places of a range's first and last task. The last may be written without its letters:
/// `T001-003`.
fn ends(word: &str, places: &HashMap<String, usize>) -> Option<(usize, usize)> {
    if word.len() > 60 || places.contains_key(word) {
        return None;
    }
    let mut splits = THROUGH.iter().flat_map(|dash| word.match_indices(dash));
    splits.find_map(|(at, dash)| {
        let first = &word[..at];
        let last = &word[at + dash.len()..];
        let in_full = format!("{}{last}", prefix(first));
        let last = *places.get(&in_full).or_else(|| places.get(last))?;
        let first = *places.get(first)?;
        (first <= last).then_some((first, last))
    })
}

/// What stands before the number: the `T` of `T001`.
fn prefix(id: &str) -> &str {
    id.split(|c: char| c.is_ascii_digit())
        .next()
        .unwrap_or_default()
}

/// The tasks that a sentence like "Phase 1 (the table), Phase 2" begins by naming. It is prose, so
/// a word that is no task ends the list and is no error. `places` has the ids in upper case.
pub fn in_prose(value: &str, places: &HashMap<String, usize>) -> Vec<String> {
    let pieces = value.split('(').enumerate();
    let unbracketed = pieces.map(|(index, piece)| match piece.split_once(')') {
        Some((_, after)) if index > 0 => after,
        _ => piece,
    });
    let words = unbracketed
        .flat_map(|piece| piece.split([',', ';', '&', '+', ' ']))
        .map(|word| word.trim_matches(['`', '*', '#', '.', ':', '[', ']', ')']))
        .filter(|word| !word.is_empty() && *word != "and");
    let names_tasks = |word: &String| {
        let word = word.to_uppercase();
        places.contains_key(&word) || ends(&word, places).is_some()
    };
    let words = joined(words.map(String::from).collect());
    words.into_iter().take_while(names_tasks).collect()
}
