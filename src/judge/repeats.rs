//! Shortens output that a prompt has already shown, such as one traceback from two checks.

use std::collections::HashSet;

/// Fewer lines than this may be the same by chance.
const SHORTEST_REPEAT: usize = 3;

#[derive(Default)]
pub struct Shown {
    passages: HashSet<String>,
}

impl Shown {
    /// The output, with a mark in place of each passage that an earlier one had.
    pub fn without_repeats(&mut self, output: &str) -> String {
        let lines: Vec<_> = output.lines().collect();
        let length = SHORTEST_REPEAT.min(lines.len()).max(1);
        let passages: Vec<_> = lines.windows(length).map(|it| it.join("\n")).collect();
        let mut repeated = vec![false; lines.len()];
        for (first, passage) in passages.iter().enumerate() {
            if self.passages.contains(passage) {
                repeated[first..first + length].fill(true);
            }
        }
        self.passages.extend(passages);

        let mut kept = Vec::new();
        for (at, line) in lines.into_iter().enumerate() {
            if !repeated[at] {
                kept.push(line);
            } else if at == 0 || !repeated[at - 1] {
                kept.push("[as above]");
            }
        }
        kept.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_traceback_is_shown_once() {
        let mut shown = Shown::default();
        let own = "Traceback\n  in f\nKeyError\n1 failed";
        let whole_suite = "..F\nTraceback\n  in f\nKeyError\n1 failed, 2 passed";
        assert_eq!(shown.without_repeats(own), own);
        assert_eq!(
            shown.without_repeats(whole_suite),
            "..F\n[as above]\n1 failed, 2 passed"
        );
    }

    #[test]
    fn a_line_in_common_is_no_repeat() {
        let mut shown = Shown::default();
        shown.without_repeats("a\nFAILED\nb");
        assert_eq!(shown.without_repeats("c\nFAILED\nd"), "c\nFAILED\nd");
    }
}
