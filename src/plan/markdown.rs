//! Markdown task lists, spec-kit's `tasks.md` among them.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::Result;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use super::{Lines, Mark, Place, Task, notes};
use crate::error::refuse;
use crate::text;

const DEPTH_LIMIT: usize = 32;

struct Heading {
    level: HeadingLevel,
    name: String,
    optional: bool,
}

pub fn read(text: &str, start: usize) -> Result<(Vec<Task>, String)> {
    if !text.contains('\r') && !text.contains('\u{a0}') {
        return read_clean(text, start);
    }
    let clean = text
        .replace("\r\n", " \n")
        .replace('\r', "\n")
        .replace('\u{a0}', " ");
    let (mut tasks, instructions) = read_clean(&clean, start)?;
    // Only a no-break space, as pasted from a web page, changed in length: from two bytes to one.
    let shrunk: Vec<_> = text
        .match_indices('\u{a0}')
        .enumerate()
        .map(|(earlier, (at, _))| at - earlier)
        .collect();
    for Place { whole, mark, note } in tasks.iter_mut().map(|task| &mut task.place) {
        for offset in [
            &mut whole.start,
            &mut whole.end,
            &mut mark.start,
            &mut mark.end,
            note,
        ] {
            *offset += shrunk.partition_point(|at| at < offset);
        }
    }
    Ok((tasks, instructions))
}

fn read_clean(text: &str, start: usize) -> Result<(Vec<Task>, String)> {
    let mut lines = Lines::new(text);
    let mut tasks: Vec<Task> = Vec::new();
    // The parts of tasks that are not their own words: sub-tasks, code, quotes and comments.
    let mut foreign: Vec<(usize, Range<usize>)> = Vec::new();
    let mut headings: Vec<Heading> = Vec::new();
    // For each list item that is open, the task that it is or is inside of.
    let mut items: Vec<Option<usize>> = Vec::new();
    let mut skipped = 0..0;
    // The parser would try every box as a link. It gets as many bytes that mean nothing in Markdown instead.
    for (event, range) in Parser::new(&text[start..].replace("[ ]", "% %")).into_offset_iter() {
        let range = range.start + start..range.end + start;
        if skipped.contains(&range.start) {
            continue;
        }
        let within = items.last().copied().flatten();
        match event {
            Event::InlineHtml(html) if !html.starts_with("<!--") => {}
            Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_) | Tag::HtmlBlock)
            | Event::InlineHtml(_) => {
                skipped = range.clone();
                foreign.extend(within.map(|task| (task, range)));
            }
            // A task that happens to stand above a rule of dashes is parsed as a heading.
            Event::Start(Tag::Heading { level, .. }) if items.is_empty() => {
                headings.retain(|heading| heading.level < level);
                let name = text::line(
                    text[range]
                        .lines()
                        .next()
                        .unwrap_or_default()
                        .trim_matches(['#', ' ']),
                    200,
                );
                let optional =
                    is_optional(&name) || headings.last().is_some_and(|above| above.optional);
                headings.push(Heading {
                    level,
                    name,
                    optional,
                });
            }
            Event::Start(Tag::Item) => {
                let found = checkbox(text, &range);
                items.push(found.as_ref().map(|_| tasks.len()).or(within));
                let Some((status, place)) = found else {
                    continue;
                };
                let line = lines.at(place.mark.start);
                if items.len() > DEPTH_LIMIT {
                    refuse!(
                        "line {line}: the list is nested more than {DEPTH_LIMIT} deep\nhint: flatten it"
                    );
                }
                foreign.extend(within.map(|task| (task, range.clone())));
                let heading = headings.last();
                let optional = heading.is_some_and(|heading| heading.optional);
                let heading = heading.map(|heading| heading.name.clone());
                tasks.push(Task {
                    line,
                    status,
                    optional,
                    heading,
                    within,
                    place,
                    ..Task::default()
                });
            }
            Event::End(TagEnd::Item) => drop(items.pop()),
            Event::Text(_) if stray_box(text, range.start) => {
                refuse!(
                    "line {}: this box is not a list item\nhint: write \"- [ ] \" with plain spaces, and indent it like its neighbours",
                    lines.at(range.start)
                );
            }
            _ => {}
        }
    }
    foreign.sort_by_key(|&(task, _)| task);
    let mut rest = &foreign[..];
    for (index, task) in tasks.iter_mut().enumerate() {
        let (own, later) = rest.split_at(rest.partition_point(|&(task, _)| task == index));
        rest = later;
        let words = without(
            text,
            task.place.mark.end + 1..task.place.whole.end,
            own.iter().map(|(_, range)| range),
        );
        notes::read(task, &words)?;
    }
    let roots = tasks
        .iter()
        .filter(|task| task.within.is_none())
        .map(|task| &task.place.whole);
    let instructions = without(text, start..text.len(), roots);
    Ok((tasks, instructions.into()))
}

pub fn without<'a>(
    text: &str,
    whole: Range<usize>,
    parts: impl Iterator<Item = &'a Range<usize>>,
) -> Cow<'_, str> {
    let (mut kept, mut from) = (String::new(), whole.start);
    for part in parts {
        kept.push_str(&text[from..part.start.max(from)]);
        from = part.end.max(from);
    }
    let last = &text[from..whole.end.max(from)];
    if kept.is_empty() {
        last.into()
    } else {
        (kept + last).into()
    }
}

/// The box that opens a list item. ralph reads more marks than GitHub does, so the parser's own are of no use.
fn checkbox(text: &str, item: &Range<usize>) -> Option<(Mark, Place)> {
    let after_bullet = text[item.clone()]
        .trim_start()
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .get(1..)?;
    let inside = after_bullet.trim_start().strip_prefix('[')?;
    let (length, _) = inside.char_indices().take(5).find(|&(_, c)| c == ']')?;
    let status = match inside[..length].trim() {
        "" | "/" | "~" | ">" | "?" => Mark::Open,
        "x" | "X" | "✓" | "✔" | "✅" => Mark::Done,
        "-" => Mark::Skipped,
        "!" => Mark::Blocked,
        _ => return None,
    };
    let after = &inside[length + 1..];
    if after.starts_with(['(', ':']) {
        return None;
    }
    let mark = item.end - inside.len();
    let note = mark + length + 1 + after.lines().next().unwrap_or_default().trim_end().len();
    Some((
        status,
        Place {
            whole: item.clone(),
            mark: mark..mark + length,
            note,
        },
    ))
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

/// "Future work" and "Phase 4 (optional)" are named so. "Optional chaining" and "Future-proofing" are work.
fn is_optional(heading: &str) -> bool {
    const GENERIC: [&str; 14] = [
        "work",
        "tasks",
        "items",
        "ideas",
        "enhancements",
        "improvements",
        "features",
        "extras",
        "considerations",
        "plans",
        "goals",
        "steps",
        "optional",
        "future",
    ];
    let lead = heading.split(['-', '–', '—']).next();
    heading
        .split([':', '(', ')', '[', ']', '/', '–', '—'])
        .chain(lead.filter(|lead| lead.ends_with(' ')))
        .any(|part| {
            let slug = text::slug(part);
            let name = slug.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
            let rest = ["optional", "future", "nice-to-haves", "nice-to-have"]
                .iter()
                .find_map(|word| name.strip_prefix(word));
            rest.is_some_and(|rest| {
                rest.split('-')
                    .all(|word| matches!(word, "" | "and" | "or") || GENERIC.contains(&word))
            })
        })
}
