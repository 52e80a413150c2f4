//! Readings that would lose or invent work in silence. They are refused, at a loop's start only.

use std::collections::HashSet;

use anyhow::Result;

use super::TaskList;
use super::numbering::{Numbering, NumberingKind};
use super::outline::{Heading, ListItem, Outline};
use super::series::{SeriesPart, is_open};
use super::vocabulary;
use crate::error::refuse;
use crate::plan::LineCounter;
use crate::text;

pub fn refuse(outline: &Outline, tasks: TaskList) -> Result<()> {
    match tasks {
        TaskList::Sections(series) => {
            let parts = series.parts(outline);
            refuse_swallowed(outline, &parts)?;
            refuse_other_names(outline, &parts)?;
            refuse_finished_work(outline, &parts)
        }
        TaskList::Boxes => refuse_criteria(outline),
        TaskList::Whole => Ok(()),
    }
}

/// Its line and its name, to begin a sentence.
fn place(outline: &Outline, heading: &Heading) -> String {
    let line = LineCounter::new(outline.text).at(heading.whole.start);
    format!("line {line}: \"{}\"", text::line(&heading.name, 60))
}

/// A fence inside a fence of the same length turns the text after it into code.
fn refuse_swallowed(outline: &Outline, parts: &[SeriesPart]) -> Result<()> {
    let numberings = || parts.iter().filter_map(|it| it.heading.numbering.as_ref());
    let words: HashSet<_> = numberings().map(|it| &it.word).collect();
    let ids: HashSet<_> = numberings().map(|it| &it.id).collect();
    let is_lost_task = |line: &&str| {
        let numbering = line.strip_prefix("##").and_then(Numbering::of);
        numbering.is_some_and(|it| {
            !it.word.is_empty() && words.contains(&it.word) && !ids.contains(&it.id)
        })
    };
    let opens_a_fence = |line: &str| {
        let language = line.strip_prefix("```");
        language.is_some_and(|it| it.starts_with(char::is_alphabetic))
    };
    for code in &outline.inert {
        let text = &outline.text[code.clone()];
        let is_stray = text.lines().next().is_some_and(|it| it.trim_end() == "```");
        if is_stray
            && text.lines().any(opens_a_fence)
            && let Some(heading) = text.lines().find(is_lost_task)
        {
            refuse!(
                format!(
                    "line {}: this fence puts the heading \"{}\" inside code",
                    LineCounter::new(outline.text).at(code.start),
                    text::line(heading.trim_start_matches(['#', ' ']), 60)
                ),
                hint = "above it, give the fence that holds another fence four backticks"
            );
        }
    }
    Ok(())
}

/// "Wave 1" between "Phase 0" and "Phase 3" is surely work too.
fn refuse_other_names(outline: &Outline, parts: &[SeriesPart]) -> Result<()> {
    let starts: HashSet<_> = parts.iter().map(|part| part.whole.start).collect();
    let places: HashSet<_> = parts
        .iter()
        .map(|part| (part.heading.parent, part.heading.level))
        .collect();
    let holds_a_part = |heading: &Heading| {
        let next = parts.partition_point(|part| part.whole.end <= heading.whole.start);
        parts
            .get(next)
            .is_some_and(|it| it.whole.start < heading.whole.end)
    };
    let is_left_out = |heading: &&Heading| {
        let is_counted = heading
            .numbering
            .as_ref()
            .is_some_and(|it| !it.word.is_empty());
        is_counted
            && places.contains(&(heading.parent, heading.level))
            && !starts.contains(&heading.whole.start)
            && !holds_a_part(heading)
            && outline.items_in(&heading.whole).is_empty()
            && is_open(outline, heading)
    };
    let between = parts.first().zip(parts.last());
    let between = between.map_or(0..0, |(first, last)| first.whole.start..last.whole.start);
    let headings = outline.headings.iter();
    let mut headings = headings.filter(|it| between.contains(&it.whole.start));
    if let Some(heading) = headings.find(is_left_out) {
        refuse!(
            format!(
                "{} stands among the tasks, but is named in another way",
                place(outline, heading)
            ),
            hint = "name it as they are, or add (skipped) to its heading"
        );
    }
    Ok(())
}

/// "Phase 1" below "Completed work" is a record, unless it was put there by mistake.
fn refuse_finished_work(outline: &Outline, parts: &[SeriesPart]) -> Result<()> {
    let says_done =
        |heading: &Heading| heading.level > 1 && vocabulary::lists_finished_work(&heading.name);
    for SeriesPart { heading, items, .. } in parts {
        if items.is_empty()
            && is_open(outline, heading)
            && let Some(above) = outline.lineage(heading.parent).find(|it| says_done(it))
        {
            refuse!(
                format!(
                    "{} is not marked as done, but stands below \"{}\"",
                    place(outline, heading),
                    text::line(&above.name, 60)
                ),
                hint = "add (done) to its heading, or move it"
            );
        }
    }
    Ok(())
}

/// The work is in phases without boxes, and the only boxes say when it has succeeded.
fn refuse_criteria(outline: &Outline) -> Result<()> {
    let is_criterion = |item: &ListItem| {
        let mut above = outline.lineage(item.heading);
        !item.stands_alone() && above.any(|it| vocabulary::begins_as_criteria(&it.name))
    };
    let is_bare_work = |heading: &&Heading| {
        matches!(
            heading.kind(),
            Some(NumberingKind::Task | NumberingKind::Stage)
        ) && outline.items_in(&heading.whole).is_empty()
    };
    if !outline.items.is_empty()
        && outline.items.iter().all(is_criterion)
        && let Some(heading) = outline.headings.iter().find(is_bare_work)
    {
        refuse!(
            format!(
                "{} has no box, and the only boxes are criteria of success",
                place(outline, heading)
            ),
            hint = "give each piece of work a box, or take the criteria with --plan-tasks boxes"
        );
    }
    Ok(())
}
