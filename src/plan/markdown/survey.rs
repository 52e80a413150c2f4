//! Whether one series of headings could be the tasks, going by the boxes in and around it.

use std::collections::{HashMap, HashSet};

use super::TaskList;
use super::numbering::NumberingKind;
use super::outline::{BlockKind, ListItem, Outline};
use super::series::{self, Series, SeriesPart};
use super::vocabulary::{self, HeadingRole};

/// A section with more boxes than this is a list of work, even if one of them says "Commit".
const MOST_STEPS: usize = 12;

pub enum SurveyResult<'o> {
    Tasks,
    NotTasks,
    /// This box has as good a claim.
    Unclear(&'o ListItem),
}

/// How the boxes lie in relation to a series of headings.
/// Sub-items and checkpoints tell nothing, and are left out.
pub struct BoxSurvey<'o> {
    outline: &'o Outline<'o>,
    pub series: Series,
    pub parts: Vec<SeriesPart<'o>>,
    pub inside: Vec<&'o ListItem>,
    /// Without those that only list a part.
    outside: Vec<&'o ListItem>,
}

impl<'o> BoxSurvey<'o> {
    pub fn of(outline: &'o Outline, series: Series) -> Self {
        let parts = series.parts(outline);
        let tells = |item: &&ListItem| item.is_root() && !item.task.checkpoint;
        let inside = parts
            .iter()
            .flat_map(|part| part.roots(outline))
            .filter(tells)
            .collect();
        let entries: HashSet<_> = parts.iter().filter_map(|part| part.entry).collect();
        let outside = series::outside(outline, &parts)
            .into_iter()
            .filter(|index| !entries.contains(index))
            .map(|index| &outline.items[index])
            .filter(tells)
            .collect();
        Self {
            outline,
            series,
            parts,
            inside,
            outside,
        }
    }

    pub fn tasks(&self) -> TaskList {
        TaskList::Sections(Series {
            has_groups: self.parts.iter().any(|part| part.is_group(self.outline)),
            ..self.series
        })
    }

