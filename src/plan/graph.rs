//! Which tasks wait for which, and so which are ready and which are stuck.

use std::collections::HashSet;

use anyhow::Result;

use super::{Mark, Task, ids};
use crate::error::refuse;
use crate::text;

/// Fills in all that a task has from its place among the others.
pub fn link(tasks: &mut [Task]) -> Result<()> {
    ids::assign(tasks);
    inherit_from_parents(tasks);
    let needs = ids::resolve(tasks)?;
    for (index, needs) in needs.iter().enumerate() {
        tasks[index].after = needs.iter().map(|&need| tasks[need].id.clone()).collect();
    }
    // Only to refuse a cycle, which the graph below would miss among finished tasks and sub-items.
    in_order(tasks, &needs)?;

    let graph = Graph::of(tasks, &needs);
    let stuck = graph.stuck(tasks)?;
    for (task, &root) in tasks.iter_mut().zip(&graph.roots) {
        task.stuck = stuck[root] && (task.unfinished() || task.within.is_none());
    }
    for index in graph.ready(tasks, &stuck) {
        tasks[index].ready = true;
    }
    Ok(())
}

fn inherit_from_parents(tasks: &mut [Task]) {
    for index in 0..tasks.len() {
        let Some(parent) = tasks[index].within else {
            continue;
        };
        tasks[index].parent = Some(tasks[parent].id.clone());
        if tasks[parent].status == Mark::Skipped && tasks[index].status != Mark::Done {
            tasks[index].status = Mark::Skipped;
        }
    }
}

/// The work that is left. A task is handed out with its sub-items, so it answers for them here.
/// Each list has an entry for every task, by index.
struct Graph {
    /// The top-level task that it is, or is part of.
    roots: Vec<usize>,
    /// Whether it is a top-level task with anything unfinished in it.
    has_work: Vec<bool>,
    /// The other top-level tasks that it still waits for.
    waits_for: Vec<Vec<usize>>,
}

impl Graph {
    fn of(tasks: &[Task], needs: &[Vec<usize>]) -> Self {
        let mut roots: Vec<usize> = Vec::new();
        for (index, task) in tasks.iter().enumerate() {
            roots.push(task.within.map_or(index, |parent| roots[parent]));
        }
        let mut has_work = vec![false; tasks.len()];
        let mut waits_for = vec![Vec::new(); tasks.len()];
        for (index, task) in tasks.iter().enumerate() {
            if !task.unfinished() {
                continue;
            }
            let root = roots[index];
            has_work[root] = true;
            for &need in &needs[index] {
                if tasks[need].unfinished() && roots[need] != root {
                    waits_for[root].push(roots[need]);
                }
            }
        }
        Self {
            roots,
            has_work,
            waits_for,
        }
    }

    /// For each top-level task, whether it is blocked or cannot do without one that is.
    fn stuck(&self, tasks: &[Task]) -> Result<Vec<bool>> {
        let mut stuck = vec![false; tasks.len()];
        let mut held_up_from = tasks.len();
        for (task, &root) in tasks.iter().zip(&self.roots) {
            if task.unfinished() && task.status == Mark::Blocked {
                stuck[root] = true;
                if let Some(first) = task.stage.and_then(|stage| stage.needed_from) {
                    held_up_from = held_up_from.min(first);
                }
            }
        }
        stuck[held_up_from..].copy_from_slice(&self.has_work[held_up_from..]);
        for index in in_order(tasks, &self.waits_for)? {
            stuck[index] |= self.waits_for[index].iter().any(|&need| stuck[need]);
        }
        Ok(stuck)
    }

    /// The tasks that could start now. None is behind an open checkpoint.
    fn ready(&self, tasks: &[Task], stuck: &[bool]) -> Vec<usize> {
        let checkpoint = tasks
            .iter()
            .position(|task| task.checkpoint && task.unfinished());
        let workable: Vec<_> = (0..checkpoint.unwrap_or(tasks.len()))
            .filter(|&index| self.has_work[index] && !stuck[index])
            .collect();
        let is_free = |&index: &usize| self.waits_for[index].is_empty();
        let mut ready = side_by_side(tasks, &workable).to_vec();
        ready.retain(is_free);
        if ready.is_empty() {
            ready.extend(workable.into_iter().find(is_free));
        }
        ready
    }
}

/// Those at the front that may run at once. Where any task has `[P]` or a stage, one without `[P]`
/// runs alone and in order.
fn side_by_side<'w>(tasks: &[Task], workable: &'w [usize]) -> &'w [usize] {
    let has_order = |task: &Task| task.parallel || task.stage.is_some();
    if !tasks.iter().any(has_order) {
        return workable;
    }
    let stage = |index: usize| tasks[index].stage.map(|stage| stage.number);
    let count = workable
        .iter()
        .take_while(|&&index| tasks[index].parallel && stage(index) == stage(workable[0]))
        .count();
    &workable[..count]
}

/// Every task after all that it needs, or an error that names a cycle.
fn in_order(tasks: &[Task], needs: &[Vec<usize>]) -> Result<Vec<usize>> {
    let mut dependants = vec![Vec::new(); tasks.len()];
    for (index, needs) in needs.iter().enumerate() {
        for &need in needs {
            dependants[need].push(index);
        }
    }
    let mut unmet: Vec<_> = needs.iter().map(Vec::len).collect();
    let mut free: Vec<_> = (0..tasks.len())
        .filter(|&index| unmet[index] == 0)
        .collect();
    let mut order = Vec::new();
    while let Some(index) = free.pop() {
        order.push(index);
        for &dependant in &dependants[index] {
            unmet[dependant] -= 1;
            if unmet[dependant] == 0 {
                free.push(dependant);
            }
        }
    }
    let Some(waiting) = unmet.iter().position(|&count| count > 0) else {
        return Ok(order);
    };
    let cycle = cycle_behind(waiting, needs, &unmet);
    let ids: Vec<_> = cycle.iter().map(|&at| tasks[at].id.as_str()).collect();
    refuse!(
        format!(
            "line {}: these tasks wait for each other in a cycle: {}",
            tasks[cycle[0]].line,
            text::line(&ids.join(" -> "), 200)
        ),
        hint = "remove one of the dependencies"
    )
}

/// Follows unmet needs from a task until one comes round again, which begins and ends the cycle.
fn cycle_behind(mut at: usize, needs: &[Vec<usize>], unmet: &[usize]) -> Vec<usize> {
    let mut path = Vec::new();
    let mut seen = HashSet::new();
    while seen.insert(at) {
        path.push(at);
        let next = needs[at].iter().copied().find(|&need| unmet[need] > 0);
        at = next.unwrap_or(at);
    }
    path.push(at);
    path.into_iter().skip_while(|&index| index != at).collect()
}
