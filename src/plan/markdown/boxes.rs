//! The reading in which each box is a task.

use super::dialect::Dialect;
use super::outline::{BlockKind, ListItem, Outline, OutlineBlock};
use crate::plan::Task;

/// One task for each item, in order.
pub fn read(outline: &Outline) -> Vec<Task> {
    let mut tasks: Vec<_> = outline.items.iter().map(|item| item.task.clone()).collect();
    if outline.dialect == Dialect::Original {
        return tasks;
    }
    attach_prose(outline, &mut tasks);
    nest_by_number(&outline.items, &mut tasks);
    for index in 0..tasks.len() {
        if let Some(parent) = tasks[index].within {
            tasks[index].optional |= tasks[parent].optional;
        }
    }
    for index in (0..tasks.len()).rev() {
        if let Some(parent) = tasks[index].within {
            tasks[parent].reach = tasks[parent].reach.max(tasks[index].extent().end);
        }
    }
    tasks
}

/// `17.1` is part of the `17.` before it, indented or not.
fn nest_by_number(items: &[ListItem], tasks: &mut [Task]) {
    let mut open: Vec<usize> = Vec::new();
    for (index, item) in items.iter().enumerate() {
        if !item.is_root() {
            continue;
        }
        let is_part_of = |parent: &ListItem| {
            let rest = item.task.id.strip_prefix(&parent.task.id);
            rest.is_some_and(|rest| rest.starts_with('.'))
                && parent.heading == item.heading
                && !parent.task.checkpoint
                && !item.task.checkpoint
        };
        while open.pop_if(|parent| !is_part_of(&items[*parent])).is_some() {}
        tasks[index].within = open.last().copied();
        open.push(index);
    }
}

/// Gives a task the prose and code that follow it without indentation. Text after a longer list, or
/// after the last task, is more often meant for all of them.
fn attach_prose(outline: &Outline, tasks: &mut [Task]) {
    let has_boxes = |block: &OutlineBlock| {
        block.kind == BlockKind::List && !outline.items_in(&block.range).is_empty()
    };
    let starts_run = |block: &OutlineBlock| block.kind == BlockKind::Divider || has_boxes(block);
    // Once a task has had prose, so have the others up to the next heading or rule.
    let mut interleaved = false;
    for run in outline.blocks.chunk_by(|_, next| !starts_run(next)) {
        let [list, following @ ..] = run else {
            continue;
        };
        let items = outline.items_in(&list.range);
        let mut roots = items.filter(|&index| outline.items[index].is_root());
        let Some(last_task) = roots.next_back() else {
            interleaved = false;
            continue;
        };
        let end = run[run.len() - 1].range.end;
        let goes_on = outline.blocks_from(end).first().is_some_and(has_boxes);
        let own = match following {
            [own @ .., last] if goes_on && is_label(outline, last) => own,
            own => own,
        };
        let (Some(first), Some(last)) = (own.first(), own.last()) else {
            continue;
        };
        let is_alone = roots.next().is_none();
        let is_code = first.kind == BlockKind::Code;
        let belongs = if goes_on {
            is_alone || is_code
        } else {
            is_alone && is_code
        };
        if belongs || interleaved {
            tasks[last_task].reach = last.range.end;
            interleaved = true;
        }
    }
}

/// Whether a block is a paragraph that introduces the list after it.
fn is_label(outline: &Outline, block: &OutlineBlock) -> bool {
    let text = outline.text[block.range.clone()].trim_end();
    block.kind == BlockKind::Prose && (text.ends_with([':', '：']) || text.ends_with("**"))
}
