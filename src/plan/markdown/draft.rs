//! One section, made into a task: its heading, its steps and its prose.

use std::ops::Range;

use anyhow::Result;

use super::headline::Headline;
use super::marks::{ProgressSign, Section, Style, edited};
use super::numbering::Numbering;
use super::outline::{BlockKind, ListItem, Outline};
use super::series::SeriesPart;
use super::vocabulary::{self};
use super::{around, dialect};
use crate::plan::{Mark, Task, TaskPlace, notes, title};
use crate::text;
use crate::text::is_among;

/// The keys, as slugs, of a line that names what a section waits for.
const DEPENDENCY_KEYS: &str = "depends-on dependencies depends blocked-by requires after";

pub struct TaskOutline<'o> {
    outline: &'o Outline<'o>,
    part: &'o SeriesPart<'o>,
    task: Task,
    headline: Headline,
    /// What makes its own text out of the text below its heading.
    edits: Vec<(Range<usize>, &'static str)>,
}

impl<'o> TaskOutline<'o> {
    pub fn new(outline: &'o Outline, part: &'o SeriesPart, line: usize) -> Result<Self> {
        let heading = part.heading;
        let headline = Headline::of(outline, &heading.words);
        let above = outline.lineage(heading.parent).next();
        let mut task = Task {
            line,
            optional: heading.optional,
            heading: above.map(|above| above.name.clone()),
            ..Task::default()
        };
        dialect::read_words(&mut task, &headline.words)?;
        if task.id.is_empty()
            && let Some(numbering) = Numbering::of(&task.title)
        {
            task.id = numbering.id;
            if !numbering.title.is_empty() {
                task.checkpoint = title::is_checkpoint(&numbering.title);
                task.title = numbering.title;
            }
        }
        Ok(Self {
            outline,
            part,
            task,
            headline,
            edits: Vec::new(),
        })
    }

    /// Leaves out an item that is a task itself.
    pub fn leave_out(&mut self, item: &ListItem) {
        self.edits.push((item.task.place.whole.clone(), ""));
    }

    pub fn take_step(&mut self, item: &ListItem) {
        let step = &item.task;
        let mark = &step.place.mark;
        let is_waived = step.status == Mark::Skipped || step.optional && !self.task.optional;
        let status = if is_waived {
            Mark::Skipped
        } else {
            step.status
        };
        // To waive a step is to ask for less, so that shows in the text.
        let inside = if is_waived { "-" } else { " " };
        self.edits.push((mark.clone(), inside));
        let sign = ProgressSign::new(mark.clone(), status, Style::Step(step.title.clone()));
        self.headline.signs.push(sign);
        self.take_reason(step.blocked_reason.as_deref());
    }

    fn take_reason(&mut self, reason: Option<&str>) {
        if self.task.blocked_reason.is_none() {
            self.task.blocked_reason = reason.map(String::from);
        }
    }

    /// Takes the mark and the notes of the item that stands for the section in a list.
    pub fn take_entry(&mut self, entry: &Task) {
        let sign = ProgressSign::new(entry.place.mark.clone(), entry.status, Style::Box);
        self.headline.signs.push(sign);
        self.take_reason(entry.blocked_reason.as_deref());
        let task = &mut self.task;
        task.verify.extend_from_slice(&entry.verify);
        task.after.extend_from_slice(&entry.after);
        task.model = task.model.take().or_else(|| entry.model.clone());
        task.with = task.with.take().or_else(|| entry.with.clone());
        task.parallel |= entry.parallel;
        task.optional |= entry.optional;
        task.checkpoint |= entry.checkpoint;
    }

