//! Ids, dependencies, and which tasks are ready.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use anyhow::Result;

use super::{Mark, Task};
use crate::error::refuse;
use crate::text;

pub fn link(tasks: &mut [Task]) -> Result<()> {
    name(tasks);
    let mut roots: Vec<usize> = Vec::with_capacity(tasks.len());
    for index in 0..tasks.len() {
        let (earlier, rest) = tasks.split_at_mut(index);
        let task = &mut rest[0];
        roots.push(task.within.map_or(index, |parent| roots[parent]));
        if let Some(parent) = task.within.map(|parent| &earlier[parent]) {
            task.parent = Some(parent.id.clone());
            if parent.status == Mark::Skipped && task.status != Mark::Done {
                task.status = Mark::Skipped;
            }
        }
    }
    let mut needs = dependencies(tasks)?;
    order(tasks, &needs)?;

    // A task is handed out with its sub-items, so from here on the graph is one of top-level tasks.
    let mut lifted = vec![Vec::new(); tasks.len()];
    let (mut unfinished, mut stuck) = (vec![false; tasks.len()], vec![false; tasks.len()]);
    for (index, task) in tasks
        .iter()
        .enumerate()
        .filter(|(_, task)| task.unfinished())
    {
        let root = roots[index];
        unfinished[root] = true;
        stuck[root] |= task.status == Mark::Blocked;
        let waits = take(&mut needs[index])
            .into_iter()
            .filter(|&need| tasks[need].unfinished() && roots[need] != root);
        let waits = waits.map(|need| roots[need]);
        if root == index {
            lifted[root] = waits.collect();
        } else {
            lifted[root].extend(waits);
        }
    }
    let blocked = tasks
        .iter()
        .filter(|task| task.unfinished() && task.status == Mark::Blocked);
    if let Some(first) = blocked.filter_map(|task| task.stage?.needed_from).min() {
        stuck[first..].copy_from_slice(&unfinished[first..]);
    }
    for index in order(tasks, &lifted)? {
        stuck[index] |= lifted[index].iter().any(|&need| stuck[need]);
    }
    for (task, &root) in tasks.iter_mut().zip(&roots) {
        task.stuck = stuck[root] && (task.unfinished() || task.within.is_none());
    }
    let barrier = tasks
        .iter()
        .position(|task| task.checkpoint && task.unfinished())
        .unwrap_or(tasks.len());
    let workable: Vec<_> = (0..barrier)
        .filter(|&index| unfinished[index] && !stuck[index])
        .collect();
    mark_ready(tasks, &workable, |index| lifted[index].is_empty());
    Ok(())
}

fn mark_ready(tasks: &mut [Task], workable: &[usize], free: impl Fn(usize) -> bool) {
    // Where any task has [P], one without it runs alone and in order.
    let ordered = tasks
        .iter()
        .any(|task| task.parallel || task.stage.is_some());
    let stage = |index: usize| tasks[index].stage.map(|stage| stage.number);
    let side_by_side = workable
        .iter()
        .take_while(|&&index| {
            !ordered || tasks[index].parallel && stage(index) == stage(workable[0])
        })
        .count();
    let mut ready: Vec<_> = workable[..side_by_side]
        .iter()
        .copied()
        .filter(|&index| free(index))
        .collect();
    if ready.is_empty() {
        ready.extend(workable.iter().copied().find(|&index| free(index)));
    }
    for index in ready {
        tasks[index].ready = true;
    }
}

/// A label that is unique stays as the id. Any other task gets a slug of its title.
fn name(tasks: &mut [Task]) {
    let mut uses: HashMap<&str, usize> = HashMap::with_capacity(tasks.len());
    for task in tasks.iter().filter(|task| !task.id.is_empty()) {
        *uses.entry(&task.id).or_default() += 1;
    }
    if uses.len() == tasks.len() {
        return;
    }
    let unnamed: Vec<_> = tasks
        .iter()
        .map(|task| uses.get(task.id.as_str()) != Some(&1))
        .collect();
    let mut taken: HashSet<String> = uses.into_keys().map(String::from).collect();
    let mut repeats: HashMap<String, usize> = HashMap::new();
    for (task, _) in tasks
        .iter_mut()
        .zip(unnamed)
        .filter(|(_, unnamed)| *unnamed)
    {
        let slug = Some(text::slug(&task.title))
            .filter(|slug| !slug.is_empty())
            .unwrap_or_else(|| "task".into());
        task.id.clone_from(&slug);
        while !taken.insert(task.id.clone()) {
            let repeat = repeats.entry(slug.clone()).or_insert(1);
            *repeat += 1;
            task.id = format!("{slug}-{repeat}");
        }
    }
}

fn dependencies(tasks: &mut [Task]) -> Result<Vec<Vec<usize>>> {
    let exact: HashMap<_, _> = tasks
        .iter()
        .enumerate()
        .map(|(index, task)| (task.id.as_str(), index))
        .collect();
    let find = |task: &Task, id: &str| -> Result<usize> {
        match exact
            .get(id)
            .or_else(|| exact.get(&*id.to_uppercase()))
            .or_else(|| exact.get(&*id.to_lowercase()))
        {
            Some(&index) => Ok(index),
            None => refuse!(
                "line {}: no single task has the id \"{}\"\nhint: start that task with a label that no other has, such as T1",
                task.line,
                text::line(id, 60)
            ),
        }
    };
    let needs = tasks
        .iter()
        .map(|task| task.after.iter().map(|id| find(task, id)).collect());
    let needs: Vec<Vec<usize>> = needs.collect::<Result<_>>()?;
    for (index, needs) in needs.iter().enumerate() {
        for (at, &need) in needs.iter().enumerate() {
            if tasks[index].after[at] != tasks[need].id {
                let id = tasks[need].id.clone();
                tasks[index].after[at] = id;
            }
        }
    }
    Ok(needs)
}

/// Every task after all that it needs, or an error that names a cycle.
fn order(tasks: &[Task], needs: &[Vec<usize>]) -> Result<Vec<usize>> {
    // Most plans are written in such an order.
    if needs
        .iter()
        .enumerate()
        .all(|(index, needs)| needs.iter().all(|&need| need < index))
    {
        return Ok((0..tasks.len()).collect());
    }
    let mut dependants = vec![Vec::new(); tasks.len()];
    for (index, needs) in needs.iter().enumerate() {
        for &need in needs {
            dependants[need].push(index);
        }
    }
    let mut waiting: Vec<_> = needs.iter().map(Vec::len).collect();
    let mut order: Vec<_> = (0..tasks.len())
        .filter(|&index| waiting[index] == 0)
        .collect();
    let mut next = 0;
    while let Some(&index) = order.get(next) {
        next += 1;
        for &dependant in &dependants[index] {
            waiting[dependant] -= 1;
            order.extend((waiting[dependant] == 0).then_some(dependant));
        }
    }
    let Some(mut at) = waiting.iter().position(|&count| count > 0) else {
        return Ok(order);
    };
    let (mut path, mut seen) = (Vec::new(), HashSet::new());
    while seen.insert(at) {
        path.push(at);
        at = needs[at]
            .iter()
            .copied()
            .find(|&need| waiting[need] > 0)
            .unwrap_or(at);
    }
    let cycle = path.iter().skip_while(|&&index| index != at).chain([&at]);
    let ids: Vec<_> = cycle.map(|&index| tasks[index].id.as_str()).collect();
    refuse!(
        "line {}: these tasks wait for each other in a cycle: {}\nhint: remove one of the dependencies",
        tasks[at].line,
        text::line(&ids.join(" -> "), 200)
    )
}
