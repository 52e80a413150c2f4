//! One pass over the Markdown, for its outline.

use std::ops::Range;

use anyhow::Result;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::dialect::{self, Dialect};
use super::marks::without_own_marks;
use super::numbering::Numbering;
use super::outline::{BlockKind, Heading, ListItem, Outline, OutlineBlock};
use super::vocabulary::{self, HeadingRole};
use super::without;
use crate::error::refuse;
use crate::plan::{LineCounter, Mark, TASK_LIMIT, Task, TaskPlace, title};
use crate::text;

const DEPTH_LIMIT: usize = 32;
const HEADING_LIMIT: usize = 2 * TASK_LIMIT;

pub fn outline(text: &str, start: usize, dialect: Dialect) -> Result<Outline<'_>> {
    let mut scan = Scan {
        outline: Outline {
            text,
            start,
            dialect,
            headings: Vec::new(),
            items: Vec::new(),
            blocks: Vec::new(),
            inert: Vec::new(),
        },
        lines: LineCounter::new(text),
        open: Vec::new(),
        label: HeadingRole::Other,
        foreign: Vec::new(),
    };
    for (event, range) in Parser::new(&text[start..]).into_offset_iter() {
        scan.take(event, range.start + start..range.end + start)?;
    }
    scan.finish()
}

struct Scan<'a> {
    outline: Outline<'a>,
    lines: LineCounter<'a>,
    /// The list items that have begun and not ended, from the outside in.
    open: Vec<OpenItem>,
    /// What the last paragraph calls the list after it.
    label: HeadingRole,
    /// For each item, the parts that are not its own words: sub-items, code, quotes and comments.
    foreign: Vec<Vec<Range<usize>>>,
}

struct OpenItem {
    /// The index of the box that it has, or is inside of.
    item: Option<usize>,
    /// What it calls its sub-items.
    label: HeadingRole,
}

