//! Where in a file its tasks are.

use anyhow::Result;

use super::tree::{Node, Value};
use super::vocabulary::{LISTS, STORIES_KEY, USUAL};
use crate::error::refuse;
use crate::text;

/// Taskmaster's default tag.
const MASTER: &str = "master";

pub struct List<'t> {
    /// Empty if the file is just this list.
    pub key: &'t str,
    pub node: &'t Node<'t>,
    /// The name of the phase, epic or tag that it is in.
    pub heading: Option<&'t str>,
    /// Taskmaster numbers the tasks of each tag from 1, so all tags but one are part of the ids.
    pub tag: Option<&'t str>,
}

#[derive(Default)]
pub struct FoundList<'t> {
    /// In file order, and all under the same key.
    pub lists: Vec<List<'t>>,
    /// Other lists with marks, such as known bugs beside the features.
    pub unread: Vec<List<'t>>,
}

/// The tasks of a list, or of a map from ids to tasks.
pub fn items<'t>(list: &'t Node<'t>) -> impl Iterator<Item = (Option<&'t str>, &'t Node<'t>)> {
    let listed = list.entries().iter().map(|entry| (None, entry));
    let keyed = list.fields().iter();
    listed.chain(keyed.map(|field| (Some(&*field.key), &field.node)))
}

fn any_has(list: &Node, keys: &[&str]) -> bool {
    items(list).any(|(_, item)| keys.iter().any(|key| item.get(key).is_some()))
}

pub fn is_marked(list: &Node) -> bool {
    any_has(list, USUAL.flag) || any_has(list, USUAL.status)
}

/// The stories of a `prd.json`, and nothing else.
pub fn stories<'t>(root: &'t Node<'t>) -> FoundList<'t> {
    let stories = root.fields().iter().rfind(|field| field.key == STORIES_KEY);
    let list = stories.map(|field| List {
        key: STORIES_KEY,
        node: &field.node,
        heading: None,
        tag: None,
    });
    FoundList {
        lists: list.into_iter().collect(),
        unread: Vec::new(),
    }
}

pub fn find<'t>(root: &'t Node<'t>) -> Result<FoundList<'t>> {
    let mut candidates = Vec::new();
    collect("", root, None, &mut candidates);
    let Some(key) = choose(&candidates)? else {
        return Ok(FoundList::default());
    };
    let (mut lists, mut unread): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|list| list.key == key);
    unread.retain(|list| is_marked(list.node));
    name_tags(root, &mut lists);
    Ok(FoundList { lists, unread })
}

/// Deep in a document, anything may have a status: packages, services, decisions.
pub fn refuse_a_guess(list: &List) -> Result<()> {
    const WORK: &str = "task story stories step item todo issue ticket phase milestone epic work \
        backlog plan checklist requirement feature bug test goal deliverable";
    let key = list.key.to_lowercase();
    let is_work = WORK.split(' ').any(|word| key.contains(word));
    if list.heading.is_some() && !is_work && likelihood(list) == Some(Likelihood::HasStatuses) {
        refuse!(
            format!(
                "line {}: \"{}\" has statuses, but nothing says that these are tasks",
                list.node.line,
                text::line(list.key, 60)
            ),
            hint = "put the tasks, each with a status, under \"tasks\""
        );
    }
    Ok(())
}

fn collect<'t>(
    key: &'t str,
    node: &'t Node<'t>,
    heading: Option<&'t str>,
    found: &mut Vec<List<'t>>,
) {
    let is_list = matches!(node.value, Value::List(_));
    let is_usual = LISTS.contains(&key) || (key.is_empty() && is_list);
    let holds_objects = if is_list {
        node.entries().iter().any(Node::is_map)
    } else {
        is_marked(node) && node.fields().iter().all(|field| field.node.is_map())
    };
    let list = List {
        key,
        node,
        heading,
        tag: None,
    };
    if is_usual && holds_objects && !only_groups(node) {
        found.push(list);
        return;
    }
    let before = found.len();
    for entry in node.entries().iter().filter(|entry| entry.is_map()) {
        let name = entry.text_of(&["title", "name", "phase", "id"]).or(heading);
        for field in entry.fields() {
            collect(&field.key, &field.node, name, found);
        }
    }
    for field in node.fields() {
        let name = Some(key).filter(|key| !key.is_empty());
        collect(&field.key, &field.node, name, found);
    }
    if found.len() == before && is_list && is_marked(node) {
        found.push(list);
    }
}

/// Whether its entries are no tasks, but each has a list of them, as features may have stories.
fn only_groups(list: &Node) -> bool {
    let is_tasks = |node: &Node| node.entries().iter().all(Node::is_map) && node.is_collection();
    let has_tasks = |item: &Node| LISTS.iter().filter_map(|key| item.get(key)).any(is_tasks);
    !is_marked(list) && items(list).all(|(_, item)| has_tasks(item))
}

/// How surely a list is the plan. A tick only ever raises this, so the choice holds through a run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likelihood {
    HasStatuses,
    UsualKey,
    HasFlags,
    UsualKeyAndMarks,
    Stories,
}

fn likelihood(list: &List) -> Option<Likelihood> {
    let is_usual = list.key.is_empty() || LISTS.contains(&list.key);
    if list.key == STORIES_KEY {
        Some(Likelihood::Stories)
    } else if is_usual && is_marked(list.node) {
        Some(Likelihood::UsualKeyAndMarks)
    } else if any_has(list.node, USUAL.flag) {
        Some(Likelihood::HasFlags)
    } else if !is_usual {
        Some(Likelihood::HasStatuses)
    } else {
        // Editors and Ansible have "tasks" too, with a label or a name.
        any_has(list.node, &["id", "title", "description"]).then_some(Likelihood::UsualKey)
    }
}

fn choose<'t>(candidates: &[List<'t>]) -> Result<Option<&'t str>> {
    let Some(best) = candidates.iter().filter_map(likelihood).max() else {
        return Ok(None);
    };
    let mut likeliest = candidates
        .iter()
        .filter(|list| likelihood(list) == Some(best));
    let Some(first) = likeliest.next() else {
        return Ok(None);
    };
    if let Some(rival) = likeliest.find(|list| list.key != first.key) {
        let first = text::line(first.key, 60);
        refuse!(
            format!(
                "line {}: both \"{first}\" and \"{}\" could be the tasks",
                rival.node.line,
                text::line(rival.key, 60)
            ),
            hint = "rename the one that is to \"{STORIES_KEY}\", \
             or move the other to a file of its own"
        );
    }
    Ok(Some(first.key))
}

fn name_tags<'t>(root: &'t Node<'t>, lists: &mut [List<'t>]) {
    let tags = || {
        let fields = root.fields().iter();
        fields.filter_map(|field| Some((&*field.key, field.node.get("tasks")?.span.start)))
    };
    let master = tags().find(|&(tag, _)| tag == MASTER);
    let plain = master.or_else(|| tags().next());
    for (tag, start) in tags().filter(|&tag| Some(tag) != plain) {
        if let Ok(index) = lists.binary_search_by_key(&start, |list| list.node.span.start) {
            lists[index].tag = Some(tag);
        }
    }
}
