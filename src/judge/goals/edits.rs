//! What may stay of an agent's edits to the plan: new items and blocks, but no tick and no damage.

use anyhow::Result;

use super::{Goals, Ids};
use crate::judge::Unit;
use crate::judge::feedback::{self, Feedback};
use crate::plan::{Mark, Plan, StoryStatus, Task, data};
use crate::text;

/// What the agent did to the plan.
#[derive(Default)]
pub struct Edits {
    pub ticked: Ids,
    /// Why it marked its own task blocked.
    pub blocked: Option<String>,
    pub damage: Option<Feedback>,
    /// Whether it added items.
    pub extended: bool,
    /// The status at which it left its BMAD story.
    pub story: Option<StoryStatus>,
}

impl Edits {
    pub fn add(&mut self, later: Self) {
        self.ticked.extend(later.ticked);
        self.blocked = later.blocked.or(self.blocked.take());
        self.damage = later.damage.or(self.damage.take());
        self.extended |= later.extended;
        self.story = later.story;
    }
}

/// Also gives the plan that is to stand, or None if `before` must be put back. `now` is what the
/// agent left, or why that cannot be read.
pub fn rule(
    unit: &Unit,
    before: &Plan,
    now: Result<Plan, String>,
) -> Result<(Edits, Option<Plan>)> {
    let damage = match now {
        Ok(now) => {
            let Some(damage) = damage(before, &now).or_else(|| choice_of_agent(before, &now))
            else {
                let (edits, kept) = take_back_marks(unit, before, &now)?;
                return Ok((edits, Some(kept)));
            };
            damage
        }
        Err(error) => text::line(error.lines().next().unwrap_or_default(), 200),
    };
    let edits = Edits {
        damage: Some(Feedback::Restored(damage)),
        ..Edits::default()
    };
    Ok((edits, None))
}

fn take_back_marks(unit: &Unit, before: &Plan, now: &Plan) -> Result<(Edits, Plan)> {
    let story = unit.id().and_then(|id| now.task(id)?.story_status());
    // An agent hands a task in by setting it to `review`. That is a claim, and no block.
    let open = ids(before, |task| task.status == Mark::Open);
    let is_claim = |task: &Task| data::is_handed_in(task) && open.contains(&task.id);
    let now = &Plan::parse(now.ticked(true, is_claim), now.format)?;
    let family = unit.id().map_or(&[][..], |id| now.family(id));
    let marked = family.iter().find(|task| task.status == Mark::Blocked);
    let blocked = marked.map(|task| match &task.blocked_reason {
        Some(reason) => reason.clone(),
        None => "it gave no reason".into(),
    });
    let unticked = ids(before, |task| task.status != Mark::Done);
    let edits = Edits {
        ticked: ids(now, |task| {
            task.status == Mark::Done && unticked.contains(&task.id)
        }),
        blocked,
        damage: None,
        story,
        extended: now.tasks.len() > before.tasks.len(),
    };
    // ralph's latest marks are not committed yet, so a mere `git checkout .` would lose them.
    let now = Plan::parse(now.with_steps_of(before), now.format)?;
    let keeps_its_block = |task: &Task| task.status == Mark::Blocked && open.contains(&task.id);
    let restored = now.with_marks_of(before, |task| !keeps_its_block(task))?;
    Ok((edits, restored))
}

pub fn damage(before: &Plan, now: &Plan) -> Option<String> {
    let items = Goals::of(before).dropped(now, &Ids::new(), &Ids::new());
    if items.is_empty() {
        return renamed(before, now);
    }
    Some(feedback::reasons(&[Feedback::lost(items)]))
}

/// Code goes to no maker that the person did not name.
fn choice_of_agent(before: &Plan, now: &Plan) -> Option<String> {
    let change = Goals::of(before).agent_changes(now).into_iter().next()?;
    Some(format!("{change}, and only the user chooses agents"))
}

/// The id of a task without a label comes from its first line, so wrapping that anew changes it.
fn renamed(before: &Plan, now: &Plan) -> Option<String> {
    let kept = ids(now, |_| true);
    let is_gone = |task: &&Task| task.unfinished() && !kept.contains(&task.id);
    let gone = before.tasks.iter().find(is_gone)?;
    Some(format!("the first line of \"{}\" was changed", gone.name()))
}

fn ids(plan: &Plan, chosen: impl Fn(&Task) -> bool) -> Ids {
    let tasks = plan.tasks.iter().filter(|task| chosen(task));
    tasks.map(|task| task.id.clone()).collect()
}
