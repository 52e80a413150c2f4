//! Gathers what the judge needs to know, for both engines.

mod gather;
pub mod protect;
pub mod tree;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

pub use self::gather::{Gathered, gather};
use crate::error::{Mistake, refuse};
use crate::judge::feedback::Check;
use crate::judge::goals::{Goals, Item};
use crate::plan::{self, Format, Plan, Task};
use crate::settings::{PROMPT_LIMIT, Settings};
use crate::store::Loop;
use crate::sys::capture::capture;
use crate::sys::file;
use crate::sys::process::{Job, Order, Program};
use crate::text;

/// A folder in which a loop works, during one iteration.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub stored: &'a Loop,
    pub settings: &'a Settings,
    pub dir: &'a Path,
    /// Where the plan is, if there is one.
    pub plan: Option<&'a Path>,
    pub iteration: u32,
    pub task: Option<&'a str>,
    /// Asked while a command runs, so that a cancel need not wait for it.
    pub order: &'a dyn Fn() -> Order,
}

impl Site<'_> {
    pub fn env(&self) -> Vec<(&'static str, String)> {
        let mut env = vec![
            ("RALPH_LOOP_ID", self.stored.id.clone()),
            ("RALPH_ITERATION", self.iteration.to_string()),
        ];
        env.extend(self.task.map(|task| ("RALPH_TASK_ID", task.into())));
        env
    }

    /// Runs a program under the rules of a check, and keeps its output with the journal.
    pub fn run(&self, name: &str, program: Program) -> Check {
        let started = Instant::now();
        let job = Job {
            program,
            dir: self.dir.into(),
            env: &self.env(),
            input: String::new(),
        };
        let (exit, output) = match (self.order)() {
            Order::GoOn => capture(job, self.settings.verify_timeout.duration(), self.order),
            _ => (None, String::new()),
        };
        let output = text::plain(&output);
        let keep =
            |(path, name): (PathBuf, String)| std::fs::write(path, &output).ok().map(|()| name);
        let file = format!(
            "{}-check-{:08x}.log",
            self.iteration,
            text::hash(name) >> 32
        );
        let log = (!output.is_empty())
            .then(|| self.stored.output(&file).ok().and_then(keep))
            .flatten();
        let output = text::tail(output.trim_end(), if exit == Some(0) { 500 } else { 3000 }).into();
        Check {
            command: name.into(),
            task: None,
            exit,
            took: started.elapsed().into(),
            output,
            log,
        }
    }

    /// Runs the checks of these items, then the loop's own. A command that appears twice runs once.
    pub fn check<'a>(&self, items: impl IntoIterator<Item = &'a Item>) -> Vec<Check> {
        let of_items = items.into_iter().flat_map(|item| {
            item.verify
                .iter()
                .map(|command| (command, Some(item.id.clone())))
        });
        let mut ran = std::collections::HashMap::new();
        let all = of_items
            .chain(self.settings.verify.iter().map(|command| (command, None)))
            .map(|(command, task)| {
                let check: &Check = ran
                    .entry(command.clone())
                    .or_insert_with(|| self.run(command, Program::Shell(command.clone())));
                Check {
                    task,
                    ..check.clone()
                }
            });
        all.collect()
    }
}

pub fn read_plan(path: &Path) -> Result<Plan> {
    let text = file::read_text(path, plan::SIZE_LIMIT)?;
    Plan::parse(text, Format::of(path))
        .map_err(|error| Mistake(format!("{}, {error}", path.display())).into())
}

/// Ticks or unticks the chosen tasks, and returns the plan as it then is.
pub fn tick(path: &Path, done: bool, chosen: impl Fn(&Task) -> bool) -> Result<Plan> {
    let plan = read_plan(path)?;
    let text = plan.ticked(done, chosen);
    if text == plan.text {
        return Ok(plan);
    }
    file::replace(path, text.as_bytes())?;
    Plan::parse(text, Format::of(path))
}

/// The person's prompt as it is now.
pub fn prompt(settings: &Settings, dir: &Path) -> Result<String> {
    let Some(path) = settings.prompt_file.as_ref().map(|file| dir.join(file)) else {
        return Ok(settings.prompt.clone());
    };
    let text = file::read_text(&path, PROMPT_LIMIT)?;
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        refuse!("{} is empty\nhint: write the prompt in it", path.display());
    }
    Ok(text.into())
}

/// Notes where the goalposts stand now.
pub fn goals(
    settings: &Settings,
    dir: &Path,
    plan: Option<&Path>,
) -> Result<(Goals, Option<Plan>)> {
    let protected = protect::take(&settings.protect, dir, plan)?;
    let Some(path) = plan else {
        return Ok((
            Goals {
                protected,
                ..Goals::default()
            },
            None,
        ));
    };
    let plan = read_plan(path)?;
    if plan.progress().total == 0 {
        refuse!(
            "every task in {} is optional or skipped\nhint: make at least one required",
            path.display()
        );
    }
    Ok((
        Goals {
            protected,
            ..Goals::of(&plan)
        },
        Some(plan),
    ))
}
