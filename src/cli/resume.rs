//! `ralph resume`.

use anyhow::Result;

use super::{changeable, own_session, print};
use crate::agent::claude;
use crate::control::{Found, Resume};
use crate::error::refuse;
use crate::settings::permissions::PermissionOptions;
use crate::settings::{commit, options, units};
use crate::store::{Home, Mode};
use crate::{runner, session};

#[derive(clap::Args)]
#[command(
    mut_arg("permissions", |mode| mode.help("What the agent may do without asking from now on")),
    after_help = "Examples:\n  ralph resume\n  ralph resume c3f1 --max-cost 40 --max-iterations 60\n  ralph resume --verify 'make test' --accept-changes\n  ralph resume --allow 'npm run *'"
)]
pub struct Args {
    #[command(flatten)]
    resume: Resume,
    /// Stop after spending this many US dollars in all
    #[arg(long, value_name = "USD", value_parser = units::dollars)]
    max_cost: Option<f64>,
    /// Go on with another model
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// Prepare worktrees with this command from now on
    #[arg(long, value_name = "CMD", value_parser = options::command)]
    setup: Option<String>,
    /// Word commits like 'feat: {title}' from now on
    #[arg(long, value_name = "TEMPLATE", value_parser = commit::template)]
    commit_message: Option<String>,
    #[command(flatten)]
    permissions: PermissionOptions,
    /// Passed on to claude, besides what the run was started with
    #[arg(last = true, value_name = "CLAUDE_ARGS")]
    passed_on: Vec<String>,
    /// The loop of this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only check that the hook has just resumed a loop
    #[arg(long, hide = true)]
    confirm: bool,
}

pub fn run(mut args: Args) -> Result<u8> {
    let home = Home::locate()?;
    if args.confirm {
        let Some(session) = args.session.or_else(own_session) else {
            refuse!("--confirm is for /ralph-resume to call")
        };
        return print(&session::confirm(&home, &session)?).map(|()| 0);
    }
    if claude::in_agent_shell() {
        refuse!(
            "an agent's shell may not resume a loop\nhint: a person can, with /ralph-resume or from a terminal of their own"
        );
    }
    let found = changeable(&home, args.resume.id.as_deref(), args.session.as_deref())?;
    let Some(Found { stored, status }) = Found::to_resume(found)? else {
        refuse!(
            "there is no loop to resume\nhint: `ralph status --all` lists those of other projects"
        );
    };
    if status.about.mode == Mode::Session {
        refuse!(
            "{0} is an in-session loop\nhint: type /ralph-resume {0} in Claude Code",
            stored.id
        );
    }
    args.resume.limits.max_cost = args.max_cost;
    args.resume.model = args.model;
    args.resume.setup = args.setup;
    args.resume.commit_message = args.commit_message;
    args.resume.permissions = args.permissions;
    args.resume.claude_args = args.passed_on;
    runner::resume(home, stored, &status.about, &args.resume)
}
