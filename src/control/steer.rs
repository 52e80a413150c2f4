//! What a person can say to a loop of either engine. Each word is a journal entry, which the
//! engine finds now or at its resume. Every function gives what to tell the person.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;

use super::{current_plan, settle};
use crate::error::refuse;
use crate::judge::Unit;
use crate::judge::ledger::FixState;
use crate::judge::steering::{Block, Directive, Reply};
use crate::plan::{Mark, Plan};
use crate::report::lines;
use crate::settings::LimitOptions;
use crate::store::journal::{self, Event};
use crate::store::{Home, Locked, Loop, Mode, Status};
use crate::sys::file;
use crate::text;

/// For an answer, and for all the notes of one prompt.
const SIZE_LIMIT: usize = 8000;

pub fn pause(home: &Home, stored: &Loop) -> Result<String> {
    let mut locked = settle(home, stored)?;
    if !locked.status.state.live() {
        let outcome = lines::outcome(&locked.status);
        return Ok(format!(
            "{outcome}\nIt is not running, so there is nothing to pause."
        ));
    }
    locked.log([Event::Pause])?;
    locked.save()?;
    Ok(format!(
        "{} will pause when the work in hand is over.",
        stored.id
    ))
}

/// `keep` is whether every later prompt gets it.
pub fn note(
    home: &Home,
    stored: &Loop,
    text: &str,
    task: Option<&str>,
    keep: bool,
) -> Result<String> {
    let mut locked = unfinished(home, stored, "no prompt is left to carry a note")?;
    let mut unit = Unit::Whole;
    if let Some(id) = task {
        unit = Unit::Task(id.into());
        if state_of_fix(stored, id)?.is_none() {
            let plan = plan_of(stored, &locked.status)?;
            unit = Unit::Task(whole_task(&plan, id)?);
            refuse_finished(&plan, unit.label())?;
        }
    }
    let earlier_notes = locked.status.notes.for_prompt(&unit);
    let earlier: usize = earlier_notes.iter().map(String::len).sum();
    if text.trim().is_empty() || earlier + text.len() > SIZE_LIMIT {
        refuse!(
            "the notes for one prompt are 1 to {SIZE_LIMIT} bytes",
            hint = "put more in a file, and name it in the note"
        );
    }
    locked.log([Event::Note {
        text: text.into(),
        task: unit.clone().into(),
        keep,
    }])?;
    locked.save()?;
    let prompts = match unit.id() {
        Some(id) => format!("Every later prompt for {id} in {}", stored.id),
        None if keep => format!("Every later prompt of {}", stored.id),
        None => format!("The next prompt of {}", stored.id),
    };
    Ok(format!(
        "{prompts} will carry the note{}",
        when(&locked.status)
    ))
}

/// Unblocks a task. An empty text only asks for another try.
pub fn answer(home: &Home, stored: &Loop, id: &str, text: &str) -> Result<String> {
    let mut locked = unfinished(home, stored, "no task is left to hear an answer")?;
    if text.len() > SIZE_LIMIT {
        refuse!(
            "the answer is over {SIZE_LIMIT} bytes",
            hint = "put more in a file, and name it in the answer"
        );
    }
    if let Some(state) = state_of_fix(stored, id)? {
        let FixState::Blocked(question) = state else {
            return refuse_unblocked(id);
        };
        locked.log([Event::Answer(Reply {
            unit: Unit::Task(id.into()),
            question,
            text: text.trim().into(),
        })])?;
        locked.save()?;
        return Ok(format!("{id} will be tried again{}", when(&locked.status)));
    }
    let plan = plan_of(stored, &locked.status)?;
    let id = whole_task(&plan, id)?;
    let unit = Unit::Task(id.clone());
    let noted = Block::among(plan.family(&id));
    let known = locked.status.blocks.iter().find(|block| block.unit == unit);
    let Some(block) = known.or(noted.first()) else {
        refuse_finished(&plan, &id)?;
        return refuse_unblocked(&id);
    };
    let reply = Reply {
        unit,
        question: block.text.clone(),
        text: text.trim().into(),
    };
    let mut events = vec![Event::Answer(reply.clone())];
    if locked.status.about.mode == Mode::Session {
        events.push(Event::Note {
            text: format!("{id} is no longer blocked. {}", reply.text),
            task: None,
            keep: false,
        });
    }
    direct(stored, &mut locked, &plan, &id, Directive::Unblock, events)?;
    Ok(format!("{id} will be tried again{}", when(&locked.status)))
}

