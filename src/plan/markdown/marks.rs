//! Ticking, unticking and blocking: edits that change only a mark or add a note.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use crate::plan::{Mark, Plan, Task, TaskPlace, title};

/// What ralph adds to a heading that has no other place for a mark.
const DONE_MARKER: &str = " (done)";
const SKIPPED_MARKER: &str = " (skipped)";
const BLOCKED_BOX: &str = " [!]";
/// What that box becomes when the task is unblocked, and then ticked.
const FORMER_BLOCKED_BOXES: [&str; 2] = [" [ ]", " [x]"];

/// What a task has that is a whole section.
#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    pub signs: Vec<ProgressSign>,
    /// What it asks for, which no mark changes.
    pub own_text: String,
}

/// A place in a section that tells of progress.
#[derive(Clone, Debug, PartialEq)]
pub struct ProgressSign {
    pub range: Range<usize>,
    pub status: Mark,
    pub style: Style,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    /// The box of the step with this title.
    Step(String),
    /// A box for the whole section, in its heading or in a list of the sections.
    Box,
    /// Such as `(done)` in its heading.
    Marker,
    /// The value of a line like `**Status:** Not started`.
    Status,
}

type MarkEdit<'a> = (Range<usize>, &'a str);

impl ProgressSign {
    pub fn new(range: Range<usize>, status: Mark, style: Style) -> Self {
        Self {
            range,
            status,
            style,
        }
    }

    fn set(&self, done: bool) -> MarkEdit<'static> {
        let (ticked, unticked) = match self.style {
            Style::Step(_) | Style::Box => ("x", " "),
            Style::Marker => (DONE_MARKER, ""),
            Style::Status => ("Complete", "Not started"),
        };
        (self.range.clone(), if done { ticked } else { unticked })
    }
}

impl Section {
    /// What is said of the whole goes before its steps, which authors often leave unticked.
    pub fn status(&self) -> Mark {
        let (steps, whole): (Vec<_>, Vec<_>) = self
            .signs
            .iter()
            .partition(|sign| matches!(sign.style, Style::Step(_)));
        let any = |signs: &[&ProgressSign], mark| signs.iter().any(|sign| sign.status == mark);
        let no_step_left = !any(&steps, Mark::Open) && !any(&steps, Mark::Blocked);
        if any(&whole, Mark::Done) || no_step_left && any(&steps, Mark::Done) {
            Mark::Done
        } else if any(&whole, Mark::Skipped) || no_step_left && !steps.is_empty() {
            Mark::Skipped
        } else if any(&whole, Mark::Blocked) || any(&steps, Mark::Blocked) {
            Mark::Blocked
        } else {
            Mark::Open
        }
    }

    fn edits(&self, place: &TaskPlace, done: bool) -> Vec<MarkEdit<'static>> {
        let changes = |sign: &&ProgressSign| {
            sign.status != Mark::Skipped && (sign.status == Mark::Done) != done
        };
        let edits: Vec<_> = self
            .signs
            .iter()
            .filter(changes)
            .map(|sign| sign.set(done))
            .collect();
        if edits.is_empty() {
            return vec![
                ProgressSign::new(place.mark.clone(), Mark::Open, Style::Marker).set(done),
            ];
        }
        edits
    }
}

/// A heading without what ralph may have put at its end.
pub fn without_own_marks(heading: &str) -> &str {
    let unmarked = [DONE_MARKER, SKIPPED_MARKER, BLOCKED_BOX]
        .into_iter()
        .chain(FORMER_BLOCKED_BOXES)
        .fold(heading, str::trim_end_matches);
    unmarked.trim_end_matches('#')
}

/// The text with these tasks ticked, or unticked.
pub fn ticked(text: &str, tasks: &[&Task], done: bool) -> String {
    let edits = tasks.iter().flat_map(|task| match &task.section {
        Some(section) => section.edits(&task.place, done),
        None => vec![ProgressSign::new(task.place.mark.clone(), task.status, Style::Box).set(done)],
    });
    edited(text, 0..text.len(), edits.collect())
}

pub fn blocked(plan: &Plan, task: &Task, reason: &str) -> String {
    let TaskPlace { mark, note, .. } = &task.place;
    let with = |edit| edited(&plan.text, 0..plan.text.len(), vec![edit]);
    let remark = format!("{}{reason}", title::BLOCKED_NOTE);
    let noted = with((*note..*note, &remark));
    let is_blocked =
        |plan: Plan| plan.task(&task.id).map(|task| task.status) == Some(Mark::Blocked);
    if Plan::parse(noted.clone(), plan.format).is_ok_and(is_blocked) {
        return noted;
    }
    // Where a note would not be read, or would change the id, a mark alone must do.
    match task.section {
        Some(_) => with((mark.clone(), BLOCKED_BOX)),
        None => with((mark.clone(), "!")),
    }
}

