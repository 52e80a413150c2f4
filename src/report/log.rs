//! A journal entry in words, for `ralph log` and the live view of `ralph run`.

use jiff::Timestamp;

use super::lines::output;
use crate::agent::remedy;
use crate::judge::account::{GaveUp, Iteration};
use crate::judge::feedback::Check;
use crate::judge::step::TaskStep;
use crate::judge::{self, Unit};
use crate::settings::units::{Span, show_tokens};
use crate::store::journal::{Entry, Event};
use crate::text;

/// None for an entry that only keeps the books.
pub fn describe(entry: &Entry) -> Option<String> {
    let words = match &entry.event {
        Event::Started(about) => {
            let dir = about.dir.display();
            format!("loop {} started in {dir}: {}", about.id, about.title)
        }
        Event::Resumed { .. } => "resumed".into(),
        Event::Checked {
            checks, holdout, ..
        } => {
            let mut lines = checked(checks);
            lines.extend(hidden(holdout.as_deref()));
            if lines.is_empty() {
                return None;
            }
            lines.join("\n")
        }
        Event::Baseline { task, checks } => {
            let summaries: Vec<_> = checks.iter().map(counted_summary).collect();
            format!("before {}: {}", task.label(), summaries.join("; "))
        }
        Event::Began(began) => {
            let escalated = if began.escalated { ", escalated" } else { "" };
            format!(
                "{} began{escalated}",
                named(began.iteration, &began.unit, began.step)
            )
        }
        Event::Iteration(iteration) => judged(iteration, entry.at),
        Event::Scored(start) => {
            let kind = if start.exact {
                "it repeats exactly"
            } else {
                "it varies, so each change is sampled in turn with the best"
            };
            format!("score: {}; {kind}", start.show(start.score))
        }
        Event::GaveUp(gave_up) => given_up(gave_up)?,
        Event::Traced(trace) => trace.to_string(),
        Event::Reviewed { findings } => {
            let count = text::counted(findings.len(), "finding");
            let mut lines = vec![format!("review of the whole: {count}")];
            lines.extend(output("review", &findings.join("\n")));
            lines.join("\n")
        }
        Event::Fix(fix) => format!("{}: {}", fix.id, text::line(&fix.complaint, 200)),
        Event::Reopened { task } => {
            let task = task.label();
            format!("the work on {task} is no longer on the branch, so it is open again")
        }
        Event::Notice { text } => text::squeeze(text),
        Event::Waiting { reason, until, .. } => super::lines::waiting(reason, *until),
        Event::Approved { checkpoint } => format!("a person approved {checkpoint} in the session"),
        Event::Woke => "going on".into(),
        Event::Note { text, task, .. } => match task {
            Some(task) => format!("note for {task}: {}", text::line(text, 200)),
            None => format!("note: {}", text::line(text, 200)),
        },
        Event::Pause => "pausing when the work in hand is over".into(),
        Event::Answer(reply) => {
            let text = text::squeeze(&reply.text);
            let text = if text.is_empty() { "try again" } else { &text };
            format!("answer to {}: {text}", reply.unit.label())
        }
        Event::Skip { task } => format!("{} is skipped, by a person's word", task.label()),
        Event::Limits(limits) => {
            let mut all = vec![format!("{} iterations", limits.iterations())];
            all.extend(limits.budgets());
            format!("new limits: {}", all.join(", "))
        }
        Event::Ended(ending) => format!("{}: {}", ending.state, text::squeeze(&ending.reason)),
        Event::Merged { into, commit, .. } => {
            format!("merged into {into} at {}", text::short_commit(commit))
        }
        Event::LetOut { checks } => {
            let checks = checks.join("`, `");
            format!("outside the sandbox, since they cannot work in it: `{checks}`")
        }
        Event::NewSetup => "the set-up is new, so the baseline is taken again".into(),
        Event::Worked(_)
        | Event::Probed { .. }
        | Event::CutOff { .. }
        | Event::BroughtIn { .. }
        | Event::Spent(_)
        | Event::Compared(_)
        | Event::Limited { .. }
        | Event::Quota(_)
        | Event::Heeded { .. } => {
            return None;
        }
    };
    Some(text::plain(&words))
}

