//! `ralph status`: is it working, what has it cost, does it need me.

use std::fmt::Write;

use jiff::Timestamp;
use serde::Serialize;

use super::{colour, lines};
use crate::judge::State;
use crate::judge::proof::Proof;
use crate::judge::quota::Quota;
use crate::judge::score::board::Scoreboard;
use crate::judge::steering::Block;
use crate::plan::Progress;
use crate::settings::units::{Span, show_tokens};
use crate::store::{JobInHand, Mode, Status};
use crate::text;

/// How many finished loops the table shows.
const MOST_SHOWN: usize = 10;

/// The public JSON. Keys are added, never renamed.
#[derive(Serialize)]
pub struct View<'a> {
    id: &'a str,
    mode: Mode,
    session_id: Option<&'a str>,
    project: std::borrow::Cow<'a, str>,
    title: &'a str,
    state: State,
    reason: &'a str,
    iteration: u32,
    max_iterations: u32,
    tokens: Option<u64>,
    cost_usd: Option<f64>,
    cost_is_lower_bound: bool,
    seconds: u64,
    branch: Option<&'a str>,
    worktree: Option<&'a std::path::Path>,
    plan: Option<Progress>,
    checks: Option<Progress>,
    tests: Option<Progress>,
    proof: Option<Proof>,
    doubts: Vec<String>,
    jobs: Vec<Job<'a>>,
    questions: Vec<Question<'a>>,
    quota: Option<Quota>,
    score: Option<Score<'a>>,
    started: Timestamp,
    updated: Timestamp,
    waiting_until: Option<Timestamp>,
    resume: Option<String>,
}

#[derive(Serialize)]
struct Job<'a> {
    task: Option<&'a str>,
    iteration: u32,
    activity: Option<&'a str>,
}

impl<'a> Job<'a> {
    fn of(job: &'a JobInHand) -> Self {
        Self {
            task: job.unit.id(),
            iteration: job.iteration,
            activity: job.activity.as_ref().map(|action| action.text.as_str()),
        }
    }
}

#[derive(Serialize)]
struct Score<'a> {
    first: f64,
    best: f64,
    kept: u32,
    tried: u32,
    unit: &'a str,
    interval: Option<[f64; 2]>,
}

impl<'a> Score<'a> {
    fn of(board: &'a Scoreboard) -> Self {
        Self {
            first: board
                .comparison
                .map_or(board.start.score, |afresh| afresh.first),
            best: board.best,
            kept: board.kept,
            tried: board.tried,
            unit: &board.start.unit,
            interval: board.comparison.and_then(|afresh| afresh.interval),
        }
    }
}

#[derive(Serialize)]
struct Question<'a> {
    task: Option<&'a str>,
    text: &'a str,
}

impl<'a> Question<'a> {
    fn of(block: &'a Block) -> Self {
        Self {
            task: block.unit.id(),
            text: &block.text,
        }
    }
}

impl<'a> View<'a> {
    pub fn of(status: &'a Status, now: Timestamp) -> Self {
        let (about, used) = (&status.about, status.total(now));
        Self {
            id: &about.id,
            mode: about.mode,
            session_id: about.session_id.as_deref(),
            project: about.project.to_string_lossy(),
            title: &about.title,
            state: status.state,
            reason: &status.reason,
            iteration: status.iteration,
            max_iterations: about.max_iterations,
            tokens: about.metered.then_some(used.spend.tokens),
            cost_usd: status
                .priced()
                .then(|| (used.spend.usd * 1e6).round() / 1e6),
            cost_is_lower_bound: used.spend.estimated_usd > 0.0,
            seconds: used.time.0 / 1000,
            branch: about.branch.as_deref(),
            worktree: about.worktree.as_deref(),
            plan: status.plan,
            checks: status.checks,
            tests: status.tests,
            proof: status.proof,
            doubts: status.doubts(),
            jobs: status.jobs.iter().map(Job::of).collect(),
            questions: status.questions().map(Question::of).collect(),
            quota: status.quota.as_ref().map(|quota| quota.at(now)),
            score: status.scoreboard.as_ref().map(Score::of),
            started: status.started,
            updated: status.updated,
            waiting_until: status.until,
            resume: lines::next_step(status).map(|(_, command)| crate::hint::command(&command)),
        }
    }
}

