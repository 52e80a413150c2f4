//! What the tools that write plans mean by their marks and their order.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::numbering::is_counting_word;
use super::outline::{Heading, ListItem, Outline};
use super::vocabulary;
use crate::plan::{Format, Mark, Stage, Task, title};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// Boxes and their indentation, and nothing else.
    Original,
    Plain,
    Kiro,
    SpecKit,
}

impl Dialect {
    /// As far as a plan's path tells, before its text is read.
    pub fn by_folder(format: Format) -> Self {
        if format.in_kiro {
            Self::Kiro
        } else {
            Self::Plain
        }
    }

    /// What a box with this inside it says.
    pub fn mark(self, inside: &str) -> Option<Mark> {
        Some(match inside.trim() {
            "" | "/" | "~" | ">" | "?" => Mark::Open,
            "x" | "X" | "✓" | "✔" | "✅" => Mark::Done,
            "-" if self == Self::Kiro => Mark::Open,
            "-" => Mark::Skipped,
            "!" => Mark::Blocked,
            _ => return None,
        })
    }
}

/// Reads the words after a box, with Kiro's star for an optional task and a line through a dropped
/// one.
pub fn read_words(task: &mut Task, words: &str) -> Result<()> {
    let starred = ["* ", "\\* "]
        .iter()
        .find_map(|star| words.strip_prefix(star));
    task.optional |= starred.is_some();
    let words = starred.unwrap_or(words);
    let Some(plain) = struck_out(words) else {
        return title::read(task, words);
    };
    if task.status != Mark::Done {
        task.status = Mark::Skipped;
    }
    title::read(task, &plain)
}

/// The words without the line through them, if it cancels the task.
/// In `~~Use A~~ Use B` it only corrects it.
fn struck_out(words: &str) -> Option<String> {
    const LINES: [(&str, &str); 3] = [("~~", "~~"), ("<del>", "</del>"), ("<s>", "</s>")];
    let (before, struck, after) = LINES.iter().find_map(|(open, close)| {
        let (before, rest) = words.split_once(open)?;
        let (struck, after) = rest.split_once(close)?;
        Some((before, struck, after))
    })?;
    let lead = before.replace("[P]", "").replace('*', "");
    let is_label = |word: &str| {
        word.contains(|c: char| c.is_ascii_digit())
            || !word.contains(char::is_alphanumeric)
            || is_counting_word(word)
    };
    if before.contains('\n') || !lead.split_whitespace().all(is_label) {
        return None;
    }
    let remark = title::first_line(after).trim_start_matches(['*', '_', ' ']);
    let cancels = !remark.contains(char::is_alphanumeric)
        || remark.starts_with(['-', '–', '—', '(', '[', ':']) && !remark.starts_with("->")
        || matches!(vocabulary::status(remark), Some(Mark::Skipped | Mark::Done))
        || vocabulary::gives_reason_to_drop(remark);
    cancels.then(|| [before, struck, after].concat())
}

/// Whether a plan has Kiro's stars or references to requirements, and a `[-]` that was not read as
/// Kiro means it.
pub fn has_doubtful_dash(outline: &Outline) -> bool {
    let text = outline.text;
    let mut marks = outline
        .items
        .iter()
        .map(|item| &text[item.task.place.mark.clone()]);
    outline.dialect == Dialect::Plain
        && marks.any(|mark| mark == "-")
        && (text.contains("_Requirements:") || text.contains("[ ]* "))
}

/// spec-kit numbers its tasks from `T001`, under headings called Phase.
/// A translated list still has its `[US1]`.
pub fn is_spec_kit(outline: &Outline) -> bool {
    let has_stories = outline.text.contains("[US1]");
    let is_numbered = |item: &&ListItem| {
        let number = item.task.id.strip_prefix('T').unwrap_or_default();
        let mut above = outline.lineage(item.heading);
        number.len() >= 3
            && number.starts_with(|c: char| c.is_ascii_digit())
            && (has_stories || above.any(|heading| heading.name.contains("Phase")))
    };
    let is_work =
        |item: &&ListItem| item.is_root() && (!item.role.judges() || !item.task.id.is_empty());
    let numbered = outline.items.iter().filter(is_numbered).count();
    numbered * 2 > outline.items.iter().filter(is_work).count()
}

/// Tasks run side by side only under one heading, which keeps tests ahead of their implementation.
/// User stories are independent of each other, but all need the set-up and the foundations.
pub fn order_phases(outline: &Outline, tasks: &mut [Task]) {
    for (task, item) in tasks.iter_mut().zip(&outline.items) {
        let mut above = outline.lineage(item.heading);
        let foundation = above.find(|heading| is_foundation(heading));
        // With these boxes, spec-kit checks the list that it has written.
        let mut above = outline.lineage(item.heading);
        task.optional |= task.id.is_empty()
            && !item.has_notes()
            && !task.checkpoint
            && above.any(|heading| heading.name == "Validation Checklist");
        task.stage = Some(Stage {
            number: item.heading.unwrap_or_default(),
            needed_from: foundation.map(|phase| outline.items_in(&phase.whole).end),
        });
    }
}

fn is_foundation(phase: &Heading) -> bool {
    phase.numbering.as_ref().is_some_and(|numbering| {
        numbering.title.starts_with("Setup") || numbering.title.starts_with("Foundation")
    })
}
