//! What agents learned about a project, as the lines of a file that a person can edit.

use super::account::Iteration;
use super::{Unit, promise};
use crate::text;

/// How much of the file reaches a prompt.
const SIZE_LIMIT: usize = 4000;

/// A quote that is shorter could be of any lesson.
const SHORTEST_QUOTE: usize = 8;

/// The lessons in a final message.
pub fn stated(message: &str) -> Vec<String> {
    tagged(message, "lesson")
}

/// The quotes by which a final message withdraws lessons.
pub fn withdrawn(message: &str) -> Vec<String> {
    let mut quotes = tagged(message, "forget");
    quotes.retain(|quote| key(quote).len() >= SHORTEST_QUOTE);
    quotes
}

fn tagged(message: &str, tag: &str) -> Vec<String> {
    let tags = promise::tags(message, tag).into_iter();
    let lines = tags.map(|(_, words)| text::line(words, 300));
    lines
        .filter(|it| it.contains(char::is_alphanumeric))
        .take(5)
        .collect()
}

fn key(line: &str) -> String {
    let letters = line.chars().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

pub fn is_quoted(line: &str, quotes: &[String]) -> bool {
    quotes.iter().any(|quote| key(line).contains(&key(quote)))
}

/// The lessons of work that has not been accepted. They hold for their own loop alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PendingLessons(Vec<PendingLesson>);

#[derive(Clone, Debug, PartialEq)]
struct PendingLesson {
    words: String,
    /// Whether its iteration is a step of the whole job, which may yet be accepted.
    may_last: bool,
}

impl PendingLessons {
    pub fn enter(&mut self, iteration: &Iteration) {
        let quotes = withdrawn(&iteration.message);
        self.0.retain(|it| !is_quoted(&it.words, &quotes));
        if !iteration.verdict.accepted() {
            self.0
                .extend(iteration.lessons.iter().map(|words| PendingLesson {
                    words: words.clone(),
                    may_last: iteration.unit == Unit::Whole,
                }));
        }
    }

    /// Those that outlive the loop with this iteration: none, unless it was accepted.
    pub fn lasting(&self, iteration: &Iteration) -> Vec<String> {
        if !iteration.verdict.accepted() {
            return Vec::new();
        }
        let quotes = withdrawn(&iteration.message);
        let earlier = self
            .0
            .iter()
            .filter(|it| it.may_last && !is_quoted(&it.words, &quotes));
        let earlier = earlier.map(|it| &it.words);
        earlier.chain(&iteration.lessons).cloned().collect()
    }

    /// What an agent is told, given the project's file.
    pub fn after(&self, file: &str) -> String {
        let lessons: Vec<_> = self.0.iter().map(|it| it.words.clone()).collect();
        add(file, &lessons).0
    }
}

/// The file without the lines that are quoted, and those lines.
pub fn withdraw(file: &str, quotes: &[String]) -> (String, String) {
    let lines = file.split_inclusive('\n');
    lines.partition(|line| !is_quoted(line, quotes))
}

/// The file with new lessons at its end, and the lines that had to leave its top to keep it within
/// bounds.
pub fn add(file: &str, lessons: &[String]) -> (String, String) {
    let mut kept = file.to_owned();
    for lesson in lessons {
        if kept.lines().any(|line| key(line) == key(lesson)) {
            continue;
        }
        if !kept.is_empty() && !kept.ends_with('\n') {
            kept.push('\n');
        }
        kept = format!("{kept}- {lesson}\n");
    }
    let (dropped, kept) = kept.split_at(kept.len() - newest(&kept).len());
    (kept.into(), dropped.into())
}

/// The last whole lines that fit.
pub fn newest(file: &str) -> &str {
    let mut rest = file;
    while rest.len() > SIZE_LIMIT {
        rest = rest.split_once('\n').map_or("", |(_, rest)| rest);
    }
    rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lessons_in_code_are_not_lessons() {
        assert_eq!(
            stated("`<lesson>no</lesson>` <lesson>Run\n make</lesson> <lesson>...</lesson>"),
            ["Run make"]
        );
    }

    #[test]
    fn duplicates_are_skipped_and_the_oldest_make_room() {
        assert_eq!(
            add("* run make.", &["Run make".into(), "New".into()]),
            ("* run make.\n- New\n".into(), String::new())
        );
        let full = format!("old\n{}\n", "x".repeat(SIZE_LIMIT - 8));
        assert_eq!(
            add(&full, &["New".into()]),
            (format!("{}- New\n", &full[4..]), "old\n".into())
        );
    }
}