fn cells(status: &Status, all: bool, now: Timestamp) -> [String; 9] {
    let (about, used) = (&status.about, status.total(now));
    let share = |progress: Option<Progress>| {
        progress.map_or("-".into(), |progress| {
            format!("{}/{}", progress.done, progress.total)
        })
    };
    let cost = match (status.priced(), about.metered) {
        (true, _) => used.spend.show_cost(),
        (false, true) => format!("{} tok", show_tokens(used.spend.tokens)),
        (false, false) => "-".into(),
    };
    let ago = match Span::between(status.updated, now).0 / 60_000 {
        0 => "now".into(),
        minutes @ ..120 => format!("{minutes}m ago"),
        minutes @ ..2880 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1440),
    };
    let project = if all {
        format!(
            "{}: ",
            about.project.file_name().unwrap_or_default().display()
        )
    } else {
        String::new()
    };
    let job = text::line(&(project + &about.title), 36);
    [
        about.id.clone(),
        status.state.to_string(),
        lines::iterations(status),
        share(status.plan),
        share(status.checks),
        used.time.to_string(),
        cost,
        ago,
        job,
    ]
}

/// None if it would add nothing to the loop's row.
fn job_line(job: &JobInHand) -> Option<String> {
    let name = lines::job(job);
    match &job.activity {
        Some(action) => Some(text::line(&format!("{name} {action}"), 110)),
        None => job.unit.id().and(Some(name)),
    }
}

/// Newest first, under a line that says how the newest stands.
pub fn table(statuses: &[Status], all: bool, now: Timestamp) -> String {
    let Some(latest) = statuses.first() else {
        return "No loops here yet. Start one with /ralph-loop or `ralph run`.".into();
    };
    let wanted = |(index, status): &(usize, &Status)| {
        all || *index < MOST_SHOWN || status.state.live() || status.state == State::Paused
    };
    let rows: Vec<_> = statuses
        .iter()
        .enumerate()
        .filter(wanted)
        .map(|(_, status)| (status, cells(status, all, now)))
        .collect();
    let header = [
        "LOOP", "STATE", "ITER", "PLAN", "CHECKS", "TIME", "COST", "ACTIVE", "JOB",
    ]
    .map(String::from);
    let width = |column: usize| {
        rows.iter()
            .map(|(_, cells)| cells)
            .chain([&header])
            .map(|cells| cells[column].chars().count())
            .max()
    };
    let widths: Vec<_> = (0..header.len()).filter_map(width).collect();
    let line = |cells: &[String; 9], style: anstyle::Style| {
        let padded = cells
            .iter()
            .zip(&widths)
            .enumerate()
            .map(|(column, (cell, width))| match column {
                1 => format!("{style}{cell:width$}{style:#}"),
                _ => format!("{cell:width$}"),
            });
        padded.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    let style = colour(latest.state);
    let mut table = format!(
        "{style}{}{style:#}\n\n{}",
        lines::outcome(latest),
        line(&header, anstyle::Style::new())
    );
    for (index, (status, cells)) in rows.iter().enumerate() {
        let _ = write!(table, "\n{}", line(cells, colour(status.state)));
        for doubt in lines::doubts(status) {
            let _ = write!(table, "\n  {doubt}");
        }
        let reason = lines::reason(status);
        if index > 0
            && !reason.is_empty()
            && !matches!(status.state, State::Done | State::Cancelled)
        {
            let _ = write!(table, "\n  {}", text::line(&reason, 110));
        }
        if let Some(quota) = lines::quota(status, now).filter(|_| index == 0) {
            let _ = write!(table, "\n  {quota}");
        }
        for line in status.jobs.iter().filter_map(job_line) {
            let _ = write!(table, "\n  {line}");
        }
        for line in lines::blocks(status) {
            let _ = write!(table, "\n  {line}");
        }
        if let Some((advice, command)) = lines::next_step(status) {
            let _ = write!(table, "\n  {advice}: {command}");
        }
    }
    if rows.len() < statuses.len() {
        let _ = write!(
            table,
            "\nand {} older; --all lists every loop",
            statuses.len() - rows.len()
        );
    }
    table
}