pub fn skip(home: &Home, stored: &Loop, id: &str) -> Result<String> {
    let mut locked = unfinished(home, stored, "no task is left to skip")?;
    if let Some(state) = state_of_fix(stored, id)? {
        if state == FixState::Done {
            refuse!(
                "{id} is already done",
                hint = "to have its work changed: ralph fix 'WHAT IS WRONG' --task {id}"
            );
        }
        let task = Unit::Task(id.into());
        locked.log([Event::Skip { task }])?;
        locked.save()?;
        return Ok(format!("{id} will be dropped{}", when(&locked.status)));
    }
    let plan = plan_of(stored, &locked.status)?;
    let whole = whole_task(&plan, id)?;
    if plan.named(id).is_some_and(|task| task.id != whole) {
        refuse!(
            "{id} is a part of {whole}, which one agent does whole",
            hint = "skip {whole}, or say what to leave out with `ralph note --task`"
        );
    }
    refuse_finished(&plan, &whole)?;
    if plan.task(&whole).is_some_and(|task| task.checkpoint) {
        refuse!(
            "{whole} is a checkpoint",
            hint = "a resume approves it, once the run has paused there"
        );
    }
    let task = Unit::Task(whole.clone());
    let ledger = journal::ledger(&stored.journal())?;
    let is_begun = ledger.in_hand.contains_key(&task);
    let events = vec![Event::Skip { task }];
    direct(stored, &mut locked, &plan, &whole, Directive::Skip, events)?;
    if is_begun && locked.status.state.live() {
        return Ok(format!(
            "{whole} will be dropped when the attempt in hand is over, unless that finishes it."
        ));
    }
    Ok(format!(
        "{whole} will be dropped, and what waits for it can go on{}",
        when(&locked.status)
    ))
}

/// Changes the limits of a live loop. None if it has stopped meanwhile.
pub fn limit(home: &Home, stored: &Loop, given: &LimitOptions) -> Result<Option<String>> {
    let mut locked = settle(home, stored)?;
    if !locked.status.state.live() {
        return Ok(None);
    }
    let mut settings = stored.settings()?;
    settings.limits = settings.limits.with(given);
    settings.refuse_unworkable()?;
    super::cast::refuse_unfit(&settings, &stored.goals()?)?;
    stored.set_settings(&settings)?;
    locked.log([Event::Limits(settings.limits.clone())])?;
    locked.save()?;
    let meters = lines::meters(&locked.status, &settings.limits, Timestamp::now());
    Ok(Some(format!(
        "{} goes on. Limits: {}\n{meters}",
        stored.id,
        settings.stops()
    )))
}

/// The plan as it is to be.
pub fn directed(plan: &Plan, id: &str, directive: Directive) -> Result<Plan> {
    refuse_finished(plan, id)?;
    let (directed, verb) = match directive {
        Directive::Unblock => (plan.unblocked(id), "unblock"),
        Directive::Skip => (plan.skipped(id), "drop"),
    };
    match directed {
        Some(directed) => Ok(directed),
        None => refuse!(
            "ralph cannot {verb} {id} as the plan has it",
            hint = "do that in your plan, and resume with --accept-changes"
        ),
    }
}

