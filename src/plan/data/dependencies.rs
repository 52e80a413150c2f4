//! From what a list calls a dependency to the id of a task.

use std::collections::HashMap;

use anyhow::Result;

use super::tree::Node;
use super::{Mark, Task};
use crate::error::refuse;
use crate::text;

/// Under this key, lists also name libraries and other things that are no tasks.
const LOOSE_KEY: &str = "dependencies";

pub struct Reference<'t> {
    /// The index of the task that waits.
    pub from: usize,
    pub key: &'static str,
    pub name: &'t str,
    pub tag: Option<&'t str>,
    pub line: usize,
}

/// The names in a list, or in one text with commas, and their lines.
pub fn names<'t>(key: &str, node: &'t Node<'t>) -> Result<Vec<(&'t str, usize)>> {
    if let Some(words) = node.text() {
        let is_name = |name: &&str| !matches!(*name, "" | "-" | "none" | "None");
        let names = words.split(',').map(str::trim).filter(is_name);
        return Ok(names.map(|name| (name, node.line)).collect());
    }
    let name = |entry: &'t Node<'t>| match entry.text().or_else(|| entry.text_of(&["id"])) {
        Some(name) => Ok((name, entry.line)),
        None => refuse!(
            format!("line {}: this entry of \"{key}\" is not an id", entry.line),
            hint = "list only the ids of tasks"
        ),
    };
    if !node.fields().is_empty() {
        refuse!(
            format!("line {}: \"{key}\" is not a list", node.line),
            hint = "list the ids of tasks, as in [1, 2]"
        );
    }
    node.entries().iter().map(name).collect()
}

/// `3`, or `3.1`.
fn is_number(id: &str) -> bool {
    !id.is_empty() && id.chars().all(|c| c.is_ascii_digit() || c == '.')
}

/// The id of a numbered task within the whole file.
pub fn qualified(id: &str, tag: Option<&str>) -> String {
    match tag {
        Some(tag) if is_number(id) => format!("{}:{id}", text::line(tag, 100)),
        _ => id.into(),
    }
}

/// Fills in what each task waits for.
/// Gives the names that were taken for something other than a task.
pub fn resolve<'t>(tasks: &mut [Task], references: Vec<Reference<'t>>) -> Result<Vec<&'t str>> {
    if references.is_empty() {
        return Ok(Vec::new());
    }
    let index = Index::of(tasks);
    let mut links = Vec::new();
    let mut passed_over = Vec::new();
    let mut stranded = Vec::new();
    for reference in references {
        let task = &tasks[reference.from];
        let parent = task.within.map(|parent| &tasks[parent]);
        if let Some(id) = index.find(&reference, task, parent) {
            // One agent does all the subtasks of a task, so a cycle among them need not stop the
            // plan.
            let other = index.ids.get(id.as_str()).copied();
            let is_later_sibling =
                |at: usize| at > reference.from && tasks[at].within == task.within;
            if parent.is_none() || !other.is_some_and(is_later_sibling) {
                links.push((reference.from, id));
            }
        } else if reference.key == LOOSE_KEY && has_digit(&task.id) && !is_label(reference.name) {
            passed_over.push(reference.name);
        } else if reference.tag.is_some() {
            // A fault in a side tag holds up its own task, and not those of every tag.
            stranded.push(reference);
        } else {
            refuse!(
                format!(
                    "line {}: no single task has the id \"{}\"",
                    reference.line,
                    text::line(reference.name, 60)
                ),
                hint = format!("correct it, or remove it from \"{}\"", reference.key)
            );
        }
    }
    for (from, id) in links {
        tasks[from].after.push(id);
    }
    for reference in stranded {
        let task = &mut tasks[reference.from];
        if task.status == Mark::Open {
            let name = text::line(reference.name, 60);
            task.status = Mark::Blocked;
            task.blocked_reason = Some(format!("waits for {name}, which its tag does not have"));
        }
    }
    Ok(passed_over)
}

fn has_digit(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
}

fn is_label(name: &str) -> bool {
    has_digit(name) && !name.contains(' ')
}

struct Index<'p> {
    ids: HashMap<&'p str, usize>,
    /// The id of the first task whose title has this slug.
    by_slug: HashMap<String, &'p str>,
}

impl<'p> Index<'p> {
    fn of(tasks: &'p [Task]) -> Self {
        let ids = tasks.iter().map(|task| task.id.as_str()).zip(0..).collect();
        let mut by_slug = HashMap::new();
        for task in tasks {
            let slug = text::slug(&task.title);
            by_slug.entry(slug).or_insert(task.id.as_str());
        }
        Self { ids, by_slug }
    }

    fn find(&self, reference: &Reference, task: &Task, parent: Option<&Task>) -> Option<String> {
        let name = reference.name;
        // In a subtask, Taskmaster writes 2 for the sibling 3.2.
        if let Some(parent) = parent {
            let sibling = format!("{}.{name}", parent.id);
            if sibling != task.id && self.ids.contains_key(sibling.as_str()) {
                return Some(sibling);
            }
        }
        let id = qualified(name, reference.tag);
        let spellings = [id.clone(), id.to_uppercase(), id.to_lowercase()];
        if let Some(id) = spellings
            .into_iter()
            .find(|id| self.ids.contains_key(id.as_str()))
        {
            return Some(id);
        }
        // A task without an id will get that slug as one.
        let (slug, &id) = self.by_slug.get_key_value(&text::slug(name))?;
        let id = if id.is_empty() { slug } else { id };
        (id != task.id).then(|| id.into())
    }
}
