//! One pass over the Markdown, for its headings and its boxes.

use std::ops::Range;

use anyhow::Result;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::dialect::{self, Dialect};
use super::numbering::Numbering;
use super::vocabulary::{self, Role};
use super::without;
use crate::error::refuse;
use crate::plan::{Lines, Mark, Place, TASK_LIMIT, Task, title};
use crate::text;

const DEPTH_LIMIT: usize = 32;
const HEADING_LIMIT: usize = 2 * TASK_LIMIT;

pub struct Outline<'a> {
    pub text: &'a str,
    /// Where the text begins, after any byte-order mark.
    pub start: usize,
    pub dialect: Dialect,
    pub headings: Vec<Heading>,
    pub items: Vec<Item>,
    /// The blocks that are inside no other.
    pub blocks: Vec<(Block, Range<usize>)>,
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
    pub role: Role,
    pub numbering: Option<Numbering>,
}

/// A list item with a box.
pub struct Item {
    /// What it is if it is a task. `within` is an index of the items.
    pub task: Task,
    pub heading: Option<usize>,
    pub role: Role,
    pub numbering: Option<Numbering>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Block {
    /// A heading or a rule.
    Divider,
    Code,
    List,
    Prose,
}

impl Item {
    pub fn start(&self) -> usize {
        self.task.place.whole.start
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
        let is_part = self.is_step() || self.role == Role::Criteria;
        (has_id || self.has_notes()) && !is_part
    }
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str, start: usize, dialect: Dialect) -> Result<Self> {
        let mut scan = Scan {
            outline: Self {
                text,
                start,
                dialect,
                headings: Vec::new(),
                items: Vec::new(),
                blocks: Vec::new(),
                inert: Vec::new(),
            },
            lines: Lines::new(text),
            open: Vec::new(),
            label: Role::Other,
            foreign: Vec::new(),
        };
        for (event, range) in Parser::new(&text[start..]).into_offset_iter() {
            scan.take(event, range.start + start..range.end + start)?;
        }
        scan.finish()
    }

