//! The readings in which a task is a whole section, or the whole file.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::draft::TaskOutline;
use super::outline::{Heading, ListItem, Outline};
use super::references;
use super::series::{self, Series, SeriesPart};
use super::vocabulary::{self, HeadingRole};
use crate::plan::{LineCounter, Task, limit, title};

pub fn read(outline: &Outline, series: Series) -> Result<Vec<Task>> {
    let parts = series::with_checklists(outline, series.parts(outline));
    let mut reader = SectionReader::new(outline);
    let mut listed_at = None;
    for part in &parts {
        // A list of the sections sets their order. One that it omits stays behind its neighbour.
        listed_at = part
            .entry
            .map(|entry| outline.items[entry].start())
            .or(listed_at);
        let rank = listed_at.unwrap_or(usize::MAX).min(part.whole.start);
        if series.has_groups && part.is_group(outline) {
            for index in part.items.clone() {
                reader.take_item(index, rank);
            }
        } else {
            reader.take_section(part, rank, ListItem::stands_alone)?;
        }
    }
    for index in tasks_outside(outline, &parts) {
        reader.take_item(index, outline.items[index].start());
    }
    Ok(reader.finish())
}

/// The indices of the boxes that are in no section, and are tasks all the same.
fn tasks_outside(outline: &Outline, parts: &[SeriesPart]) -> Vec<usize> {
    let entries: HashSet<_> = parts.iter().filter_map(|part| part.entry).collect();
    let mut groups = HashMap::new();
    for part in parts {
        for heading in outline.lineage(part.heading.parent) {
            if let Some(numbering) = &heading.numbering {
                groups.insert((&numbering.word, &numbering.id), heading);
            }
        }
    }
    let lists_a_group = |item: &ListItem| {
        item.numbering.as_ref().is_some_and(|numbering| {
            let group = groups.get(&(&numbering.word, &numbering.id));
            group.is_some_and(|heading| series::stands_for(numbering, heading))
        })
    };
    let is_task = |item: &ListItem| {
        if item.has_notes() || item.task.checkpoint {
            return true;
        }
        let mut above = outline.lineage(item.heading);
        let is_aside = above.any(|heading| vocabulary::is_aside(&heading.name));
        !is_aside && !lists_a_group(item) && item.role != HeadingRole::Criteria
    };
    let mut indices = series::outside(outline, parts);
    indices.retain(|index| !entries.contains(index) && is_task(&outline.items[*index]));
    indices
}

/// The file as one task. Boxes that are added to it later, other than criteria, are tasks of their
/// own.
pub fn read_whole(outline: &Outline) -> Result<Vec<Task>> {
    let text = outline.text;
    let first_box = outline.items.first().map_or(text.len(), ListItem::start);
    // Front matter looks like an underlined heading.
    let hashed = outline
        .headings
        .iter()
        .find(|heading| heading.words.start > heading.whole.start);
    let first_line = outline.blocks.first().map_or(0..0, |block| {
        let line = title::first_line(&text[block.range.clone()]);
        block.range.start..block.range.start + line.trim_end().len()
    });
    let title = hashed.filter(|heading| heading.whole.start < first_box);
    let words = title.map_or(first_line, |heading| heading.words.clone());
    let heading = Heading {
        level: 0,
        name: String::new(),
        body: title.map_or(words.end, |heading| heading.body),
        words,
        whole: outline.start..text.len(),
        parent: None,
        optional: false,
        role: HeadingRole::Other,
        numbering: None,
    };
    let part = SeriesPart {
        whole: heading.whole.clone(),
        items: 0..outline.items.len(),
        entry: None,
        heading: &heading,
    };
    let mut reader = SectionReader::new(outline);
    reader.take_section(&part, 0, |item| item.role != HeadingRole::Criteria)?;
    Ok(reader.finish())
}

/// A task with its sub-items, whose `within` counts from the task.
struct TaskFamily {
    /// Families are put in this order.
    rank: usize,
    tasks: Vec<Task>,
    /// What its "Depends on" lines say.
    needs: Vec<String>,
}

struct SectionReader<'o> {
    outline: &'o Outline<'o>,
    lines: LineCounter<'o>,
    families: Vec<TaskFamily>,
    /// Where each item went that is a task, by its index.
    placed: HashMap<usize, Member>,
}

