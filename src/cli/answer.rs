//! `ralph answer`.

use anyhow::Result;

use super::{print, refuse_agents, steered};
use crate::control::steer;
use crate::store::Home;
use crate::text;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ralph answer T3 Use Stripe, in test mode\n  ralph answer T3")]
pub struct AnswerArgs {
    /// A loop's id, or the start of one [default: the one that is running]
    #[arg(long = "loop", value_name = "LOOP")]
    id: Option<String>,
    /// The task's id, as `ralph status` shows it
    task: String,
    /// What its next agent should know [default: just try again]
    #[arg(value_name = "TEXT")]
    words: Vec<String>,
}

pub fn run(args: &AnswerArgs) -> Result<()> {
    refuse_agents("answer a task")?;
    let home = Home::locate()?;
    let stored = steered(&home, args.id.as_deref())?;
    let told = steer::answer(&home, &stored, &args.task, &args.words.join(" "))?;
    print(&text::plain(&told))
}
