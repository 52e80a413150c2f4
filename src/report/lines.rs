//! The lines that both engines show while a loop runs and when it ends.

use std::fmt::Display;
use std::num::NonZero;

use jiff::Timestamp;

use crate::judge::fix::Fix;
use crate::judge::limits::Limit;
use crate::judge::proof::Proof;
use crate::judge::{Ledger, State, Unit};
use crate::settings::units::{show_dollars, show_tokens};
use crate::settings::{Limits, Settings};
use crate::store::{JobInHand, Mode, Status};
use crate::{plan, text};

/// What begins each fix, after the cause of a failure.
const HINT: &str = "\nhint: ";
/// How many of the last lines of a command's output are shown.
const OUTPUT_LINES: usize = 15;
const MOST_DOUBTS_SHOWN: usize = 5;

/// `3/10`, or `3` where there is no limit.
fn out_of(used: impl Display, most: Option<impl Display>) -> String {
    match most {
        Some(most) => format!("{used}/{most}"),
        None => used.to_string(),
    }
}

pub fn iterations(status: &Status) -> String {
    out_of(status.iteration, NonZero::new(status.about.max_iterations))
}

/// What has been used, against the limits, and how far the plan and the checks are.
pub fn meters(status: &Status, limits: &Limits, now: Timestamp) -> String {
    let used = status.used(now);
    let mut parts = vec![out_of(used.time, limits.max_time)];
    if status.priced() {
        let most = limits.max_cost.map(show_dollars);
        parts.push(out_of(used.spend.show_cost(), most));
    }
    if status.about.metered {
        let most = limits.max_tokens.map(show_tokens);
        parts.push(out_of(show_tokens(used.spend.tokens), most) + " tokens");
    }
    if let Some(plan) = status.plan {
        parts.push(format!("plan {}/{}", plan.done, plan.total));
    }
    if let Some(checks) = status.checks {
        parts.push(format!("checks {}/{}", checks.done, checks.total));
    }
    if let Some(tests) = status.tests
        && tests.total > 0
    {
        parts.push(format!("{} of {} pass", tests.done, tests.total));
    }
    if let Some(proof) = status.proof {
        parts.push(proof.to_string());
    }
    if let Some(board) = &status.scoreboard {
        let best = board.show(board.best);
        parts.push(format!(
            "best {best}, {} of {} kept",
            board.kept, board.tried
        ));
    }
    parts.extend(quota(status, now));
    if status.earlier.is_some() {
        let total = status.total(now);
        let total = if status.priced() {
            total.spend.show_cost()
        } else {
            total.time.to_string()
        };
        parts.push(format!("{total} with earlier nights"));
    }
    parts.join(" · ")
}

/// As the agent last reported it.
pub fn quota(status: &Status, now: Timestamp) -> Option<String> {
    let quota = status.quota.as_ref()?.at(now);
    let mut parts: Vec<_> = quota.windows.iter().map(ToString::to_string).collect();
    if quota.extra_usage_until.is_some() {
        parts.push("on paid extra usage".into());
    }
    if parts.is_empty() {
        return None;
    }
    let whose = if quota.agent.is_default() {
        String::new()
    } else {
        format!("{}'s ", quota.agent)
    };
    Some(format!("{whose}quota {}", parts.join(", ")))
}

pub fn progress(status: &Status, limits: &Limits, now: Timestamp) -> String {
    let mut parts = vec![
        format!("ralph: iteration {}", iterations(status)),
        meters(status, limits, now),
    ];
    let reason = reason(status);
    if !reason.is_empty() {
        parts.push(reason);
    }
    parts.join(" · ")
}

pub fn job(job: &JobInHand) -> String {
    match job.unit.id() {
        Some(id) => format!("{}, iteration {}", text::line(id, 40), job.iteration),
        None => format!("iteration {}", job.iteration),
    }
}

pub fn reason(status: &Status) -> String {
    let cause = status.reason.split(HINT).next().unwrap_or_default();
    let reason = text::line(cause, plan::LONGEST_REASON + 100);
    if status.state == State::Waiting {
        waiting(&reason, status.until)
    } else {
        reason
    }
}

