//! `ralph plan`.

use std::collections::HashSet;
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use anyhow::Result;

use super::{print, print_json};
use crate::judge::goals::{Goals, Ids};
use crate::plan::{Mark, Reading, Task};
use crate::{evidence, text};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ralph plan TODO.md\n  ralph plan prd.json --json")]
pub struct Args {
    /// A Markdown task list, prd.json or sprint-status.yaml
    file: PathBuf,
    /// Whether the boxes or the headings are the tasks [default: by the structure]
    #[arg(long, value_name = "KIND")]
    plan_tasks: Option<Reading>,
    /// Print {"tasks": [...]} in file order
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Listing<'a> {
    tasks: &'a [Task],
}

pub fn run(args: &Args) -> Result<()> {
    // The process ends here, and freeing a long plan string by string takes a while.
    let plan = ManuallyDrop::new(evidence::read_plan(
        &args.file,
        args.plan_tasks.unwrap_or(Reading::Undecided),
    )?);
    if args.json {
        return print_json(&Listing { tasks: &plan.tasks });
    }
    let unfinished: HashSet<_> = plan
        .tasks
        .iter()
        .filter(|task| task.unfinished())
        .map(|task| &task.id)
        .collect();
    let mut lines = vec![" LINE  STATE       TASK".to_owned()];
    lines.extend(plan.tasks.iter().map(|task| {
        let depth = std::iter::successors(task.within, |&parent| plan.tasks[parent].within).count();
        let waits: Vec<_> = task
            .after
            .iter()
            .filter(|id| unfinished.contains(id))
            .collect();
        let mut notes = Vec::new();
        if !waits.is_empty() {
            notes.push(format!("after: {}", text::some_of(&waits, 5)));
        }
        notes.extend(
            task.priority
                .map(|priority| format!("priority: {priority}")),
        );
        notes.extend(task.verify.iter().map(|check| format!("verify: {check}")));
        notes.extend(task.model.iter().map(|model| format!("model: {model}")));
        notes.extend(task.blocked_reason.clone());
        let notes = if notes.is_empty() {
            String::new()
        } else {
            format!(" ({})", notes.join(") ("))
        };
        text::plain(&format!(
            "{:>5}  {:<10}  {}{}{notes}",
            task.line,
            state(task),
            "  ".repeat(depth),
            task.name()
        ))
    }));
    lines.push(format!("\nRead so: {}.", plan.describe()));
    let progress = plan.progress();
    let ready: Vec<_> = plan.ready().iter().map(|task| task.id.as_str()).collect();
    // With no earlier plan to compare with, there is no need to copy every task into goals.
    let next = match Goals::default().reached(&plan, &Ids::new()) {
        Some(checkpoint) => format!(" Next: a pause at \"{}\".", checkpoint.name),
        None if ready.is_empty() => String::new(),
        None => format!(" Ready, in order: {}.", text::some_of(&ready, 5)),
    };
    lines.push(format!(
        "{} of {} done.{next}",
        progress.done,
        text::counted(progress.total, "required item")
    ));
    print(&lines.join("\n"))
}

fn state(task: &Task) -> &'static str {
    match task.status {
        Mark::Done => "done",
        Mark::Skipped => "skipped",
        Mark::Blocked => "blocked",
        Mark::Open if task.optional => "optional",
        Mark::Open if task.checkpoint => "checkpoint",
        Mark::Open if task.ready => "ready",
        Mark::Open if task.within.is_some() => "open",
        Mark::Open => "waits",
    }
}
