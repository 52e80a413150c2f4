//! From what was given to what holds: defaults, what is implied, and all that can be refused
//! without the system.

use anyhow::Result;

use super::agents::Agents;
use super::config::KeySources;
use super::units::Span;
use super::{Limits, Options, PROMPT_LIMIT, RunOptions, RunSettings, Settings, objective};
use crate::error::refuse;
use crate::plan::Reading;

const MINUTE: u64 = 60_000;
pub const VERIFY_TIMEOUT: Span = Span(10 * MINUTE);
const TIMEOUT: Span = Span(60 * MINUTE);
const IDLE_TIMEOUT: Span = Span(15 * MINUTE);
pub const DEFAULT_PROMISE: &str = "DONE";
pub const ATTEMPTS: u32 = 3;

impl Options {
    /// `run` is None for a loop in a session.
    pub fn resolve(self, prompt: String, run: Option<RunOptions>) -> Result<Settings> {
        let mut settings = self.with_defaults(prompt, run);
        settings.refuse_unworkable()?;
        settings.refuse_unclear_prompt()?;
        settings.imply_promise();
        if settings.run.objective.is_some() {
            settings
                .limits
                .max_stall
                .get_or_insert(objective::DEFAULT_STALL);
        }
        Ok(settings)
    }

    pub(super) fn with_defaults(self, prompt: String, run: Option<RunOptions>) -> Settings {
        let has_plan = self.plan.is_some();
        Settings {
            prompt,
            prompt_file: self.prompt_file,
            promises: self.promises,
            blocked_promise: self.blocked_promise.unwrap_or_else(|| "BLOCKED".into()),
            verify: self.verify,
            verify_timeout: self.verify_timeout.unwrap_or(VERIFY_TIMEOUT),
            plan: self.plan,
            reading: self.plan_tasks.unwrap_or(Reading::Undecided),
            todo: None,
            protect: self.protect,
            proof: self.proof.resolve(),
            limits: Limits::default().with(&self.limits),
            notify: self.notify,
            notify_on: self.notify_on,
            run: run.map(|run| run.resolve(has_plan)).unwrap_or_default(),
            sources: KeySources::default(),
            frozen: None,
        }
    }
}

impl RunOptions {
    fn resolve(self, has_plan: bool) -> RunSettings {
        let mut attempts = self.attempts;
        if has_plan {
            attempts.get_or_insert(ATTEMPTS);
        }
        let mut run = RunSettings {
            timeout: self.timeout.unwrap_or(TIMEOUT),
            idle_timeout: self.idle_timeout.unwrap_or(IDLE_TIMEOUT),
            agents: Agents::default(),
            model: None,
            escalate_model: None,
            attempts,
            review: self.review.is_some(),
            review_model: None,
            tests_first: self.tests_first,
            holdout: self.holdout,
            target: self.objective.target,
            objective: self.objective.resolve(),
            worktree: self.worktree || self.jobs.is_some(),
            jobs: self.jobs,
            setup: self.setup,
            task: self.task,
            no_commit: self.no_commit,
            commit_message: self.commit_message,
            permissions: self.permissions.resolve(),
            extra_usage: self.extra_usage,
            outside_plan: None,
            agent: self.agent,
            claude_args: self.claude_args,
        };
        run.give_way_to_passed();
        run.choose(&self.agents);
        run.model = run.model.or(self.model);
        run.escalate_model = self.escalate_model;
        let review_model = self.review.filter(|model| !model.is_empty());
        run.review_model = run.review_model.or(review_model);
        run
    }
}

pub(super) fn refuse_long_prompt(prompt: &str) -> Result<()> {
    if prompt.len() > PROMPT_LIMIT {
        refuse!(
            "the prompt is over 2 MiB",
            hint = "put the material in files and name them in the prompt"
        );
    }
    Ok(())
}

impl Settings {
    fn refuse_unclear_prompt(&self) -> Result<()> {
        refuse_long_prompt(&self.prompt)?;
        let has_prompt = !self.prompt.trim().is_empty();
        if has_prompt && self.prompt_file.is_some() {
            refuse!(
                "there is both a prompt and --prompt-file",
                hint = "give one of them"
            );
        }
        if !has_prompt && self.prompt_file.is_none() && self.plan.is_none() {
            refuse!(
                "there is no prompt",
                hint = "say what to do, or give --prompt-file or --plan"
            );
        }
        Ok(())
    }

    /// Gives the loop a promise if it has none and needs the agent to claim its work.
    pub fn imply_promise(&mut self) {
        let needs_claim = if self.run.objective.is_some() {
            false
        } else if self.plan.is_some() {
            // In a session the ticks are the claim. In a backlog ralph does the ticking.
            self.run.attempts.is_some()
        } else {
            // Checks that were green all along prove nothing alone, and a review needs a claim to
            // review.
            !self.verify.is_empty() || self.run.holdout.is_some() || self.run.review
        };
        if needs_claim && self.promises.is_empty() {
            self.promises.push(DEFAULT_PROMISE.into());
        }
    }
}
