//! The lines that both engines show while a loop runs and when it ends.

use jiff::Timestamp;

use crate::choice::AgentName;
use crate::judge::limits::Limit;
use crate::judge::{Ledger, State, Unit};
use crate::settings::Limits;
use crate::settings::units::{show_dollars, show_tokens};
use crate::store::{JobInHand, Mode, Status};
use crate::{plan, text};

const MOST_DOUBTS_SHOWN: usize = 5;

fn of(used: String, most: Option<String>) -> String {
    used + &most.map(|most| format!("/{most}")).unwrap_or_default()
}

pub fn iterations(status: &Status) -> String {
    of(
        status.iteration.to_string(),
        Some(status.about.max_iterations)
            .filter(|&most| most > 0)
            .map(|most| most.to_string()),
    )
}

/// What has been used, against the limits, and how far the plan and the checks are.
pub fn meters(status: &Status, limits: &Limits, now: Timestamp) -> String {
    let used = status.used(now);
    let mut parts = vec![of(
        used.time.to_string(),
        limits.max_time.map(|most| most.to_string()),
    )];
    parts.extend(
        status
            .priced()
            .then(|| of(used.spend.show_cost(), limits.max_cost.map(show_dollars))),
    );
    parts.extend(status.about.metered.then(|| {
        of(
            show_tokens(used.spend.tokens),
            limits.max_tokens.map(show_tokens),
        ) + " tokens"
    }));
    parts.extend(
        status
            .plan
            .map(|plan| format!("plan {}/{}", plan.done, plan.total)),
    );
    parts.extend(
        status
            .checks
            .map(|checks| format!("checks {}/{}", checks.done, checks.total)),
    );
    if let Some(tests) = status.tests.filter(|tests| tests.total > 0) {
        parts.push(format!("{} of {} pass", tests.done, tests.total));
    }
    parts.extend(status.proof.map(|proof| proof.to_string()));
    if let Some(board) = &status.scoreboard {
        parts.push(format!(
            "best {}, {} of {} kept",
            board.show(board.best),
            board.kept,
            board.tried
        ));
    }
    parts.extend(quota(status, now));
    if status.earlier.is_some() {
        let total = status.total(now);
        let cost = status.priced().then(|| total.spend.show_cost());
        parts.push(format!(
            "{} with earlier nights",
            cost.unwrap_or_else(|| total.time.to_string())
        ));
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
    let whose = match quota.agent {
        AgentName::Claude => String::new(),
        other => format!("{other}'s "),
    };
    (!parts.is_empty()).then(|| format!("{whose}quota {}", parts.join(", ")))
}

pub fn progress(status: &Status, limits: &Limits, now: Timestamp) -> String {
    let mut parts = vec![
        format!("ralph: iteration {}", iterations(status)),
        meters(status, limits, now),
    ];
    parts.extend(Some(reason(status)).filter(|reason| !reason.is_empty()));
    parts.join(" · ")
}

pub fn job(job: &JobInHand) -> String {
    match job.unit.id() {
        Some(id) => format!("{}, iteration {}", text::line(id, 40), job.iteration),
        None => format!("iteration {}", job.iteration),
    }
}

pub fn reason(status: &Status) -> String {
    let reason = text::line(&status.reason, plan::LONGEST_REASON + 100);
    if status.state == State::Waiting {
        waiting(&reason, status.until)
    } else {
        reason
    }
}

pub fn waiting(reason: &str, until: Option<Timestamp>) -> String {
    match until {
        Some(until) => format!(
            "waiting {reason}, until {}",
            super::local(until, "%a %H:%M:%S %Z")
        ),
        None => format!("waiting {reason}"),
    }
}

pub fn outcome(status: &Status) -> String {
    let state = status.state.phrase();
    let mut parts: Vec<String> = status.proof.iter().map(ToString::to_string).collect();
    parts.push(reason(status));
    let line = format!(
        "ralph {}: {state} at iteration {}: {}",
        status.about.id,
        status.iteration,
        parts.join("; ")
    );
    line.trim_end_matches([':', ' ']).into()
}

/// A line for each of the first few doubts.
pub fn doubts(status: &Status) -> Vec<String> {
    let doubts = status.doubts();
    let shown = doubts.iter().take(MOST_DOUBTS_SHOWN);
    let mut lines: Vec<_> = shown
        .map(|doubt| format!("In doubt: {}", text::line(doubt, 400)))
        .collect();
    if doubts.len() > MOST_DOUBTS_SHOWN {
        lines.push(format!(
            "and {} more, in `ralph report`",
            doubts.len() - MOST_DOUBTS_SHOWN
        ));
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
        let verb = if block.asks { "asks" } else { "is blocked" };
        lines.push(format!("{} {verb}:", text::line(id, 100)));
        lines.extend(
            text::plain(&block.text)
                .lines()
                .map(|line| format!("  | {line}")),
        );
        lines.push(format!("  To answer: {}", answering(status, id)));
    }
    lines
}

pub fn answering(status: &Status, task: &str) -> String {
    let task = text::shell_word(task);
    format!(
        "ralph answer --loop {} {task} 'YOUR ANSWER'",
        status.about.id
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
    let resume = if status.about.mode == Mode::Session {
        crate::hint::typed_in(status.about.host, "/ralph-resume")
    } else {
        "ralph resume".into()
    };
    let (advice, more) = match status.state {
        State::Paused if status.checkpoint.is_none() => ("To go on", String::new()),
        State::Paused => ("Look at the work so far, then approve it", String::new()),
        State::Blocked if status.blocks.iter().any(|block| block.unit != Unit::Whole) => {
            ("Answer or skip what is blocked, then go on", String::new())
        }
        State::Blocked => ("Clear what blocks it, then go on", String::new()),
        State::Stalled => (
            "Give it a hint with `ralph note`, then go on",
            String::new(),
        ),
        State::Failed => ("Put that right, then go on", String::new()),
        State::Interrupted => ("To go on", String::new()),
        State::Limit if matches!(status.limit, Some(Limit::Until(_))) => {
            ("To go on", String::new())
        }
        State::Limit => ("To go on with a higher limit", higher_limit(status)),
        State::Running | State::Waiting | State::Done | State::Cancelled => return None,
    };
    let (used, most) = (status.finished, status.about.max_iterations);
    let iterations = if most > 0 && used >= most {
        format!(" --max-iterations {}", used.saturating_mul(2))
    } else {
        String::new()
    };
    Some((
        advice,
        format!("{resume} {}{more}{iterations}", status.about.id),
    ))
}

/// Twice what was used of the budget that ran out.
fn higher_limit(status: &Status) -> String {
    let used = status.used(status.updated);
    match status.limit {
        Some(Limit::Cost(_)) => {
            format!(" --max-cost {:.2}", (used.spend.charged() * 2.0).max(0.01))
        }
        Some(Limit::Tokens(_)) => format!(" --max-tokens {}k", used.spend.tokens / 500 + 1),
        Some(Limit::Time(_)) => format!(" --max-time {}m", used.time.0 / 30_000 + 1),
        Some(Limit::Iterations(_) | Limit::Until(_)) | None => String::new(),
    }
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

pub fn ending(status: &Status) -> String {
    let mut lines = vec![outcome(status)];
    lines.extend(doubts(status));
    lines.push(meters(status, &Limits::default(), status.updated));
    lines.extend(blocks(status));
    lines.extend(next_step(status).map(|(advice, command)| format!("{advice}: {command}")));
    lines.join("\n")
}