    /// Reads the notes and the status outside the boxes and the code.
    /// Gives what is said of its dependencies.
    pub fn take_prose(&mut self) -> Result<Vec<String>> {
        let mut prose = String::new();
        let mut needs = Vec::new();
        for piece in self.prose() {
            let mut start = piece.start;
            for line in self.outline.text[piece].split_inclusive('\n') {
                if let Some((key, value)) = field(line) {
                    if key == "status" && line.contains("Status") {
                        let at = start + line.trim_end().len() - value.len();
                        self.take_status(at, value);
                    } else if key == "blocked" && line.contains(title::BLOCKED) {
                        self.take_block(value);
                    } else if is_among(&key, DEPENDENCY_KEYS) {
                        needs.push(value.into());
                    }
                }
                start += line.len();
                prose.push_str(line);
            }
        }
        // In prose, "(depends on the platform)" is no note.
        let mut pieces = prose.split("(depends on ");
        let mut words = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            needs.extend(piece.split(')').next().map(String::from));
            words.push_str(piece);
        }
        notes::take(&mut self.task, &words)?;
        Ok(needs)
    }

    fn take_block(&mut self, reason: &str) {
        self.take_reason(Some(&text::line(reason, 300)));
        if self.task.status == Mark::Open {
            self.task.status = Mark::Blocked;
        }
    }

    /// The parts of its body that are neither boxes nor code, quotes or comments.
    fn prose(&self) -> Vec<Range<usize>> {
        let outline = self.outline;
        let body = self.body();
        let before = |at| outline.inert.partition_point(|inert| inert.start < at);
        let items = self.part.roots(outline).map(|item| &item.task.place.whole);
        let mut gaps: Vec<_> = items
            .chain(&outline.inert[before(body.start)..before(body.end)])
            .collect();
        gaps.sort_by_key(|gap| gap.start);
        around(body, gaps.into_iter())
    }

    fn body(&self) -> Range<usize> {
        let end = self.part.whole.end;
        self.part.heading.body.min(end)..end
    }

    /// Only the first such line is the section's own, and only above any heading inside it.
    fn take_status(&mut self, at: usize, value: &str) {
        let headings = &self.outline.headings;
        let inner =
            headings.partition_point(|heading| heading.whole.start < self.part.heading.body);
        if headings
            .get(inner)
            .is_some_and(|heading| heading.whole.start < at)
        {
            return;
        }
        let signs = &mut self.headline.signs;
        if signs.iter().any(|sign| sign.style == Style::Status) {
            return;
        }
        let value = first_field(value);
        let status = match value {
            "✅" => Some(Mark::Done),
            words => vocabulary::status(words),
        };
        if let Some(status) = status {
            let range = at..at + value.len();
            signs.push(ProgressSign::new(range.clone(), status, Style::Status));
            self.edits.push((range, ""));
        }
    }

    /// From `own_end` on, its boxes are tasks apart from it.
    pub fn finish(self, own_end: usize) -> Task {
        let outline = self.outline;
        let end = self.end(own_end);
        let body = edited(outline.text, self.body(), self.edits);
        let mut own_text = self.headline.words;
        for line in body.lines() {
            own_text.push('\n');
            own_text.push_str(line.trim_end());
        }
        own_text.truncate(own_text.trim_end().len());
        let section = Section {
            signs: self.headline.signs,
            own_text,
        };
        let mut task = self.task;
        task.status = match section.status() {
            Mark::Open => task.status,
            Mark::Blocked if task.status == Mark::Skipped => Mark::Skipped,
            status => status,
        };
        if task.status != Mark::Blocked {
            task.blocked_reason = None;
        }
        task.place = TaskPlace {
            whole: self.part.whole.start..end,
            mark: self.headline.end..self.headline.end,
            note: self.part.heading.words.end,
        };
        task.section = Some(Box::new(section));
        task
    }

    /// The tasks at its end are cut off, unless more of its prose comes after them.
    fn end(&self, own_end: usize) -> usize {
        let mut later = self.outline.blocks_in(own_end..self.part.whole.end);
        if later.any(|block| matches!(block.kind, BlockKind::Prose | BlockKind::Code)) {
            return self.part.whole.end;
        }
        own_end
    }
}

/// A tick replaces a status, and must leave the other fields and the notes on its line alone.
fn first_field(value: &str) -> &str {
    let mut signs = value.match_indices(['|', '·', '(']);
    let next = signs.find(|&(at, sign)| sign != "(" || notes::key(&value[at + 1..]).is_some());
    let end = next.map_or(value.len(), |(at, _)| at);
    value[..end].trim_end()
}

/// The key, as a slug, and the value of a line like `**Depends on:** Task 1`.
fn field(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.trim_end().split_once(':')?;
    if key.len() > 24 || key.contains(['(', '`']) {
        return None;
    }
    let value = value.strip_prefix("**").unwrap_or(value);
    Some((text::slug(key), value.trim_start()))
}
