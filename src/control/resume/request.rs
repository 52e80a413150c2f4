//! What a person asks of a resume.

use clap::Args;

use crate::judge::State;
use crate::judge::fix::Fix;
use crate::settings::options::AgentOptions;
use crate::settings::permissions::PermissionOptions;
use crate::settings::{LimitOptions, Options, RunOptions, commit, options, units};

/// The fields that clap skips are for `ralph resume` alone, which fills them in.
#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct Resume {
    /// A loop's id, or the start of one [default: the latest]
    #[arg(value_name = "LOOP")]
    pub id: Option<String>,
    #[command(flatten)]
    pub limits: LimitOptions,
    /// Replace the loop's checks; needs --accept-changes (repeatable)
    #[arg(long, value_name = "CMD", value_parser = options::command)]
    pub verify: Vec<String>,
    /// Adopt the checks, required items and protected files as they are now
    #[arg(long)]
    pub accept_changes: bool,
    #[arg(skip)]
    pub run: RunChanges,
    /// For `--continue` and a fix: the limits count from now, and no checkpoint is approved.
    #[arg(skip)]
    pub afresh: bool,
    #[arg(skip)]
    pub fix: Option<Fix>,
}

/// What else a resume can change in a run.
#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct RunChanges {
    #[command(flatten)]
    pub agents: AgentOptions,
    /// Go on with another model
    #[arg(long, value_name = "M")]
    pub model: Option<String>,
    /// Run up to N tasks side by side from now on
    #[arg(long, value_name = "N", value_parser = units::positive)]
    pub jobs: Option<u32>,
    /// Have a fresh, read-only agent approve each change from now on
    #[arg(long, value_name = "MODEL", num_args = 0..=1)]
    #[arg(require_equals = true, default_missing_value = "")]
    pub review: Option<String>,
    /// Go on without reviews
    #[arg(long, conflicts_with_all = ["review", "review_with"])]
    pub no_review: bool,
    /// Go on with paid extra usage once the subscription's quota is gone
    #[arg(long)]
    pub extra_usage: bool,
    /// Prepare worktrees with this command from now on
    #[arg(long, value_name = "CMD", value_parser = options::command)]
    pub setup: Option<String>,
    /// Word commits like 'feat: {title}' from now on
    #[arg(long, value_name = "TEMPLATE", value_parser = commit::template)]
    pub commit_message: Option<String>,
    #[command(flatten)]
    pub permissions: PermissionOptions,
    /// Passed on to claude, besides what the run was started with
    #[arg(last = true, value_name = "CLAUDE_ARGS")]
    pub claude_args: Vec<String>,
}

impl Resume {
    /// Asks for all of these options of a start that a resume can change.
    pub fn with_options(options: Options, run: RunOptions) -> Self {
        Self {
            limits: options.limits,
            verify: options.verify,
            run: RunChanges {
                agents: run.agents,
                model: run.model,
                jobs: run.jobs,
                review: run.review,
                extra_usage: run.extra_usage,
                setup: run.setup,
                commit_message: run.commit_message,
                permissions: run.permissions,
                ..RunChanges::default()
            },
            ..Self::default()
        }
    }

    /// A run that is done is taken up again only for new tasks, or for a fix.
    pub fn can_take_up(&self, state: State) -> bool {
        state.resumable() || (self.afresh && state == State::Done)
    }

    /// Whether it changes limits and nothing else, which a live loop can do.
    pub fn is_only_of_limits(&self) -> bool {
        let only_limits = Self {
            id: self.id.clone(),
            limits: self.limits.clone(),
            ..Self::default()
        };
        *self == only_limits && self.limits != LimitOptions::default()
    }
}
