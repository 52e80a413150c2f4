//! What a person asks of a resume.

use anyhow::Result;
use clap::Args;

use crate::error::refuse;
use crate::judge::State;
use crate::judge::limits::{self, Limit, Used};
use crate::settings::options::AgentOptions;
use crate::settings::permissions::PermissionOptions;
use crate::settings::units::{self, Span};
use crate::settings::{
    LimitOptions, Limits, Options, RunOptions, RunSettings, Settings, WorkspaceMode, commit,
    deadline, options,
};
use crate::store::{Loop, journal};
use crate::text;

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
    /// For `--continue`: the limits count from now, and no checkpoint is approved.
    #[arg(skip)]
    pub afresh: bool,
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
    #[arg(long, value_name = "MODEL", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    pub review: Option<String>,
    /// Go on without reviews
    #[arg(long, conflicts_with = "review")]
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

    /// A run that is done is taken up again only by `--continue`, for new tasks.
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

    /// Sets the number of jobs, which decides what workspaces there are, and the review.
    pub fn rearrange(&self, stored: &Loop, settings: &mut Settings) -> Result<()> {
        self.amend_review(settings);
        settings.run.choose(&self.run.agents);
        settings.imply_promise();
        let Some(jobs) = self.run.jobs else {
            return Ok(());
        };
        match settings.workspace() {
            WorkspaceMode::Jobs if settings.plan.is_some() => {}
            _ if jobs == 1 => return Ok(()),
            _ if settings.plan.is_none() => {
                refuse!(
                    "--jobs shares out tasks, and this run has no plan\nhint: resume without it"
                )
            }
            WorkspaceMode::Branch => refuse_half_done(stored)?,
            _ => refuse!(
                "--jobs needs worktrees, and this run works in your checkout\n\
                 hint: resume without it, or start a new run with it, which passes over the ticked tasks"
            ),
        }
        settings.run.jobs = Some(jobs);
        Ok(())
    }

    fn amend_review(&self, settings: &mut Settings) {
        if let Some(model) = &self.run.review {
            settings.run.review = true;
            settings.run.review_model = Some(model.clone()).filter(|model| !model.is_empty());
        }
        settings.run.review &= !self.run.no_review;
    }

    /// Puts what was given in place of what the loop had.
    pub(super) fn amend(&self, settings: &mut Settings) -> Result<()> {
        settings.limits = settings.limits.with(&self.limits);
        if !self.verify.is_empty() {
            settings.verify.clone_from(&self.verify);
            settings.imply_promise();
        }
        if self.run.model.is_some() {
            settings.run.model.clone_from(&self.run.model);
        }
        if self.run.setup.is_some() {
            if !settings.makes_worktrees() {
                refuse!(
                    "--setup prepares worktrees, and this run has none\nhint: resume without it"
                );
            }
            settings.run.setup.clone_from(&self.run.setup);
        }
        if self.run.commit_message.is_some() {
            settings
                .run
                .commit_message
                .clone_from(&self.run.commit_message);
        }
        settings.run.extra_usage |= self.run.extra_usage;
        self.amend_permissions(&mut settings.run)?;
        settings
            .run
            .claude_args
            .extend_from_slice(&self.run.claude_args);
        settings.refuse_unworkable()
    }

    fn amend_permissions(&self, run: &mut RunSettings) -> Result<()> {
        if run.agent.is_some() && self.run.permissions != PermissionOptions::default() {
            refuse!(
                "--permissions and --allow do not bind this run's --agent\nhint: resume without them"
            );
        }
        if let Some(mode) = self.run.permissions.permissions {
            run.permissions.mode = mode;
            run.forget_passed_mode();
        }
        for pattern in &self.run.permissions.allow {
            if !run.permissions.allow.contains(pattern) {
                run.permissions.allow.push(pattern.clone());
            }
        }
        Ok(())
    }

    /// The same request, with every limit that has been reached at twice what was used.
    pub(super) fn with_room(&self, current: &Limits, used: &Used) -> Self {
        let mut request = self.clone();
        let raised = &mut request.limits;
        // Each round lifts one of the four.
        for _ in 0..4 {
            match limits::reached(&current.with(raised), used) {
                Some(Limit::Iterations(_)) => {
                    raised.max_iterations = Some(used.iterations.saturating_mul(2));
                }
                Some(Limit::Time(_)) => {
                    let minutes = used.time.0.div_ceil(30_000);
                    raised.max_time = Some(Span(minutes.saturating_mul(60_000)));
                }
                Some(Limit::Tokens(_)) => {
                    raised.max_tokens = Some(used.spend.tokens.saturating_mul(2));
                }
                Some(Limit::Cost(_)) => {
                    raised.of_run.max_cost = Some((used.spend.charged() * 200.0).ceil() / 100.0);
                }
                Some(Limit::Until(_)) | None => break,
            }
        }
        request
    }

    /// The request as a person would type it, for a hint.
    pub(super) fn command(&self, id: &str, in_session: bool) -> String {
        let program = if in_session {
            "/ralph-resume"
        } else {
            "ralph resume"
        };
        let mut words = vec![program.to_owned(), id.into()];
        let limits = &self.limits;
        let exactly = |time: Span| humantime::format_duration(time.duration()).to_string();
        let given = [
            (
                "max-iterations",
                limits.max_iterations.map(|most| most.to_string()),
            ),
            ("max-time", limits.max_time.map(exactly)),
            ("max-tokens", limits.max_tokens.map(|most| most.to_string())),
            ("max-stall", limits.max_stall.map(|most| most.to_string())),
            (
                "max-cost",
                limits.of_run.max_cost.map(|most| most.to_string()),
            ),
            ("until", limits.of_run.until.map(deadline::show)),
            (
                "max-quota",
                limits.of_run.max_quota.map(|most| most.to_string()),
            ),
            (
                "with",
                self.run.agents.with.as_ref().map(ToString::to_string),
            ),
            (
                "review-with",
                self.run
                    .agents
                    .review_with
                    .as_ref()
                    .map(ToString::to_string),
            ),
            ("jobs", self.run.jobs.map(|jobs| jobs.to_string())),
            ("model", self.run.model.clone()),
            ("setup", self.run.setup.clone()),
            ("commit-message", self.run.commit_message.clone()),
            (
                "permissions",
                self.run
                    .permissions
                    .permissions
                    .map(|mode| mode.to_string()),
            ),
        ];
        for (name, value) in given {
            if let Some(value) = value {
                words.push(option(name, &value));
            }
        }
        words.extend(self.verify.iter().map(|check| option("verify", check)));
        let fallbacks = self.run.agents.fallback.iter();
        words.extend(fallbacks.map(|choice| option("fallback", &choice.to_string())));
        let allowed = self.run.permissions.allow.iter();
        words.extend(allowed.map(|pattern| option("allow", pattern)));
        words.extend(self.run.review.as_deref().map(|model| match model {
            "" => "--review".into(),
            model => format!("--review={}", text::shell_word(model)),
        }));
        for (name, is_given) in [
            ("--no-review", self.run.no_review),
            ("--extra-usage", self.run.extra_usage),
            ("--accept-changes", self.accept_changes),
        ] {
            if is_given {
                words.push(name.into());
            }
        }
        if !self.run.claude_args.is_empty() {
            words.push("--".into());
            words.extend(
                self.run
                    .claude_args
                    .iter()
                    .map(|word| text::shell_word(word)),
            );
        }
        words.join(" ")
    }
}

