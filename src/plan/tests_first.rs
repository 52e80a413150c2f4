//! Whether a plan asks a task for tests that fail, which a later task is to make pass.

use super::{Plan, Task};
use crate::text;

impl Plan {
    /// The task says so itself, or it is about tests and the plan says so of tests in general.
    pub fn wants_failing_tests(&self, task: &Task) -> bool {
        let heading = task.heading.as_deref().unwrap_or_default();
        if asks_for_failure(&task.title) || asks_for_failure(heading) {
            return true;
        }
        let is_about_tests = has(&task.title, TESTS) || has(heading, TESTS);
        let lines = || self.instructions.lines().chain(self.source(task).lines());
        is_about_tests && lines().any(asks_for_failure)
    }
}

const TESTS: &str = "test tests spec specs";

fn asks_for_failure(line: &str) -> bool {
    has(line, TESTS)
        && has(line, "fail fails failing")
        && has(line, "write written add create first before")
}

fn has(line: &str, any_of: &str) -> bool {
    let line = text::head(line, 1000).to_lowercase();
    let mut words = line.split(|c: char| !c.is_alphanumeric());
    words.any(|word| text::is_among(word, any_of))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use crate::plan::{Format, Plan, Reading};

    fn wanted(text: &str) -> Vec<bool> {
        let format = Format::of(Path::new("tasks.md"), Reading::Undecided);
        let plan = Plan::parse(text.into(), format).unwrap();
        let tasks = plan.tasks.iter();
        tasks.map(|task| plan.wants_failing_tests(task)).collect()
    }

    #[test]
    fn a_rule_of_the_plan_covers_its_tasks_on_tests() {
        let plan = "## Tests\n- [ ] T1 Cover the cart\n## Code\n- [ ] T2 Build the cart\n";
        assert_eq!(wanted(plan), [false, false]);
        let rule = "Tests MUST be written and FAIL before implementation.";
        assert_eq!(wanted(&format!("{plan}## Rules\n{rule}\n")), [true, false]);
    }

    #[test]
    fn a_task_can_ask_for_itself() {
        let plan = "- [ ] Write a failing test for refunds\n- [ ] Fix the failing test\n";
        assert_eq!(wanted(plan), [true, false]);
    }
}
