//! Lists in which each task is an object:
//! `prd.json`, feature lists, Taskmaster, ralphy and their kin.

use anyhow::Result;

use super::dependencies::{self, Reference};
use super::marks::{self, Marker, TickKind, Words};
use super::prose::{self, Omitted};
use super::search::{self, FoundList, List};
use super::slot::SourceText;
use super::tree::{Node, Value};
use super::vocabulary::{self, Keys, ORIGINAL, STORIES, STORIES_KEY, USUAL};
use super::{
    DataEntry, DataLayout, DataSyntax, Reading, Shape, Task, TaskPlace, limit, refuse_beads, title,
};
use crate::error::refuse;
use crate::text;

pub fn read<'t>(
    source: SourceText<'t>,
    root: &'t Node<'t>,
    reading: Reading,
) -> Result<(Vec<Task>, String, DataLayout)> {
    let is_original = reading == Reading::Original;
    let found = if is_original {
        search::stories(root)
    } else {
        search::find(root)?
    };
    let Some(first) = found.lists.first() else {
        return super::refuse_no_task(source.syntax);
    };
    if reading == Reading::Undecided {
        search::refuse_a_guess(first)?;
    }
    let keys = match (is_original, first.key) {
        (true, _) => &ORIGINAL,
        (false, STORIES_KEY) => &STORIES,
        (false, _) => &USUAL,
    };
    let mut reader = ListReader {
        source,
        keys,
        usual_marker: usual_marker(&found, keys, source.syntax),
        tasks: Vec::new(),
        entries: Vec::new(),
        references: Vec::new(),
        statuses: Vec::new(),
        odd_priorities: Vec::new(),
        omitted: Omitted::default(),
    };
    for list in &found.lists {
        reader.list(list, list.node, None)?;
    }
    for list in &found.unread {
        reader.omitted.insert(list.node);
    }
    let not_tasks = dependencies::resolve(&mut reader.tasks, reader.references)?;
    let layout = DataLayout {
        shape: if is_original {
            Shape::OriginalStories
        } else {
            Shape::Objects
        },
        entries: reader.entries.into(),
        words: Words::of(&reader.statuses, root),
        description: describe(&found),
        sprint: std::sync::Arc::default(),
        tagged: found.lists.iter().any(|list| list.tag.is_some()),
        passed_over: passed_over(&found, &not_tasks, &reader.odd_priorities),
    };
    let instructions = prose::instructions(root, &reader.omitted);
    Ok((reader.tasks, instructions, layout))
}

/// How to mark a task that has no mark yet: as the others are.
fn usual_marker<'t>(found: &FoundList<'t>, keys: &Keys, syntax: DataSyntax) -> Marker<'t> {
    let mut objects = found.lists.iter().flat_map(|list| search::items(list.node));
    let used = objects.find_map(|(_, object)| Marker::of(object, keys));
    // ralphy's tasks need only a title.
    let is_ralphy =
        syntax == DataSyntax::Yaml && found.lists.iter().all(|list| list.key == "tasks");
    let unused = if is_ralphy { "completed" } else { keys.flag[0] };
    Marker {
        key: used.map_or(unused, |used| used.key),
        kind: used.map_or(TickKind::Flag, |used| used.kind),
        node: None,
    }
}

fn describe(found: &FoundList) -> String {
    let mut description = match found.lists.first().map(|list| list.key) {
        None | Some("") => "each entry of the list is a task".into(),
        Some(key) => format!("each entry of \"{}\" is a task", text::line(key, 60)),
    };
    if found.lists.len() > 1 {
        let names: Vec<_> = found.lists.iter().filter_map(|list| list.heading).collect();
        description = format!("{description}, in all of: {}", text::some_of(&names, 5));
    }
    if !found.unread.is_empty() {
        description = format!("{description}, and none of: {}", unread_keys(found));
    }
    description
}

fn unread_keys(found: &FoundList) -> String {
    let mut keys: Vec<_> = found.unread.iter().map(|list| list.key).collect();
    keys.sort_unstable();
    keys.dedup();
    text::some_of(&keys, 5)
}

fn passed_over(found: &FoundList, not_tasks: &[&str], odd_priorities: &[&str]) -> Vec<String> {
    let mut warnings = Vec::new();
    if !found.unread.is_empty() {
        warnings.push(format!(
            "these lists have marks too, but are not worked on: {}\n\
             hint: move what is to be done among the tasks",
            unread_keys(found)
        ));
    }
    if !not_tasks.is_empty() {
        warnings.push(format!(
            "these dependencies name no task, so nothing waits for them: {}\n\
             hint: write a task's id to wait for it",
            text::some_of(not_tasks, 5)
        ));
    }
    if !odd_priorities.is_empty() {
        warnings.push(format!(
            "these priorities have no known order, so their tasks come last: {}\n\
             hint: write whole numbers, with 1 for the most urgent",
            text::some_of(odd_priorities, 5)
        ));
    }
    warnings
}

struct ListReader<'t> {
    source: SourceText<'t>,
    keys: &'static Keys,
    usual_marker: Marker<'t>,
    tasks: Vec<Task>,
    entries: Vec<DataEntry>,
    references: Vec<Reference<'t>>,
    statuses: Vec<&'t str>,
    odd_priorities: Vec<&'t str>,
    omitted: Omitted,
}

