//! The settings in words.

use super::Settings;
use super::objective::Objective;
use crate::text;

impl Settings {
    /// The settings in force, for the person who starts the loop.
    pub fn describe(&self) -> String {
        let mut lines = self.sources.describe();
        lines.extend(self.run.describe_agents());
        match &self.run.objective {
            Some(objective) => lines.extend(self.describe_objective(objective)),
            None => lines.push(format!("Done when: {}", self.conditions())),
        }
        lines.push(format!("Limits: {}", self.stops()));
        if !self.protect.is_empty() {
            lines.push(format!("Protected: {}", self.protect.join(", ")));
        }
        if self.run.tests_first {
            lines.push("Tests first: another agent writes them, wherever a check runs".into());
        }
        lines.extend(self.describe_todo());
        lines.extend(self.proof.describe());
        lines.extend(self.run.describe_permissions());
        if let Some(file) = &self.prompt_file {
            lines.push(format!("Prompt file: {}", file.display()));
        }
        if let Some(command) = &self.notify {
            lines.push(format!("Notify: {command}"));
        }
        if !self.notify_on.is_empty() {
            let occasions: Vec<_> = self.notify_on.iter().map(ToString::to_string).collect();
            lines.push(match self.notify {
                Some(_) => format!("Notify also on: {}", occasions.join(", ")),
                None => "--notify-on does nothing without --notify".into(),
            });
        }
        if let Some(template) = &self.run.commit_message {
            lines.push(format!("Commit message: {}", text::line(template, 200)));
        }
        text::plain(&lines.join("\n"))
    }

    fn describe_todo(&self) -> Option<String> {
        let todo = self.todo.as_ref()?;
        let boxes = if todo.open == 1 { "box" } else { "boxes" };
        Some(format!(
            "The prompt names {}, which has {} open {boxes}. To require them all, start with --plan {}",
            todo.name,
            todo.open,
            text::shell_word(&todo.name)
        ))
    }

    fn describe_objective(&self, objective: &Objective) -> Vec<String> {
        let Objective { command, direction } = objective;
        let mut needs = vec![format!(
            "`{command}` gives a {direction} score, by more than its noise"
        )];
        needs.extend(self.gates());
        let mut done = match self.run.target {
            Some(target) => format!("the score reaches {target}"),
            None => "something was kept, and the gains have stopped".into(),
        };
        if let Some(holdout) = &self.run.holdout {
            done = format!("{done}, and the hidden check `{holdout}` passes");
        }
        let mut lines = vec![
            format!("Kept when: {}", needs.join(", and ")),
            format!("Done when: {done}"),
        ];
        if self.protect.is_empty() {
            lines.push(
                "Nothing is protected, so an agent could better the score by changing how it is \
                 measured. --protect prevents that."
                    .into(),
            );
        }
        lines
    }

    fn conditions(&self) -> String {
        let mut needs = Vec::new();
        if !self.promises.is_empty() {
            let tags: Vec<_> = self
                .promises
                .iter()
                .map(|phrase| format!("<promise>{phrase}</promise>"))
                .collect();
            needs.push(format!("the agent states {}", tags.join(" or ")));
        }
        if let Some(plan) = &self.plan {
            needs.push(format!("{} is all ticked", plan.display()));
        }
        needs.extend(self.gates());
        if let Some(holdout) = &self.run.holdout {
            needs.push(format!("the hidden check `{holdout}` passes"));
        }
        if needs.is_empty() {
            return "nothing was given, so the loop runs to its limit".into();
        }
        needs.join(", and ")
    }

    /// What every change must get past.
    fn gates(&self) -> Vec<String> {
        let passes = |check| format!("`{check}` passes");
        let mut gates: Vec<_> = self.verify.iter().map(passes).collect();
        if self.run.review {
            gates.push("a review approves".into());
        }
        gates
    }

    /// The limits, in words.
    pub fn stops(&self) -> String {
        let limits = &self.limits;
        let mut stops = vec![match limits.iterations() {
            0 => "no iteration limit".into(),
            most => text::counted(most as usize, "iteration"),
        }];
        stops.extend(limits.budgets());
        stops.push(match (self.run.attempts, limits.stall()) {
            (Some(attempts), _) => {
                format!("{} a task", text::counted(attempts as usize, "attempt"))
            }
            (None, 0) => "no stall rule".into(),
            (None, most) => format!("{most} in a row without progress"),
        });
        stops.join(", ")
    }

    /// What the loop is about, in a few words.
    pub fn title(&self) -> String {
        let file = self
            .plan
            .as_ref()
            .or(self.prompt_file.as_ref())
            .and_then(|path| path.file_name());
        match file {
            Some(name) if self.prompt.trim().is_empty() => text::line(&name.to_string_lossy(), 80),
            _ => text::line(&self.prompt, 80),
        }
    }
}
