//! Gives each task an id, and finds the tasks that its dependencies name.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::Task;
use crate::error::refuse;
use crate::text;

/// A label that is unique stays as the id. Any other task gets a slug of its title.
pub fn assign(tasks: &mut [Task]) {
    let mut uses: HashMap<String, usize> = HashMap::new();
    for task in tasks.iter().filter(|task| !task.id.is_empty()) {
        *uses.entry(task.id.clone()).or_default() += 1;
    }
    let mut taken: HashSet<String> = uses.keys().cloned().collect();
    let mut repeats: HashMap<String, usize> = HashMap::new();
    for task in tasks {
        if uses.get(&task.id) == Some(&1) {
            continue;
        }
        let mut slug = text::slug(&task.title);
        if slug.is_empty() {
            slug = "task".into();
        }
        task.id.clone_from(&slug);
        while !taken.insert(task.id.clone()) {
            let repeat = repeats.entry(slug.clone()).or_insert(1);
            *repeat += 1;
            task.id = format!("{slug}-{repeat}");
        }
    }
}

/// For each task, the indices of those that it waits for. An id may be written in another case.
pub fn resolve(tasks: &[Task]) -> Result<Vec<Vec<usize>>> {
    let indices: HashMap<_, _> = tasks.iter().map(|task| task.id.as_str()).zip(0..).collect();
    let find = |id: &str| indices.get(id).copied();
    let mut all = Vec::new();
    for task in tasks {
        let mut needs = Vec::new();
        for id in &task.after {
            let found = find(id)
                .or_else(|| find(&id.to_uppercase()))
                .or_else(|| find(&id.to_lowercase()));
            let Some(index) = found else {
                refuse!(
                    format!(
                        "line {}: no single task has the id \"{}\"",
                        task.line,
                        text::line(id, 60)
                    ),
                    hint = "start that task with a label that no other has, such as T1"
                );
            };
            needs.push(index);
        }
        all.push(needs);
    }
    Ok(all)
}

/// Whether this is the start of a long id. `1-2` begins `1-2-basket`, and not `1-20-checkout`.
pub fn begins(id: &str, start: &str) -> bool {
    const LONGEST_SHORT_ID: usize = 8;
    let Some((head, rest)) = id.split_at_checked(start.len()) else {
        return false;
    };
    let is_digit = |c: char| c.is_ascii_digit();
    let splits_a_number = head.ends_with(is_digit) && rest.starts_with(is_digit);
    let is_long = id.len() > LONGEST_SHORT_ID;
    is_long && !start.is_empty() && head.eq_ignore_ascii_case(start) && !splits_a_number
}
