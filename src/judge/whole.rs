//! The ruling on an iteration that works on the whole job.

use serde::{Deserialize, Serialize};

use super::account::Outcome;
use super::failure::Failure;
use super::feedback::{self, Feedback};
use super::promise::Said;
use super::stall::{Figures, Streaks};
use super::{
    Charge, Ending, Evidence, MOST_CRASHES, Past, Ruling, State, Unit, findings, limits, task, todo,
};
use crate::settings::{ATTEMPTS, Settings};

const TRY_A_SCORE: &str =
    "; its output differs only in a figure, which `ralph run --minimize` or --maximize can work on";

/// What the judge carries from one such iteration to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    streaks: Streaks,
    #[serde(default)]
    figures: Figures,
    /// Checks that could not be started last time, as the agent was told.
    unstartable: Vec<String>,
    /// Items that the agent was told to put back.
    lost: Vec<String>,
    /// Whether a claim was sent back for the open boxes of a file that the prompt names.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    told_of_boxes: bool,
}

/// The order is checkpoint, blocked, done, limits, stall: success on the last iteration is success.
pub fn rule(settings: &Settings, past: Past, evidence: &Evidence) -> Ruling {
    let mut feedback = findings::all(settings, past.ledger, evidence);
    let claimed = match &evidence.plan {
        Some(plan) if settings.promises.is_empty() => plan.all_ticked,
        _ => evidence.said == Said::Done,
    };
    let mut memory = remember(past.memory, evidence);
    if claimed && let Some(boxes) = open_boxes(settings, &memory, evidence) {
        feedback.push(boxes);
        memory.told_of_boxes = true;
    }
    let mut reason = why_not_done(settings, evidence, claimed, &feedback);

    // Here a check that cannot start has a rule of its own, in `unstartable`.
    let machine_fault = feedback
        .iter()
        .filter(|item| matches!(item, Feedback::Unworded(_)))
        .find_map(|item| findings::machine_fault(past.ledger, &Unit::Whole, item));
    let charge = match machine_fault {
        Some(_) => Charge::Machine,
        None => Charge::Unit,
    };
    let limit = limits::reached(&settings.limits, &evidence.used);
    let mut ending = stopped(past, evidence)
        .or_else(|| settled(settings, past.memory, evidence, claimed, &feedback))
        .or(machine_fault)
        .or_else(|| findings::holdout_ending(past.ledger, evidence))
        .or_else(|| unstartable(past.memory, evidence))
        .or_else(|| Some(Ending::limit(limit?, Some(&reason))));
    // A claim that is sent back for an explanation has not failed, and must be heard again.
    let awaits_answer = matches!(
        feedback[..],
        [Feedback::Doubts(_) | Feedback::OpenBoxes { .. }]
    );
    if ending.is_none() && !awaits_answer {
        let most = settings.limits.stall();
        let streaks = &mut memory.streaks;
        match streaks.advance(most, evidence.progressed, claimed, &feedback) {
            Ok(warning) => feedback.extend(warning),
            Err(stall) => {
                let advice = if memory.figures.vary { TRY_A_SCORE } else { "" };
                let why = format!("{stall}; {reason}{advice}");
                ending = Some(Ending::new(State::Stalled, why));
            }
        }
    }
    if evidence.pausing {
        ending.get_or_insert_with(Ending::paused);
    }
    if let Some(ending) = ending.or_else(|| evidence.dead_end.clone()) {
        return Ruling {
            outcome: Outcome::End(ending.state),
            reason: ending.reason.clone(),
            feedback,
            charge,
            ending: Some(ending),
            memory,
            next_step: None,
        };
    }

    if claimed {
        feedback.insert(0, Feedback::Refused);
    }
    if evidence.said == Said::NearMiss {
        feedback.push(Feedback::NearMiss);
    }
    if let Some(cut) = evidence.cut_short() {
        reason = format!("{}; {reason}", cut.reason().unwrap_or_default());
        feedback.insert(0, cut);
    }
    Ruling {
        reason,
        feedback,
        memory,
        ..Ruling::default()
    }
}

/// A tester's step is ruled on as a task's is, unless its agent stopped short.
pub fn rule_on_tests(settings: &Settings, past: Past, evidence: &Evidence) -> Ruling {
    if task::without_checks(evidence).is_some() {
        let unclaimed = Said::default();
        let said = Some(evidence.said.clone()).filter(|it| *it != Said::Done);
        let evidence = Evidence {
            said: said.unwrap_or(unclaimed),
            ..evidence.clone()
        };
        return rule(settings, past, &evidence);
    }
    let mut ruling = task::rule(settings, past.ledger, evidence);
    let attempts = past.ledger.effort(&Unit::Whole).attempts + 1;
    if ruling.outcome == Outcome::Refused && attempts >= ATTEMPTS {
        let reason = format!("{attempts} attempts at the tests failed: {}", ruling.reason);
        ruling
            .ending
            .get_or_insert(Ending::new(State::Blocked, reason));
    }
    ruling
}

