//! Headings that are alike, and the parts of the text that they head.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::headline::Headline;
use super::numbering::{Numbering, NumberingKind};
use super::outline::{Heading, ListItem, Outline};
use super::vocabulary::{self, HeadingRole};
use crate::plan::{Mark, title};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub kind: NumberingKind,
    /// The level of its headings. Those called Task, Step or Phase may also stand higher.
    pub level: u8,
    /// Whether a heading needs a box below it to be one of them.
    pub needs_box: bool,
    /// Whether some only group tasks. If none did at first, none comes to by gaining a task.
    pub has_groups: bool,
}

pub struct SeriesPart<'o> {
    pub heading: &'o Heading,
    pub whole: Range<usize>,
    /// Indices of the outline's items.
    pub items: Range<usize>,
    /// The item that stands for it in a list elsewhere.
    pub entry: Option<usize>,
}

impl Series {
    /// Each series of this kind that the outline has, the deepest first.
    pub fn all(outline: &Outline, kind: NumberingKind) -> Vec<Self> {
        let at = |level| Self {
            kind,
            level,
            needs_box: false,
            has_groups: false,
        };
        let title = outline.title();
        let has_heading = |series: &Self| {
            let mut headings = outline.headings.iter().enumerate();
            headings.any(|(index, it)| {
                Some(index) != title && it.level == series.level && series.has(it)
            })
        };
        let mut all: Vec<_> = (1..=6).rev().map(at).filter(has_heading).collect();
        if matches!(kind, NumberingKind::Number | NumberingKind::Any) {
            for series in &mut all {
                series.needs_box = series
                    .parts(outline)
                    .iter()
                    .any(|part| !part.items.is_empty());
            }
        }
        all
    }

    fn has(self, heading: &Heading) -> bool {
        let is_alike = heading.kind() == Some(self.kind);
        let is_peer = heading.level == self.level && heading.role != HeadingRole::Criteria;
        match self.kind {
            NumberingKind::Task | NumberingKind::Stage => is_alike && heading.level <= self.level,
            NumberingKind::Any => {
                is_peer && !heading.name.is_empty() && !vocabulary::is_background(&heading.name)
            }
            _ => is_peer && is_alike,
        }
    }

    /// In file order. None is inside another: a heading above others of the series only groups
    /// them.
    pub fn parts<'o>(self, outline: &'o Outline) -> Vec<SeriesPart<'o>> {
        let mut parts: Vec<SeriesPart> = Vec::new();
        let file_title = outline.title();
        for (index, heading) in outline.headings.iter().enumerate() {
            let items = outline.items_in(&heading.whole);
            let is_member = self.has(heading) && !(self.needs_box && items.is_empty());
            let is_title = Some(index) == file_title && self.level > 1;
            if is_title || !(is_member || title::is_checkpoint(&heading.name)) {
                continue;
            }
            if let Some(last) = parts.last_mut()
                && last.whole.contains(&heading.whole.start)
            {
                if is_member && self.has(last.heading) {
                    parts.pop();
                } else {
                    last.whole.end = heading.whole.start;
                    last.items = outline.items_in(&last.whole);
                }
            }
            parts.push(SeriesPart {
                heading,
                whole: heading.whole.clone(),
                items,
                entry: None,
            });
        }
        take_in_stray_steps(outline, &mut parts);
        find_entries(outline, &mut parts);
        parts
    }
}

impl SeriesPart<'_> {
    /// Its boxes that are inside no other.
    pub fn roots<'o>(
        &self,
        outline: &'o Outline,
    ) -> impl DoubleEndedIterator<Item = &'o ListItem> + use<'o> {
        outline.items[self.items.clone()]
            .iter()
            .filter(|item| item.is_root())
    }

    /// Whether its boxes must be tasks: each is written as one, or a checkpoint stands before some.
    pub fn is_group(&self, outline: &Outline) -> bool {
        let mut work = self
            .roots(outline)
            .filter(|item| !item.task.checkpoint)
            .peekable();
        let all_tasks = work.peek().is_some() && work.all(ListItem::stands_alone);
        let mut from_checkpoint = self.roots(outline).skip_while(|item| !item.task.checkpoint);
        all_tasks || from_checkpoint.any(|item| !item.task.checkpoint && !item.stands_alone())
    }
}

/// A fence inside a fence lets the headings of a quoted document out, and they seem to end the
/// section. Its later steps show that it goes on.
fn take_in_stray_steps(outline: &Outline, parts: &mut [SeriesPart]) {
    let mut next = outline.text.len();
    for part in parts.iter_mut().rev() {
        let after = &outline.items[outline.items_in(&(part.whole.end..next))];
        let is_later_step = |item: &&ListItem| {
            item.is_step() && item.numbering.as_ref().is_some_and(|it| it.id != "1")
        };
        if part.roots(outline).any(ListItem::is_step)
            && let Some(last) = after.iter().take_while(is_later_step).last()
        {
            let following = outline
                .headings
                .get(last.heading.map_or(0, |index| index + 1));
            part.whole.end = following.map_or(next, |heading| heading.whole.start.min(next));
            part.items = outline.items_in(&part.whole);
        }
        next = part.whole.start;
    }
}

