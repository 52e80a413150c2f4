//! A plan that an agent has proposed for an idea: what ralph objects to, and whether to send it
//! back.

mod proposal;

use askama::Template;

pub use self::proposal::{tagged, untagged};
use super::prompt::ShellAccess;
use crate::plan::{Format, Mark, Plan, Task, aside};
use crate::text;

/// How often an agent is asked for a plan.
pub const MOST_PROPOSALS: u32 = 3;
const MOST_OBJECTIONS: usize = 20;

/// What the agent is asked. In a session the host brings the idea.
#[derive(Template)]
#[template(path = "judge/prompts/draft.txt")]
pub struct Commission<'a> {
    pub idea: Option<&'a str>,
    /// The project's own checks.
    pub checks: &'a [String],
    /// What the workers will be told of their shell.
    pub shell: Option<ShellAccess>,
}

#[derive(Template)]
#[template(path = "judge/prompts/redraft.txt")]
pub struct Redraft<'a> {
    /// For an agent that does not remember it.
    pub proposal: Option<&'a str>,
    pub objections: &'a [String],
}

pub struct Draft {
    pub proposal: String,
    /// None if no run could use it.
    pub plan: Option<Plan>,
    pub objections: Vec<String>,
    /// The checks that a project without any is to have.
    pub checks: Vec<String>,
}

impl Draft {
    /// `project_checks` run after every task in any case.
    pub fn examine(proposal: &str, format: Format, project_checks: &[String]) -> Self {
        let (tasks, mut checks) = proposal::split_checks(proposal);
        checks.retain(|check| project_checks.is_empty() && !cannot_fail(check));
        let project_checks = [project_checks, &checks].concat();
        let plan = match Plan::parse(format!("{}\n", tasks.trim()), format) {
            Ok(plan) => plan,
            Err(error) => {
                return Self::unusable(proposal, vec![error.to_string().replace("\nhint:", ";")]);
            }
        };
        let mut faults: Vec<_> = plan.tasks.iter().filter_map(fault).collect();
        let is_required = |task: &Task| task.required() && !task.checkpoint;
        if !plan.tasks.iter().any(is_required) {
            faults.push("it has no required task".into());
        }
        if !faults.is_empty() {
            return Self::unusable(proposal, faults);
        }
        let work = plan.tasks.iter().filter(|task| is_work(task));
        let objections = work
            .filter_map(|task| weakness(&plan, task, &project_checks))
            .take(MOST_OBJECTIONS)
            .collect();
        Self {
            proposal: proposal.into(),
            plan: Some(plan),
            checks,
            objections,
        }
    }

    fn unusable(proposal: &str, mut objections: Vec<String>) -> Self {
        objections.truncate(MOST_OBJECTIONS);
        Self {
            proposal: proposal.into(),
            plan: None,
            checks: Vec::new(),
            objections,
        }
    }

    /// Whether the agent is to be asked again after this, its proposal with that number.
    pub fn goes_back(&self, number: u32) -> bool {
        !self.objections.is_empty() && number < MOST_PROPOSALS
    }

    /// A usable plan is never given up for an unusable one.
    pub fn or(self, earlier: Option<Self>) -> Self {
        match earlier {
            Some(earlier) if self.plan.is_none() && earlier.plan.is_some() => earlier,
            _ => self,
        }
    }
}

/// The heading under which a drafted plan keeps its idea, for the review of the whole.
const IDEA: &str = "The idea";

/// The plan's text with the idea at its end, in a quote so that no line of it is read as a task.
pub fn with_idea(plan: &str, idea: &str) -> String {
    if idea.trim().is_empty() {
        return plan.into();
    }
    format!("{plan}\n## {IDEA}\n\n{}\n", text::quoted(idea.trim()))
}

pub fn idea_of(plan: &str) -> Option<String> {
    let lines = aside::section(plan, IDEA).into_iter();
    let lines: Vec<_> = lines
        .map(|(_, line)| line.trim_start_matches('>').trim())
        .collect();
    Some(lines.join("\n").trim().to_owned()).filter(|idea| !idea.is_empty())
}

/// What was typed after `/ralph-plan`: the idea, and the file of an `--out` at its end or start.
pub fn split_out(typed: &str) -> (&str, Option<&str>) {
    let typed = typed.trim();
    let Some((before, after)) = typed.rsplit_once("--out") else {
        return (typed, None);
    };
    let is_option =
        after.starts_with([' ', '=']) && !before.ends_with(|c: char| !c.is_whitespace());
    let value = after.trim_start_matches([' ', '=']);
    let (file, rest) = match value.chars().next() {
        Some(quote @ ('"' | '\'')) => value[1..].split_once(quote).unwrap_or_default(),
        _ => value.split_once(char::is_whitespace).unwrap_or((value, "")),
    };
    match (before.trim(), rest.trim()) {
        // "Add an --out option" is an idea.
        (idea, "") | ("", idea) if is_option && file.contains('.') => (idea, Some(file)),
        _ => (typed, None),
    }
}

fn is_work(task: &Task) -> bool {
    task.within.is_none() && task.required() && !task.checkpoint
}

/// What would keep a run from starting, or make it pass over work that nobody has done.
fn fault(task: &Task) -> Option<String> {
    let what = if task.status != Mark::Open {
        "is not open; write every task with an empty box"
    } else if task.with.is_some() {
        "names an agent, which only the user may do; remove the (with: ...)"
    } else if task.checkpoint && task.within.is_some() {
        "is a HARD STOP inside a task; make it an item of its own"
    } else {
        return None;
    };
    Some(about(task, what))
}

/// Why the task's "done" would prove nothing.
fn weakness(plan: &Plan, task: &Task, project_checks: &[String]) -> Option<String> {
    let family = plan.family(&task.id);
    let checks: Vec<_> = family.iter().flat_map(|item| &item.verify).collect();
    if checks.is_empty() {
        return Some(about(task, "has no check; give it a (verify: COMMAND)"));
    }
    if checks.iter().all(|check| cannot_fail(check)) {
        return Some(about(task, "has a check that cannot fail"));
    }
    if checks.iter().all(|check| project_checks.contains(check)) {
        let what = "has only a check that runs after every task; give it one of its own";
        return Some(about(task, what));
    }
    None
}

fn about(task: &Task, what: &str) -> String {
    format!("line {}: \"{}\" {what}", task.line, task.name())
}

/// Whether the command that gives the exit status is one that always succeeds.
fn cannot_fail(check: &str) -> bool {
    let check = text::squeeze(check);
    // Quoted words are some program's, and may hold anything.
    let outside_quotes: String = check.split(['"', '\'']).step_by(2).collect();
    let after_list = outside_quotes
        .trim_end_matches([';', ' '])
        .rsplit(';')
        .next();
    let last = after_list.and_then(|list| list.rsplit("||").next());
    let last = last.unwrap_or_default().trim();
    if last.contains(['&', '|']) {
        return false;
    }
    let program = last.split(' ').next().unwrap_or_default();
    last == "exit 0" || ["true", ":", "echo", "printf"].contains(&program)
}

#[cfg(test)]
mod tests;
