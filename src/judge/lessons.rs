//! What agents learned about a project, as the lines of a file that a person can edit.

use super::promise;
use crate::text;

/// How much of the file reaches a prompt.
const SIZE_LIMIT: usize = 4000;

/// The lessons in a final message.
pub fn stated(message: &str) -> Vec<String> {
    let lessons = promise::tags(message, "lesson")
        .into_iter()
        .map(|(_, lesson)| text::line(lesson, 300));
    lessons
        .filter(|lesson| lesson.contains(char::is_alphanumeric))
        .take(5)
        .collect()
}

/// The file with new lessons at its end, and the lines that had to leave its top to keep it within
/// bounds.
pub fn add(file: &str, lessons: &[String]) -> (String, String) {
    let key = |line: &str| {
        line.chars()
            .filter(|c| c.is_alphanumeric())
            .flat_map(char::to_lowercase)
            .collect::<String>()
    };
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
