//! `ralph log`.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;

use super::{latest, print};
use crate::control::{self, Feeds};
use crate::report::{lines, log};
use crate::store::Home;
use crate::store::feed::Action;
use crate::store::journal::{self, Entry, Event};
use crate::text;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ralph log --follow --actions\n  ralph log c3f1 --json")]
pub struct LogArgs {
    /// A loop's id, or the start of one [default: the latest]
    #[arg(value_name = "LOOP")]
    id: Option<String>,
    /// Keep printing until the loop is over
    #[arg(long, short)]
    follow: bool,
    /// Also print the agents' latest tool calls and words
    #[arg(long, conflicts_with = "json")]
    actions: bool,
    /// Print every entry as a line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &LogArgs) -> Result<()> {
    let stored = latest(&Home::locate()?, args.id.as_deref())?.stored;
    let mut activity = Feeds::default();
    let mut offset = 0;
    let mut ended = false;
    loop {
        // First, so that the read below has all that led to this state.
        let status = control::look(&stored)?;
        let mut actions = Vec::new();
        if args.actions
            && let Some(status) = &status
        {
            actions = activity.catch_up(&stored, status);
            actions.sort_by_key(|action| action.at);
        }
        let mut shown = Ok(());
        offset = journal::read(&stored.journal(), offset, |entry| {
            match entry.event {
                Event::Ended(_) => ended = true,
                Event::Resumed { .. } => ended = false,
                _ => {}
            }
            if shown.is_ok() {
                let earlier = actions.partition_point(|action| action.at < entry.at);
                shown = show_actions(actions.drain(..earlier)).and_then(|()| show(&entry, args));
            }
        })?;
        shown?;
        show_actions(actions)?;
        match status {
            Some(status) if status.state.live() && args.follow => {
                std::thread::sleep(Duration::from_millis(200));
            }
            // A loop that was killed could not write its own ending.
            Some(status) if !status.state.live() && !ended && !args.json => {
                return print(&log::stamped(status.updated, &lines::outcome(&status)));
            }
            _ => return Ok(()),
        }
    }
}

fn show(entry: &Entry, args: &LogArgs) -> Result<()> {
    if args.json {
        let line = serde_json::to_string(entry)?;
        return Ok(writeln!(std::io::stdout(), "{line}")?);
    }
    match log::describe(entry) {
        Some(words) => print(&log::stamped(entry.at, &words)),
        None => Ok(()),
    }
}

fn show_actions(actions: impl IntoIterator<Item = Action>) -> Result<()> {
    for action in actions {
        let words = match action.unit.id() {
            Some(task) => format!("  {} {action}", text::line(task, 16)),
            None => format!("  {action}"),
        };
        print(&log::stamped(action.at, &words))?;
    }
    Ok(())
}
