//! The options that only `ralph run` has.

use anyhow::Result;
use clap::Args;
use serde::{Deserialize, Serialize};

use super::units::{self, Span};
use super::{Settings, command};
use crate::error::refuse;

#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
pub struct RunSettings {
    /// End an iteration that takes longer
    #[arg(long, value_name = "D", default_value = "60m")]
    pub timeout: Span,
    /// End an iteration that prints nothing for this long
    #[arg(long, value_name = "D", default_value = "15m")]
    pub idle_timeout: Span,
    /// The model to use, unless a task names its own
    #[arg(long, value_name = "M")]
    pub model: Option<String>,
    /// The model for a task's last attempt
    #[arg(long, value_name = "M", requires = "plan")]
    pub escalate_model: Option<String>,
    /// Tries at a task before it is marked blocked [default: 3]
    #[arg(long, value_name = "N", value_parser = units::positive, requires = "plan")]
    pub attempts: Option<u32>,
    #[arg(skip)]
    pub review: bool,
    /// Have a fresh, read-only agent approve the change before it is accepted
    #[arg(long = "review", value_name = "MODEL", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    pub review_model: Option<String>,
    /// Work on a branch ralph/<loop> and leave this checkout alone
    #[arg(long)]
    pub worktree: bool,
    /// Run up to N tasks side by side, each in its own worktree
    #[arg(long, value_name = "N", value_parser = units::positive, requires = "plan")]
    pub jobs: Option<u32>,
    /// Prepare each new worktree with this command
    #[arg(long, value_name = "CMD", value_parser = command)]
    pub setup: Option<String>,
    /// Run this one task of the plan
    #[arg(long, value_name = "ID", requires = "plan")]
    pub task: Option<String>,
    /// Never commit or remove anything; works without git
    #[arg(long, conflicts_with_all = ["worktree", "jobs"])]
    pub no_commit: bool,
    /// Run another agent: prompt on stdin, final message on stdout
    #[arg(long, value_name = "CMD", value_parser = command)]
    pub agent: Option<String>,
    /// Passed on to claude
    #[arg(last = true, value_name = "CLAUDE_ARGS")]
    pub claude_args: Vec<String>,
}

const MOST_JOBS: u32 = 64;

/// Claude Code's options that ralph depends on, and what to give instead.
const RESERVED: [(&str, &str); 9] = [
    (
        "--output-format",
        "ralph reads stream-json, and keeps it with the journal",
    ),
    ("--input-format", "ralph sends the prompt as text"),
    ("--max-budget-usd", "give ralph --max-cost"),
    ("--model", "give ralph --model, before the --"),
    ("--worktree", "give ralph --worktree, before the --"),
    ("--continue", "every iteration starts afresh"),
    ("-c", "every iteration starts afresh"),
    ("--resume", "every iteration starts afresh"),
    ("--session-id", "every iteration starts afresh"),
];

impl Settings {
    /// Adds the options of `ralph run`, with what they imply.
    pub fn with_run(mut self, mut run: RunSettings) -> Result<Self> {
        run.review = run.review_model.is_some();
        run.review_model = run.review_model.filter(|model| !model.is_empty());
        run.worktree |= run.jobs.is_some();
        if self.plan.is_some() {
            run.attempts.get_or_insert(3);
            if self.promises.is_empty() {
                self.promises.push("DONE".into());
            }
        }
        if run.setup.is_some() && !run.worktree {
            refuse!(
                "--setup prepares worktrees, and this run has none\nhint: add --worktree or --jobs"
            );
        }
        if run.jobs > Some(MOST_JOBS) {
            refuse!("--jobs is over {MOST_JOBS}\nhint: give a smaller number");
        }
        self.run = run;
        self.refuse_unworkable()?;
        Ok(self)
    }

    /// Also asked on a resume, which can change the limits and the options for claude.
    pub fn refuse_unworkable(&self) -> Result<()> {
        let (run, limits) = (&self.run, &self.limits);
        // A model after `--` is harmless unless ralph chooses models too.
        let routed = self.plan.is_some() || run.model.is_some();
        for name in run
            .claude_args
            .iter()
            .filter_map(|argument| argument.split('=').next())
        {
            let reserved = RESERVED
                .iter()
                .find(|(option, _)| *option == name && (routed || name != "--model"));
            if let Some((option, instead)) = reserved {
                refuse!("{option} cannot be passed on to claude\nhint: {instead}");
            }
        }
        if run.agent.is_some() && (limits.max_cost.is_some() || limits.max_tokens.is_some()) {
            refuse!(
                "--max-cost and --max-tokens cannot be measured with --agent\nhint: use --max-time or --max-iterations"
            );
        }
        if run.agent.is_some() && !run.review && !run.claude_args.is_empty() {
            refuse!(
                "arguments after -- are for claude\nhint: put them inside the quotes of --agent"
            );
        }
        Ok(())
    }
}
