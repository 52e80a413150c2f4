//! How many tasks a plan may have. It is enforced before they take up memory.

use anyhow::Result;

use crate::error::refuse;

pub const TASK_LIMIT: usize = 150_000;

/// `line` is where the plan reaches this count.
pub fn check(tasks: usize, line: usize) -> Result<()> {
    if tasks > TASK_LIMIT {
        refuse!(
            "line {line}: the plan has more than {TASK_LIMIT} tasks",
            hint = "split it into several plans"
        );
    }
    Ok(())
}

/// The Markdown parser builds its whole tree before it gives the first item, so boxes are counted
/// ahead of it.
pub fn check_boxes(text: &str) -> Result<()> {
    if text.len() <= TASK_LIMIT * "-[]\n".len() {
        return Ok(());
    }
    let mut boxes = 0;
    for (index, line) in text.lines().enumerate() {
        boxes += line.split('\r').filter(|line| has_box(line)).count();
        check(boxes, index + 1)?;
    }
    Ok(())
}

fn has_box(line: &str) -> bool {
    let is_bullet = |c: char| c.is_whitespace() || c.is_ascii_digit() || "-*+.)".contains(c);
    line.trim_start_matches(is_bullet)
        .strip_prefix('[')
        .is_some_and(|inside| inside.chars().take(5).any(|c| c == ']'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::{Format, Plan, Reading};

    #[test]
    fn one_task_too_many_is_refused_in_every_format() {
        let many = |task: &str| task.repeat(TASK_LIMIT + 1);
        let stories = format!(r#"{{"userStories": [{}{{}}]}}"#, many("{},"));
        let sprint = format!("development_status:\n{}", many(" a: b\n"));
        for (format, text) in [
            (Format::MARKDOWN, many("- [ ] a\n")),
            (Format::MARKDOWN, many("1. [x]\r")),
            (Format::of("prd.json".as_ref(), Reading::Undecided), stories),
            (
                Format::of("sprint.yaml".as_ref(), Reading::Undecided),
                sprint,
            ),
        ] {
            let error = Plan::parse(text, format).err().unwrap().to_string();
            assert!(error.contains("more than 150000 tasks"), "{error}");
        }
    }

    #[test]
    fn the_limit_itself_is_allowed() {
        assert!(check_boxes(&"- [ ] a\n  b\n".repeat(TASK_LIMIT)).is_ok());
    }
}
