//! `ralph log`.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;

use super::{latest, print};
use crate::control;
use crate::report::{lines, log};
use crate::store::Home;
use crate::store::journal::{self, Entry, Event};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ralph log --follow\n  ralph log c3f1 --json")]
pub struct Args {
    /// A loop's id, or the start of one [default: the latest]
    #[arg(value_name = "LOOP")]
    id: Option<String>,
    /// Keep printing until the loop is over
    #[arg(long, short)]
    follow: bool,
    /// Print every entry as a line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let stored = latest(&Home::locate()?, args.id.as_deref())?.stored;
    let show = |entry: &Entry| match log::describe(entry) {
        _ if args.json => Ok(writeln!(
            std::io::stdout(),
            "{}",
            serde_json::to_string(entry)?
        )?),
        Some(words) => print(&log::stamped(entry.at, &words)),
        None => Ok(()),
    };
    let (mut offset, mut ended) = (0, false);
    loop {
        // First, so that the read below has all that led to this state.
        let status = control::look(&stored)?;
        let mut shown = Ok(());
        offset = journal::read(&stored.journal(), offset, |entry| {
            ended = matches!(entry.event, Event::Ended(_))
                || (ended && !matches!(entry.event, Event::Resumed { .. }));
            if shown.is_ok() {
                shown = show(&entry);
            }
        })?;
        shown?;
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