    /// The indices of the items that begin in this part of the text.
    pub fn items_in(&self, part: &Range<usize>) -> Range<usize> {
        let before = |at: usize| self.items.partition_point(|item| item.start() < at);
        before(part.start)..before(part.end)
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

struct Scan<'a> {
    outline: Outline<'a>,
    lines: Lines<'a>,
    /// For each list item that is open, the box that it has or is inside of, and what it calls its sub-items.
    open: Vec<(Option<usize>, Role)>,
    /// What the last paragraph calls the list after it.
    label: Role,
    /// The parts of items that are not their own words: sub-items, code, quotes and comments.
    foreign: Vec<(usize, Range<usize>)>,
}

impl<'a> Scan<'a> {
    fn take(&mut self, event: Event, range: Range<usize>) -> Result<()> {
        let text = self.outline.text;
        let inert = self.outline.inert.last();
        if inert.is_some_and(|inert| inert.contains(&range.start)) {
            return Ok(());
        }
        if self.open.is_empty() {
            self.take_block(&event, &range);
        }
        match event {
            Event::InlineHtml(html) if !html.starts_with("<!--") => {}
            Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_) | Tag::HtmlBlock)
            | Event::InlineHtml(_) => {
                self.outline.inert.push(range.clone());
                self.foreign.extend(self.within().map(|item| (item, range)));
            }
            // A task that happens to stand above a rule of dashes is parsed as a heading.
            Event::Start(Tag::Heading { level, .. }) if self.open.is_empty() => {
                if self.outline.headings.len() == HEADING_LIMIT {
                    refuse!(
                        "line {}: the plan has more than {HEADING_LIMIT} headings\nhint: split it into several plans",
                        self.lines.at(range.start)
                    );
                }
                self.take_heading(level as u8, range);
            }
            Event::Start(Tag::Item) => self.take_item(range)?,
            Event::End(TagEnd::Item) => drop(self.open.pop()),
            Event::Text(_) if stray_box(text, range.start) => {
                refuse!(
                    "line {}: this box is not a list item\nhint: write \"- [ ] \" with plain spaces, and indent it like its neighbours",
                    self.lines.at(range.start)
                );
            }
            Event::Text(_)
                if self.outline.dialect != Dialect::Original
                    && coloured_heading(text, range.start) =>
            {
                refuse!(
                    "line {}: a terminal's colour codes hide this heading\nhint: remove them",
                    self.lines.at(range.start)
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn within(&self) -> Option<usize> {
        self.open.last()?.0
    }

    fn first_line(&self, range: Range<usize>) -> &'a str {
        title::first_line(&self.outline.text[range])
    }

    fn take_block(&mut self, event: &Event, range: &Range<usize>) {
        let block = match event {
            Event::Rule | Event::Start(Tag::Heading { .. }) => {
                self.label = Role::Other;
                Block::Divider
            }
            Event::Start(Tag::Paragraph) => {
                let last = self.outline.text[range.clone()].lines().next_back();
                self.label = Role::of(last.unwrap_or_default());
                Block::Prose
            }
            Event::Start(Tag::BlockQuote(_) | Tag::HtmlBlock) => Block::Prose,
            Event::Start(Tag::CodeBlock(_)) => Block::Code,
            Event::Start(Tag::List(_)) => Block::List,
            _ => return,
        };
        self.outline.blocks.push((block, range.clone()));
    }

    fn take_heading(&mut self, level: u8, range: Range<usize>) {
        let line = self.first_line(range.clone());
        let words = heading_words(line);
        let start = range.start + line.len() - line.trim_start_matches(['#', ' ']).len();
        let name = line.trim_matches(['#', ' ']);
        let name = match name.split_once(title::BLOCKED_NOTE) {
            Some((name, _)) if self.outline.dialect != Dialect::Original => name,
            _ => name,
        };
        let name = text::line(name, 200);
        let headings = &mut self.outline.headings;
        let mut parent = headings.len().checked_sub(1);
        while let Some(closed) = parent.filter(|&above| headings[above].level >= level) {
            headings[closed].whole.end = range.start;
            parent = headings[closed].parent;
        }
        let above = parent.map(|above| &headings[above]);
        let numbering = Numbering::of(&name);
        let role = match &numbering {
            Some(numbering) if !numbering.word.is_empty() => Role::Other,
            _ => Role::of(&name),
        };
        let heading = Heading {
            level,
            words: start..start + words.len(),
            body: range.end,
            whole: range.start..self.outline.text.len(),
            parent,
            optional: vocabulary::is_optional(&name) || above.is_some_and(|above| above.optional),
            role: role.below(above.map_or(Role::Other, |above| above.role)),
            numbering,
            name,
        };
        headings.push(heading);
    }

    fn take_item(&mut self, range: Range<usize>) -> Result<()> {
        let text = self.outline.text;
        let within = self.within();
        let label = self.open.last().map_or(self.label, |&(_, label)| label);
        let Some((status, place)) = checkbox(text, &range, self.outline.dialect) else {
            let own = Role::of(self.first_line(range));
            self.open.push((within, own.below(label)));
            return Ok(());
        };
        self.open.push((Some(self.outline.items.len()), label));
        let line = self.lines.at(place.mark.start);
        if self.open.len() > DEPTH_LIMIT {
            refuse!(
                "line {line}: the list is nested more than {DEPTH_LIMIT} deep\nhint: flatten it"
            );
        }
        self.foreign.extend(within.map(|item| (item, range)));
        let heading = self.outline.headings.last();
        let item = Item {
            heading: self.outline.headings.len().checked_sub(1),
            role: label.below(heading.map_or(Role::Other, |heading| heading.role)),
            numbering: Numbering::of(&text[place.mark.end + 1..place.note]),
            task: Task {
                line,
                status,
                optional: heading.is_some_and(|heading| heading.optional),
                heading: heading.map(|heading| heading.name.clone()),
                within,
                place,
                ..Task::default()
            },
        };
        self.outline.items.push(item);
        Ok(())
    }

    /// Reads each item's own words, which are known only once its sub-items are.
    fn finish(mut self) -> Result<Outline<'a>> {
        self.foreign.sort_by_key(|&(item, _)| item);
        let mut rest = &self.foreign[..];
        for (index, Item { task, .. }) in self.outline.items.iter_mut().enumerate() {
            let (own, later) = rest.split_at(rest.partition_point(|&(item, _)| item == index));
            rest = later;
            let after_box = task.place.mark.end + 1..task.place.whole.end;
            let words = without(
                self.outline.text,
                after_box,
                own.iter().map(|(_, part)| part),
            );
            if self.outline.dialect == Dialect::Original {
                title::read(task, &words)?;
            } else {
                dialect::read_words(task, &words)?;
            }
        }
        Ok(self.outline)
    }
}

/// Without the hashes around them. The one in `C#` is none of those.
fn heading_words(line: &str) -> &str {
    let words = line.trim_start_matches(['#', ' ']).trim_end();
    let closed = words.trim_end_matches('#').strip_suffix(' ');
    closed.map_or(words, str::trim_end)
}

/// The box that opens a list item. ralph reads more marks than GitHub does, so the parser's own are of no use.
fn checkbox(text: &str, item: &Range<usize>, dialect: Dialect) -> Option<(Mark, Place)> {
    let after_bullet = text[item.clone()]
        .trim_start()
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .get(1..)?;
    let inside = after_bullet.trim_start().strip_prefix('[')?;
    let (length, _) = inside.char_indices().take(5).find(|&(_, c)| c == ']')?;
    let status = dialect.mark(&inside[..length])?;
    let after = &inside[length + 1..];
    if after.starts_with(['(', ':']) {
        return None;
    }
    let mark = item.end - inside.len();
    let note = mark + length + 1 + title::first_line(after).trim_end().len();
    Some((
        status,
        Place {
            whole: item.clone(),
            mark: mark..mark + length,
            note,
        },
    ))
}

fn coloured_heading(text: &str, at: usize) -> bool {
    let line = &text[at..text.floor_char_boundary(at + 30)];
    let is_first = at == 0 || text[..at].ends_with('\n');
    is_first && line.starts_with('\u{1b}') && text::plain(line).starts_with('#')
}

/// A line of mere text that was surely meant as a task: `-[ ] a`, `• [ ] a`, or one indented too far.
fn stray_box(text: &str, at: usize) -> bool {
    let first = text[..at]
        .trim_end_matches([' ', '\t'])
        .chars()
        .next_back()
        .is_none_or(|c| c == '\n' || c == '\u{feff}');
    first && {
        let line = text::plain(&text[at..text.floor_char_boundary(at + 30)]);
        let line = line.trim_start_matches(['\u{200b}', '\u{feff}', ' ']);
        let numbered = line
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .strip_prefix(['.', ')']);
        let rest = line
            .strip_prefix(['-', '*', '+', '•', '–', '—'])
            .or(numbered);
        rest.is_some_and(|rest| {
            ["[ ]", "[]"]
                .iter()
                .any(|open| rest.trim_start_matches(' ').starts_with(open))
        })
    }
}
