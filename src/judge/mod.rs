//! Decides, from the evidence of an iteration, whether the loop goes on. Both engines ask here, and nothing here
//! touches the system.

pub mod failure;
pub mod feedback;
pub mod goals;
pub mod lessons;
pub mod limits;
pub mod promise;
pub mod prompt;
pub mod stall;
mod state;
pub mod task;

use serde::{Deserialize, Serialize};

use self::feedback::{Check, Feedback};
use self::goals::Standing;
use self::limits::Used;
use self::promise::Said;
pub use self::state::{Ending, State};
use crate::settings::Settings;
use crate::text;

/// All that is known about an iteration. A cancelled loop is never judged.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub message: String,
    /// Everything so far, this iteration included.
    pub used: Used,
    /// The loop's own checks and those of newly ticked tasks.
    pub checks: Vec<Check>,
    /// Protected files that were changed or deleted.
    pub tampered: Vec<String>,
    pub plan: Option<Standing>,
    /// Objections that only an engine can raise, such as a review's.
    pub vetoes: Vec<Feedback>,
    pub progressed: bool,
}

/// What the judge carries from one iteration to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    streaks: stall::Streaks,
    /// Checks that could not be started last time, as the agent was told.
    unstartable: Vec<String>,
    /// Items that the agent was told to put back.
    lost: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The reason is for people, the feedback for the agent.
    Continue {
        reason: String,
        feedback: Vec<Feedback>,
    },
    End(Ending),
}

impl Verdict {
    pub fn is_done(&self) -> bool {
        matches!(
            self,
            Self::End(Ending {
                state: State::Done,
                ..
            })
        )
    }
}

/// The order is checkpoint, blocked, done, limits, stall: success on the last iteration is success.
pub fn judge(settings: &Settings, memory: &mut Memory, evidence: &Evidence) -> Verdict {
    let end = |state, reason| Verdict::End(Ending::new(state, reason));
    let plan = evidence.plan.as_ref();
    if let Some(checkpoint) = plan.and_then(|plan| plan.reached.as_ref()) {
        return Verdict::End(Ending::pause(checkpoint));
    }
    let said = promise::read(&evidence.message, &settings.promises, settings.blocked());
    if let Said::Blocked(why) = &said {
        return end(State::Blocked, format!("the agent is blocked: {why}"));
    }
    if let Some(plan) = plan.filter(|plan| plan.open.is_empty() && !plan.stuck.is_empty()) {
        return Verdict::End(Ending::stuck(&plan.stuck));
    }

    let mut feedback = objections(evidence);
    let claimed = match plan {
        Some(plan) if settings.promises.is_empty() => plan.all_ticked,
        _ => said == Said::Done,
    };
    let lost = plan.map(|plan| plan.lost.clone()).unwrap_or_default();
    let told = std::mem::replace(&mut memory.lost, lost);
    if claimed && feedback.is_empty() {
        return end(State::Done, proof(settings, evidence));
    }
    if claimed
        && told == memory.lost
        && feedback
            .iter()
            .all(|item| matches!(item, Feedback::Lost { .. }))
    {
        return end(State::Blocked, feedback::reasons(&feedback));
    }

    let unstartable = evidence
        .checks
        .iter()
        .filter(|check| check.task.is_none() && check.unstartable());
    let told = std::mem::replace(
        &mut memory.unstartable,
        unstartable.map(|check| check.command.clone()).collect(),
    );
    if let Some(command) = memory
        .unstartable
        .iter()
        .find(|command| told.contains(command))
    {
        return Verdict::End(Ending::unstartable(command));
    }

    let reason = match (claimed, feedback::reasons(&feedback)) {
        (true, reasons) => format!("done refused: {reasons}"),
        (false, reasons) if !reasons.is_empty() => reasons,
        _ if said == Said::NearMiss => "the promise was mentioned, not stated".into(),
        _ if settings.promises.is_empty() => "nothing ends this loop but its limit".into(),
        _ => "the promise was not stated".into(),
    };
    if let Some(limit) = limits::reached(&settings.limits, &evidence.used) {
        return Verdict::End(Ending::limit(limit, Some(&reason)));
    }
    match memory.streaks.advance(
        settings.limits.stall(),
        evidence.progressed,
        claimed,
        &feedback,
    ) {
        Ok(warning) => feedback.extend(warning),
        Err(stall) => return end(State::Stalled, format!("{stall}; {reason}")),
    }
    if claimed {
        feedback.insert(0, Feedback::Refused);
    }
    feedback.extend((said == Said::NearMiss).then_some(Feedback::NearMiss));
    Verdict::Continue { reason, feedback }
}

/// Everything that stands between a claim and done.
pub fn objections(evidence: &Evidence) -> Vec<Feedback> {
    let failed = evidence.checks.iter().filter(|check| !check.passed());
    let mut feedback: Vec<_> = failed.cloned().map(Feedback::Failed).collect();
    if !evidence.tampered.is_empty() {
        feedback.push(Feedback::Tampered(evidence.tampered.clone()));
    }
    if let Some(plan) = &evidence.plan {
        if !plan.lost.is_empty() || plan.unreadable.is_some() {
            feedback.push(Feedback::Lost {
                items: plan.lost.clone(),
                unreadable: plan.unreadable.clone(),
            });
        }
        if !plan.open.is_empty() {
            feedback.push(Feedback::Open(plan.open.clone()));
        }
    }
    feedback.extend(evidence.vetoes.iter().cloned());
    feedback
}

/// What "done" rests on, so that nobody takes the agent's word for a checked fact.
fn proof(settings: &Settings, evidence: &Evidence) -> String {
    let mut facts = Vec::new();
    facts
        .extend((!settings.promises.is_empty()).then(|| "the agent stated the promise".to_owned()));
    facts.extend(
        evidence
            .plan
            .as_ref()
            .map(|_| "the plan is all ticked".into()),
    );
    facts.push(checks_passed(evidence.checks.len()));
    facts.extend((!settings.protect.is_empty()).then(|| "protected files are intact".into()));
    facts.extend(settings.run.review.then(|| "the review approved".into()));
    facts.join(", ")
}

pub fn checks_passed(count: usize) -> String {
    if count == 0 {
        "no check was given".into()
    } else {
        format!("{} passed", text::counted(count, "check"))
    }
}

#[cfg(test)]
mod tests;
