//! Two versions of one plan, made into one.

use anyhow::Result;

use crate::plan::{Plan, Task};
use crate::sys::git::Git;

/// `ours`, with the edits that lead from `base` to `theirs`. None if they clash.
///
/// git would take marks for edits that conflict with their neighbours, so they are merged apart.
pub fn merge(git: Git, base: &Plan, ours: &Plan, theirs: &Plan) -> Result<Option<Plan>> {
    let in_base = base.by_id();
    let unmarked = ours.with_marks_of(base, |_| true)?;
    let text = match git.merge_texts(&unmarked.text, &base.text, &theirs.text)? {
        Some(text) => text,
        // No edit takes back the mark of a dropped task.
        None if differ_only_in_marks(base, ours) => theirs.text.clone(),
        None => return Ok(None),
    };
    let Ok(merged) = Plan::parse(text, ours.format) else {
        return Ok(None);
    };
    let added = theirs
        .tasks
        .iter()
        .filter(|task| !in_base.contains_key(task.id.as_str()));
    if merged.tasks.len() > ours.tasks.len() + added.count() {
        return Ok(None);
    }
    let in_theirs = theirs.by_id();
    let is_as_it_was = |task: &Task| {
        let id = task.id.as_str();
        match (in_base.get(id), in_theirs.get(id)) {
            (Some(was), Some(now)) => was.status == now.status,
            _ => true,
        }
    };
    merged.with_marks_of(ours, is_as_it_was).map(Some)
}

fn differ_only_in_marks(base: &Plan, ours: &Plan) -> bool {
    let is_same = |index: usize| base.own_text(index) == ours.own_text(index);
    base.instructions == ours.instructions
        && base.tasks.len() == ours.tasks.len()
        && (0..base.tasks.len()).all(is_same)
}