/// A claim is sent back for them once.
fn open_boxes(settings: &Settings, memory: &Memory, evidence: &Evidence) -> Option<Feedback> {
    let todo = evidence.todo.as_ref().filter(|it| !it.open.is_empty())?;
    let is_due = !memory.told_of_boxes && !findings::is_last_chance(settings, evidence);
    is_due.then(|| Feedback::OpenBoxes {
        file: todo.file.clone(),
        items: todo.open.clone(),
    })
}

fn remember(memory: &Memory, evidence: &Evidence) -> Memory {
    let unstartable = evidence.unstartable_checks();
    let lost = evidence.plan.as_ref().map(|plan| plan.lost.clone());
    Memory {
        streaks: memory.streaks.clone(),
        figures: memory.figures.after(&evidence.checks),
        unstartable: unstartable.map(|check| check.command.clone()).collect(),
        lost: lost.unwrap_or_default(),
        told_of_boxes: memory.told_of_boxes,
    }
}

/// The endings that come before any claim is weighed.
fn stopped(past: Past, evidence: &Evidence) -> Option<Ending> {
    let plan = evidence.plan.as_ref();
    let of_todo = evidence.todo.as_ref().and_then(|it| it.reached.as_ref());
    if let Some(checkpoint) = plan.and_then(|plan| plan.reached.as_ref()).or(of_todo) {
        return Some(Ending::at_checkpoint(checkpoint));
    }
    if let Some(why) = evidence.crash()
        && past.ledger.effort(&Unit::Whole).crashes + 1 >= MOST_CRASHES
    {
        let reason = format!("the agent crashed {MOST_CRASHES} times in a row: {why}");
        return Some(Ending::new(State::Failed, reason));
    }
    if let Some(Failure::Refusal(why)) = &evidence.failure {
        let reason = format!("the model refused the prompt: {why}");
        return Some(Ending::new(State::Blocked, reason));
    }
    if let Said::Blocked(why) = &evidence.said {
        return Some(Ending::asking(why));
    }
    let plan = plan.filter(|plan| plan.open.is_empty() && !plan.stuck.is_empty())?;
    Some(Ending::stuck(&plan.stuck, plan.blocks.clone()))
}

/// Done, or blocked if all that stands in the way is items that the agent would not put back.
fn settled(
    settings: &Settings,
    memory: &Memory,
    evidence: &Evidence,
    claimed: bool,
    feedback: &[Feedback],
) -> Option<Ending> {
    if !claimed {
        return None;
    }
    if !feedback.iter().any(Feedback::objects) {
        return Some(Ending::done(
            grounds(settings, evidence),
            evidence.grade().proof,
        ));
    }
    let was_told = evidence.plan.as_ref()?.lost == memory.lost;
    let mut objections = feedback.iter().filter(|item| item.objects());
    let only_lost = objections.all(|item| matches!(item, Feedback::Lost { .. }));
    if was_told && only_lost {
        return Some(Ending::new(State::Blocked, feedback::reasons(feedback)));
    }
    None
}

/// A check may be the agent's to create, so it ends the loop only once the agent was told.
fn unstartable(memory: &Memory, evidence: &Evidence) -> Option<Ending> {
    let mut checks = evidence.unstartable_checks();
    let check = checks.find(|check| memory.unstartable.contains(&check.command))?;
    Some(Ending::unstartable(check))
}

fn why_not_done(
    settings: &Settings,
    evidence: &Evidence,
    claimed: bool,
    feedback: &[Feedback],
) -> String {
    let reasons = feedback::reasons(feedback);
    if claimed {
        format!("done refused: {reasons}")
    } else if !reasons.is_empty() {
        reasons
    } else if evidence.said == Said::NearMiss {
        "the promise was mentioned, not stated".into()
    } else if settings.promises.is_empty() {
        "nothing ends this loop but its limit".into()
    } else {
        "the promise was not stated".into()
    }
}

/// What "done" rests on, so that nobody takes the agent's word for a checked fact.
fn grounds(settings: &Settings, evidence: &Evidence) -> String {
    let mut facts: Vec<String> = Vec::new();
    if !settings.promises.is_empty() {
        facts.push("the agent stated the promise".into());
    }
    if evidence.plan.is_some() {
        facts.push("the plan is all ticked".into());
    }
    facts.push(super::checks_passed(evidence.checks.len()));
    if !settings.protect.is_empty() {
        facts.push("protected files are intact".into());
    }
    if settings.run.review {
        facts.push("the review approved".into());
    }
    if evidence.holdout.is_some() {
        facts.push("the hidden check passed".into());
    }
    if let Some(list) = evidence.todo.as_ref().filter(|it| !it.open.is_empty()) {
        facts.push(todo::open_boxes(&list.file, list.open.len()));
    }
    facts.join(", ")
}
