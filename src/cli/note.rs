//! `ralph note`.

use anyhow::Result;

use super::{changeable, print};
use crate::control::{self, Found};
use crate::error::refuse;
use crate::report::lines;
use crate::store::Home;
use crate::store::journal::Event;

/// For all the notes that wait for one prompt.
const SIZE_LIMIT: usize = 8000;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  ralph note The staging database is down, so use the fixtures")]
pub struct Args {
    /// A loop's id, or the start of one [default: the one that is running]
    #[arg(long = "loop", value_name = "LOOP")]
    id: Option<String>,
    /// What the agent should know
    #[arg(value_name = "TEXT", required = true)]
    words: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let home = Home::locate()?;
    let text = args.words.join(" ");
    let Some(Found { stored, .. }) = Found::sole(changeable(&home, args.id.as_deref(), None)?)?
    else {
        refuse!(
            "this project has no loop\nhint: `ralph status --all` lists those of other projects"
        );
    };
    let mut locked = control::settle(&home, &stored)?;
    let state = locked.status.state;
    if !state.live() && !state.resumable() {
        refuse!(
            "{}\nhint: no prompt is left to carry a note",
            lines::outcome(&locked.status)
        );
    }
    let pending: usize = locked.status.notes.iter().map(String::len).sum();
    if text.trim().is_empty() || pending + text.len() > SIZE_LIMIT {
        refuse!(
            "the notes for one prompt are 1 to {SIZE_LIMIT} bytes\nhint: put more in a file, and name it in the note"
        );
    }
    locked.log([Event::Note { text }])?;
    locked.save()?;
    drop(locked);
    let when = if state.live() {
        ""
    } else {
        ", once it is resumed"
    };
    print(&format!(
        "The next prompt of {} will carry the note{when}.",
        stored.id
    ))
}