impl<'t> ListReader<'t> {
    /// Reads `node`, which is the list itself or the subtasks of one of its tasks.
    fn list(&mut self, list: &List<'t>, node: &'t Node<'t>, within: Option<usize>) -> Result<()> {
        limit::check(self.tasks.len() + search::items(node).count(), node.line)?;
        self.omitted.insert(node);
        let mut last_group = None;
        for (key, object) in search::items(node) {
            self.refuse_unclear(node, object)?;
            let subtasks = self.subtasks(object);
            for subtasks in &subtasks {
                self.omitted.insert(subtasks);
            }
            let mut task = self.task(list, key, object, within)?;
            // A task that runs alone is all that can hold one group back until the other is done.
            let group = object
                .text_of(self.keys.group)
                .filter(|&group| group != "0");
            task.parallel |= group.is_some() && (last_group.is_none() || last_group == group);
            last_group = group;
            let index = self.tasks.len();
            self.tasks.push(task);
            for subtasks in subtasks {
                self.list(list, subtasks, Some(index))?;
            }
        }
        Ok(())
    }

    /// In file order. Steps without marks are part of their task's text.
    fn subtasks(&self, object: &'t Node<'t>) -> Vec<&'t Node<'t>> {
        let fields = object.fields().iter();
        fields
            .filter(|field| self.keys.subtasks.contains(&&*field.key))
            .map(|field| &field.node)
            .filter(|node| search::is_marked(node))
            .collect()
    }

    /// Refuses what could be read in two ways.
    fn refuse_unclear(&self, list: &Node, object: &Node) -> Result<()> {
        // In YAML's `[title: a]` there is no room for a second field.
        let is_pair = self.source.is_bracketed(list) && !self.source.is_bracketed(object);
        if !object.is_map() || is_pair {
            refuse!(
                format!("line {}: this task is not an object", object.line),
                hint = format!("write it as {}", self.source.syntax.example_task())
            );
        }
        if object.get("issue_type").is_some() && object.get("created_at").is_some() {
            return refuse_beads(object.line);
        }
        let mut seen = Vec::new();
        for field in object.fields() {
            let key = &*field.key;
            if key != "<<" && !self.keys.is_decisive(key) {
                continue;
            }
            let line = field.line;
            if key == "<<" || matches!(field.node.value, Value::Alias(_)) {
                refuse!(
                    "line {line}: \"{key}\" comes from an alias",
                    hint = "write it out in the task"
                );
            }
            if seen.contains(&key) {
                refuse!(
                    "line {line}: this task has \"{key}\" twice",
                    hint = "remove one"
                );
            }
            seen.push(key);
        }
        Ok(())
    }

    fn task(
        &mut self,
        list: &List<'t>,
        key: Option<&'t str>,
        object: &'t Node<'t>,
        within: Option<usize>,
    ) -> Result<Task> {
        let id = object.text_of(self.keys.id).or(key);
        let title_key = self.title_key(list, object, id.is_some());
        let title = title_key.and_then(|key| object.text_of(&[key]));
        let Some(title) = title.or(id) else {
            refuse!(
                format!(
                    "line {}: this task has neither \"id\" nor \"title\"",
                    object.line
                ),
                hint = "give it both"
            );
        };
        let marker = Marker::of(object, self.keys).unwrap_or(self.usual_marker);
        let mut task = Task {
            line: object.line,
            within,
            heading: list.heading.map(|heading| text::line(heading, 100)),
            place: TaskPlace {
                whole: self.source.whole(object),
                ..TaskPlace::default()
            },
            ..Task::default()
        };
        let words = match title_key {
            Some("title") => title,
            _ => title.lines().next().unwrap_or(title),
        };
        title::read(&mut task, words)?;
        marker.read(&mut task, object, self.keys)?;
        if let Some(id) = id {
            task.id = self.full_id(id, list, within);
        }
        if let Some(word) = object.text_of(&["priority"]) {
            task.priority = vocabulary::priority(word);
            if task.priority.is_none() {
                self.odd_priorities.push(word);
            }
        }
        self.note_references(list, object)?;
        if marker.kind == TickKind::Status {
            self.statuses.extend(marker.node.and_then(Node::text));
        }
        self.entries.push(DataEntry {
            start: task.place.whole.start,
            own_text: prose::own_text(object, title_key, &self.omitted),
            kind: marker.kind,
            mark: marker.slot(self.source, object)?,
            note: marks::note_slot(self.source, object)?,
            skip: marks::skip_slot(self.source, object),
        });
        Ok(task)
    }

    /// A story's description is a sentence about a user, which names it less well than its id.
    fn title_key(&self, list: &List, object: &Node, has_id: bool) -> Option<&'static str> {
        let keys = if list.key == STORIES_KEY && has_id {
            ORIGINAL.title
        } else {
            self.keys.title
        };
        let mut keys = keys.iter().copied();
        keys.find(|key| object.text_of(&[key]).is_some())
    }

    /// Taskmaster numbers the subtasks of each task from 1.
    fn full_id(&self, id: &str, list: &List, within: Option<usize>) -> String {
        let parent = within.map(|parent| self.tasks[parent].id.as_str());
        match parent {
            Some(parent) if !parent.is_empty() && id.chars().all(|c| c.is_ascii_digit()) => {
                format!("{parent}.{id}")
            }
            _ => dependencies::qualified(id, list.tag),
        }
    }

    fn note_references(&mut self, list: &List<'t>, object: &'t Node<'t>) -> Result<()> {
        for &key in self.keys.dependencies {
            let Some(node) = object.get(key) else {
                continue;
            };
            for (name, line) in dependencies::names(key, node)? {
                self.references.push(Reference {
                    from: self.tasks.len(),
                    key,
                    name,
                    tag: list.tag,
                    line,
                });
            }
        }
        Ok(())
    }
}
