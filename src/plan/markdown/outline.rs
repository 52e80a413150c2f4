//! The headings, the boxes and the blocks of a Markdown file, before any of them is called a task.

use std::ops::Range;

use super::dialect::Dialect;
use super::numbering::{Numbering, NumberingKind};
use super::vocabulary::HeadingRole;
use crate::plan::Task;

pub struct Outline<'a> {
    pub text: &'a str,
    /// Where the text begins, after any byte-order mark.
    pub start: usize,
    pub dialect: Dialect,
    pub headings: Vec<Heading>,
    pub items: Vec<ListItem>,
    /// The blocks that are inside no other.
    pub blocks: Vec<OutlineBlock>,
    /// Code, quotes and comments.
    pub inert: Vec<Range<usize>>,
}

pub struct Heading {
    pub level: u8,
    pub name: String,
    /// Its words, without the hashes.
    pub words: Range<usize>,
    /// Where the text below it begins.
    pub body: usize,
    /// The heading and all that is below it.
    pub whole: Range<usize>,
    pub parent: Option<usize>,
    pub optional: bool,
    pub role: HeadingRole,
    pub numbering: Option<Numbering>,
}

/// A list item with a box.
pub struct ListItem {
    /// What it is if it is a task. `within` is an index of the items.
    pub task: Task,
    pub heading: Option<usize>,
    pub role: HeadingRole,
    pub numbering: Option<Numbering>,
}

pub struct OutlineBlock {
    pub kind: BlockKind,
    pub range: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BlockKind {
    /// A heading or a rule.
    Divider,
    Code,
    List,
    Prose,
}

impl Heading {
    /// What its number makes it, if it has one.
    pub fn kind(&self) -> Option<NumberingKind> {
        Some(self.numbering.as_ref()?.kind)
    }
}

impl ListItem {
    pub fn start(&self) -> usize {
        self.task.place.whole.start
    }

    /// Whether it is inside no other box.
    pub fn is_root(&self) -> bool {
        self.task.within.is_none()
    }

    pub fn has_notes(&self) -> bool {
        let task = &self.task;
        !task.verify.is_empty()
            || !task.after.is_empty()
            || task.model.is_some()
            || task.with.is_some()
            || task.parallel
    }

    /// Whether it is called `Step 2`, in any language.
    pub fn is_step(&self) -> bool {
        self.numbering.as_ref().is_some_and(Numbering::is_step)
    }

    /// Whether its author wrote it as a task, wherever it stands.
    pub fn stands_alone(&self) -> bool {
        let has_id = self.numbering.as_ref().is_some_and(Numbering::is_id);
        let is_part = self.is_step() || self.role == HeadingRole::Criteria;
        (has_id || self.has_notes()) && !is_part
    }
}

impl Outline<'_> {
    /// The indices of the items that begin in this part of the text.
    pub fn items_in(&self, part: &Range<usize>) -> Range<usize> {
        let before = |at: usize| self.items.partition_point(|item| item.start() < at);
        before(part.start)..before(part.end)
    }

    /// The blocks that begin at or after this offset.
    pub fn blocks_from(&self, at: usize) -> &[OutlineBlock] {
        let before = self.blocks.partition_point(|block| block.range.start < at);
        &self.blocks[before..]
    }

    /// The blocks that begin in this part of the text.
    pub fn blocks_in(&self, part: Range<usize>) -> impl Iterator<Item = &OutlineBlock> {
        let later = self.blocks_from(part.start).iter();
        later.take_while(move |block| block.range.start < part.end)
    }

    /// A heading and those above it, from the inside out.
    pub fn lineage(&self, heading: Option<usize>) -> impl Iterator<Item = &Heading> {
        std::iter::successors(heading, |&index| self.headings[index].parent)
            .map(|index| &self.headings[index])
    }

    /// The heading that names the file, which is no part of a series even if it has a number.
    pub fn title(&self) -> Option<usize> {
        let mut top = (0..self.headings.len()).filter(|&index| self.headings[index].level == 1);
        let first = top.next()?;
        top.next().is_none().then_some(first)
    }
}