/// The text without what says that this task is blocked.
pub fn unblocked(plan: &Plan, task: &Task) -> String {
    let text = &plan.text;
    let mut edits = Vec::new();
    for sign in signs_of(task).filter(|sign| sign.status == Mark::Blocked) {
        edits.push(sign.set(false));
    }
    if task.section.is_none() && &text[task.place.mark.clone()] == "!" {
        edits.push((task.place.mark.clone(), " "));
    }
    let mut start = task.place.whole.start;
    for line in text[task.place.whole.clone()].split_inclusive('\n') {
        if let Some(note) = block_note(line.trim_end()) {
            edits.push((start + note.start..start + note.end, ""));
        }
        start += line.len();
    }
    edited(text, 0..text.len(), edits)
}

/// The part of a line that says BLOCKED, and why.
fn block_note(line: &str) -> Option<Range<usize>> {
    let at = title::blocked_marker(line)?;
    let before = line[..at].trim_end_matches(title::BEFORE_MARKER);
    // In "- [ ] BLOCKED: Add refunds" the task's own words come after the marker.
    if before.ends_with(']') && !before.trim_end_matches("[x]").contains(char::is_alphabetic) {
        let words =
            line[at + title::BLOCKED.len()..].trim_start_matches(|c: char| !c.is_alphanumeric());
        return Some(before.len() + 1..line.len() - words.len());
    }
    let next_note = [" (verify:", " (after:", " (model:", " (with:"]
        .iter()
        .filter_map(|note| line[at..].find(note))
        .min();
    let end = next_note.map_or(line.len(), |length| at + length);
    Some(before.len()..end)
}

/// Ways to drop this task, the plainest first. To Kiro `[-]` is work in progress.
pub fn skipped(plan: &Plan, task: &Task) -> Vec<String> {
    let TaskPlace { mark, note, .. } = &task.place;
    let with = |edits| edited(&plan.text, 0..plan.text.len(), edits);
    if task.section.is_some() {
        return vec![with(vec![(mark.clone(), SKIPPED_MARKER)])];
    }
    let after_box = &plan.text[mark.end + 1..];
    let words = plan.text.len() - after_box.trim_start_matches([' ', '*']).len();
    let line = title::first_line(&plan.text[words..]);
    let end = (words + line.trim_end().len()).min(*note);
    vec![
        with(vec![(mark.clone(), "-")]),
        with(vec![(words..words, "~~"), (end..end, "~~")]),
    ]
}

/// The text of `now`, with the steps of each section ticked as they are in `before`.
pub fn with_steps_of(now: &Plan, before: &Plan) -> String {
    let mut earlier: HashMap<_, VecDeque<&ProgressSign>> = HashMap::new();
    for (id, sign) in signs(before) {
        earlier
            .entry((id, &sign.style))
            .or_default()
            .push_back(sign);
    }
    let mut edits = Vec::new();
    for (id, sign) in signs(now) {
        let was = earlier
            .get_mut(&(id, &sign.style))
            .and_then(VecDeque::pop_front);
        if let Some(was) = was
            && (was.status == Mark::Done) != (sign.status == Mark::Done)
        {
            edits.push((sign.range.clone(), &before.text[was.range.clone()]));
        }
    }
    edited(&now.text, 0..now.text.len(), edits)
}

/// Each with the id of its task.
fn signs(plan: &Plan) -> impl Iterator<Item = (&str, &ProgressSign)> {
    let tasks = plan.tasks.iter();
    tasks.flat_map(|task| signs_of(task).map(|sign| (task.id.as_str(), sign)))
}

fn signs_of(task: &Task) -> impl Iterator<Item = &ProgressSign> {
    task.section.iter().flat_map(|section| &section.signs)
}

/// A part of the text with edits made. One that overlaps an earlier one is left out.
pub fn edited(text: &str, part: Range<usize>, mut edits: Vec<MarkEdit>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    edits.dedup_by_key(|(range, _)| range.clone());
    let mut result = String::with_capacity(part.len());
    let mut copied = part.start;
    for (range, replacement) in edits {
        if range.start >= copied && range.start <= part.end {
            result.push_str(&text[copied..range.start]);
            result.push_str(replacement);
            copied = range.end;
        }
    }
    result + &text[copied.min(part.end)..part.end]
}
