//! Whether the boxes of a plan are its tasks, or its headings are.

use anyhow::Result;

use super::dialect::{self, Dialect};
use super::numbering::Kind;
use super::outline::{Item, Outline};
use super::series::Series;
use super::survey::{Survey, Verdict};
use super::vocabulary::Role;
use super::{Choice, Tasks};
use crate::error::refuse;
use crate::plan::{Lines, Reading};
use crate::text;

/// From the headings most likely to be tasks to the least.
const KINDS: [Kind; 7] = [
    Kind::Task,
    Kind::Ticket,
    Kind::Stage,
    Kind::Word,
    Kind::Number,
    Kind::Group,
    Kind::Any,
];

pub fn make(outline: &Outline, asked: Reading) -> Result<Choice> {
    let tasks = match asked {
        Reading::Chosen(choice) => return Ok(choice),
        Reading::Original | Reading::Boxes => Tasks::Boxes,
        Reading::Undecided => by_structure(outline)?,
        Reading::Headings => likeliest_headings(outline)?,
    };
    let is_spec_kit =
        outline.dialect == Dialect::Plain && tasks == Tasks::Boxes && dialect::is_spec_kit(outline);
    let dialect = if is_spec_kit {
        Dialect::SpecKit
    } else {
        outline.dialect
    };
    Ok(Choice { tasks, dialect })
}

fn surveys<'o>(outline: &'o Outline) -> impl Iterator<Item = Survey<'o>> {
    let all = KINDS
        .into_iter()
        .flat_map(|kind| Series::all(outline, kind));
    all.map(|series| Survey::of(outline, series))
}

fn by_structure(outline: &Outline) -> Result<Tasks> {
    for survey in surveys(outline) {
        match survey.verdict() {
            Verdict::Tasks => return Ok(survey.tasks()),
            Verdict::NotTasks => {}
            Verdict::Unclear(item) => {
                let heading = survey.parts[0].heading;
                refuse!(
                    "line {}: the tasks could be headings like \"{}\", \
                     or boxes like the one on line {}\n\
                     hint: say which with --plan-tasks headings or --plan-tasks boxes",
                    Lines::new(outline.text).at(heading.whole.start),
                    text::line(&heading.name, 60),
                    item.task.line
                );
            }
        }
    }
    if outline.items.is_empty() && outline.headings.len() > 1 {
        refuse!(
            "line 1 to the end holds no task\n\
             hint: write tasks as \"- [ ] Do this\", outside code, comments and \
             quotes. If each section is a task, add --plan-tasks headings"
        );
    }
    if is_one_task(outline) {
        return Ok(Tasks::Whole);
    }
    Ok(Tasks::Boxes)
}

fn is_one_task(outline: &Outline) -> bool {
    let is_criterion =
        |item: &Item| item.role == Role::Criteria && !item.has_notes() && !item.task.checkpoint;
    !outline.items.is_empty() && outline.items.iter().all(is_criterion)
}

/// For a person who has said that the headings are the tasks.
fn likeliest_headings(outline: &Outline) -> Result<Tasks> {
    let mut surveys: Vec<_> = surveys(outline)
        .filter(|survey| !survey.parts.is_empty())
        .collect();
    // Without a number to go by, the headings below a section's own are its parts.
    surveys.sort_by_key(|survey| (survey.series.kind == Kind::Any).then_some(survey.series.level));
    // The best has none of these flaws, and the first weighs most.
    let best = surveys.iter().min_by_key(|survey| {
        let is_named = matches!(survey.series.kind, Kind::Task | Kind::Stage);
        let is_unlikely = matches!(survey.verdict(), Verdict::NotTasks);
        let is_single = survey.parts.len() < 2;
        let is_bare = survey.inside.is_empty() && !is_named;
        (is_unlikely, is_single, is_bare)
    });
    match best {
        Some(survey) => Ok(survey.tasks()),
        None if is_one_task(outline) => Ok(Tasks::Whole),
        None => refuse!(
            "line 1 to the end holds no heading that could be a task\n\
             hint: leave out --plan-tasks headings"
        ),
    }
}