fn named(iteration: u32, unit: &Unit, step: TaskStep) -> String {
    let task = unit.id().filter(|_| !unit.is_experiment());
    let step = match step {
        TaskStep::Story => Some("story"),
        TaskStep::Tests => Some("tests"),
        TaskStep::Work => None,
        TaskStep::Review => Some("review"),
    };
    let parts: Vec<_> = task.into_iter().chain(step).collect();
    if parts.is_empty() {
        return format!("iteration {iteration}");
    }
    format!("iteration {iteration} ({})", parts.join(", "))
}

fn given_up(gave_up: &GaveUp) -> Option<String> {
    let Some(block) = gave_up.block() else {
        return Some(format!("set aside as {}", gave_up.saved.as_ref()?));
    };
    let reason = text::squeeze(&block.text);
    let blocked = format!("{} is blocked: {reason}", block.unit.label());
    Some(match &gave_up.saved {
        Some(saved) => format!("{blocked}; its work is saved as {saved}"),
        None => blocked,
    })
}

fn counted_summary(check: &Check) -> String {
    let summary = check.summary();
    match check.test_progress() {
        Some(tests) => format!("{summary}, {} of {} pass", tests.done, tests.total),
        None => summary,
    }
}

/// The person sees all of the hidden check.
fn hidden(holdout: Option<&Check>) -> Vec<String> {
    let Some(holdout) = holdout else {
        return Vec::new();
    };
    let mut lines = vec![format!("hidden check: {}", counted_summary(holdout))];
    if !holdout.passed() {
        lines.extend(output("check", &holdout.output));
    }
    lines
}

fn checked(checks: &[Check]) -> Vec<String> {
    if checks.is_empty() {
        return Vec::new();
    }
    if checks.len() > 3 && checks.iter().all(Check::passed) {
        return vec![judge::checks_passed(checks.len())];
    }
    let summaries: Vec<_> = checks.iter().map(counted_summary).collect();
    let mut lines = vec![format!("checks: {}", summaries.join("; "))];
    for failed in checks.iter().filter(|check| !check.passed()).take(3) {
        lines.extend(output("check", &failed.output));
    }
    lines
}

fn judged(iteration: &Iteration, at: Timestamp) -> String {
    let spend = iteration.spend;
    let mut used = vec![Span::between(iteration.started, at).to_string()];
    let others = iteration.by_others();
    if spend.usd > 0.0 || (spend.estimated_usd > 0.0 && others.is_none()) {
        used.push(spend.show_cost());
    }
    if spend.tokens > 0 {
        used.push(format!("{} tokens", show_tokens(spend.tokens)));
    }
    used.extend(others);
    let result = match iteration.grade() {
        Some(grade) if iteration.unit != Unit::Whole => text::line(&grade.to_string(), 300),
        grade => {
            used.extend(grade.map(|it| it.proof.to_string()));
            iteration.verdict.to_string()
        }
    };
    let mut lines = output("hook", &iteration.hooks);
    lines.extend(hidden(iteration.holdout.as_ref()));
    lines.push(format!(
        "{}: {}: {} [{}]",
        named(iteration.iteration, &iteration.unit, iteration.step),
        result,
        text::squeeze(&iteration.reason),
        used.join(", ")
    ));
    for doubt in &iteration.doubts {
        lines.push(format!("  in doubt: {}", text::line(doubt, 400)));
    }
    for option in &iteration.denied {
        let option = remedy::as_typed(option);
        lines.push(format!("  calls were denied; to allow most, add: {option}"));
    }
    for lesson in &iteration.lessons {
        lines.push(format!("  lesson: {lesson}"));
    }
    lines.join("\n")
}

pub fn stamped(at: Timestamp, words: &str) -> String {
    let stamp = super::local(at, "%Y-%m-%d %H:%M:%S");
    let lines: Vec<_> = words.lines().map(|it| format!("{stamp} {it}")).collect();
    lines.join("\n")
}