impl<'a> Scan<'a> {
    fn take(&mut self, event: Event, range: Range<usize>) -> Result<()> {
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
                self.set_apart(range);
            }
            // A task that happens to stand above a rule of dashes is parsed as a heading.
            Event::Start(Tag::Heading { level, .. }) if self.open.is_empty() => {
                if self.outline.headings.len() == HEADING_LIMIT {
                    refuse!(
                        format!(
                            "line {}: the plan has more than {HEADING_LIMIT} headings",
                            self.lines.at(range.start)
                        ),
                        hint = "split it into several plans"
                    );
                }
                self.take_heading(level as u8, range);
            }
            Event::Start(Tag::Item) => self.take_item(range)?,
            Event::End(TagEnd::Item) => drop(self.open.pop()),
            Event::Text(_) => self.refuse_hidden_work(range.start)?,
            _ => {}
        }
        Ok(())
    }

    /// Mere text that was meant as a task would otherwise be left undone in silence.
    fn refuse_hidden_work(&mut self, at: usize) -> Result<()> {
        let text = self.outline.text;
        if is_stray_box(text, at) {
            refuse!(
                format!("line {}: this box is not a list item", self.lines.at(at)),
                hint = "write \"- [ ] \" with plain spaces, and indent it like its neighbours"
            );
        }
        if self.outline.dialect != Dialect::Original && is_coloured_heading(text, at) {
            refuse!(
                format!(
                    "line {}: a terminal's colour codes hide this heading",
                    self.lines.at(at)
                ),
                hint = "remove them"
            );
        }
        Ok(())
    }

    /// Takes this part of the text out of the words of the box that it is in.
    fn set_apart(&mut self, part: Range<usize>) {
        if let Some(item) = self.within() {
            self.foreign[item].push(part);
        }
    }

    fn within(&self) -> Option<usize> {
        self.open.last()?.item
    }

    fn first_line(&self, range: Range<usize>) -> &'a str {
        title::first_line(&self.outline.text[range])
    }

    fn take_block(&mut self, event: &Event, range: &Range<usize>) {
        let kind = match event {
            Event::Rule | Event::Start(Tag::Heading { .. }) => {
                self.label = HeadingRole::Other;
                BlockKind::Divider
            }
            Event::Start(Tag::Paragraph) => {
                let last = self.outline.text[range.clone()].lines().next_back();
                self.label = HeadingRole::of(last.unwrap_or_default());
                BlockKind::Prose
            }
            Event::Start(Tag::BlockQuote(_) | Tag::HtmlBlock) => BlockKind::Prose,
            Event::Start(Tag::CodeBlock(_)) => BlockKind::Code,
            Event::Start(Tag::List(_)) => BlockKind::List,
            _ => return,
        };
        let range = range.clone();
        self.outline.blocks.push(OutlineBlock { kind, range });
    }

    fn take_heading(&mut self, level: u8, range: Range<usize>) {
        let line = self.first_line(range.clone());
        let words = heading_words(line);
        let start = range.start + line.len() - line.trim_start_matches(['#', ' ']).len();
        let mut name = line.trim_matches(['#', ' ']);
        if self.outline.dialect != Dialect::Original
            && let Some((before, _)) = name.split_once(title::BLOCKED_NOTE)
        {
            name = before;
        }
        let name = text::line(name, 200);
        let headings = &mut self.outline.headings;
        let mut parent = headings.len().checked_sub(1);
        while let Some(closed) = parent.filter(|&above| headings[above].level >= level) {
            headings[closed].whole.end = range.start;
            parent = headings[closed].parent;
        }
        let above = parent.map(|above| &headings[above]);
        // "Feature 2" keeps its number, whatever ralph has marked it as.
        let numbering = Numbering::of(&name).or_else(|| Numbering::of(without_own_marks(&name)));
        let role = match &numbering {
            Some(numbering) if !numbering.word.is_empty() => HeadingRole::Other,
            _ => HeadingRole::of(&name),
        };
        let heading = Heading {
            level,
            words: start..start + words.len(),
            body: range.end,
            whole: range.start..self.outline.text.len(),
            parent,
            optional: vocabulary::is_optional(&name) || above.is_some_and(|above| above.optional),
            role: role.below(above.map_or(HeadingRole::Other, |above| above.role)),
            numbering,
            name,
        };
        headings.push(heading);
    }

    fn take_item(&mut self, range: Range<usize>) -> Result<()> {
        let text = self.outline.text;
        let within = self.within();
        let label = self.open.last().map_or(self.label, |open| open.label);
        let Some((status, place)) = checkbox(text, &range, self.outline.dialect) else {
            let own = HeadingRole::of(self.first_line(range));
            self.open.push(OpenItem {
                item: within,
                label: own.below(label),
            });
            return Ok(());
        };
        self.set_apart(range);
        self.open.push(OpenItem {
            item: Some(self.outline.items.len()),
            label,
        });
        let line = self.lines.at(place.mark.start);
        if self.open.len() > DEPTH_LIMIT {
            refuse!(
                "line {line}: the list is nested more than {DEPTH_LIMIT} deep",
                hint = "flatten it"
            );
        }
        let heading = self.outline.headings.last();
        let item = ListItem {
            heading: self.outline.headings.len().checked_sub(1),
            role: label.below(heading.map_or(HeadingRole::Other, |heading| heading.role)),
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
        self.foreign.push(Vec::new());
        Ok(())
    }

    /// Reads each item's own words, which are known only once its sub-items are.
    fn finish(mut self) -> Result<Outline<'a>> {
        for (ListItem { task, .. }, foreign) in self.outline.items.iter_mut().zip(&self.foreign) {
            let after_box = task.place.mark.end + 1..task.place.whole.end;
            let words = without(self.outline.text, after_box, foreign.iter());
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

/// The box that opens a list item. ralph reads more marks than GitHub does, so the parser's own are
/// of no use.
fn checkbox(text: &str, item: &Range<usize>, dialect: Dialect) -> Option<(Mark, TaskPlace)> {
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
    let place = TaskPlace {
        whole: item.clone(),
        mark: mark..mark + length,
        note,
    };
    Some((status, place))
}

fn is_coloured_heading(text: &str, at: usize) -> bool {
    let line = &text[at..text.floor_char_boundary(at + 30)];
    let is_first = at == 0 || text[..at].ends_with('\n');
    is_first && line.starts_with('\u{1b}') && text::plain(line).starts_with('#')
}

/// A line of mere text that was surely meant as a task:
/// `-[ ] a`, `• [ ] a`, or one indented too far.
fn is_stray_box(text: &str, at: usize) -> bool {
    let before = text[..at].trim_end_matches([' ', '\t']);
    if !before.is_empty() && !before.ends_with(['\n', '\u{feff}']) {
        return false;
    }
    let line = text::plain(&text[at..text.floor_char_boundary(at + 30)]);
    let line = line.trim_start_matches(['\u{200b}', '\u{feff}', ' ']);
    let after_bullet = line.strip_prefix(['-', '*', '+', '•', '–', '—']);
    let after_number = line
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .strip_prefix(['.', ')']);
    let Some(rest) = after_bullet.or(after_number) else {
        return false;
    };
    let rest = rest.trim_start_matches(' ');
    rest.starts_with("[ ]") || rest.starts_with("[]")
}
