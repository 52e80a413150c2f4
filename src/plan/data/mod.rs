//! Task lists in JSON and YAML.

mod prd;
mod sprint;

use std::path::Path;

use anyhow::Result;

use super::{Lines, Mark, Place, Plan, Reading, Task, limit, notes};
use crate::error::refuse;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    Json,
    Yaml,
}

impl Syntax {
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_string_lossy().to_lowercase();
        match extension.as_str() {
            "json" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            _ => None,
        }
    }
}

/// What was found out about a file, and is needed to edit it.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    syntax: Syntax,
}

/// Gives the tasks, what the file says besides, and its layout.
pub fn read(
    text: &str,
    start: usize,
    syntax: Syntax,
    _reading: Reading,
) -> Result<(Vec<Task>, String, Layout)> {
    let (tasks, instructions) = match syntax {
        Syntax::Json => prd::read(text, start)?,
        Syntax::Yaml => sprint::read(text, start)?,
    };
    if tasks.is_empty() {
        let example = match syntax {
            Syntax::Json => "list them under \"userStories\"",
            Syntax::Yaml => "list stories under \"development_status\"",
        };
        refuse!("line 1 to the end holds no task\nhint: {example}");
    }
    Ok((tasks, instructions, Layout { syntax }))
}

impl Layout {
    /// How the file was read, for a person.
    pub fn describe(&self) -> String {
        match self.syntax {
            Syntax::Json => "each story is a task".into(),
            Syntax::Yaml => "each story of the sprint is a task".into(),
        }
    }

    /// What a person should know before a run with this many jobs starts.
    pub fn warnings(&self, plan: &Plan, jobs: u32) -> Vec<String> {
        let open = || plan.tasks.iter().filter(|task| task.unfinished());
        let mut priorities = open().filter_map(|task| task.priority);
        let first = priorities.next();
        let ranked = priorities.any(|priority| Some(priority) != first);
        let linked = plan.tasks.iter().any(|task| !task.after.is_empty());
        if jobs < 2 || !ranked || linked || self.syntax != Syntax::Json {
            return Vec::new();
        }
        vec![
            "the stories have priorities but no dependencies, so they run side by side, though priorities often stand for dependencies\n\
             hint: give each story that needs another a \"dependsOn\" list, or run with --jobs 1"
                .into(),
        ]
    }

    pub fn own_text(&self, plan: &Plan, task: &Task) -> String {
        match self.syntax {
            Syntax::Json => prd::own_text(plan.source(task)),
            Syntax::Yaml => task.id.clone(),
        }
    }

    /// The text with these tasks, which are in file order, ticked or unticked.
    pub fn ticked(&self, plan: &Plan, tasks: &[&Task], done: bool) -> String {
        let mut text = String::with_capacity(plan.text.len());
        let mut copied = 0;
        for task in tasks {
            let mark = &task.place.mark;
            text.push_str(&plan.text[copied..mark.start]);
            text.push_str(match (self.syntax, done) {
                (Syntax::Json, true) if mark.is_empty() => "\"passes\": true, ",
                (Syntax::Json, true) => "true",
                (Syntax::Json, false) => "false",
                (Syntax::Yaml, true) => "done",
                (Syntax::Yaml, false) => "in-progress",
            });
            copied = mark.end;
        }
        text + &plan.text[copied..]
    }

    pub fn blocked(&self, plan: &Plan, task: &Task, reason: &str) -> String {
        let Place { mark, note, .. } = &task.place;
        let mut text = plan.text.clone();
        match self.syntax {
            Syntax::Json => prd::block(&mut text, task, reason),
            Syntax::Yaml => {
                if text[*note..].starts_with(['\r', '\n']) || *note == text.len() {
                    text.insert_str(*note, &format!(" # {reason}"));
                }
                text.replace_range(mark.clone(), "blocked");
            }
        }
        text
    }
}
