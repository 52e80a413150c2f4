//! Keeps the plan honest while an agent can edit it. New items stay; ticks and damage are taken back.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::judge::feedback::{self, Feedback};
use crate::judge::goals::{Goals, Ids};
use crate::plan::{Format, Mark, Plan};
use crate::store::Loop;
use crate::sys::file;
use crate::{evidence, text};

/// What the agent did to the plan.
#[derive(Default)]
pub struct Edits {
    pub ticked: Ids,
    /// Why it marked its own task blocked.
    pub blocked: Option<String>,
    pub damage: Option<Feedback>,
}

/// A copy of the plan that exists only while an agent works on this task.
fn copy(stored: &Loop, task: &str) -> PathBuf {
    stored
        .path
        .join(format!("plan-before-{:016x}", text::hash(task)))
}

pub fn begin(stored: &Loop, task: &str, before: &Plan) -> Result<()> {
    file::replace(&copy(stored, task), before.text.as_bytes())
}

pub fn end(stored: &Loop, task: &str, before: &Plan, path: &Path) -> Result<Edits> {
    let edits = take_back(stored, task, before, path)?;
    fs::remove_file(copy(stored, task))?;
    Ok(edits)
}

/// Ends the guard that a killed run left open, if there is one.
pub fn recover(stored: &Loop, task: &str, path: &Path) -> Result<()> {
    let Ok(text) = fs::read_to_string(copy(stored, task)) else {
        return Ok(());
    };
    end(stored, task, &Plan::parse(text, Format::of(path))?, path).map(drop)
}

fn take_back(stored: &Loop, task: &str, before: &Plan, path: &Path) -> Result<Edits> {
    if fs::read(path).is_ok_and(|now| now == before.text.as_bytes()) {
        return Ok(Edits::default());
    }
    let damage = match evidence::read_plan(path) {
        Err(error) => text::line(error.to_string().lines().next().unwrap_or_default(), 200),
        Ok(now) => {
            let dropped = Goals::of(before).dropped(&now, &Ids::new(), &Ids::new());
            if dropped.is_empty() {
                let open: Ids = before
                    .tasks
                    .iter()
                    .filter(|task| task.status != Mark::Done)
                    .map(|task| task.id.clone())
                    .collect();
                let ticked: Ids = now
                    .tasks
                    .iter()
                    .filter(|task| task.status == Mark::Done && open.contains(&task.id))
                    .map(|task| task.id.clone())
                    .collect();
                if !ticked.is_empty() {
                    file::replace(
                        path,
                        now.ticked(false, |task| ticked.contains(&task.id))
                            .as_bytes(),
                    )?;
                }
                let marked = now
                    .family(task)
                    .iter()
                    .find(|task| task.status == Mark::Blocked);
                let blocked = marked.map(|task| {
                    task.blocked_reason
                        .clone()
                        .unwrap_or_else(|| "it gave no reason".into())
                });
                return Ok(Edits {
                    ticked,
                    blocked,
                    damage: None,
                });
            }
            feedback::reasons(&[Feedback::Lost {
                items: dropped,
                unreadable: None,
            }])
        }
    };
    // The edit may have been a person's.
    let (kept, _) = stored.output(&format!(
        "plan-replaced-{}",
        jiff::Timestamp::now().as_millisecond()
    ))?;
    if path.is_file() {
        fs::copy(path, kept)?;
    }
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    file::replace(path, before.text.as_bytes())?;
    Ok(Edits {
        damage: Some(Feedback::Restored(damage)),
        ..Edits::default()
    })
}
