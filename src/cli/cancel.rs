//! `ralph cancel`.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::{changeable, print};
use crate::control::{self, FoundLoop};
use crate::judge::State;
use crate::session;
use crate::store::Home;
use crate::sys::file;

/// How long to wait for a run to end its agent.
const PATIENCE: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ralph cancel\n  ralph cancel c3f1")]
pub struct CancelArgs {
    /// A loop's id, or the start of one [default: the one that is running]
    #[arg(value_name = "LOOP")]
    id: Option<String>,
    /// The loop of this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Every running, waiting or paused loop of this project
    #[arg(long, conflicts_with = "id")]
    all: bool,
    /// Reached only if the hook did not answer /cancel-ralph
    #[arg(long, hide = true)]
    confirm: bool,
}

pub fn run(args: &CancelArgs) -> Result<()> {
    if args.confirm {
        bail!(session::NO_HOOK);
    }
    let home = Home::locate()?;
    let mut found = changeable(&home, args.id.as_deref(), args.session.as_deref())?;
    if args.all {
        found.retain(|found| found.status.state.live() || found.status.state == State::Paused);
    } else {
        found = FoundLoop::sole(found)?.into_iter().collect();
    }
    if found.is_empty() {
        return print("There is no loop to cancel.");
    }
    let cancelled: Result<Vec<_>> = found
        .iter()
        .map(|found| control::cancel(&home, &found.stored, "by `ralph cancel`", true))
        .collect();
    wait_until_gone(&found);
    print(&cancelled?.join("\n"))
}

fn wait_until_gone(loops: &[FoundLoop]) {
    let is_running = |found: &FoundLoop| file::is_occupied(&found.stored.run_lock());
    let started = Instant::now();
    while loops.iter().any(is_running) && started.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(20));
    }
}
