//! Markdown plans. [`scan`] makes an [`outline`] of the headings and the boxes, [`choice`] says
//! which of them are the tasks, and [`boxes`] or [`sections`] makes them so.

mod boxes;
mod choice;
mod dialect;
mod draft;
mod guesses;
mod headline;
mod marks;
mod numbering;
mod outline;
mod references;
mod scan;
mod sections;
mod series;
mod survey;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::ops::Range;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use self::dialect::Dialect;
pub use self::marks::{Section, blocked, skipped, ticked, unblocked, with_steps_of};
use self::outline::ListItem;
use self::series::Series;
use self::vocabulary::HeadingRole;
use super::{Format, Mark, Reading, Task, TaskPlace};
use crate::text;

/// It comes with text that was pasted from a web page.
const NO_BREAK_SPACE: char = '\u{a0}';

/// All that was decided from a plan's structure and its path. Edits to the plan do not change it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interpretation {
    tasks: TaskList,
    dialect: Dialect,
}

impl Interpretation {
    pub fn has_boxes_as_tasks(self) -> bool {
        self.tasks == TaskList::Boxes
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum TaskList {
    Boxes,
    Sections(Series),
    /// The file is one task.
    Whole,
}

/// What was found out about a file.
#[derive(Clone, Debug, PartialEq)]
pub struct MarkdownLayout {
    pub choice: Interpretation,
    /// Headings that may be work, but are no task and hold none.
    passed_over: Vec<String>,
    /// Whether a `[-]` was read as skipped, though the file looks like Kiro's.
    doubtful_dash: bool,
    /// Whether the only boxes are acceptance criteria, and all are ticked.
    criteria_met: bool,
}

/// Gives the tasks, what the file says besides, and its layout.
pub fn read(
    text: &str,
    start: usize,
    format: Format,
) -> Result<(Vec<Task>, String, MarkdownLayout)> {
    let mut clean = text.to_owned();
    if format.reading != Reading::Original {
        blank_outer_fence(&mut clean, start);
    }
    let clean = clean
        .replace("\r\n", " \n")
        .replace('\r', "\n")
        .replace(NO_BREAK_SPACE, " ");
    let (mut tasks, instructions, layout) = read_clean(&clean, start, format)?;
    restore_offsets(&mut tasks, text);
    Ok((tasks, instructions, layout))
}

/// Some agents save a whole document inside a code fence.
/// Spaces take its place, so that all offsets hold.
fn blank_outer_fence(text: &mut String, start: usize) {
    for fence in outer_fence(text, start).into_iter().flatten() {
        let spaces = " ".repeat(fence.len());
        text.replace_range(fence, &spaces);
    }
}

/// Where it opens and where it closes.
fn outer_fence(text: &str, start: usize) -> Option<[Range<usize>; 2]> {
    let (first, inside) = text[start..].trim_end().split_once('\n')?;
    let first = first.trim_end();
    let fence = first.strip_suffix("markdown")?;
    let (_, last) = inside.rsplit_once('\n')?;
    let is_fence = fence.len() >= 3 && fence.bytes().all(|byte| byte == b'`');
    if !is_fence || last != fence || !inside.trim_start().starts_with("# ") {
        return None;
    }
    let end = text.trim_end().len();
    Some([start..start + first.len(), end - last.len()..end])
}

/// Makes the tasks' offsets those of the text as it was written. Only a no-break space changed in
/// length when that was cleaned: from two bytes to one.
fn restore_offsets(tasks: &mut [Task], written: &str) {
    let shrunk: Vec<_> = written
        .match_indices(NO_BREAK_SPACE)
        .enumerate()
        .map(|(earlier, (at, _))| at - earlier)
        .collect();
    for offset in tasks.iter_mut().flat_map(offsets) {
        *offset += shrunk.partition_point(|at| at < offset);
    }
}

fn offsets(task: &mut Task) -> impl Iterator<Item = &mut usize> {
    let TaskPlace { whole, mark, note } = &mut task.place;
    let signs = task
        .section
        .iter_mut()
        .flat_map(|section| &mut section.signs);
    let ranges = [whole, mark]
        .into_iter()
        .chain(signs.map(|sign| &mut sign.range));
    ranges
        .flat_map(|range| [&mut range.start, &mut range.end])
        .chain([note, &mut task.reach])
}

fn read_clean(
    text: &str,
    start: usize,
    format: Format,
) -> Result<(Vec<Task>, String, MarkdownLayout)> {
    let dialect = match format.reading {
        Reading::Original => Dialect::Original,
        Reading::Chosen(choice) => choice.dialect,
        _ => Dialect::by_folder(format),
    };
    let outline = scan::outline(text, start, dialect)?;
    let choice = choice::make(&outline, format.reading)?;
    let mut tasks = match choice.tasks {
        TaskList::Boxes => boxes::read(&outline),
        TaskList::Sections(series) => sections::read(&outline, series)?,
        TaskList::Whole => sections::read_whole(&outline)?,
    };
    if choice.dialect != Dialect::Original {
        references::expand_ranges(&mut tasks)?;
    }
    if choice.dialect == Dialect::SpecKit && choice.tasks == TaskList::Boxes {
        references::drop_remarks(&mut tasks);
        dialect::order_phases(&outline, &mut tasks);
    }
    let roots = tasks.iter().filter(|task| task.within.is_none());
    let mut taken: Vec<_> = roots.map(Task::extent).collect();
    taken.sort_by_key(|extent| extent.start);
    let instructions = without(text, start..text.len(), taken.iter());
    let is_met =
        |item: &ListItem| item.role == HeadingRole::Criteria && item.task.status == Mark::Done;
    let layout = MarkdownLayout {
        choice,
        passed_over: series::passed_over(&outline, &taken),
        doubtful_dash: dialect::has_doubtful_dash(&outline),
        criteria_met: !outline.items.is_empty() && outline.items.iter().all(is_met),
    };
    Ok((tasks, instructions, layout))
}

impl MarkdownLayout {
    /// How the file was read, for a person.
    pub fn describe(&self) -> String {
        let tasks = match self.choice.tasks {
            TaskList::Boxes => "each box is a task",
            TaskList::Sections(_) => "headings are the tasks, and a section's boxes are its steps",
            TaskList::Whole => "the whole file is one task, and its boxes say when it is done",
        };
        let dialect = match self.choice.dialect {
            Dialect::Kiro => "; [-] means in progress, as in Kiro",
            Dialect::SpecKit => "; phases go in order, as in spec-kit",
            Dialect::Original | Dialect::Plain => "",
        };
        format!("{tasks}{dialect}")
    }

    pub fn warnings(&self, tasks: &[Task], jobs: u32) -> Vec<String> {
        let mut warnings = Vec::new();
        if !self.passed_over.is_empty() {
            warnings.push(format!(
                "No agent will be given {} as a task. Add a box to each section that is work",
                text::some_of(&self.passed_over, 30)
            ));
        }
        if self.doubtful_dash {
            warnings.push(
                "Outside a .kiro folder, [-] skips a task. If it means in progress here, \
                 change it to [ ]"
                    .into(),
            );
        }
        if self.criteria_met && tasks.iter().all(Task::unfinished) {
            warnings.push(
                "Every acceptance criterion is ticked, but no section is. \
                 Add (done) to the heading of each that is finished"
                    .into(),
            );
        }
        let open = tasks
            .iter()
            .filter(|task| task.section.is_some() && task.unfinished());
        let has_order = tasks
            .iter()
            .any(|task| task.parallel || !task.after.is_empty());
        if jobs > 1 && !has_order && open.count() > 1 {
            warnings.push(
                "No section names one that it waits for, so --jobs runs them side by side. \
                 If one builds on another, add (after: ID) to its heading"
                    .into(),
            );
        }
        warnings
    }

    pub fn how_to_tick(&self) -> Option<&'static str> {
        matches!(self.choice.tasks, TaskList::Sections(_)).then_some(
            "Each task is a section. To tick one, tick every box in it; if it has none, \
             add \" (done)\" to its heading.",
        )
    }

    pub fn how_to_add(&self) -> Option<&'static str> {
        (self.choice.tasks != TaskList::Boxes).then_some(
            "A new task is a \"- [ ] \" item under a new heading \"# Added\" at the \
             end of the plan.",
        )
    }
}

/// The text of `whole` with these parts, which are in order, cut out.
pub fn without<'a>(
    text: &str,
    whole: Range<usize>,
    parts: impl Iterator<Item = &'a Range<usize>>,
) -> String {
    let pieces = around(whole, parts);
    pieces.into_iter().map(|piece| &text[piece]).collect()
}

/// What is left of `whole` before, between and after these parts, which are in order.
fn around<'a>(
    whole: Range<usize>,
    parts: impl Iterator<Item = &'a Range<usize>>,
) -> Vec<Range<usize>> {
    let mut pieces = Vec::new();
    let mut from = whole.start;
    for part in parts {
        pieces.push(from..part.start.max(from));
        from = part.end.max(from);
    }
    pieces.push(from..whole.end.max(from));
    pieces
}
