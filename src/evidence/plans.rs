//! Two versions of one plan, made into one.

use std::collections::HashMap;

use anyhow::Result;

use crate::plan::{Plan, Task};
use crate::sys::git;

/// `ours`, with the edits that lead from `base` to `theirs`. None if they clash.
///
/// git would take marks for edits that conflict with their neighbours, so they are merged apart.
pub fn merge(base: &Plan, ours: &Plan, theirs: &Plan) -> Result<Option<Plan>> {
    let unmarked = ours.with_marks_of(base, |_| true)?;
    // A line that is added to the last task must come before a task that the other side adds.
    for (first, second) in [(&unmarked, theirs), (theirs, &unmarked)] {
        let text = match git::merge_texts(&first.text, &base.text, &second.text)? {
            Some(text) => text,
            // No edit takes back the mark of a dropped task.
            None if differ_only_in_marks(base, ours) => theirs.text.clone(),
            None => return Ok(None),
        };
        if let Ok(merged) = Plan::parse(text, ours.format)
            && is_faithful(&merged, base, ours, theirs)
        {
            return with_our_marks(&merged, base, ours, theirs).map(Some);
        }
    }
    Ok(None)
}

/// Whether no task is there twice, and no task has lost an edit to its neighbour.
fn is_faithful(merged: &Plan, base: &Plan, ours: &Plan, theirs: &Plan) -> bool {
    let [in_merged, in_base, in_ours, in_theirs]: [HashMap<_, _>; 4] =
        [merged, base, ours, theirs].map(|plan| wordings(plan).collect());
    let added = in_theirs.keys().filter(|id| !in_base.contains_key(*id));
    if merged.tasks.len() > ours.tasks.len() + added.count() {
        return false;
    }
    in_base.iter().all(|(id, was)| {
        let is_edited = |side: &HashMap<&str, String>| side.get(id).is_some_and(|now| now != was);
        let has_edit = in_merged.get(id) != Some(was);
        has_edit || !(is_edited(&in_theirs) || is_edited(&in_ours))
    })
}

/// Each task's id, with its own text.
pub fn wordings(plan: &Plan) -> impl Iterator<Item = (&str, String)> {
    let tasks = plan.tasks.iter().enumerate();
    tasks.map(|(index, task)| (task.id.as_str(), plan.own_text(index)))
}

/// A mark that they have changed stays theirs.
fn with_our_marks(merged: &Plan, base: &Plan, ours: &Plan, theirs: &Plan) -> Result<Plan> {
    let in_base = base.by_id();
    let in_theirs = theirs.by_id();
    let is_as_it_was = |task: &Task| {
        let id = task.id.as_str();
        match (in_base.get(id), in_theirs.get(id)) {
            (Some(was), Some(now)) => was.status == now.status,
            _ => true,
        }
    };
    merged.with_marks_of(ours, is_as_it_was)
}

fn differ_only_in_marks(base: &Plan, ours: &Plan) -> bool {
    let is_same = |index: usize| base.own_text(index) == ours.own_text(index);
    base.instructions == ours.instructions
        && base.tasks.len() == ours.tasks.len()
        && (0..base.tasks.len()).all(is_same)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Format;

    #[test]
    fn a_line_that_is_added_to_the_last_task_stays_with_it() {
        let plan =
            |more: &str| Plan::parse(format!("- [ ] T1 One\n{more}"), Format::MARKDOWN).unwrap();
        let (line, task) = ("  In euros.\n", "- [ ] T2 Two\n");
        for (ours, theirs) in [(task, line), (line, task)] {
            let merged = merge(&plan(""), &plan(ours), &plan(theirs)).unwrap();
            assert_eq!(merged.unwrap().text, plan(&format!("{line}{task}")).text);
        }
    }
}
