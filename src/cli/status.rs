//! `ralph status`.

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::{here, latest, print, print_json, warn};
use crate::report::status::{self, StatusView};
use crate::store::Home;
use crate::{control, session};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ralph status\n  ralph status --all --json")]
pub struct StatusArgs {
    /// A loop's id, or the start of one
    #[arg(value_name = "LOOP")]
    id: Option<String>,
    /// Every loop of every project
    #[arg(long)]
    all: bool,
    /// Print an array of objects
    #[arg(long)]
    json: bool,
    /// Reached only if the hook did not answer /ralph-status
    #[arg(long, hide = true)]
    confirm: bool,
}

pub fn run(args: &StatusArgs) -> Result<()> {
    if args.confirm {
        bail!(session::NO_HOOK);
    }
    let home = Home::locate()?;
    let now = Timestamp::now();
    let (found, errors) = match &args.id {
        Some(id) => (vec![latest(&home, Some(id))?], Vec::new()),
        None if args.all => control::list(&home, None)?,
        None => control::list(&home, Some(&here()?))?,
    };
    for error in errors {
        warn(&format!("{error:#}"));
    }
    let statuses: Vec<_> = found
        .into_iter()
        .map(|found| control::with_activity(&found.stored, found.status))
        .collect();
    if args.json {
        let views: Vec<_> = statuses.iter().map(|it| StatusView::of(it, now)).collect();
        return print_json(&views);
    }
    print(&status::table(&statuses, args.all, now))
}