/// Writes a plan that [`directed`] gave. The goalposts move first, so that no kill makes a
/// dropped task look lost.
pub fn enact(
    stored: &Loop,
    path: &Path,
    plan: &Plan,
    id: &str,
    directive: Directive,
) -> Result<()> {
    if directive == Directive::Skip {
        let mut goals = stored.goals()?;
        goals.waive(plan.family(id));
        stored.set_goals(&goals)?;
    }
    file::replace(path, plan.text.as_bytes())
}

/// A run changes its plan itself, between attempts. In a session nobody else would.
fn direct(
    stored: &Loop,
    locked: &mut Locked,
    plan: &Plan,
    id: &str,
    directive: Directive,
    mut events: Vec<Event>,
) -> Result<()> {
    let directed = directed(plan, id, directive)?;
    let about = &locked.status.about;
    if about.mode == Mode::Session
        && let Some(path) = stored.settings()?.plan_in(&about.dir)
    {
        enact(stored, &path, &directed, id, directive)?;
        events.push(Event::Heeded {
            task: Unit::Task(id.into()),
        });
    }
    locked.log(events)?;
    locked.save()
}

fn unfinished<'a>(home: &Home, stored: &'a Loop, otherwise: &str) -> Result<Locked<'a>> {
    let locked = settle(home, stored)?;
    let state = locked.status.state;
    if !state.live() && !state.resumable() {
        refuse!(lines::outcome(&locked.status), hint = "{otherwise}");
    }
    Ok(locked)
}

/// None unless the id is that of a fix which is still to be made.
fn state_of_fix(stored: &Loop, id: &str) -> Result<Option<FixState>> {
    let fixes = journal::ledger(&stored.journal())?.fixes;
    match fixes.state(&Unit::Task(id.into())) {
        Some(FixState::Done | FixState::Skipped) => refuse!(
            "{id} is over",
            hint = "for another: ralph fix 'WHAT IS WRONG'"
        ),
        state => Ok(state.cloned()),
    }
}

fn refuse_unblocked(id: &str) -> Result<String> {
    let task = text::shell_word(id);
    refuse!(
        "{id} is not blocked",
        hint = "to tell its agent something: ralph note --task {task} TEXT"
    )
}

fn plan_of(stored: &Loop, status: &Status) -> Result<Plan> {
    let settings = stored.settings()?;
    let Some(file) = &settings.plan else {
        refuse!(
            format!("{} has no plan, and so no tasks", stored.id),
            hint = "to tell its agent something: ralph note TEXT"
        );
    };
    match current_plan(&status.about, &settings) {
        Some(plan) => Ok(plan),
        None => refuse!(
            format!("the plan of {} cannot be read", stored.id),
            hint = format!("`ralph plan {}` says why", file.display())
        ),
    }
}

/// The id of the task that was named, or that it is a sub-item of.
fn whole_task(plan: &Plan, id: &str) -> Result<String> {
    let tasks = || plan.tasks.iter();
    let Some(task) = plan.named(id) else {
        let open = tasks().filter(|task| task.unfinished() && task.within.is_none());
        let open: Vec<_> = open.map(|task| &task.id).collect();
        refuse!(
            format!("the plan has no task \"{}\"", text::line(id, 60)),
            hint = format!("those that are left are {}", text::some_of(&open, 10))
        );
    };
    Ok(plan.root_of(task).id.clone())
}

fn refuse_finished(plan: &Plan, id: &str) -> Result<()> {
    let family = plan.family(id);
    if family.iter().all(|task| task.status == Mark::Done) {
        refuse!(
            "{id} is done already",
            hint = "`ralph report` shows what is left, and `ralph fix` mends finished work"
        );
    }
    Ok(())
}

/// The end of a sentence about something that the engine has yet to find.
fn when(status: &Status) -> String {
    match lines::next_step(status) {
        Some((_, command)) => format!(", once it is resumed: {command}"),
        None => ".".into(),
    }
}