/// A place in a family. The task itself is at 0, and its sub-items follow.
#[derive(Clone, Copy)]
struct Member {
    family: usize,
    index: usize,
}

impl<'o> SectionReader<'o> {
    fn new(outline: &'o Outline) -> Self {
        Self {
            outline,
            lines: LineCounter::new(outline.text),
            families: Vec::new(),
            placed: HashMap::new(),
        }
    }

    fn parent_of(&self, item: &ListItem) -> Option<Member> {
        self.placed.get(&item.task.within?).copied()
    }

    fn start_family(&mut self, task: Task, rank: usize) -> Member {
        let family = self.families.len();
        self.families.push(TaskFamily {
            rank,
            tasks: vec![task],
            needs: Vec::new(),
        });
        Member { family, index: 0 }
    }

    fn take_item(&mut self, index: usize, rank: usize) {
        let item = &self.outline.items[index];
        if let Some(parent) = self.parent_of(item) {
            return self.take_sub_item(index, parent);
        }
        let task = Task {
            within: None,
            ..item.task.clone()
        };
        let member = self.start_family(task, rank);
        self.placed.insert(index, member);
    }

    fn take_sub_item(&mut self, index: usize, parent: Member) {
        let tasks = &mut self.families[parent.family].tasks;
        let member = Member {
            family: parent.family,
            index: tasks.len(),
        };
        self.placed.insert(index, member);
        tasks.push(Task {
            within: Some(parent.index),
            ..self.outline.items[index].task.clone()
        });
    }

    /// A box that is written as a task stays one: behind the section if no step follows it, or else
    /// as a sub-item.
    fn take_section(
        &mut self,
        part: &SeriesPart,
        rank: usize,
        is_task: impl Fn(&ListItem) -> bool,
    ) -> Result<()> {
        let outline = self.outline;
        let apart = part
            .roots(outline)
            .rev()
            .take_while(|item| item.task.checkpoint || is_task(item));
        let own_end = apart.last().map_or(part.whole.end, ListItem::start);
        let own = outline.items_in(&(part.whole.start..own_end));
        let line = self.lines.at(part.heading.words.start);
        limit::check(self.families.len() + 1, line)?;
        // The task itself is filled in last, once it is known which boxes are no steps of it.
        let section = self.start_family(Task::default(), rank);
        for index in own.clone() {
            let item = &outline.items[index];
            if let Some(parent) = self.parent_of(item) {
                self.take_sub_item(index, parent);
            } else if item.has_notes() || item.task.checkpoint || item.stands_alone() {
                self.take_sub_item(index, section);
            }
        }
        for index in own.end..part.items.end {
            self.take_item(index, rank);
        }

        let mut draft = TaskOutline::new(outline, part, line)?;
        for index in part.items.clone() {
            let item = &outline.items[index];
            if own.contains(&index) {
                draft.take_step(item);
            }
            if self.placed.contains_key(&index) {
                draft.leave_out(item);
            }
        }
        if let Some(entry) = part.entry {
            draft.take_entry(&outline.items[entry].task);
        }
        let family = &mut self.families[section.family];
        family.needs = draft.take_prose()?;
        family.tasks[0] = draft.finish(own_end);
        Ok(())
    }

    fn finish(mut self) -> Vec<Task> {
        self.families.sort_by_key(|family| family.rank);
        let mut uses: HashMap<String, usize> = HashMap::new();
        for task in self.families.iter().flat_map(|family| &family.tasks) {
            *uses.entry(task.id.clone()).or_default() += 1;
        }
        // Prose may name only earlier tasks, so that a loose remark cannot make a cycle.
        let mut earlier = HashMap::new();
        let mut tasks = Vec::new();
        for mut family in self.families {
            for value in &family.needs {
                let named = references::in_prose(value, &earlier);
                family.tasks[0].after.extend(named);
            }
            let first = tasks.len();
            for mut task in family.tasks {
                task.within = task.within.map(|parent| first + parent);
                if !task.id.is_empty() && uses[&task.id] == 1 {
                    earlier.insert(task.id.to_uppercase(), tasks.len());
                }
                tasks.push(task);
            }
        }
        tasks
    }
}
