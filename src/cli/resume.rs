//! `ralph resume`.

use anyhow::Result;

use super::{changeable, own_session, print, refuse_agents, run_detached};
use crate::control::{FoundLoop, Presence, Resume, RunChanges, steer};
use crate::error::refuse;
use crate::settings::RunLimitOptions;
use crate::store::{Home, Mode};
use crate::{agent, hint, runner, session};

const EXAMPLES: &str = "Examples:
  ralph resume
  ralph resume c3f1 --max-cost 40 --max-iterations 60
  ralph resume --verify 'make test' --accept-changes
  ralph resume --allow 'npm run *'";

#[derive(clap::Args)]
#[command(
    mut_arg("permissions", |mode| mode.help("What the agent may do without asking from now on")),
    before_help = EXAMPLES,
    after_help = "What you leave out stays as the loop has it."
)]
pub struct ResumeArgs {
    #[command(flatten)]
    resume: Resume,
    #[command(flatten)]
    limits: RunLimitOptions,
    #[command(flatten)]
    changes: RunChanges,
    /// The loop of this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Print the run's id and return, and let the run outlive this terminal
    #[arg(long)]
    detach: bool,
    /// This is the process that --detach starts
    #[arg(long, hide = true)]
    detached: bool,
    /// Only check that the hook has just resumed a loop
    #[arg(long, hide = true)]
    confirm: bool,
}

pub fn run(args: ResumeArgs) -> Result<u8> {
    let presence = Presence::assume(args.detached)?;
    let home = Home::locate()?;
    if args.confirm {
        let Some(session) = args.session.or_else(own_session) else {
            refuse!("--confirm is for /ralph-resume to call")
        };
        return print(&session::confirm(&home, &session)?).map(|()| 0);
    }
    refuse_agents("resume a loop")?;
    let found = changeable(&home, args.resume.id.as_deref(), args.session.as_deref())?;
    let Some(FoundLoop { stored, status }) = FoundLoop::to_resume(found)? else {
        refuse!(
            "there is no loop to resume",
            hint = "`ralph status --all` lists those of other projects"
        );
    };
    let mut asked = args.resume;
    asked.limits.of_run = args.limits;
    asked.run = args.changes;
    let in_session = status.about.mode == Mode::Session;
    // A session has no cost, deadline or quota to limit.
    let fits = !in_session || asked.limits.of_run == RunLimitOptions::default();
    if asked.is_only_of_limits()
        && fits
        && let Some(answer) = steer::limit(&home, &stored, &asked.limits)?
    {
        return print(&answer).map(|()| 0);
    }
    if in_session {
        refuse!(
            "{0} is an in-session loop\nhint: type {1} {0} in {2}",
            stored.id,
            hint::typed_in(status.about.host, "/ralph-resume"),
            agent::title(status.about.host)
        );
    }
    if status.state.live() {
        refuse!(
            "{0} is running, and only its limits can change\n\
             hint: for anything else, first: ralph pause {0}",
            stored.id
        );
    }
    if args.detach && !args.detached {
        return run_detached("resume", "");
    }
    runner::resume(home, stored, &status.about, &asked, presence, None)
}