    pub fn verdict(&self) -> SurveyResult<'o> {
        let listed = self.parts.iter().filter(|part| part.entry.is_some());
        if listed.count() * 2 > self.parts.len() {
            return SurveyResult::Tasks;
        }
        if self.parts.is_empty() || self.boxes_stand_alone() {
            return SurveyResult::NotTasks;
        }
        if self.inside.is_empty() {
            return self.verdict_without_boxes();
        }
        let is_named = matches!(
            self.series.kind,
            NumberingKind::Task | NumberingKind::Ticket
        );
        if !is_named && !self.holds_only_criteria() && !self.holds_steps() {
            return SurveyResult::NotTasks;
        }
        // Stories with their criteria, and then a list of the work that they take.
        let work: Vec<_> = self
            .outside
            .iter()
            .filter(|item| self.is_listed_as_work(item))
            .collect();
        if self.holds_only_criteria() && work.len() >= self.parts.len() {
            return SurveyResult::Unclear(work[0]);
        }
        SurveyResult::Tasks
    }

    fn verdict_without_boxes(&self) -> SurveyResult<'o> {
        let is_listed_step = |part: &SeriesPart| {
            let above = self.outline.lineage(part.heading.parent).next();
            above.is_some_and(|heading| vocabulary::lists_steps(&heading.name))
        };
        let enough = match self.series.kind {
            NumberingKind::Task => true,
            NumberingKind::Stage => self.parts.len() > 1 || self.outline.items.is_empty(),
            NumberingKind::Number => self.parts.len() > 1 && self.parts.iter().all(is_listed_step),
            _ => false,
        };
        let others: Vec<_> = self
            .outside
            .iter()
            .filter(|item| !item.role.judges())
            .collect();
        let is_record = |part: &SeriesPart| {
            let mut above = self.outline.lineage(part.heading.parent);
            above.any(|heading| heading.level > 1 && vocabulary::is_record(&heading.name))
        };
        if !enough
            || self.parts.iter().all(is_record)
            || others.iter().any(|item| self.is_listed_as_work(item))
        {
            return SurveyResult::NotTasks;
        }
        let are_few = self.series.kind == NumberingKind::Task && others.len() <= self.parts.len();
        match others.first() {
            Some(item) if !are_few => SurveyResult::Unclear(item),
            _ => SurveyResult::Tasks,
        }
    }

    /// Whether at least half of the boxes have ids or notes.
    fn boxes_stand_alone(&self) -> bool {
        let boxes = self.inside.iter().chain(&self.outside);
        let work = boxes.filter(|item| item.role != HeadingRole::Criteria);
        let (alone, plain): (Vec<&&ListItem>, Vec<_>) = work.partition(|item| item.stands_alone());
        !alone.is_empty() && alone.len() >= plain.len()
    }

    /// Whether it is numbered, or stands under "Tasks", in a phase or a milestone, or right below
    /// the title.
    fn is_listed_as_work(&self, item: &ListItem) -> bool {
        let above = self.outline.lineage(item.heading);
        let above: Vec<_> = above.filter(|heading| heading.level > 1).collect();
        let is_on_top = above.is_empty();
        let in_group = above.iter().any(|heading| {
            matches!(
                heading.kind(),
                Some(NumberingKind::Stage | NumberingKind::Group)
            )
        });
        let is_numbered = item.numbering.is_some() && !item.is_step();
        !item.role.judges()
            && (is_numbered || item.role == HeadingRole::Work || is_on_top || in_group)
    }

    fn with_boxes(&self) -> Vec<&SeriesPart<'o>> {
        self.parts
            .iter()
            .filter(|part| !part.items.is_empty())
            .collect()
    }

    fn holds_only_criteria(&self) -> bool {
        let is_named = matches!(
            self.series.kind,
            NumberingKind::Task | NumberingKind::Ticket | NumberingKind::Stage
        );
        let judges = |item: &&ListItem| {
            item.role == HeadingRole::Criteria || is_named && item.role == HeadingRole::Checks
        };
        let count = if is_named {
            self.parts.len()
        } else {
            self.with_boxes().len()
        };
        count > 1 && self.inside.iter().all(judges)
    }

    /// Whether most sections go through a routine of the same shape.
    fn holds_steps(&self) -> bool {
        let parts = self.with_boxes();
        let most = |holds: &dyn Fn(&SeriesPart) -> bool| {
            let count = parts.iter().filter(|part| holds(part)).count();
            count > 1 && count * 2 > parts.len()
        };
        let is_mere_step = |item: &ListItem| vocabulary::is_mere_step(&item.task.title);
        let is_short = |part: &SeriesPart| part.roots(self.outline).count() <= MOST_STEPS;
        if most(&|part| is_short(part) && part.roots(self.outline).any(is_mere_step)) {
            return true;
        }
        let counts_anew = || most(&|part| self.counts_from_one(part));
        let has_code = || most(&|part| self.has_code_between_boxes(part));
        match self.series.kind {
            NumberingKind::Word => {
                counts_anew()
                    || has_code()
                    || self.repeats_a_box(parts.len())
                    || self.repeats_a_label(&parts)
            }
            NumberingKind::Stage | NumberingKind::Group => counts_anew() && has_code(),
            _ => counts_anew(),
        }
    }

    /// Whether its first box is `Step 1`, in whatever language.
    fn counts_from_one(&self, part: &SeriesPart) -> bool {
        let first = part.roots(self.outline).next();
        first.is_some_and(|item| {
            let numbering = item.numbering.as_ref();
            numbering
                .is_some_and(|it| it.id == "1" && (it.is_step() || it.kind == NumberingKind::Word))
        })
    }

    fn has_code_between_boxes(&self, part: &SeriesPart) -> bool {
        let items = &self.outline.items[part.items.clone()];
        let between = items[0].start()..items[items.len() - 1].start();
        let mut blocks = self.outline.blocks_in(between);
        blocks.any(|block| block.kind == BlockKind::Code)
    }

    /// Whether each section describes its work, and then has boxes under the same label, as stories
    /// have criteria.
    fn repeats_a_label(&self, parts: &[&SeriesPart]) -> bool {
        let outline = self.outline;
        let label = |part: &&SeriesPart| {
            let first = part
                .roots(outline)
                .next()
                .filter(|item| item.role != HeadingRole::Work)?;
            let above = outline.text[part.heading.body..first.start()].trim();
            let (_description, label) = above.rsplit_once('\n')?;
            label
                .trim_end_matches('*')
                .ends_with([':', '：'])
                .then_some(label)
        };
        let labels: HashSet<_> = parts.iter().map(label).collect();
        parts.len() > 1 && labels.len() == 1 && !labels.contains(&None)
    }

    fn repeats_a_box(&self, sections: usize) -> bool {
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for item in &self.inside {
            *uses.entry(&item.task.title).or_default() += 1;
        }
        sections > 1 && uses.into_values().any(|count| count >= sections)
    }
}
