//! Whether the boxes of a plan are its tasks, or its headings are.

use anyhow::Result;

use super::dialect::{self, Dialect};
use super::numbering::NumberingKind;
use super::outline::{ListItem, Outline};
use super::series::Series;
use super::survey::{BoxSurvey, SurveyResult};
use super::vocabulary::HeadingRole;
use super::{Interpretation, TaskList, guesses};
use crate::error::refuse;
use crate::plan::{LineCounter, Reading};
use crate::text;

/// From the headings most likely to be tasks to the least.
const KINDS: [NumberingKind; 7] = [
    NumberingKind::Task,
    NumberingKind::Ticket,
    NumberingKind::Stage,
    NumberingKind::Word,
    NumberingKind::Number,
    NumberingKind::Group,
    NumberingKind::Any,
];

pub fn make(outline: &Outline, asked: Reading) -> Result<Interpretation> {
    let tasks = match asked {
        Reading::Chosen(choice) => return Ok(choice),
        Reading::Original | Reading::Boxes => TaskList::Boxes,
        Reading::Undecided => {
            let tasks = by_structure(outline)?;
            guesses::refuse(outline, tasks)?;
            tasks
        }
        Reading::Headings => likeliest_headings(outline)?,
    };
    let is_spec_kit = outline.dialect == Dialect::Plain
        && tasks == TaskList::Boxes
        && dialect::is_spec_kit(outline);
    let dialect = if is_spec_kit {
        Dialect::SpecKit
    } else {
        outline.dialect
    };
    Ok(Interpretation { tasks, dialect })
}

fn surveys<'o>(outline: &'o Outline) -> impl Iterator<Item = BoxSurvey<'o>> {
    let all = KINDS
        .into_iter()
        .flat_map(|kind| Series::all(outline, kind));
    all.map(|series| BoxSurvey::of(outline, series))
}

fn by_structure(outline: &Outline) -> Result<TaskList> {
    for survey in surveys(outline) {
        match survey.verdict() {
            SurveyResult::Tasks => return Ok(survey.tasks()),
            SurveyResult::NotTasks => {}
            SurveyResult::Unclear(item) => {
                let heading = survey.parts[0].heading;
                refuse!(
                    format!(
                        "line {}: the tasks could be headings like \"{}\", \
                     or boxes like the one on line {}",
                        LineCounter::new(outline.text).at(heading.whole.start),
                        text::line(&heading.name, 60),
                        item.task.line
                    ),
                    hint = "say which with --plan-tasks headings or --plan-tasks boxes"
                );
            }
        }
    }
    if outline.items.is_empty() && outline.headings.len() > 1 {
        refuse!(
            "line 1 to the end holds no task",
            hint = "write tasks as \"- [ ] Do this\", outside code, comments and \
             quotes. If each section is a task, add --plan-tasks headings"
        );
    }
    if is_one_task(outline) {
        return Ok(TaskList::Whole);
    }
    Ok(TaskList::Boxes)
}

fn is_one_task(outline: &Outline) -> bool {
    let is_criterion = |item: &ListItem| {
        item.role == HeadingRole::Criteria && !item.has_notes() && !item.task.checkpoint
    };
    !outline.items.is_empty() && outline.items.iter().all(is_criterion)
}

/// For a person who has said that the headings are the tasks.
fn likeliest_headings(outline: &Outline) -> Result<TaskList> {
    let mut surveys: Vec<_> = surveys(outline)
        .filter(|survey| !survey.parts.is_empty())
        .collect();
    // Without a number to go by, the headings below a section's own are its parts.
    surveys.sort_by_key(|survey| {
        (survey.series.kind == NumberingKind::Any).then_some(survey.series.level)
    });
    // The best has none of these flaws, and the first weighs most.
    let best = surveys.iter().min_by_key(|survey| {
        let is_named = matches!(
            survey.series.kind,
            NumberingKind::Task | NumberingKind::Stage
        );
        let is_unlikely = matches!(survey.verdict(), SurveyResult::NotTasks);
        let is_single = survey.parts.len() < 2;
        let is_bare = survey.inside.is_empty() && !is_named;
        (is_unlikely, is_single, is_bare)
    });
    match best {
        Some(survey) => Ok(survey.tasks()),
        None if is_one_task(outline) => Ok(TaskList::Whole),
        None => refuse!(
            "line 1 to the end holds no heading that could be a task",
            hint = "leave out --plan-tasks headings"
        ),
    }
}
