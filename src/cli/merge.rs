//! `ralph merge`.

use anyhow::Result;

use super::{here, latest, print, refuse_agents};
use crate::control::merge::{self, MergeRequest};
use crate::store::Home;
use crate::text;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ralph merge\n  ralph merge c3f1 --squash")]
pub struct MergeArgs {
    /// A loop's id, or the start of one [default: the latest]
    #[arg(value_name = "LOOP")]
    id: Option<String>,
    /// Make one commit of all the work
    #[arg(long)]
    squash: bool,
    /// Merge even work that is in doubt, or may hold a credential
    #[arg(long)]
    accept_doubts: bool,
}

pub fn run(args: &MergeArgs) -> Result<()> {
    refuse_agents("merge a run")?;
    let found = latest(&Home::locate()?, args.id.as_deref())?;
    let request = MergeRequest {
        squash: args.squash,
        accept_doubts: args.accept_doubts,
    };
    // A closed pipe is no reason to stop half-way.
    merge::merge(&found, &here()?, request, |line| {
        let _ = print(&text::plain(&line));
    })
}
