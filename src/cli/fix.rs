//! `ralph fix`.

use anyhow::Result;

use super::{latest, print, refuse_agents, run_detached};
use crate::control::fix::{self, Complaint};
use crate::control::{Presence, Resume, RunChanges};
use crate::error::refuse;
use crate::judge::fix::Fix;
use crate::settings::{LimitOptions, RunLimitOptions, options};
use crate::store::Home;
use crate::{runner, text};

const LONGEST_COMPLAINT: usize = 20_000;

const EXAMPLES: &str = "Examples:
  ralph fix 'Tax is 2% and should be 20%' --verify 'pytest tests/test_tax.py'
  ralph fix 'Refunds are a stub' --task T4 --max-cost 5";

#[derive(clap::Args)]
#[command(
    mut_arg("permissions", |mode| mode.help("What the agent may do without asking from now on")),
    before_help = EXAMPLES,
    after_help = "The run's limits count afresh, and what you leave out stays as the run has it."
)]
pub struct FixArgs {
    /// The fault, in your own words
    #[arg(value_name = "WHAT IS WRONG", required = true)]
    words: Vec<String>,
    /// A command that fails because of it: finds the task, and joins the checks (repeatable)
    #[arg(long, value_name = "CMD", value_parser = options::command)]
    verify: Vec<String>,
    /// The task that caused it, if you know
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// A loop's id, or the start of one [default: the latest]
    #[arg(long = "loop", value_name = "LOOP")]
    id: Option<String>,
    /// Only name the task, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Adopt the required items and protected files as they are now
    #[arg(long)]
    accept_changes: bool,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    run_limits: RunLimitOptions,
    #[command(flatten)]
    changes: RunChanges,
    /// Print the run's id and return, and let the run outlive this terminal
    #[arg(long)]
    detach: bool,
    /// This is the process that --detach starts
    #[arg(long, hide = true)]
    detached: bool,
}

pub fn run(args: FixArgs) -> Result<u8> {
    let presence = Presence::assume(args.detached)?;
    refuse_agents("fix a run")?;
    let complaint = Complaint {
        words: args.words.join(" ").trim().into(),
        verify: args.verify,
        task: args.task,
    };
    if complaint.words.is_empty() || complaint.words.len() > LONGEST_COMPLAINT {
        refuse!(
            "say what is wrong in 1 to {LONGEST_COMPLAINT} bytes",
            hint = "put more in a file, and name it"
        );
    }
    let home = Home::locate()?;
    let found = latest(&home, args.id.as_deref())?;
    fix::refuse_unfixable(&found)?;
    if found.status.scoreboard.is_some() && !args.dry_run {
        refuse!(
            "a run for a score keeps only what improves that score",
            hint = "merge it, then: ralph run 'WHAT IS WRONG' --verify CMD"
        );
    }
    if args.detach && !args.detached && !args.dry_run {
        return run_detached("fix", "");
    }
    // A closed pipe is no reason to stop half-way.
    let tell = |line: String| drop(print(&text::plain(&line)));
    let fix = fix::diagnose(&found, &complaint, args.changes.setup.as_ref(), tell)?;
    fix.finding().into_iter().for_each(tell);
    if args.dry_run {
        return print(&text::plain(&foresight(&fix))).map(|()| 0);
    }
    let asked = Resume {
        limits: LimitOptions {
            of_run: args.run_limits,
            ..args.limits
        },
        accept_changes: args.accept_changes,
        run: args.changes,
        afresh: true,
        fix: Some(fix),
        ..Resume::default()
    };
    runner::resume(
        home,
        found.stored,
        &found.status.about,
        &asked,
        presence,
        None,
    )
}

fn foresight(fix: &Fix) -> String {
    let told = match &fix.culprit {
        Some(task) => format!("be shown the work on {task}"),
        None if fix.verify.is_empty() => "be told of no one task: --verify CMD finds it".into(),
        None => "be told of no one task".into(),
    };
    format!("Nothing was changed. The agent of {} would {told}.", fix.id)
}
