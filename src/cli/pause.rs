//! `ralph pause`.

use anyhow::Result;

use super::{print, refuse_agents, steered};
use crate::control::steer;
use crate::store::Home;
use crate::text;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  ralph pause")]
pub struct PauseArgs {
    /// A loop's id, or the start of one [default: the one that is running]
    #[arg(value_name = "LOOP")]
    id: Option<String>,
}

pub fn run(args: &PauseArgs) -> Result<()> {
    refuse_agents("pause a loop")?;
    let home = Home::locate()?;
    let stored = steered(&home, args.id.as_deref())?;
    let told = steer::pause(&home, &stored)?;
    print(&text::plain(&told))
}