pub fn waiting(reason: &str, until: Option<Timestamp>) -> String {
    let Some(until) = until else {
        return format!("waiting {reason}");
    };
    let until = super::local(until, "%a %H:%M:%S %Z");
    format!("waiting {reason}, until {until}")
}

/// The one line that says how a loop stands, and after a failure the lines with its fix.
pub fn outcome(status: &Status) -> String {
    let id = &status.about.id;
    let state = status.state.phrase();
    let iteration = status.iteration;
    let why = match grading(status) {
        Some(grading) => format!("{grading}; {}", reason(status)),
        None => reason(status),
    };
    let line = format!("ralph {id}: {state} at iteration {iteration}: {why}");
    let mut lines = vec![line.trim_end_matches([':', ' ']).to_owned()];
    let hints = status.reason.split(HINT).skip(1);
    lines.extend(hints.map(|hint| text::line(hint, plan::LONGEST_REASON)));
    lines.join(HINT)
}

/// A finished loop's grade with its grounds, and how many tasks have each grade.
pub fn grading(status: &Status) -> Option<String> {
    let proof = status.proof?;
    let tasks: Vec<_> = status.task_grades().map(|(_, grade)| grade).collect();
    let Some(weakest) = status.weakest() else {
        return Some(proof.to_string());
    };
    let words = text::line(&weakest.grade.to_string(), 300);
    let Some(id) = weakest.unit.id().filter(|_| !tasks.is_empty()) else {
        return Some(words);
    };
    let mut counts = Vec::new();
    for proof in [
        Proof::Proven,
        Proof::Checked,
        Proof::Claimed,
        Proof::Doubted,
    ] {
        let count = tasks.iter().filter(|it| it.proof == proof).count();
        if count > 0 && counts.is_empty() {
            counts.push(format!("{} {proof}", text::counted(count, "task")));
        } else if count > 0 {
            counts.push(format!("{count} {proof}"));
        }
    }
    let are_alike = tasks.iter().all(|it| **it == weakest.grade);
    let whose = if are_alike {
        String::new()
    } else {
        format!(" ({})", text::line(id, 40))
    };
    Some(format!("{words}{whose}; {}", counts.join(", ")))
}

/// A line for each of the first few doubts.
pub fn doubts(status: &Status) -> Vec<String> {
    let doubts = status.doubts();
    let shown = doubts.iter().take(MOST_DOUBTS_SHOWN);
    let mut lines: Vec<_> = shown
        .map(|doubt| format!("In doubt: {}", text::line(doubt, 400)))
        .collect();
    if doubts.len() > MOST_DOUBTS_SHOWN {
        let more = doubts.len() - MOST_DOUBTS_SHOWN;
        lines.push(format!("and {more} more, in `ralph report`"));
    }
    lines
}

/// For each task that waits for a person, its whole question and the command that answers it.
pub fn blocks(status: &Status) -> Vec<String> {
    let mut lines = Vec::new();
    if !status.state.live() && !status.state.resumable() {
        return lines;
    }
    for block in &status.blocks {
        let Unit::Task(id) = &block.unit else {
            continue;
        };
        let verb = block.verb();
        lines.push(format!("{} {verb}:", text::line(id, 100)));
        for line in text::plain(&block.text).lines() {
            lines.push(format!("  | {line}"));
        }
        lines.push(format!("  To answer: {}", answering(status, id)));
    }
    lines
}

/// The command that answers a blocked task.
pub fn answering(status: &Status, task: &str) -> String {
    let id = &status.about.id;
    let task = text::shell_word(task);
    format!("ralph answer --loop {id} {task} 'YOUR ANSWER'")
}

/// When a fix will be made.
pub fn fix_to_come(fix: &Fix, ledger: &Ledger, settings: &Settings) -> String {
    let mut first: Vec<_> = ledger.in_hand.keys().map(Unit::title).collect();
    if settings.plan.is_none() && !ledger.accepted.contains_key(&Unit::Whole) {
        first = vec!["the job"];
    }
    if first.is_empty() {
        return format!("First comes {}", fix.name());
    }
    let first = text::some_of(&first, 5);
    format!(
        "What is half done goes first ({first}), and then {}",
        fix.name()
    )
}

