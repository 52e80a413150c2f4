//! The sections of a Markdown plan that hold no tasks, such as its open questions.

/// The lines under the first heading that has these words, each with its number.
pub fn section<'a>(plan: &'a str, heading: &str) -> Vec<(usize, &'a str)> {
    let is_heading = |line: &str| line.trim_start_matches('\u{feff}').starts_with('#');
    let is_wanted =
        |line: &str| is_heading(line) && crate::text::slug(line) == crate::text::slug(heading);
    let lines = (1..).zip(plan.lines());
    let from_heading = lines.skip_while(|(_, line)| !is_wanted(line));
    let below = from_heading.skip(1);
    below.take_while(|(_, line)| !is_heading(line)).collect()
}

/// Each item or paragraph under "Open questions" that is not ticked, with its line.
pub fn open_questions(plan: &str) -> Vec<(usize, String)> {
    let mut questions: Vec<(usize, String)> = Vec::new();
    let mut goes_on = false;
    for (number, line) in section(plan, "Open questions") {
        let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let markers = ["- ", "* ", "+ ", ". ", ") "];
        let item = markers.iter().find_map(|it| unnumbered.strip_prefix(it));
        match (item, questions.last_mut()) {
            _ if line.trim().is_empty() => {}
            (None, Some((_, question))) if goes_on || line.starts_with([' ', '\t']) => {
                question.push_str(line);
            }
            _ => questions.push((number, item.unwrap_or(line).into())),
        }
        if let Some((_, question)) = questions.last_mut() {
            question.push(' ');
        }
        goes_on = !line.trim().is_empty();
    }
    let tidy = |(number, question): (usize, String)| {
        let question = crate::text::squeeze(&question);
        let signs = ["[x]", "[X]", "[✓]", "[✔]", "[✅]", "~~"];
        let is_settled = signs.iter().any(|sign| question.starts_with(sign));
        let slug = crate::text::slug(&question);
        let says_none = ["", "none", "n-a"].contains(&slug.as_str())
            || (slug.starts_with("none-") && !question.contains('?'));
        (!is_settled && !says_none).then_some((number, question))
    };
    questions.into_iter().filter_map(tidy).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn open_questions_are_whole_and_have_their_lines() {
        let plan = "# P\r\n\r\n## Open Questions:\r\n\r\n- Who pays\r\n  the fee?\r\n\
                    - [X] Settled?\r\n2. In cents?\r\n\r\n## Tasks\r\n- [ ] T1 Why?\r\n";
        let expected = [(5, "Who pays the fee?".into()), (8, "In cents?".into())];
        assert_eq!(open_questions(plan), expected);
    }

    #[test]
    fn a_plan_that_says_none_has_none() {
        for words in ["- None", "None.", "_None so far_", "N/A"] {
            assert_eq!(open_questions(&format!("## Open questions\n{words}\n")), []);
        }
    }
}