/// Makes a part of each section like "Final verification" too, whose boxes are one job and not one
/// each.
pub fn with_checklists<'o>(
    outline: &'o Outline,
    mut parts: Vec<SeriesPart<'o>>,
) -> Vec<SeriesPart<'o>> {
    let mut checklists: Vec<SeriesPart> = Vec::new();
    for heading in outline
        .headings
        .iter()
        .filter(|it| it.role == HeadingRole::Checks)
    {
        let whole = heading.whole.clone();
        let next = parts.partition_point(|part| part.whole.end <= whole.start);
        let overlaps = parts
            .get(next)
            .is_some_and(|part| part.whole.start < whole.end)
            || checklists
                .last()
                .is_some_and(|last| last.whole.end > whole.start);
        if overlaps {
            continue;
        }
        let items = outline.items_in(&whole);
        if outline.items[items.clone()].iter().any(is_check) {
            checklists.push(SeriesPart {
                heading,
                whole,
                items,
                entry: None,
            });
        }
    }
    // A list of the sections may be called a checklist too.
    let mut entries: Vec<_> = parts.iter().filter_map(|part| part.entry).collect();
    entries.sort_unstable();
    checklists.retain(|checklist| {
        let next = entries.partition_point(|&entry| entry < checklist.items.start);
        entries
            .get(next)
            .is_none_or(|&entry| entry >= checklist.items.end)
    });
    parts.extend(checklists);
    parts.sort_by_key(|part| part.whole.start);
    parts
}

fn is_check(item: &ListItem) -> bool {
    item.role == HeadingRole::Checks && !item.stands_alone() && !item.task.checkpoint
}

/// The indices of the items that are in no part.
pub fn outside(outline: &Outline, parts: &[SeriesPart]) -> Vec<usize> {
    let mut indices = Vec::new();
    let mut from = 0;
    for part in parts {
        indices.extend(from..part.items.start);
        from = part.items.end;
    }
    indices.extend(from..outline.items.len());
    indices
}

/// A roadmap lists its phases with a box each, and then again as headings.
fn find_entries(outline: &Outline, parts: &mut [SeriesPart]) {
    let mut by_number = HashMap::new();
    for (index, part) in parts.iter().enumerate() {
        if let Some(numbering) = &part.heading.numbering {
            by_number
                .entry((&numbering.word, &numbering.id))
                .or_insert(index);
        }
    }
    for index in outside(outline, parts) {
        let item = &outline.items[index];
        let has_sub_items = outline
            .items
            .get(index + 1)
            .is_some_and(|next| next.task.within == Some(index));
        if let Some(numbering) = &item.numbering
            && let Some(&part) = by_number.get(&(&numbering.word, &numbering.id))
            && item.is_root()
            && !has_sub_items
            && stands_for(numbering, parts[part].heading)
        {
            parts[part].entry.get_or_insert(index);
        }
    }
}

/// Whether a box stands for the heading that has its number. "Phase 1 is documented" does not.
pub fn stands_for(entry: &Numbering, heading: &Heading) -> bool {
    let first_word = |title: &str| text::slug(title).split('-').next().map(String::from);
    let is_alike = heading
        .numbering
        .as_ref()
        .is_some_and(|it| first_word(&it.title) == first_word(&entry.title));
    !entry.id.is_empty() && (is_alike || entry.set_off && entry.kind != NumberingKind::Number)
}

/// The unfinished sections that hold no task while their siblings do, unless their names say that
/// they ask for none. `taken` is where the tasks are, in order.
pub fn passed_over(outline: &Outline, taken: &[Range<usize>]) -> Vec<String> {
    let is_worked = |heading: &&Heading| {
        let next = taken.partition_point(|task| task.end <= heading.whole.start);
        taken
            .get(next)
            .is_some_and(|task| task.start < heading.whole.end)
    };
    let may_be_work = |heading: &&Heading| {
        let name = &heading.name;
        let has_text = !outline.text[heading.body..heading.whole.end]
            .trim()
            .is_empty();
        let is_about_work = heading.role.judges()
            || vocabulary::is_background(name)
            || vocabulary::is_aside(name)
            || vocabulary::is_record(name)
            || vocabulary::lists_finished_work(name);
        heading.numbering.is_some() || has_text && !is_about_work
    };
    let (worked, mut idle): (Vec<_>, Vec<_>) = outline.headings.iter().partition(is_worked);
    idle.retain(may_be_work);
    // Those that are numbered are the likeliest to be missed.
    idle.sort_by_key(|heading| heading.numbering.is_none());
    let parents: HashSet<_> = worked.iter().map(|it| (it.parent, it.level)).collect();
    idle.into_iter()
        .filter(|heading| parents.contains(&(heading.parent, heading.level)))
        .filter(|heading| is_open(outline, heading))
        .map(|heading| format!("\"{}\"", text::line(&heading.name, 60)))
        .collect()
}

pub fn is_open(outline: &Outline, heading: &Heading) -> bool {
    !heading.optional && Headline::of(outline, &heading.words).status() == Mark::Open
}