/// What a cancel has left unfinished.
pub fn half_done(status: &Status, ledger: &Ledger) -> Option<String> {
    let name = |unit: &Unit| unit.id().unwrap_or("the job").to_owned();
    let units: Vec<_> = ledger.in_hand.keys().map(name).collect();
    if units.is_empty() {
        return None;
    }
    let place = match status.about.own_branch() {
        Some(_) => "the run's worktree, and your checkout is as it was",
        None => "your files, as the agent left it",
    };
    Some(format!(
        "Left half done: {}. That work is in {place}.\n\
         Next time, `ralph pause` finishes the work in hand, and can be resumed.",
        text::some_of(&units, 5)
    ))
}

/// What a person should do, and the command that goes on.
pub fn next_step(status: &Status) -> Option<(&'static str, String)> {
    let advice = advice(status)?;
    let resume = match status.about.mode {
        Mode::Session => crate::hint::typed_in(status.about.host, "/ralph-resume"),
        Mode::Fresh => "ralph resume".into(),
    };
    let mut words = vec![resume, status.about.id.clone()];
    if status.state == State::Limit {
        words.extend(higher_limit(status));
    }
    let most = status.about.max_iterations;
    if most > 0 && status.finished >= most {
        let twice = status.used(status.updated).iterations.saturating_mul(2);
        words.push(format!("--max-iterations {twice}"));
    }
    Some((advice, words.join(" ")))
}

/// None if the loop cannot be resumed.
fn advice(status: &Status) -> Option<&'static str> {
    let has_blocked_task = status.blocks.iter().any(|block| block.unit != Unit::Whole);
    let met_deadline = matches!(status.limit, Some(Limit::Until(_)));
    Some(match status.state {
        State::Paused if status.checkpoint.is_some() && has_blocked_task => {
            "Answer or skip what is blocked, look at the rest, then go on"
        }
        State::Paused if status.checkpoint.is_some() => "Look at the work so far, then approve it",
        State::Blocked if has_blocked_task => "Answer or skip what is blocked, then go on",
        State::Blocked => "Clear what blocks it, then go on",
        State::Stalled => "Give it a hint with `ralph note`, then go on",
        State::Failed => "Put that right, then go on",
        State::Limit if !met_deadline => "To go on with a higher limit",
        State::Paused | State::Interrupted | State::Limit => "To go on",
        State::Running | State::Waiting | State::Done | State::Cancelled => return None,
    })
}

/// The option for twice what was used of the budget that ran out.
fn higher_limit(status: &Status) -> Option<String> {
    let used = status.used(status.updated);
    Some(match status.limit? {
        Limit::Cost(_) => format!("--max-cost {:.2}", (used.spend.charged() * 2.0).max(0.01)),
        Limit::Tokens(_) => format!("--max-tokens {}k", used.spend.tokens / 500 + 1),
        Limit::Time(_) => format!("--max-time {}m", used.time.0 / 30_000 + 1),
        Limit::Iterations(_) | Limit::Until(_) => return None,
    })
}

/// The last lines of a run that has a branch of its own.
pub fn directions(status: &Status, branch: &str, ledger: &Ledger) -> String {
    let place = format!("The work is on the branch {branch}.");
    let id = &status.about.id;
    if status.state == State::Done {
        let grade = status.proof.map(|proof| format!(" ({proof})"));
        let grade = grade.unwrap_or_default();
        format!("{place}\nTo merge it{grade}: ralph merge {id}")
    } else if ledger.accepted.is_empty() {
        format!("None of the work on the branch {branch} has been accepted.")
    } else {
        format!("{place}\nTo merge what has been accepted: ralph merge {id}")
    }
}

/// All that a person is shown when a loop ends.
pub fn ending(status: &Status) -> String {
    let mut lines = vec![outcome(status)];
    lines.extend(doubts(status));
    lines.push(meters(status, &Limits::default(), status.updated));
    lines.extend(blocks(status));
    if let Some((advice, command)) = next_step(status) {
        lines.push(format!("{advice}: {command}"));
    }
    lines.join("\n")
}

/// The end of what a command printed, indented so that it cannot pass for ralph's words.
pub fn output(source: &str, printed: &str) -> Vec<String> {
    let printed = text::plain(printed);
    let lines: Vec<_> = printed
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let last = &lines[lines.len().saturating_sub(OUTPUT_LINES)..];
    last.iter()
        .map(|line| format!("  {source} | {line}"))
        .collect()
}