/// A job could not take over what is unfinished in the run's own worktree.
fn refuse_half_done(stored: &Loop) -> Result<()> {
    if let Some(unit) = journal::ledger(&stored.journal())?.in_hand.keys().next() {
        refuse!(
            "{} is half done in the run's one worktree\n\
             hint: resume without --jobs, and add it after a `ralph pause` that leaves no task half done",
            unit.label()
        );
    }
    Ok(())
}

fn option(name: &str, value: &str) -> String {
    let separator = if value.starts_with('-') { '=' } else { ' ' };
    format!("--{name}{separator}{}", text::shell_word(value))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::typed;

    #[test]
    fn a_hint_reads_back_as_the_request_that_it_was_made_from() {
        let typed = r#"c3 --max-time 1h30m5s --verify="grep -q 'a b' f" --verify `make test` --accept-changes"#;
        let request: Resume = typed::arguments(typed).unwrap();
        assert_eq!(request.verify, ["grep -q 'a b' f", "make test"]);
        let hint = request.command("c3", true);
        let again = typed::arguments::<Resume>(hint.strip_prefix("/ralph-resume").unwrap());
        assert_eq!(again.unwrap(), request);
    }

    #[test]
    fn a_hint_lifts_every_limit_that_was_reached() {
        let limits = Limits {
            max_iterations: Some(3),
            max_time: Some(Span(60_000)),
            max_tokens: Some(10),
            ..Limits::default()
        };
        let used = Used {
            iterations: 3,
            time: Span(70_000),
            ..Used::default()
        };
        assert_eq!(
            Resume::default()
                .with_room(&limits, &used)
                .command("c3", false),
            "ralph resume c3 --max-iterations 6 --max-time 3m"
        );
    }
}
