//! `ralph watch`.

use std::io::{self, IsTerminal};

use anyhow::Result;

use super::{latest, refuse_agents};
use crate::error::refuse;
use crate::store::Home;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ralph watch\n  ralph watch c3f1")]
pub struct WatchArgs {
    /// A loop's id, or the start of one [default: the latest]
    #[arg(value_name = "LOOP")]
    id: Option<String>,
}

pub fn run(args: &WatchArgs) -> Result<()> {
    let home = Home::locate()?;
    let stored = latest(&home, args.id.as_deref())?.stored;
    let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    if is_dumb || !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        refuse!(
            "the live view needs a terminal",
            hint = format!(
                "for plain lines: ralph log {} --follow --actions",
                stored.id
            )
        );
    }
    crate::watch::watch(&home, &stored, || refuse_agents("steer a loop"))
}
