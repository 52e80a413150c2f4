//! `ralph skip`.

use anyhow::Result;

use super::{print, refuse_agents, steered};
use crate::control::steer;
use crate::store::Home;
use crate::text;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  ralph skip T3")]
pub struct SkipArgs {
    /// A loop's id, or the start of one [default: the one that is running]
    #[arg(long = "loop", value_name = "LOOP")]
    id: Option<String>,
    /// The task's id, as `ralph status` shows it
    task: String,
}

pub fn run(args: &SkipArgs) -> Result<()> {
    refuse_agents("skip a task")?;
    let home = Home::locate()?;
    let stored = steered(&home, args.id.as_deref())?;
    let told = steer::skip(&home, &stored, &args.task)?;
    print(&text::plain(&told))
}
