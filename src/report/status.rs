//! `ralph status`: is it working, what has it cost, does it need me.

use anstyle::Style;
use jiff::Timestamp;

pub use super::json::StatusView;
use super::{colour, lines};
use crate::judge::State;
use crate::plan::Progress;
use crate::settings::units::{Span, show_tokens};
use crate::store::{JobInHand, Status};
use crate::text;

/// How many finished loops the table shows.
const MOST_SHOWN: usize = 10;

const HEADER: [&str; 9] = [
    "LOOP", "STATE", "ITER", "PLAN", "CHECKS", "TIME", "COST", "ACTIVE", "JOB",
];
const STATE_COLUMN: usize = 1;
/// Of a reason or an action, under a loop's row.
const LONGEST_DETAIL: usize = 110;

type Row = [String; HEADER.len()];

/// Newest first, under a line that says how the newest stands.
pub fn table(statuses: &[Status], all: bool, now: Timestamp) -> String {
    let Some(latest) = statuses.first() else {
        return "No loops here yet. Start one with /ralph-loop or `ralph run`.".into();
    };
    let mut shown = Vec::new();
    for (index, status) in statuses.iter().enumerate() {
        let is_open = status.state.live() || status.state == State::Paused;
        if all || index < MOST_SHOWN || is_open {
            shown.push((status, row(status, all, now)));
        }
    }
    let mut widths = HEADER.map(str::len);
    for (_, row) in &shown {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }

    let style = colour(latest.state);
    let mut table = vec![
        format!("{style}{}{style:#}", lines::outcome(latest)),
        String::new(),
        aligned(&HEADER.map(String::from), &widths, Style::new()),
    ];
    for (index, (status, row)) in shown.iter().enumerate() {
        table.push(aligned(row, &widths, colour(status.state)));
        for detail in details(status, index == 0, now) {
            table.push(format!("  {detail}"));
        }
    }
    let older = statuses.len() - shown.len();
    if older > 0 {
        table.push(format!("and {older} older; --all lists every loop"));
    }
    table.join("\n")
}

fn row(status: &Status, with_project: bool, now: Timestamp) -> Row {
    let about = &status.about;
    let used = status.total(now);
    let cost = if status.priced() {
        used.spend.show_cost()
    } else if about.metered {
        format!("{} tok", show_tokens(used.spend.tokens))
    } else {
        "-".into()
    };
    let job = if with_project {
        let project = about.project.file_name().unwrap_or_default();
        format!("{}: {}", project.display(), about.title)
    } else {
        about.title.clone()
    };
    [
        about.id.clone(),
        status.state.to_string(),
        lines::iterations(status),
        share(status.plan),
        share(status.checks),
        used.time.to_string(),
        cost,
        ago(Span::between(status.updated, now)),
        text::line(&job, 36),
    ]
}

fn share(progress: Option<Progress>) -> String {
    match progress {
        Some(progress) => format!("{}/{}", progress.done, progress.total),
        None => "-".into(),
    }
}

fn ago(span: Span) -> String {
    match span.0 / 60_000 {
        0 => "now".into(),
        minutes @ ..120 => format!("{minutes}m ago"),
        minutes @ ..2880 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1440),
    }
}

/// Only the state has the style.
fn aligned(row: &Row, widths: &[usize], style: Style) -> String {
    let mut cells = Vec::new();
    for (cell, width) in row.iter().zip(widths) {
        cells.push(format!("{cell:width$}"));
    }
    cells[STATE_COLUMN] = format!("{style}{}{style:#}", cells[STATE_COLUMN]);
    cells.join("  ").trim_end().into()
}

/// The lines under a loop's row. The latest loop's reason is already above the table.
fn details(status: &Status, is_latest: bool, now: Timestamp) -> Vec<String> {
    let mut details = lines::doubts(status);
    let reason = lines::reason(status);
    let is_over = matches!(status.state, State::Done | State::Cancelled);
    if is_latest {
        details.extend(lines::quota(status, now));
    } else if !is_over && !reason.is_empty() {
        details.push(text::line(&reason, LONGEST_DETAIL));
    }
    details.extend(status.jobs.iter().filter_map(job_line));
    details.extend(lines::blocks(status));
    if let Some((advice, command)) = lines::next_step(status) {
        details.push(format!("{advice}: {command}"));
    }
    details
}

/// None if it would add nothing to the loop's row.
fn job_line(job: &JobInHand) -> Option<String> {
    let name = lines::job(job);
    match &job.activity {
        Some(action) => Some(text::line(&format!("{name} {action}"), LONGEST_DETAIL)),
        None => job.unit.id().and(Some(name)),
    }
}
