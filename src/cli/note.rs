//! `ralph note`.

use anyhow::Result;

use super::{print, refuse_agents, steered};
use crate::control::steer;
use crate::store::Home;
use crate::text;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph note The staging database is down, so use the fixtures
  ralph note --task T3 Amounts are in cents
  ralph note --keep Never touch the migrations")]
pub struct NoteArgs {
    /// A loop's id, or the start of one [default: the one that is running]
    #[arg(long = "loop", value_name = "LOOP")]
    id: Option<String>,
    /// Give it to every later prompt for this task, and to no other
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// Give it to every later prompt, and not just the next
    #[arg(long)]
    keep: bool,
    /// What the agent should know
    #[arg(value_name = "TEXT", required = true)]
    words: Vec<String>,
}

pub fn run(args: &NoteArgs) -> Result<()> {
    if args.keep || args.task.is_some() {
        refuse_agents("leave a lasting note")?;
    }
    let home = Home::locate()?;
    let stored = steered(&home, args.id.as_deref())?;
    let note = args.words.join(" ");
    let told = steer::note(&home, &stored, &note, args.task.as_deref(), args.keep)?;
    print(&text::plain(&told))
}
